//! A WARC file as a row of pieces that can each be read alone: records, gzip members or zstd frames.
//! Each piece has its own packing, since `cat` joins any two files.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use zstd::zstd_safe::{DCtx, ResetDirective};

use super::message::GZIP_MEMBER;

const ZSTD_FRAME: &[u8] = b"\x28\xB5\x2F\xFD";
/// The skippable frame in which a `.warc.zst` has its dictionary, itself perhaps compressed.
pub(crate) const ZSTD_DICTIONARY: &[u8] = b"\x5D\x2A\x4D\x18";
const LARGEST_DICTIONARY: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Plain,
    Gzip,
    Zstd,
}

pub(crate) trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub(super) struct Pieces {
    pub file: BufReader<Box<dyn Source>>,
    zstd: Option<DCtx<'static>>,
}

impl Pieces {
    /// Reads past a first dictionary, which later pieces need wherever reading starts.
    pub fn new(file: Box<dyn Source>) -> io::Result<Self> {
        let mut pieces = Self { file: BufReader::with_capacity(1 << 16, file), zstd: None };
        if pieces.file.fill_buf()?.starts_with(ZSTD_DICTIONARY) {
            pieces.load_dictionary()?;
        }
        Ok(pieces)
    }

    fn load_dictionary(&mut self) -> io::Result<()> {
        let dictionary = read_dictionary(&mut self.file)?;
        let loaded = self.zstd.insert(DCtx::create()).load_dictionary(&dictionary);
        loaded.map(drop).map_err(|_| io::Error::other("its zstd dictionary is damaged"))
    }

    /// That of the piece that starts here, or `None` at the end. The buffer may end within its mark.
    pub fn packing(&mut self) -> io::Result<Option<Packing>> {
        Ok(match self.file.fill_buf()? {
            [] => None,
            [0x1F] | [0x1F, 0x8B, ..] => Some(Packing::Gzip),
            [0x28] | [0x28, 0xB5, ..] | [0x50..=0x5F, 0x2A, ..] => Some(Packing::Zstd),
            _ => Some(Packing::Plain),
        })
    }

    /// Calls `read_record` for the piece that starts here, until it gives false.
    pub fn read(
        &mut self,
        read_record: &mut dyn FnMut(&mut dyn BufRead) -> io::Result<bool>,
    ) -> io::Result<()> {
        let unpacked: Box<dyn Read + '_> = match self.packing()? {
            None | Some(Packing::Plain) => return read_record(&mut self.file).map(drop),
            Some(Packing::Gzip) => Box::new(flate2::bufread::GzDecoder::new(&mut self.file)),
            Some(Packing::Zstd) if self.file.buffer().starts_with(ZSTD_DICTIONARY) => {
                return self.load_dictionary();
            }
            Some(Packing::Zstd) => {
                let context = self.zstd.get_or_insert_with(DCtx::create);
                let reset = context.reset(ResetDirective::SessionOnly);
                reset.map_err(|_| io::Error::other("zstd cannot start anew"))?;
                Box::new(zstd::Decoder::with_context(&mut self.file, context).single_frame())
            }
        };
        let mut piece = BufReader::new(unpacked);
        while read_record(&mut piece)? {}
        Ok(())
    }

    /// Goes to the next thing at or after `from` that looks like the start of a piece.
    pub fn seek(&mut self, mut from: u64) -> io::Result<()> {
        const MARKS: [&[u8]; 3] = [b"WARC/", GZIP_MEMBER, ZSTD_FRAME];

        loop {
            self.file.seek(SeekFrom::Start(from))?;
            let buffer = self.file.fill_buf()?;
            let is_mark = |&at: &usize| MARKS.iter().any(|mark| buffer[at..].starts_with(mark));
            let found = memchr::memchr3_iter(b'W', 0x1F, 0x28, buffer).find(is_mark);
            let length = buffer.len();
            if found.is_some() || length < MARKS[0].len() {
                self.file.consume(found.unwrap_or(length));
                return Ok(());
            }
            from += (length + 1 - MARKS[0].len()) as u64;
        }
    }
}

fn read_dictionary(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut head, mut stored) = ([0; 8], Vec::new());
    file.read_exact(&mut head)?;
    let length = u64::from_le_bytes(head) >> 32;
    if file.take(length.min(LARGEST_DICTIONARY)).read_to_end(&mut stored)? as u64 != length {
        return Err(io::Error::other("its zstd dictionary is cut off, or larger than 64 MiB"));
    }
    if !stored.starts_with(ZSTD_FRAME) {
        return Ok(stored);
    }
    let mut dictionary = Vec::new();
    zstd::Decoder::new(&stored[..])?.take(LARGEST_DICTIONARY).read_to_end(&mut dictionary)?;
    Ok(dictionary)
}

//! The one way to add to a WARC file: under its lock, and after its last whole record.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use doorsign_io::{Error, lock_file};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::message::{field, read_head};
use super::packing::{Packing, Pieces};
use super::read::{Reader, Reading};

/// How much of a file's end is read first.
pub(crate) const TAIL_BYTES: u64 = 1 << 20;

/// What the user should hear of while a file is opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    /// Another run is writing the file, and this one waits for it.
    Waiting,
    /// A killed run left a record of this many bytes unfinished, which is cut off.
    Cut(u64),
    /// The file is packed in one way at its start, and in another at its end.
    Mixed,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("waiting for another run that is writing it"),
            Self::Mixed => f.write_str(
                "it joins files that are packed differently, which other WARC tools cannot read",
            ),
            Self::Cut(bytes) => {
                write!(f, "dropping an unfinished record of {bytes} bytes at its end")
            }
        }
    }
}

/// A WARC file that no other run can write while this exists.
pub(crate) struct Appender {
    pub path: PathBuf,
    /// Its length when it was opened.
    pub length: u64,
    /// The first failure takes the file's place, so nothing is written after a broken record.
    file: io::Result<File>,
    is_gzip: bool,
    _lock: Option<File>,
}

impl Appender {
    pub fn open(path: &Path, tell: &dyn Fn(Notice)) -> Result<Self, Error> {
        let open = || {
            let file =
                File::options().append(true).create(true).open(path).map_err(cannot_write)?;
            // A pipe has no earlier records, and nobody to take turns with.
            let _lock =
                path.is_file().then(|| lock_file(path, || tell(Notice::Waiting))).transpose()?;
            let length = file.metadata()?.len();
            let (whole, packing) =
                if length > 0 { end_of_records(path, length)? } else { (0, None) };
            if whole < length {
                tell(Notice::Cut(length - whole));
                File::options().write(true).open(path)?.set_len(whole).map_err(cannot_write)?;
            }
            if packing.is_some() && Pieces::new(Box::new(File::open(path)?))?.packing()? != packing
            {
                tell(Notice::Mixed);
            }
            // A file that was renamed keeps its form.
            let by_name =
                || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
            let is_gzip = packing.map_or_else(by_name, |packing| packing == Packing::Gzip);
            Ok(Self { path: path.to_owned(), length: whole, file: Ok(file), is_gzip, _lock })
        };
        open().map_err(|error: Error| error.at(path))
    }

    /// Writes one record whole and at once. A failure is kept for [`check`](Self::check).
    pub fn add(&mut self, record: &[u8]) {
        let write = |file: &mut File| {
            if !self.is_gzip {
                return file.write_all(record);
            }
            let mut member = GzEncoder::new(Vec::new(), Compression::default());
            member.write_all(record)?;
            file.write_all(&member.finish()?)
        };
        if let Ok(Err(error)) = self.file.as_mut().map(write) {
            self.file = Err(error);
        }
    }

    /// Fails if any record could not be written.
    pub fn check(&self) -> Result<(), Error> {
        self.file.as_ref().map(drop).map_err(|error| cannot_write(error).at(&self.path))
    }
}

fn cannot_write(error: impl fmt::Display) -> Error {
    Error::new(format_args!("cannot write it: {error}"))
}

/// Where new records go, and the packing of the last piece before that.
fn end_of_records(path: &Path, length: u64) -> Result<(u64, Option<Packing>), Error> {
    let scan =
        |from| Reader::open(path)?.skip_to(from)?.read_all(&mut |_| Ok(false), &mut |_| Ok(()));
    // From within the file a page's text could pass for a record, so only a clean end is believed.
    let mut reading = scan(length.saturating_sub(TAIL_BYTES))?;
    if length > TAIL_BYTES && reading.whole.is_none_or(|(end, _)| end < length) {
        reading = scan(0)?;
    }
    let Reading { whole, tail, unclosed, .. } = reading;
    let (end, packing) = (whole.map_or(0, |(end, _)| end), whole.map(|(_, packing)| packing));
    let mut rest = BufReader::new(File::open(path)?);
    rest.seek(SeekFrom::Start(end))?;
    let is_packed = rest.fill_buf()?.starts_with(b"\x1F");
    let is_unfinished =
        tail.as_ref().is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
    match tail {
        _ if packing == Some(Packing::Zstd) => {
            Err(Error::new("it is zstd, to which records cannot be added; choose another name"))
        }
        None if packing == Some(Packing::Plain) && !unclosed.is_empty() => {
            File::options().append(true).open(path)?.write_all(unclosed).map_err(cannot_write)?;
            Ok((length + unclosed.len() as u64, packing))
        }
        None => Ok((length, packing)),
        Some(_)
            if is_unfinished
                && is_packed
                && is_one_record(&mut BufReader::new(GzDecoder::new(&mut rest))) =>
        {
            Ok((end, packing))
        }
        Some(_)
            if is_unfinished
                && !is_packed
                && !ends_as_a_record(path)?
                && is_one_record(&mut rest) =>
        {
            Ok((end, packing))
        }
        // The last record is damaged but finished, so readers find those that follow it.
        Some(_)
            if packing.is_some()
                && if is_packed { !is_unfinished } else { ends_as_a_record(path)? } =>
        {
            Ok((length, packing))
        }
        Some(error) => Err(Error::new(format_args!(
            "what follows byte {end} is no whole WARC record ({error}), and may be someone's data; \
             the file is unchanged. Mend it, or choose another name"
        ))),
    }
}

/// A head alone ends in the same bytes, after its last field.
fn ends_as_a_record(path: &Path) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(48)))?;
    file.read_to_end(&mut end)?;
    let last_line =
        end.strip_suffix(b"\r\n\r\n").and_then(|end| end.rsplit(|&byte| byte == b'\n').next());
    Ok(last_line.is_some_and(|line| !line.to_ascii_lowercase().starts_with(b"content-length: ")))
}

/// Whether all that can be read is one record as we write them, or the start of one.
fn is_one_record(input: &mut dyn BufRead) -> bool {
    let Ok((version, fields)) = read_head(input) else { return true };
    let length = field(&fields, "content-length").parse().unwrap_or(0_u64);
    let mut read = 0;
    while let Ok(bytes @ 1..) = input.fill_buf().map(<[u8]>::len) {
        input.consume(bytes);
        read += bytes as u64;
    }
    "WARC/1.1\r".starts_with(&version) && read <= length.saturating_add(4)
}

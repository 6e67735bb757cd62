//! Reading WARC files, plain or gzip, and going on after a damaged record.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use doorsign::MAX_ROBOTS_BYTES;
use doorsign_net::Response;
use doorsign_net::internal::{Ending, parse_url};
use http::{HeaderMap, HeaderName, HeaderValue, header};

use super::{Outcome, Record};
use crate::{Error, Skipped, time};

const MOST_HEADER_BYTES: u64 = 256 * 1024;
const GZIP_MEMBER: &[u8] = b"\x1F\x8B\x08";

/// Calls `visit` for each answer whose URL passes `wanted`. Gives what was damaged, and the length
/// of the file up to the end of its last whole record.
pub fn read_warc(
    path: &Path,
    wanted: &dyn Fn(&str) -> bool,
    visit: &mut dyn FnMut(Record),
) -> Result<(Skipped, u64), Error> {
    let mut read = || {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let is_gzip = file.fill_buf()?.starts_with(GZIP_MEMBER);
        let (mut damaged, mut whole) = (Skipped::default(), 0);
        while !file.fill_buf()?.is_empty() {
            let start = file.stream_position()?;
            let outcome = if is_gzip {
                let mut member = BufReader::new(flate2::bufread::GzDecoder::new(&mut file));
                std::iter::from_fn(|| {
                    read_record(&mut member, wanted, visit)
                        .map(|more| more.then_some(()))
                        .transpose()
                })
                .collect()
            } else {
                read_record(&mut file, wanted, visit).map(drop)
            };
            match outcome {
                Ok(()) => whole = file.stream_position()?,
                Err(error) => {
                    damaged.add(|| format!("{}, byte {start}: {error}", path.display()));
                    seek_next(&mut file, start + 1, if is_gzip { GZIP_MEMBER } else { b"WARC/" })?;
                }
            }
        }
        match &damaged.first {
            Some(first) if whole == 0 && first.ends_with(NO_RECORD) => {
                Err(Error::new("this is no WARC file"))
            }
            _ => Ok((damaged, whole)),
        }
    };
    read().map_err(|error: Error| error.at(path))
}

const NO_RECORD: &str = "no record starts here";

fn seek_next(file: &mut BufReader<File>, mut from: u64, mark: &[u8]) -> io::Result<()> {
    loop {
        file.seek(SeekFrom::Start(from))?;
        let buffer = file.fill_buf()?;
        let (found, length) = (memchr::memmem::find(buffer, mark), buffer.len());
        if found.is_some() || length < mark.len() {
            file.consume(found.unwrap_or(length));
            return Ok(());
        }
        from += (length + 1 - mark.len()) as u64;
    }
}

fn skip_line_ends(input: &mut dyn BufRead) -> io::Result<()> {
    while let ends @ 1.. =
        input.fill_buf()?.iter().take_while(|byte| b"\r\n".contains(byte)).count()
    {
        input.consume(ends);
    }
    Ok(())
}

/// A first line, and the fields up to an empty line. A line that is no field is passed over.
fn read_head(input: &mut dyn BufRead) -> io::Result<(String, HeaderMap)> {
    let mut lines = input.take(MOST_HEADER_BYTES).split(b'\n');
    let (first, mut fields) = (lines.next().transpose()?.unwrap_or_default(), HeaderMap::new());
    for line in lines {
        let line = line?;
        if line.trim_ascii().is_empty() {
            break;
        }
        if let Some(colon) = memchr::memchr(b':', &line)
            && let (Ok(name), Ok(value)) = (
                HeaderName::from_bytes(&line[..colon]),
                HeaderValue::from_bytes(line[colon + 1..].trim_ascii()),
            )
        {
            fields.try_append(name, value).map_err(io::Error::other)?;
        }
    }
    Ok((String::from_utf8_lossy(&first).into_owned(), fields))
}

fn field<'a>(fields: &'a HeaderMap, name: &str) -> &'a str {
    fields.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

/// Gives false at the end of the input.
fn read_record(
    input: &mut dyn BufRead,
    wanted: &dyn Fn(&str) -> bool,
    visit: &mut dyn FnMut(Record),
) -> io::Result<bool> {
    skip_line_ends(input)?;
    if input.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let (version, fields) = read_head(input)?;
    if !version.starts_with("WARC/") {
        return Err(io::Error::other(NO_RECORD));
    }
    let length = field(&fields, "content-length")
        .parse()
        .map_err(|_| io::Error::other("the record has no length"))?;
    let mut block = input.take(length);
    let url = parse_url(field(&fields, "warc-target-uri").trim_matches(['<', '>'])).ok();
    let time = time::parse(field(&fields, "warc-date").as_bytes());
    let mut record = None;
    if let Some(url) = url.filter(|url| wanted(&Record::key(url.clone()))) {
        let bare = |outcome| Record { url: Record::key(url.clone()), time, outcome };
        record = match field(&fields, "warc-type") {
            "response" => Some(
                read_response(&mut block, url.clone(), field(&fields, "warc-truncated"))?
                    .map_or_else(
                        || bare(Outcome::Unreachable),
                        |response| Record::new(response, time),
                    ),
            ),
            "revisit" => Some(bare(Outcome::Unchanged)),
            "metadata" => read_head(&mut block)?
                .0
                .starts_with("fetch-error:")
                .then(|| bare(Outcome::Unreachable)),
            _ => None,
        };
    }
    io::copy(&mut block, &mut io::sink())?;
    let is_whole =
        block.limit() == 0 && input.fill_buf()?.first().is_none_or(|next| b"\r\n".contains(next));
    if !is_whole {
        return Err(io::Error::other("the record is not as long as it says"));
    }
    skip_line_ends(input)?;
    record.map(visit);
    Ok(true)
}

/// `None` if the block is no HTTP response.
fn read_response(
    block: &mut dyn BufRead,
    url: doorsign_net::internal::Url,
    truncated: &str,
) -> io::Result<Option<Response>> {
    let (status_line, headers) = read_head(block)?;
    let Some(status) = status_line.split_whitespace().nth(1).and_then(|status| status.parse().ok())
    else {
        return Ok(None);
    };
    let mut body = Vec::new();
    block.take(2 * MAX_ROBOTS_BYTES as u64).read_to_end(&mut body)?;

    let says = |name: HeaderName, coding: &str| {
        field(&headers, name.as_str()).to_ascii_lowercase().contains(coding)
    };
    let mut is_whole = truncated.is_empty() || truncated == "length";
    // Some archives keep a header although they stored the body decoded, so a body is decoded only
    // if it starts as the header says. gzip is known by its first bytes, in `next_step`.
    if says(header::TRANSFER_ENCODING, "chunked")
        && httparse::parse_chunk_size(&body).is_ok_and(|size| size.is_complete())
    {
        let (joined, ended) = join_chunks(&body);
        is_whole &= ended || truncated == "length" || joined.len() > MAX_ROBOTS_BYTES;
        body = joined;
    } else if truncated.is_empty()
        && !headers.contains_key(header::CONTENT_ENCODING)
        && body.len() <= MAX_ROBOTS_BYTES
    {
        is_whole &= field(&headers, "content-length")
            .parse()
            .ok()
            .is_none_or(|length: usize| body.len() >= length);
    }
    let is_text = !body.iter().take(512).any(|byte| matches!(byte, 0..=8 | 0x0E..=0x1F))
        && body.utf8_chunks().all(|chunk| chunk.invalid().is_empty());
    let decoder: Option<Box<dyn Read>> = match () {
        () if is_text => None,
        () if says(header::CONTENT_ENCODING, "deflate") && body.starts_with(b"\x78") => {
            Some(Box::new(flate2::read::ZlibDecoder::new(&body[..])))
        }
        () if says(header::CONTENT_ENCODING, "deflate") => {
            Some(Box::new(flate2::read::DeflateDecoder::new(&body[..])))
        }
        () if says(header::CONTENT_ENCODING, "br") => {
            Some(Box::new(brotli_decompressor::Decompressor::new(&body[..], 4096)))
        }
        () if says(header::CONTENT_ENCODING, "zstd") => {
            Some(Box::new(zstd::Decoder::new(&body[..])?))
        }
        () => None,
    };
    let decoded = decoder.map(|decoder| {
        let mut decoded = Vec::new();
        is_whole &= decoder.take(MAX_ROBOTS_BYTES as u64 + 1).read_to_end(&mut decoded).is_ok();
        decoded
    });

    let mut response = Response::new(url, status, headers, decoded.unwrap_or(body));
    if !is_whole {
        response.ending = Ending::CutOff("the capture is incomplete".to_owned());
    } else if response.body.len() > MAX_ROBOTS_BYTES {
        response.body.truncate(MAX_ROBOTS_BYTES + 1);
        response.ending = Ending::PastLimit;
    } else if truncated == "length" && !response.body.starts_with(&GZIP_MEMBER[..2]) {
        response.body.truncate(memchr::memrchr2(b'\n', b'\r', &response.body).unwrap_or(0));
        response.ending = Ending::PastLimit;
    }
    Ok(Some(response))
}

/// The chunks' data, and whether the closing chunk was there.
fn join_chunks(mut rest: &[u8]) -> (Vec<u8>, bool) {
    let mut joined = Vec::new();
    while let Ok(httparse::Status::Complete((start, size))) = httparse::parse_chunk_size(rest) {
        let data = &rest[start..][..(size as usize).min(rest.len() - start)];
        if size == 0 {
            return (joined, true);
        }
        joined.extend_from_slice(data);
        rest = rest.get(start + data.len() + 2..).unwrap_or_default();
    }
    (joined, false)
}

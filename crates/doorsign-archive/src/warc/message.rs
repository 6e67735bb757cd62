//! HTTP messages as archives store them. A WARC record's own head has the same form.

use std::io::{self, BufRead, Read};

use doorsign::MAX_ROBOTS_BYTES;
use doorsign_gate::{Ending, Failure, FailureKind, Response, Url};
use http::{HeaderMap, HeaderName, HeaderValue, header};

const MOST_HEADER_BYTES: u64 = 256 * 1024;
pub(super) const GZIP_MEMBER: &[u8] = b"\x1F\x8B\x08";

/// A first line, and the fields up to an empty line. A line that is no field is passed over.
pub(super) fn read_head(input: &mut dyn BufRead) -> io::Result<(String, HeaderMap)> {
    let mut lines = input.take(MOST_HEADER_BYTES).split(b'\n');
    let first = lines.next().transpose()?.unwrap_or_default();
    let mut unfolded: Vec<Vec<u8>> = Vec::new();
    for line in lines {
        let line = line?;
        match (line.trim_ascii(), unfolded.last_mut()) {
            ([], _) => break,
            (more, Some(last)) if line[0].is_ascii_whitespace() => {
                last.extend(b" ".iter().chain(more))
            }
            (field, _) => unfolded.push(field.to_vec()),
        }
    }
    let mut fields = HeaderMap::new();
    for line in unfolded {
        if let Some(colon) = memchr::memchr(b':', &line)
            && let (Ok(name), Ok(value)) = (
                HeaderName::from_bytes(line[..colon].trim_ascii()),
                HeaderValue::from_bytes(line[colon + 1..].trim_ascii()),
            )
        {
            fields.try_append(name, value).map_err(io::Error::other)?;
        }
    }
    Ok((String::from_utf8_lossy(&first).into_owned(), fields))
}

pub(super) fn field<'a>(fields: &'a HeaderMap, name: &str) -> &'a str {
    fields.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

/// The final status and headers, past interim answers such as 103. `None` if the block is not HTTP.
pub(super) fn read_status(block: &mut dyn BufRead) -> io::Result<Option<(u16, HeaderMap)>> {
    loop {
        let (status_line, headers) = read_head(block)?;
        match status_line.split_whitespace().nth(1).and_then(|status| status.parse().ok()) {
            Some(100..=199) => {}
            status => return Ok(status.map(|status| (status, headers))),
        }
    }
}

/// Reads the body. `truncated` is the archive's reason for not holding all of it.
pub(super) fn read_body(
    block: &mut dyn BufRead,
    url: Url,
    (status, mut headers): (u16, HeaderMap),
    truncated: &str,
) -> io::Result<Response> {
    let mut body = Vec::new();
    block.take(2 * MAX_ROBOTS_BYTES as u64).read_to_end(&mut body)?;

    let mut is_whole = truncated.is_empty() || truncated == "length";
    // Some archives keep a header although they stored the body decoded, so a body is decoded only
    // if it starts as the header says.
    if field(&headers, "transfer-encoding").to_ascii_lowercase().contains("chunked")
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
    if is_text && !body.is_empty() {
        headers.remove(header::CONTENT_ENCODING);
        headers.remove(header::TRANSFER_ENCODING);
    }

    let mut response = Response::new(url, status, headers, body);
    if !is_whole {
        response.ending =
            Ending::Broken(Failure::new(FailureKind::CutOff, "the capture is incomplete"));
    }
    response.decode(MAX_ROBOTS_BYTES);
    if response.ending == Ending::Whole
        && truncated == "length"
        && !response.body.starts_with(&GZIP_MEMBER[..2])
    {
        response.body.truncate(memchr::memrchr2(b'\n', b'\r', &response.body).unwrap_or(0));
        response.ending = Ending::PastLimit;
    }
    Ok(response)
}

/// The chunks' data, and whether the closing chunk was there.
pub(super) fn join_chunks(mut rest: &[u8]) -> (Vec<u8>, bool) {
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

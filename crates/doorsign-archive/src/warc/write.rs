//! Writing the records of WARC 1.1.

use std::time::SystemTime;

use doorsign_gate::{Ending, Failure, Request, Response, Url, without_password};
use http::header;
use sha1::{Digest, Sha1};

use super::repeats;

/// Marks what was fetched with a password, so that it does not answer for those without one.
const SIGNED_IN: (&str, &str) = ("Doorsign-Signed-In", "true");
const FIELDS: (&str, &str) = ("Content-Type", "application/warc-fields");

/// A `warcinfo` record.
pub(crate) fn info(user_agent: &str, time: SystemTime) -> Vec<u8> {
    let info = format!(
        "software: doorsign/{}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\nhttp-header-user-agent: {}\r\n",
        env!("CARGO_PKG_VERSION"),
        one_line(user_agent),
    );
    record("warcinfo", time, &[FIELDS], &[info.as_bytes()])
}

/// A response. Its body is stored decoded, and its headers are adjusted to say so.
pub(crate) fn response(
    response: &Response,
    with_body: bool,
    is_signed_in: bool,
    time: SystemTime,
) -> Vec<u8> {
    let body = if with_body { &response.body[..] } else { &[] };
    let mut head =
        format!("{}\r\n", response.status_line().replacen("HTTP", "HTTP/1.1", 1)).into_bytes();
    let describes_framing = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING];
    for (name, value) in
        response.headers.iter().filter(|(name, _)| !describes_framing.contains(name))
    {
        let shown = value.to_str().ok().filter(|text| text.contains("://")).map(without_password);
        let value = shown.as_deref().map_or(value.as_bytes(), str::as_bytes);
        head.extend([name.as_str().as_bytes(), b": ", value, b"\r\n"].concat());
    }
    head.extend(format!("content-length: {}\r\n\r\n", body.len()).bytes());

    let payload_digest = digest(&[body]);
    let mut fields = vec![
        ("WARC-Target-URI", response.url.as_str()),
        ("WARC-Payload-Digest", &payload_digest),
        ("Content-Type", "application/http; msgtype=response"),
    ];
    fields.extend(match response.ending {
        _ if !with_body => Some(("WARC-Truncated", "unspecified")),
        Ending::PastLimit => Some(("WARC-Truncated", "length")),
        Ending::Whole => None,
        _ => Some(("WARC-Truncated", "disconnect")),
    });
    let excerpt = (!with_body).then(|| response.page().excerpt()).flatten().unwrap_or_default();
    let tags = excerpt.rsplit('\n').next().filter(|tags| !tags.is_empty());
    fields.extend(tags.map(|tags| (super::stored::USE_TAGS, tags)));
    fields.extend(is_signed_in.then_some(SIGNED_IN));
    record("response", time, &fields, &[&head, body])
}

/// A request's response, or else its failure.
pub(crate) fn exchange(
    request: &Request,
    result: Result<&Response, &Failure>,
    time: SystemTime,
) -> Vec<u8> {
    match result {
        Ok(answer) => response(answer, true, request.is_signed_in(), time),
        Err(error) => failure(&request.url, &error.to_string(), request.is_signed_in(), time),
    }
}

/// A request that got no response, as a `metadata` record with a `fetch-error` field.
fn failure(url: &Url, reason: &str, is_signed_in: bool, time: SystemTime) -> Vec<u8> {
    let mut fields = vec![("WARC-Target-URI", url.as_str()), FIELDS];
    fields.extend(is_signed_in.then_some(SIGNED_IN));
    record(
        "metadata",
        time,
        &fields,
        &[format!("fetch-error: {}\r\n", one_line(reason)).as_bytes()],
    )
}

/// A look that got the answers of a [list](repeats::list). `lines` is empty if the file has them.
pub(crate) fn repeat(name: &str, lines: &str, time: SystemTime) -> Vec<u8> {
    let block = format!("{}list: {name}\r\n{lines}", repeats::FIRST_LINE);
    record("metadata", time, &[FIELDS], &[block.as_bytes()])
}

fn record(kind: &str, time: SystemTime, fields: &[(&str, &str)], block: &[&[u8]]) -> Vec<u8> {
    let (id, date) = (uuid::Uuid::new_v4(), doorsign_gate::time::timestamp(time));
    let length: usize = block.iter().map(|part| part.len()).sum();
    let fields: String =
        fields.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!(
        "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:uuid:{id}>\r\nWARC-Date: {date:.0}\r\n\
         WARC-Block-Digest: {}\r\n{fields}Content-Length: {length}\r\n\r\n",
        digest(block)
    );
    [&[head.as_bytes()], block, &[b"\r\n\r\n"]].concat().concat()
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(crate) fn digest(parts: &[&[u8]]) -> String {
    let hash = parts.iter().fold(Sha1::new(), Digest::chain_update).finalize();
    format!("sha1:{}", data_encoding::BASE32.encode(&hash))
}

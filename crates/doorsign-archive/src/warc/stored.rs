//! One record as the file stores it, and the answer that it holds.

use std::io::{self, BufRead, Read};

use doorsign::MAX_ROBOTS_BYTES;
use doorsign_gate::{Response, Target, time};
use http::{HeaderMap, HeaderValue};

use super::digest::is_intact;
use super::message::{field, read_body, read_head, read_status};
use super::repeats;
use crate::{Outcome, Record};

/// No robots.txt needs more of a block than this.
const LONGEST_BLOCK: u64 = 3 * MAX_ROBOTS_BYTES as u64;
/// The field in which a page that may not be archived keeps its meta tags about AI.
pub(super) const USE_TAGS: &str = "Doorsign-Use-Tags";
pub(super) const RECORD_END: &[u8] = b"\r\n\r\n";

#[derive(Debug, thiserror::Error)]
#[error("no record starts here")]
pub(super) struct NoRecord;

/// What is known of a record before its block is read.
pub(crate) struct RecordHead {
    pub key: String,
    digest: Option<String>,
    /// It may hold a text, which a redirect, a failure or a revisit does not.
    pub has_body: bool,
    pub offset: u64,
}

impl RecordHead {
    /// The names by which other records can lead to it.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.key).chain(&self.digest).map(String::as_str)
    }
}

pub(super) enum Content {
    Answer(Record),
    /// A look of `watch` that repeated earlier answers: its time and its block.
    Repeat(i64, String),
}

pub(super) struct Stored {
    pub head: RecordHead,
    /// A repeat has none.
    url: Option<Target>,
    fields: HeaderMap,
    pub block: Vec<u8>,
    is_cut: bool,
    /// The block's length as stated, which writers get wrong by a byte.
    stated_length: usize,
    likely_length: usize,
}

impl Stored {
    /// Reads past the record that starts here, and gives it if it holds an answer that is wanted.
    /// `line_ends` is set to how many bytes followed its block.
    pub fn read(
        input: &mut dyn BufRead,
        offset: u64,
        is_wanted: &mut dyn FnMut(&RecordHead) -> bool,
        line_ends: &mut usize,
    ) -> io::Result<Option<Self>> {
        let (version, fields) = read_head(input)?;
        let is_torn = "WARC/".starts_with(&version) && input.fill_buf()?.is_empty();
        if !version.starts_with("WARC/") && !is_torn {
            return Err(io::Error::other(NoRecord));
        }
        let unfinished =
            || io::Error::new(io::ErrorKind::UnexpectedEof, "the record is not as long as it says");
        if input.fill_buf()?.is_empty() {
            return Err(unfinished());
        }
        let length = field(&fields, "content-length").parse();
        let length: u64 = length.map_err(|_| io::Error::other("the record has no length"))?;
        let (mut rest, mut block) =
            (input.take(length), Vec::with_capacity(length.min(16_384) as usize + 1));
        rest.by_ref().take(32).read_to_end(&mut block)?;
        let wanted = head(&fields, &block, offset).filter(|(head, _)| is_wanted(head));
        if wanted.is_some() {
            rest.by_ref().take(LONGEST_BLOCK).read_to_end(&mut block)?;
        }
        let is_cut = rest.limit() > 0;
        if is_cut {
            io::copy(&mut rest, &mut io::sink())?;
        }
        let (is_short, stated_length) = (rest.limit() > 0, block.len());
        let tail = read_tail(input)?;
        *line_ends = tail.len();
        let likely_length = match &tail[..] {
            _ if is_short => return Err(unfinished()),
            [left_out, end @ ..] if end.starts_with(RECORD_END) => {
                block.push(*left_out);
                Some(stated_length + 1)
            }
            b"\n\r\n" if block.ends_with(b"\r") => Some(stated_length - 1),
            [] | [b'\r' | b'\n', ..] => Some(stated_length),
            _ => None,
        };
        let likely_length = likely_length
            .ok_or_else(|| io::Error::other("the record is not as long as it says"))?;
        Ok(wanted.map(|(head, url)| Self {
            head,
            url,
            fields,
            block,
            is_cut,
            stated_length,
            likely_length,
        }))
    }

    /// `None` if it holds no answer after all.
    pub fn content(&self) -> io::Result<Option<Content>> {
        let mut blocks =
            [self.likely_length, self.stated_length].into_iter().map(|end| &self.block[..end]);
        let block = blocks.find(|block| self.is_cut || is_intact(&self.fields, block));
        let mut block = block.ok_or_else(|| io::Error::other("the record fails its digest"))?;
        let time = time::parse_recorded(field(&self.fields, "warc-date")).ok().map(time::seconds);
        Ok(match &self.url {
            Some(url) => {
                let id = field(&self.fields, "warc-record-id")
                    .trim_matches(['<', '>'])
                    .parse()
                    .ok()
                    .map(uuid::Uuid::into_bytes);
                self.answer(url, time, &mut block)?
                    .map(|record| Content::Answer(Record { id, ..record }))
            }
            None => time.map(|time| Content::Repeat(time, String::from_utf8_lossy(block).into())),
        })
    }

    fn answer(
        &self,
        url: &Target,
        time: Option<i64>,
        block: &mut dyn BufRead,
    ) -> io::Result<Option<Record>> {
        let (fields, key, digest) = (&self.fields, &self.head.key, &self.head.digest);
        let bare = |outcome| Ok(Some(Record::bare(key.clone(), time, outcome)));
        let head = match field(fields, "warc-type") {
            "response" => read_status(block)?,
            "resource" => Some((200, HeaderMap::new())),
            // It stands for a body that is stored elsewhere, perhaps long before or under another URL.
            "revisit" => {
                let is_not_modified =
                    field(fields, "warc-profile").ends_with("server-not-modified");
                return match (read_status(block)?, digest.clone()) {
                    (Some((status @ 300.., headers)), _) => {
                        let response =
                            Response::new(url.url().clone(), status, headers, Vec::new());
                        Ok(Some(Record::new(url, response, time)))
                    }
                    (_, Some(digest)) if !is_not_modified => bare(Outcome::Redirect(digest)),
                    _ => bare(Outcome::Unchanged),
                };
            }
            "metadata" if read_head(block)?.0.starts_with("fetch-error:") => None,
            _ => return Ok(None),
        };
        let Some(head) = head else { return bare(Outcome::Unreachable) };
        let is_first_segment = fields.contains_key("warc-segment-number");
        let truncated = if is_first_segment { "segment" } else { field(fields, "warc-truncated") };
        let mut response = read_body(block, url.url().clone(), head, truncated)?;
        if let Some(tags) = fields.get(USE_TAGS).filter(|_| !truncated.is_empty()) {
            response.body = tags.as_bytes().to_vec();
        }
        let record = Record::new(url, response, time);
        let digest = digest.clone().filter(|_| matches!(record.outcome, Outcome::Rules(_)));
        Ok(Some(Record { digest, ..record }))
    }
}

/// `None` for a record that answers no request. `start` is that of its block.
fn head(fields: &HeaderMap, start: &[u8], offset: u64) -> Option<(RecordHead, Option<Target>)> {
    if start.starts_with(repeats::FIRST_LINE.as_bytes()) && field(fields, "warc-type") == "metadata"
    {
        return Some((
            RecordHead { key: String::new(), digest: None, has_body: false, offset },
            None,
        ));
    }
    let status = start.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1);
    let has_body = match field(fields, "warc-type") {
        "response" => !matches!(status, Some([b'3'..=b'5', ..])),
        "resource" => true,
        "revisit" => false,
        "metadata" if start.starts_with(b"fetch-error:") => false,
        _ => return None,
    };
    let url = field(fields, "warc-target-uri").trim_matches(['<', '>']).parse().ok()?;
    let url = Target::new(url).ok()?;
    // It is known that a password was sent, but not which.
    let is_signed_in = url.credentials().is_some() || fields.contains_key("doorsign-signed-in");
    let url = url.with_authorization(is_signed_in.then(|| HeaderValue::from_static("Basic")));
    let digest = Some(field(fields, "warc-payload-digest")).filter(|digest| !digest.is_empty());
    let digest = digest.map(Record::digest_key);
    Some((RecordHead { key: Record::key(&url), digest, has_body, offset }, Some(url)))
}

/// Reads one byte and the line ends after it, and gives the first few.
fn read_tail(input: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut tail = Vec::with_capacity(8);
    while tail.len() < 8
        && let Some(&byte) = input.fill_buf()?.first()
        && (tail.is_empty() || b"\r\n".contains(&byte))
    {
        tail.push(byte);
        input.consume(1);
    }
    skip_line_ends(input).map(|()| tail)
}

pub(super) fn skip_line_ends(input: &mut dyn BufRead) -> io::Result<()> {
    while let ends @ 1.. =
        input.fill_buf()?.iter().take_while(|byte| b"\r\n".contains(byte)).count()
    {
        input.consume(ends);
    }
    Ok(())
}

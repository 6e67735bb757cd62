//! One sitemap, read as a stream.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use url::Url;

use crate::flaw::Tally;
use crate::input::{self, Content, Input};
use crate::location::{EntryKind, parse_url, resolve};
use crate::xml::XmlEntries;
use crate::{Flaw, SitemapEntry, SitemapItem, SitemapProblem};

/// An entry as the file has it.
#[derive(Default)]
pub(super) struct Written {
    pub location: String,
    pub lastmod: Option<String>,
    pub entry_kind: EntryKind,
}

/// Why reading ended early.
pub(super) enum Stop {
    Damaged(String),
    Refused(String),
}

impl From<&io::Error> for Stop {
    fn from(error: &io::Error) -> Self {
        let stop =
            if error.kind() == io::ErrorKind::FileTooLarge { Self::Refused } else { Self::Damaged };
        stop(error.to_string())
    }
}

enum Format<'a> {
    Unopened(Box<dyn Read + Send + 'a>),
    Xml(Box<XmlEntries<'a>>),
    Text(Input<'a>),
    Ended,
}

/// The entries of one sitemap, in whatever format. A damaged one yields its good entries and a
/// warning.
///
/// ```
/// use doorsign_sitemap::{SitemapItem, SitemapReader};
///
/// let xml = "<urlset><url><loc>https://example.com/a?x=1&amp;y=2</loc></url></urlset>";
/// let items: Vec<_> = SitemapReader::new(xml.as_bytes(), None).collect();
/// assert!(matches!(&items[..], [SitemapItem::Page(page)] if page.url.ends_with("x=1&y=2")));
/// ```
pub struct SitemapReader<'a> {
    format: Format<'a>,
    base: Option<Url>,
    good: usize,
    tally: Tally,
    /// What is told after the last entry.
    closing: VecDeque<SitemapItem>,
}

impl<'a> SitemapReader<'a> {
    /// `url` is the sitemap's own, against which relative links in XML are resolved.
    pub fn new(input: impl Read + Send + 'a, url: Option<&str>) -> Self {
        Self {
            format: Format::Unopened(Box::new(input)),
            base: url.and_then(parse_url),
            good: 0,
            tally: Tally::default(),
            closing: VecDeque::new(),
        }
    }

    fn next_written(&mut self) -> Result<Option<Written>, Stop> {
        match &mut self.format {
            Format::Unopened(input) => {
                let content = input::open(std::mem::replace(input, Box::new(io::empty())));
                self.format = match content.map_err(|error| Stop::from(&error))? {
                    Content::Xml { input, stray } => {
                        Format::Xml(Box::new(XmlEntries::new(input, stray)))
                    }
                    Content::Text(input) => Format::Text(input),
                    Content::Other { is_html: true } => {
                        return Err(Stop::Refused(
                            "it is an HTML page, not a sitemap or a feed".into(),
                        ));
                    }
                    Content::Other { .. } => {
                        return Err(Stop::Refused("it is neither a sitemap nor a feed".into()));
                    }
                };
                self.next_written()
            }
            Format::Xml(entries) => entries.next(),
            Format::Text(input) => next_line(input).map_err(|error| Stop::from(&error)),
            Format::Ended => Ok(None),
        }
    }

    fn entry(&mut self, Written { location, lastmod, entry_kind }: Written) -> Option<SitemapItem> {
        let location = location.trim();
        let Some(url) = resolve(location, entry_kind, self.base.as_ref()) else {
            self.tally.note(Flaw::NoUrl, location);
            return None;
        };
        // Atom allows relative links, and any feed may point to other sites.
        if (url != location || url.starts_with('/')) && entry_kind != EntryKind::Atom {
            self.tally.note(Flaw::Mended, location);
        }
        if let Some(base) =
            self.base.as_ref().filter(|_| !matches!(entry_kind, EntryKind::Rss | EntryKind::Atom))
            && let Some(parsed) = parse_url(&url)
            && (parsed.host(), parsed.port()) != (base.host(), base.port())
        {
            self.tally.note(
                Flaw::OtherHost,
                &parsed[url::Position::BeforeHost..url::Position::AfterPort],
            );
        }
        self.good += 1;
        let entry = SitemapEntry { url, lastmod };
        Some(if entry_kind == EntryKind::Index {
            SitemapItem::Sitemap(entry)
        } else {
            SitemapItem::Page(entry)
        })
    }

    fn close(&mut self, stop: Option<Stop>) {
        let was_text =
            matches!(std::mem::replace(&mut self.format, Format::Ended), Format::Text(_));
        let warning = |(flaw, text)| {
            SitemapItem::Warning(SitemapProblem { flaw: Some(flaw), ..SitemapProblem::new(text) })
        };
        let failure = |text| SitemapItem::Failure(SitemapProblem::new(text));
        if was_text && self.good == 0 && stop.is_none() {
            return self.closing.push_back(match self.tally.first(Flaw::NoUrl) {
                Some(first) => failure(format!("it is no sitemap: it starts with {first}")),
                None => warning((Flaw::Empty, "it is empty".to_owned())),
            });
        }
        self.closing.extend(self.tally.warnings().map(warning));
        self.closing.extend(stop.map(|stop| match stop {
            Stop::Refused(reason) => failure(reason),
            Stop::Damaged(reason) => warning((Flaw::Damaged, format!("it is damaged: {reason}"))),
        }));
    }
}

impl Iterator for SitemapReader<'_> {
    type Item = SitemapItem;

    fn next(&mut self) -> Option<SitemapItem> {
        while !matches!(self.format, Format::Ended) {
            match self.next_written() {
                Ok(Some(written)) => {
                    if let Some(entry) = self.entry(written) {
                        return Some(entry);
                    }
                }
                ending => self.close(ending.err()),
            }
        }
        self.closing.pop_front()
    }
}

fn next_line(input: &mut Input<'_>) -> io::Result<Option<Written>> {
    let mut line = Vec::new();
    loop {
        let buffer = input.fill_buf()?;
        let (at_end, end) = (buffer.is_empty(), memchr::memchr2(b'\n', b'\r', buffer));
        line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
        let length = end.map_or(buffer.len(), |end| end + 1);
        input.consume(length);
        if at_end || end.is_some() {
            let location = String::from_utf8_lossy(&line).trim().to_owned();
            if !location.is_empty() || at_end {
                return Ok(
                    (!location.is_empty()).then(|| Written { location, ..Written::default() })
                );
            }
            line.clear();
        }
    }
}

//! The entries of a sitemap, an index, an RSS feed or an Atom feed.

use doorsign::excerpt;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::input::Input;
use crate::location::EntryKind;
use crate::reader::{Stop, Written};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Location,
    Lastmod,
    /// An RSS `guid`, or text directly inside the entry. It counts if it is a URL and there is no
    /// location.
    Spare,
}

struct Entry {
    name: String,
    /// How many elements are open inside it.
    depth: usize,
    /// Where text now goes.
    field: Option<Field>,
    texts: [String; 3],
}

impl Entry {
    fn open(&mut self, element: &BytesStart<'_>, entry_prefix: &str) {
        let attribute =
            |name| {
                let attribute = element.try_get_attribute(name).ok()??;
                let strict = attribute.normalized_value(XmlVersion::Implicit1_0);
                Some(strict.map_or_else(
                    |_| unescape_as_html(&attribute.value),
                    |value| value.into_owned(),
                ))
            };
        let name = element.name().into_inner();
        // An extension's `image:loc` or `atom:link` is not the entry's own.
        let field =
            match name.strip_prefix(entry_prefix).unwrap_or(name).to_ascii_lowercase().as_str() {
                _ if self.depth > 0 => return,
                "loc" | "link" if attribute("rel").is_none_or(|rel| rel == "alternate") => {
                    Some(Field::Location)
                }
                "lastmod" | "updated" | "pubdate" | "dc:date" => Some(Field::Lastmod),
                "guid" => Some(Field::Spare),
                _ => None,
            };
        self.field = field.filter(|&field| self.texts[field as usize].trim().is_empty());
        if let Some(href) = attribute("href").filter(|_| self.field == Some(Field::Location)) {
            (self.texts[Field::Location as usize], self.field) = (href, None);
        }
    }

    fn finish(self) -> Written {
        let [location, lastmod, spare] = self.texts;
        let lastmod = Some(lastmod.trim()).filter(|date| !date.is_empty());
        Written {
            location: if location.trim().is_empty() && spare.contains("://") {
                spare
            } else {
                location
            },
            lastmod: lastmod.map(|date| {
                jiff::fmt::rfc2822::parse(date)
                    .map_or_else(|_| date.to_owned(), |zoned| zoned.timestamp().to_string())
            }),
            entry_kind: match self.name.to_ascii_lowercase().rsplit(':').next() {
                Some("sitemap") => EntryKind::Index,
                Some("item") => EntryKind::Rss,
                Some("entry") => EntryKind::Atom,
                _ => EntryKind::Urlset,
            },
        }
    }
}

/// Decodes as HTML does in an attribute, where the `&copy` of `?a&copy=1` is no entity.
fn unescape_as_html(text: &str) -> String {
    let tag = format!("<a href=\"{}\">", text.replace('"', "&quot;"));
    match html5gum::Tokenizer::new(&tag).next() {
        Some(Ok(html5gum::Token::StartTag(tag))) => {
            tag.attributes.values().map(|value| String::from_utf8_lossy(value)).collect()
        }
        _ => text.to_owned(),
    }
}

pub(super) struct XmlEntries<'a> {
    reader: Reader<Input<'a>>,
    buffer: Vec<u8>,
    /// The root element's name, and its prefix with the colon.
    root: Option<(String, String)>,
    root_closed: bool,
    /// It stands inside other text, and has shown no entry yet.
    is_embedded: bool,
    entry: Option<Entry>,
    damage: Option<String>,
}

impl<'a> XmlEntries<'a> {
    /// `input` starts at the root element, and `stray` is what stood before that.
    pub fn new(input: Input<'a>, stray: Option<String>) -> Self {
        let mut reader = Reader::from_reader(input);
        let config = reader.config_mut();
        // Real sitemaps hold bare ampersands and stray tags. Nesting is tracked here instead.
        (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
        (config.check_end_names, config.expand_empty_elements) = (false, true);
        Self {
            reader,
            buffer: Vec::new(),
            root: None,
            root_closed: false,
            entry: None,
            is_embedded: stray.is_some(),
            damage: stray.map(|stray| format!("{stray} stands before the sitemap")),
        }
    }

    pub fn next(&mut self) -> Result<Option<Written>, Stop> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let written = loop {
            buffer.clear();
            let finished = match self.reader.read_event_into(&mut buffer) {
                Ok(Event::Start(element)) => self.start(&element),
                Ok(Event::End(element)) => self.end(element.name().into_inner()),
                Ok(Event::Text(text)) => {
                    if text.contains('&') {
                        self.note_damage("an ampersand is not written as &amp;");
                    } else if self.root_closed && !text.trim().is_empty() {
                        self.note_damage(&format!(
                            "{} stands after the sitemap",
                            excerpt(text.as_bytes())
                        ));
                    }
                    self.text(&text)
                }
                Ok(Event::CData(text)) => self.text(&text),
                Ok(Event::GeneralRef(name)) => self.entity(&format!("&{};", &*name)),
                Ok(Event::Eof) => return self.at_end(),
                Ok(_) => None,
                Err(quick_xml::Error::Io(error)) => return Err(Stop::from(&*error)),
                Err(error) => {
                    self.note_damage(&error.to_string());
                    None
                }
            };
            if let Some(entry) = finished {
                break entry.finish();
            }
        };
        (self.buffer, self.is_embedded) = (buffer, false);
        Ok(Some(written))
    }

    fn note_damage(&mut self, what: &str) {
        let entry_kind = self.reader.buffer_position();
        self.damage
            .get_or_insert_with(|| format!("{what}, near byte {entry_kind} of the root element"));
    }

    fn entity(&mut self, written: &str) -> Option<Entry> {
        if let Ok(text) = quick_xml::escape::unescape(written) {
            return self.text(&text);
        }
        self.note_damage(&format!("{} is no entity of XML", excerpt(written.as_bytes())));
        self.text(&unescape_as_html(written))
    }

    fn at_end(&mut self) -> Result<Option<Written>, Stop> {
        if self.root.is_none() || self.is_embedded {
            return Err(Stop::Refused("it is neither a sitemap nor a feed".to_owned()));
        }
        if !self.root_closed {
            self.note_damage("it ends too early");
        }
        self.damage.take().map_or(Ok(None), |damage| Err(Stop::Damaged(damage)))
    }

    fn start(&mut self, element: &BytesStart<'_>) -> Option<Entry> {
        let name = element.name().into_inner();
        let local = element.local_name().into_inner().to_ascii_lowercase();
        let Some((root, prefix)) = &self.root else {
            self.root = Some((name.to_owned(), name[..name.len() - local.len()].to_owned()));
            return None;
        };
        // In a feed, `url` is an image's address and no entry.
        let is_feed = !root.to_ascii_lowercase().ends_with("urlset")
            && !root.to_ascii_lowercase().ends_with("sitemapindex");
        let starts_entry =
            if is_feed { ["item", "entry"] } else { ["url", "sitemap"] }.contains(&local.as_str());
        let fresh = || Entry {
            name: name.to_owned(),
            depth: 0,
            field: Some(Field::Spare),
            texts: Default::default(),
        };
        match &mut self.entry {
            Some(entry) if entry.name != name => {
                let is_second = local == "loc"
                    && entry.depth == 0
                    && !entry.texts[Field::Location as usize].is_empty();
                entry.open(element, prefix);
                entry.depth += 1;
                if is_second {
                    self.note_damage("an entry has a second loc");
                }
            }
            Some(entry) => {
                let unclosed = std::mem::replace(entry, fresh());
                self.note_damage("an entry is not closed");
                return Some(unclosed);
            }
            None if local == "loc" => self.note_damage("a loc stands outside any entry"),
            None => self.entry = starts_entry.then(fresh),
        }
        if self.root_closed {
            self.note_damage(&format!("{} stands after the sitemap", excerpt(name.as_bytes())));
        }
        None
    }

    fn end(&mut self, name: &str) -> Option<Entry> {
        let closes_root = self.root.as_ref().is_some_and(|(root, _)| root == name);
        self.root_closed |= closes_root;
        let entry = self.entry.as_mut()?;
        if entry.name != name && !closes_root {
            (entry.depth, entry.field) = (entry.depth.saturating_sub(1), None);
            return None;
        }
        if closes_root {
            self.note_damage("an entry is not closed");
        }
        self.entry.take()
    }

    fn text(&mut self, text: &str) -> Option<Entry> {
        let entry = self.entry.as_mut()?;
        entry.texts[entry.field? as usize].push_str(text);
        None
    }
}

//! A response, and what else speaks about it.

use std::borrow::Cow;
use std::time::SystemTime;

use doorsign::{Agent, MAX_URL_BYTES, Policy};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use mime::Mime;
use url::Url;

use crate::content_type::{charset, media_type};
use crate::links::Kind;
use crate::reading::Reading;
use crate::scan::{self, Attribute, Element, Syntax};
use crate::tdm::Reservation;
use crate::{Error, Links, MAX_PAGE_BYTES, Permissions, Place, Source, TdmRep};

/// A fetched page, image or document. Without a `Content-Type`, the body is taken for HTML.
#[derive(Debug, Clone)]
pub struct Page<'a> {
    body: &'a [u8],
    /// It has been decoded already, whatever it says of its encoding.
    is_text: bool,
    headers: Vec<(String, String)>,
    url: Option<Url>,
    policy: Option<&'a Policy>,
    tdmrep: Option<&'a TdmRep>,
    unread: Vec<Source>,
}

impl<'a> Page<'a> {
    /// A page with this body, as it came, and so far no headers.
    pub fn new(body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let body = body.as_ref();
        Self {
            body,
            is_text: false,
            headers: Vec::new(),
            url: None,
            policy: None,
            tdmrep: None,
            unread: Vec::new(),
        }
    }

    /// The same for a body that has been decoded already, so that any charset it names is ignored.
    pub fn from_text(body: &'a str) -> Self {
        Self { is_text: true, ..Self::new(body) }
    }

    /// Adds a response header. Add repeated headers one by one: joined, a robot's name in the first
    /// would cover the second too.
    #[must_use]
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<[u8]>) -> Self {
        let value = String::from_utf8_lossy(value.as_ref());
        self.headers.push((name.as_ref().trim().to_owned(), value.trim().to_owned()));
        self
    }

    /// Adds several headers.
    #[must_use]
    pub fn headers(
        self,
        headers: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Self {
        headers.into_iter().fold(self, |page, (name, value)| page.header(name, value))
    }

    /// Sets the page's own URL, against which links are resolved.
    ///
    /// # Errors
    /// If it is not an absolute URL.
    pub fn url(mut self, url: &str) -> Result<Self, Error> {
        let parsed =
            Url::parse(url).ok().filter(|parsed| parsed.has_host() && url.len() <= MAX_URL_BYTES);
        self.url = Some(parsed.ok_or(Error::InvalidUrl)?);
        Ok(self)
    }

    /// Adds what the site's robots.txt asks of the robot, so that the answer covers the whole.
    #[must_use]
    pub fn policy(mut self, policy: &'a Policy) -> Self {
        self.policy = Some(policy);
        self
    }

    /// Adds the site's tdmrep.json.
    #[must_use]
    pub fn tdmrep(mut self, tdmrep: &'a TdmRep) -> Self {
        self.tdmrep = Some(tdmrep);
        self
    }

    /// Says that the site's robots.txt or tdmrep.json could not be read, and `why`. It may hold a
    /// refusal, so the page is then not free to train on.
    #[must_use]
    pub fn unreadable(mut self, place: Place, why: &str) -> Self {
        self.unread.push(Source::new(place, None, &format!("could not be read: {why}")));
        self
    }

    /// What `agent` may do with the page at `time`.
    ///
    /// # Errors
    /// If the page is past the limit, or has a policy or a tdmrep.json but no URL.
    pub fn permissions(
        &self,
        agent: impl Into<Agent>,
        time: SystemTime,
    ) -> Result<Permissions, Error> {
        let (html, agent) = (self.markup()?, agent.into());
        let (mut permissions, left_open) = self.read(&html, self.syntax(&html), &agent, time)?;
        let answers =
            |page: &Permissions| [&page.index, &page.follow, &page.train].map(|it| it.allowed);
        if left_open
            && answers(&self.read(&html, Syntax::Xml, &agent, time)?.0) != answers(&permissions)
        {
            let warning = "a tag such as <script/> does not close itself in HTML, and hides a robots tag \
                after it; write <script></script>";
            permissions.warnings.push(warning.to_owned());
        }
        if html.is_empty() && infer::text::is_html(self.body) {
            let warning =
                "the body looks like HTML but its Content-Type says otherwise, so no tag was read";
            permissions.warnings.push(warning.to_owned());
        }
        Ok(permissions)
    }

    /// What it says to any robot of AI or of text and data mining, if anything: those headers, each
    /// on a line, an empty line, and those meta tags on one. [`from_excerpt`](Self::from_excerpt)
    /// gives a page with the same use signals.
    pub fn excerpt(&self) -> Option<String> {
        const WORDS: [&str; 7] = [
            "noai",
            "noimageai",
            "noml",
            "tdm-reservation",
            "ai-training",
            "ai_training",
            "grounding",
        ];
        let speaks = |text: &str| {
            let text = text.to_ascii_lowercase();
            WORDS.iter().any(|word| text.contains(word))
        };
        let is_kept = |(name, value): &&(String, String)| match &*name.to_ascii_lowercase() {
            "x-robots-tag" => speaks(value),
            name => matches!(name, "content-usage" | "content-signal" | "tdm-reservation"),
        };
        let one_line = |text: &str| text.replace(char::is_control, " ");
        let headers = self.headers.iter().filter(is_kept);
        let headers: String =
            headers.map(|(name, value)| format!("{name}: {}\n", one_line(value))).collect();
        let (html, mut tags) = (self.markup().unwrap_or_default(), String::new());
        scan::scan_metadata(&html, self.syntax(&html), |element, tag| {
            let [name, content] = [Attribute::Name, Attribute::Content].map(|attribute| {
                one_line(&String::from_utf8_lossy(tag.get(attribute).unwrap_or_default()))
                    .replace('"', "'")
            });
            let is_prose =
                matches!(&*name.to_ascii_lowercase(), "" | "description" | "keywords" | "title");
            if element == Element::Meta && !is_prose && (speaks(&name) || speaks(&content)) {
                tags += &format!("<meta name=\"{name}\" content=\"{content}\">");
            }
        });
        let kind = if self.is_image() { "image/png" } else { "text/html" };
        (!headers.is_empty() || !tags.is_empty())
            .then(|| format!("{headers}content-type: {kind}\n\n{tags}"))
    }

    /// The page that an [`excerpt`](Self::excerpt) stands for.
    pub fn from_excerpt(excerpt: &'a str) -> Self {
        let (headers, tags) = excerpt.split_once("\n\n").unwrap_or_default();
        Self::from_text(tags).headers(headers.lines().filter_map(|line| line.split_once(": ")))
    }

    /// Also tells whether a tag was left open that XML would have closed.
    fn read(
        &self,
        html: &[u8],
        syntax: Syntax,
        agent: &Agent,
        time: SystemTime,
    ) -> Result<(Permissions, bool), Error> {
        let mut reading = Reading {
            agent,
            time,
            is_image: self.is_image(),
            permissions: Permissions::unrestricted(),
            reservation: Reservation::default(),
        };
        let url = || self.url.as_ref().map(Url::as_str).ok_or(Error::MissingUrl);
        if let Some(policy) = self.policy {
            reading.read_robots_txt(policy, url()?);
        }
        if let Some(tdmrep) = self.tdmrep {
            tdmrep.apply(url()?, &mut reading.reservation);
        }
        for (name, value) in &self.headers {
            reading.read_header(name, value);
        }
        let (mut counted, mut line) = (0, 1);
        let left_open = scan::scan_metadata(html, syntax, |element, tag| {
            reading.read_tag(element, tag, || {
                let ends = memchr::memchr2_iter(b'\n', b'\r', &html[counted..tag.offset]);
                line += ends.filter(|at| !html[counted + at..].starts_with(b"\r\n")).count() as u32;
                counted = tag.offset;
                line
            });
        });
        let mut permissions = reading.finish();
        self.unread.iter().for_each(|source| permissions.withhold(source));
        if infer::archive::is_gz(html) {
            permissions
                .warnings
                .push("the body is compressed, so no tag was read; unpack it first".to_owned());
        } else if html.starts_with(b"HTTP/") {
            permissions.warnings.push(
                "the body starts with response headers, which were not read; pass them as headers"
                    .to_owned(),
            );
        }
        for license in &mut permissions.licenses {
            if let Some(Ok(absolute)) = self.url.as_ref().map(|url| url.join(license)) {
                *license = absolute.into();
            }
        }
        Ok((permissions, left_open))
    }

    /// The `http` and `https` targets of the page's `a` and `area` elements, its frames, and its
    /// refresh by tag or header.
    ///
    /// # Errors
    /// If the page is past the limit.
    pub fn links(&self, permissions: &Permissions) -> Result<Links, Error> {
        self.find(Kind::Onward { follow: permissions.follow.allowed })
    }

    /// The page's style sheets and scripts, which a search engine needs in order to render it.
    ///
    /// # Errors
    /// If the page is past the limit.
    pub fn resources(&self) -> Result<Links, Error> {
        self.find(Kind::Resources)
    }

    /// The page's images.
    ///
    /// # Errors
    /// If the page is past the limit.
    pub fn images(&self) -> Result<Links, Error> {
        self.find(Kind::Images)
    }

    /// What its tags and headers name as its canonical URL.
    ///
    /// # Errors
    /// If the page is past the limit.
    pub fn canonicals(&self) -> Result<Links, Error> {
        self.find(Kind::Canonical)
    }

    /// What its tags and headers name as its versions in other languages.
    ///
    /// # Errors
    /// If the page is past the limit.
    pub fn alternates(&self) -> Result<Links, Error> {
        self.find(Kind::Alternates)
    }

    fn find(&self, kind: Kind) -> Result<Links, Error> {
        let markup = self.markup()?;
        let syntax = self.syntax(&markup);
        let encoding = self
            .declared_encoding()
            .or_else(|| encoding_in_meta(&markup, syntax))
            .unwrap_or(UTF_8)
            .output_encoding();
        let html = encoding.decode(&markup).0;
        Ok(Links::find((&html, syntax), &self.headers, self.url.as_ref(), encoding, kind))
    }

    /// The values of `Content-Type`, the last first.
    fn content_types(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.iter().rev();
        headers
            .filter(|(name, _)| name.eq_ignore_ascii_case("content-type"))
            .map(|(_, value)| &**value)
    }

    fn content_type(&self) -> Option<Mime> {
        self.content_types().find_map(media_type)
    }

    /// A saved page has no type, and is XHTML if it starts as XML does.
    fn syntax(&self, markup: &[u8]) -> Syntax {
        let is_xml = match self.content_type() {
            Some(kind) => kind.subtype() == "xhtml" || kind.subtype() == mime::XML,
            None => xml_declaration(markup).is_some(),
        };
        if is_xml { Syntax::Xml } else { Syntax::Html }
    }

    fn is_image(&self) -> bool {
        self.content_type().is_some_and(|kind| kind.type_() == mime::IMAGE)
            || infer::is_image(self.body)
    }

    fn declared_encoding(&self) -> Option<&'static Encoding> {
        match (Encoding::for_bom(self.body), self.body) {
            _ if self.is_text => Some(UTF_8),
            (Some((encoding, _)), _) => Some(encoding),
            (None, [b'<', 0, ..]) => Some(UTF_16LE),
            (None, [0, b'<', ..]) => Some(UTF_16BE),
            _ => self.content_types().find_map(charset),
        }
    }

    /// The HTML in an ASCII-compatible encoding, which is all that tags and directives need.
    /// Nothing if the body is not HTML.
    fn markup(&self) -> Result<Cow<'a, [u8]>, Error> {
        if self.body.len() > MAX_PAGE_BYTES {
            return Err(Error::TooLarge);
        }
        let is_html = self.content_type().is_none_or(|kind| match kind.subtype().as_str() {
            "html" | "htm" | "xhtml" => true,
            "xml" => memchr::memmem::find(self.body, b"<html").is_some(),
            _ => false,
        });
        Ok(match self.declared_encoding() {
            _ if !is_html => Cow::Borrowed(&[]),
            Some(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => {
                encoding.decode(self.body).0.into_owned().into_bytes().into()
            }
            _ => self.body.into(),
        })
    }
}

fn xml_declaration(markup: &[u8]) -> Option<&[u8]> {
    let text = markup.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(markup).trim_ascii_start();
    text.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()
}

fn encoding_in_meta(html: &[u8], syntax: Syntax) -> Option<&'static Encoding> {
    let mut found = None;
    scan::scan_metadata(html, syntax, |element, tag| {
        if element == Element::Meta && found.is_none() {
            let content = tag
                .get(Attribute::Content)
                .filter(|_| tag.lists(Attribute::HttpEquiv, &["content-type"]));
            let in_content = || charset(str::from_utf8(content?).ok()?);
            found = tag
                .get(Attribute::Charset)
                .and_then(Encoding::for_label_no_replacement)
                .or_else(in_content);
        }
    });
    found.or_else(|| {
        let (_, rest) = str::from_utf8(xml_declaration(html)?).ok()?.split_once("encoding")?;
        Encoding::for_label_no_replacement(rest.split(['"', '\'']).nth(1)?.as_bytes())
    })
}

//! From robots.txt and indexes to every page that they lead to.

use std::collections::{HashSet, VecDeque};
use std::io::{Cursor, Read};

use doorsign::Robots;
use url::Url;

use super::{MAX_SITEMAP_BYTES, SitemapItem, SitemapReader};
use crate::transport::{Ending, parse_url};
use crate::{Error, Gate};

/// Indexes may nest this deep. The protocol allows one level.
const DEEPEST: usize = 5;
/// As many as one index may list.
const MOST_SITEMAPS: usize = 50_000;

struct Pending {
    url: Url,
    depth: usize,
    from_public: bool,
    /// Nothing named it, so its absence is no fault.
    is_guess: bool,
}

struct Current {
    reader: SitemapReader<'static>,
    name: String,
    depth: usize,
    from_public: bool,
}

/// Walks sitemaps through a [`Gate`], following indexes. Each is fetched once, so loops end, and
/// one is held in memory at a time.
///
/// ```no_run
/// # async fn example(gate: doorsign_net::Gate) -> Result<(), doorsign_net::Error> {
/// let mut sitemaps = doorsign_net::Sitemaps::new(&gate);
/// sitemaps.add("https://example.com").await?;
/// while let Some(item) = sitemaps.next().await {
///     println!("{item:?}");
/// }
/// # Ok(()) }
/// ```
pub struct Sitemaps {
    gate: Gate,
    pending: VecDeque<Pending>,
    seen: HashSet<Url>,
    current: Option<Current>,
    problems: VecDeque<SitemapItem>,
    follow_indexes: bool,
}

impl Sitemaps {
    /// A walk with nothing in it yet.
    pub fn new(gate: &Gate) -> Self {
        Self {
            gate: gate.clone(),
            pending: VecDeque::new(),
            seen: HashSet::new(),
            current: None,
            problems: VecDeque::new(),
            follow_indexes: true,
        }
    }

    /// Whether the sitemaps that an index names are read too. The default is yes.
    #[must_use]
    pub fn follow_indexes(self, follow_indexes: bool) -> Self {
        Self { follow_indexes, ..self }
    }

    /// Adds a sitemap. The URL of a site or of its robots.txt adds the sitemaps that this names, or
    /// else the site's `/sitemap.xml`.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn add(&mut self, url: &str) -> Result<(), Error> {
        let url = parse_url(url)?;
        if matches!(url.path(), "/" | "/robots.txt") && url.query().is_none() {
            self.add_named(&url, true).await;
        } else {
            self.queue(Pending { url, depth: 0, from_public: false, is_guess: false });
        }
        Ok(())
    }

    pub(crate) async fn add_named(&mut self, site: &Url, guess_if_none: bool) {
        let file = self.gate.file(site).await;
        let named = Robots::parse(file.body().unwrap_or_default()).sitemaps();
        let is_guess = named.is_empty() && !file.is_unreachable();
        let guess = (named.is_empty() && guess_if_none).then(|| "/sitemap.xml".to_owned());
        for written in named.iter().chain(&guess) {
            match site.join(written).ok().and_then(|url| parse_url(url.as_str()).ok()) {
                Some(url) => self.queue(Pending {
                    url,
                    depth: 0,
                    from_public: file.is_from_public(),
                    is_guess,
                }),
                None => self.problems.push_back(SitemapItem::Warning(format!(
                    "robots.txt names the sitemap {written:?}, which is no URL"
                ))),
            }
        }
    }

    /// Starts with a sitemap that is already at hand. `name` is for messages.
    pub fn from_reader(gate: &Gate, input: impl Read + Send + 'static, name: &str) -> Self {
        let current = Current {
            reader: SitemapReader::new(input, None),
            name: name.to_owned(),
            depth: 0,
            from_public: false,
        };
        Self { current: Some(current), ..Self::new(gate) }
    }

    fn queue(&mut self, pending: Pending) {
        if self.seen.len() > MOST_SITEMAPS || !self.seen.insert(pending.url.clone()) {
            return;
        }
        let skipped = |why| SitemapItem::Failure(format!("{}: skipped, since {why}", pending.url));
        if pending.depth > DEEPEST {
            self.problems.push_back(skipped(format!("indexes nest more than {DEEPEST} deep")));
        } else if self.seen.len() > MOST_SITEMAPS {
            self.problems.push_back(skipped(format!("at most {MOST_SITEMAPS} sitemaps are read")));
        } else {
            self.pending.push_back(pending);
        }
    }

    /// The next page, index entry or problem. An index entry is read later in the walk.
    pub async fn next(&mut self) -> Option<SitemapItem> {
        loop {
            if let Some(problem) = self.problems.pop_front() {
                return Some(problem);
            }
            let Some(current) = &mut self.current else {
                let pending = self.pending.pop_front()?;
                self.open(pending).await;
                continue;
            };
            let named = |message| format!("{}: {message}", current.name);
            match current.reader.next() {
                None => self.current = None,
                Some(SitemapItem::Warning(message)) => {
                    return Some(SitemapItem::Warning(named(message)));
                }
                Some(SitemapItem::Failure(message)) => {
                    return Some(SitemapItem::Failure(named(message)));
                }
                Some(item) => {
                    let (depth, from_public) = (current.depth + 1, current.from_public);
                    if let SitemapItem::Sitemap(entry) = &item
                        && self.follow_indexes
                    {
                        match parse_url(&entry.url) {
                            Ok(url) => {
                                self.queue(Pending { url, depth, from_public, is_guess: false })
                            }
                            Err(error) => {
                                return Some(SitemapItem::Failure(named(error.to_string())));
                            }
                        }
                    }
                    return Some(item);
                }
            }
        }
    }

    async fn open(&mut self, Pending { url, depth, from_public, is_guess }: Pending) {
        let mut fail = |reason: String| {
            let context = if is_guess { "robots.txt names no sitemap, and " } else { "" };
            self.problems.push_back(SitemapItem::Failure(format!("{context}{url}: {reason}")));
        };
        let mut response =
            match self.gate.get_following(url.clone(), MAX_SITEMAP_BYTES, from_public).await {
                Ok((response, _)) if response.is_success() => response,
                Ok((response, _)) => return fail(response.status_line()),
                Err(error) => return fail(error.to_string()),
            };
        if let Ending::CutOff(_) = response.ending {
            self.problems
                .extend(response.flaw().map(|flaw| SitemapItem::Warning(format!("{url}: {flaw}"))));
            // A text sitemap's last line would otherwise pass for a shorter URL.
            if response.body.trim_ascii_start().starts_with(b"http") {
                response.body.truncate(memchr::memrchr2(b'\n', b'\r', &response.body).unwrap_or(0));
            }
        }
        let reader = SitemapReader::new(Cursor::new(response.body), Some(response.url.as_str()));
        self.current = Some(Current {
            reader,
            name: url.into(),
            depth,
            from_public: from_public || response.from_public,
        });
    }
}

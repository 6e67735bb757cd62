//! From robots.txt and indexes to every page that they lead to.

use std::collections::{HashSet, VecDeque};
use std::io::{Cursor, Read};

use doorsign::Robots;
use doorsign_gate::{Target, without_password};
use doorsign_sitemap::{MAX_SITEMAP_BYTES, SitemapReader};
use http::HeaderMap;

use crate::{Ending, Error, FetchError, Gate, SitemapItem, SitemapProblem, error};

/// Indexes may nest this deep. The protocol allows one level.
const DEEPEST: usize = 5;
/// As many as one index may list.
const MOST_SITEMAPS: usize = 50_000;

/// Why a sitemap is asked for, which says what it means if it is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    Named,
    /// robots.txt names none, and the caller wants one.
    Guessed,
    /// robots.txt names none, and the caller can do without.
    Tried,
}

struct Pending {
    target: Target,
    depth: usize,
    from_public: bool,
    reason: Reason,
}

struct Current {
    reader: SitemapReader<'static>,
    name: String,
    /// Where it was asked for, if it was fetched.
    target: Option<Target>,
    depth: usize,
    from_public: bool,
    /// Until it yields an entry, it may be the page that its site serves for any path.
    is_doubtful: bool,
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
    seen: HashSet<String>,
    current: Option<Current>,
    problems: VecDeque<SitemapItem>,
    follow_indexes: bool,
    headers: HeaderMap,
    /// The origins that get those headers.
    homes: HashSet<String>,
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
            headers: HeaderMap::new(),
            homes: HashSet::new(),
        }
    }

    /// Whether the sitemaps that an index names are read too. The default is yes.
    #[must_use]
    pub fn follow_indexes(self, follow_indexes: bool) -> Self {
        Self { follow_indexes, ..self }
    }

    /// Sends these headers to the origins of the URLs that are [added](Self::add), and to their hosts
    /// over https. They are treated like a password.
    #[must_use]
    pub fn headers(self, headers: &HeaderMap) -> Self {
        Self { headers: headers.clone(), ..self }
    }

    /// Adds a sitemap. The URL of a site or of its robots.txt adds the sitemaps that this names, or
    /// else the site's `/sitemap.xml`.
    ///
    /// # Errors
    /// If `url` is not an `http` or `https` URL.
    pub async fn add(&mut self, url: &str) -> Result<(), Error> {
        self.add_target(error::target(url)?).await;
        Ok(())
    }

    /// The same for a URL with [credentials](Target::signed_in_by).
    pub async fn add_target(&mut self, target: Target) {
        let target = target.with_headers(&self.headers);
        self.homes
            .extend(target.secured().iter().chain([&target]).map(|home| home.origin().into()));
        if matches!(target.url().path(), "/" | "/robots.txt") && target.url().query().is_none() {
            self.add_site(&target, Reason::Guessed).await;
        } else {
            self.queue(Pending { target, depth: 0, from_public: false, reason: Reason::Named });
        }
    }

    /// Adds those that the site's robots.txt names, or else its `/sitemap.xml` for this reason.
    pub(crate) async fn add_site(&mut self, site: &Target, if_none: Reason) {
        let file = self.gate.file(site).await;
        let named = Robots::parse(file.body().unwrap_or_default()).sitemaps();
        let is_unexplained = file.is_unreachable() && if_none == Reason::Guessed;
        let reason = if !named.is_empty() || is_unexplained { Reason::Named } else { if_none };
        let guess = named.is_empty().then(|| "/sitemap.xml".to_owned());
        for written in named.iter().chain(&guess) {
            // `example.com/sitemap.xml` names a host, and no folder.
            let is_hosted = doorsign::complete_url(written.as_bytes()) != written.as_bytes();
            match site.join(&if is_hosted { format!("//{written}") } else { written.clone() }) {
                Ok(target) => self.queue(Pending {
                    target,
                    depth: 0,
                    from_public: file.is_from_public(),
                    reason,
                }),
                Err(_) => {
                    let problem = format!(
                        "it names the sitemap {:?}, which is no URL",
                        without_password(written)
                    );
                    let robots_txt = format!("{}/robots.txt", site.origin());
                    self.problems.push_back(SitemapItem::Warning(
                        SitemapProblem::new(problem).at(robots_txt),
                    ));
                }
            }
        }
    }

    /// Starts with a sitemap that is already at hand. `name` is for messages.
    pub fn from_reader(gate: &Gate, input: impl Read + Send + 'static, name: &str) -> Self {
        let current = Current {
            reader: SitemapReader::new(input, None),
            name: name.to_owned(),
            target: None,
            depth: 0,
            from_public: false,
            is_doubtful: false,
        };
        Self { current: Some(current), ..Self::new(gate) }
    }

    fn queue(&mut self, mut pending: Pending) {
        if self.homes.contains(pending.target.origin()) {
            pending.target = pending.target.with_headers(&self.headers);
        }
        if self.seen.len() > MOST_SITEMAPS || !self.seen.insert(pending.target.to_string()) {
            return;
        }
        let why = if pending.depth > DEEPEST {
            format!("indexes nest more than {DEEPEST} deep")
        } else if self.seen.len() > MOST_SITEMAPS {
            format!("at most {MOST_SITEMAPS} sitemaps are read")
        } else {
            return self.pending.push_back(pending);
        };
        let problem = SitemapProblem::new(format_args!("skipped, since {why}")).at(pending.target);
        self.problems.push_back(SitemapItem::Failure(problem));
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
            match current.reader.next() {
                None => self.current = None,
                Some(SitemapItem::Warning(_) | SitemapItem::Failure(_)) if current.is_doubtful => {}
                Some(SitemapItem::Warning(problem)) => {
                    return Some(SitemapItem::Warning(problem.at(&current.name)));
                }
                Some(SitemapItem::Failure(problem)) => {
                    return Some(SitemapItem::Failure(problem.at(&current.name)));
                }
                Some(item) => {
                    current.is_doubtful = false;
                    if let SitemapItem::Sitemap(entry) = &item
                        && self.follow_indexes
                    {
                        let (depth, from_public) = (current.depth + 1, current.from_public);
                        match error::target(&entry.url) {
                            Ok(target) => {
                                let target =
                                    current.target.iter().fold(target, Target::signed_in_like);
                                self.queue(Pending {
                                    target,
                                    depth,
                                    from_public,
                                    reason: Reason::Named,
                                });
                            }
                            Err(error) => {
                                let problem = SitemapProblem::new(error).at(&current.name);
                                return Some(SitemapItem::Failure(problem));
                            }
                        }
                    }
                    return Some(item);
                }
            }
        }
    }

    async fn open(&mut self, Pending { target, depth, from_public, reason }: Pending) {
        let mut fail = |problem: String, may_pass: bool| {
            let mut problem = SitemapProblem::new(problem).at(&target);
            (problem.is_guess, problem.may_pass) = (reason != Reason::Named, may_pass);
            self.problems.push_back(SitemapItem::Failure(problem));
        };
        let is_optional = reason == Reason::Tried;
        let mut response =
            match self.gate.get_following(&target, MAX_SITEMAP_BYTES, from_public).await {
                Ok(response) => response,
                Err(FetchError::Refused(_)) if is_optional => return,
                Err(error) => return fail(error.to_string(), error.may_pass()),
            };
        match response.failure() {
            Some(failure) if failure.kind() == crate::FailureKind::Challenge => {
                return fail(failure.to_string(), true);
            }
            _ if is_optional && (400..500).contains(&response.status) && response.status != 429 => {
                return;
            }
            _ if !response.is_success() => {
                return fail(response.status_line(), response.has_passing_status());
            }
            // The reader finds a body that is too large by itself, after the entries so far.
            Some(failure) if response.ending != Ending::PastLimit => {
                fail(failure.to_string(), failure.may_pass());
                // A text sitemap's last line would otherwise pass for a shorter URL.
                if !response.body.contains(&b'<') && !response.body.starts_with(b"\x1F\x8B") {
                    response
                        .body
                        .truncate(memchr::memrchr2(b'\n', b'\r', &response.body).unwrap_or(0));
                }
                if response.body.is_empty() {
                    return;
                }
            }
            _ => {}
        }
        self.current = Some(Current {
            reader: SitemapReader::new(Cursor::new(response.body), Some(response.url.as_str())),
            name: target.to_string(),
            target: Some(target),
            depth,
            from_public: from_public || response.from_public,
            is_doubtful: is_optional,
        });
    }
}

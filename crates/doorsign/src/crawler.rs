//! The known crawlers, read from `data/crawlers.tsv`.

use std::sync::LazyLock;

use crate::bytes::starts_with_ignoring_case;
use crate::named::named_enum;
use crate::{Dialect, Use};

named_enum! {
    /// What a crawler fetches pages for.
    Purpose as "purpose" {
        /// A search engine's index.
        Search = "search",
        /// Training AI models.
        AiTraining = "ai-training",
        /// The index behind an AI assistant's answers.
        AiSearch = "ai-search",
        /// A page that an AI assistant's user asked for.
        AiUserFetch = "ai-user-fetch",
        /// Checking advertisements and their pages.
        Ads = "ads",
        /// Link and ranking analysis.
        Seo = "seo",
        /// A web archive.
        Archive = "archive",
        /// Link previews.
        Social = "social",
        /// Anything else.
        Other = "other",
    }
}

named_enum! {
    /// How a robot comes to ask for a page.
    RobotKind as "kind" {
        /// It walks sites on its own.
        Crawler = "crawler",
        /// It acts for one person or system, as a webhook, a monitor or a link preview does.
        Tool = "tool",
    }
}

impl Purpose {
    /// The known crawlers with this purpose.
    pub fn crawlers(self) -> impl Iterator<Item = &'static Crawler> {
        Crawler::all().iter().filter(move |crawler| crawler.purpose == self)
    }

    /// The use to which such a crawler puts a page, if use signals have a name for it.
    pub fn implied_use(self) -> Option<Use> {
        match self {
            Self::AiTraining => Some(Use::TrainAi),
            Self::AiSearch | Self::AiUserFetch => Some(Use::AiInput),
            Self::Search => Some(Use::Search),
            Self::Ads | Self::Seo | Self::Archive | Self::Social | Self::Other => None,
        }
    }
}

/// A crawler whose habits are known.
///
/// ```
/// let news = doorsign::Crawler::find("googlebot-news").unwrap();
/// assert_eq!(news.fallbacks, ["Googlebot"]);
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Crawler {
    /// The name that it looks for in robots.txt.
    pub token: &'static str,
    /// Who runs it.
    pub operator: &'static str,
    /// What it fetches pages for.
    pub purpose: Purpose,
    /// Whether it crawls, or fetches only what a person or a system asks for.
    pub kind: RobotKind,
    /// The names that it tries in turn when its own is absent, before `*`.
    pub fallbacks: Vec<&'static str>,
    /// How it reads robots.txt.
    pub dialect: Dialect,
    /// False where its operator documents that the `*` group does not apply to it.
    pub bound_by_star: bool,
    /// It may skip robots.txt. A warning for owners, never a permission: no verdict uses this.
    pub may_ignore: bool,
    /// Whether it obeys Crawl-delay, where that is known.
    pub obeys_crawl_delay: Option<bool>,
    /// Whether it follows the links of a page that does not say.
    pub follows_by_default: bool,
    /// Text by which its User-Agent header is recognised, unless it never fetches by this name.
    pub log_mark: Option<&'static str>,
    /// These facts agree with the operator's own page. Otherwise some rest on community lists.
    pub verified: bool,
    /// The operator's page about it.
    pub source: Option<&'static str>,
}

/// The crawlers that their operators send with a hyphen and a suffix, as in `bedrockbot-<UUID>`.
/// For any other, a longer name may be a stranger's.
const SUFFIXED: [&str; 19] = [
    "360Spider",
    "amazon-kendra",
    "Amazonbot",
    "bedrockbot",
    "coccocbot",
    "DuckDuckBot",
    "Exabot",
    "Google-Agent",
    "ia_archiver",
    "IstellaBot",
    "linkdexbot",
    "MaCoCu",
    "msnbot",
    "psbot",
    "Qwantbot",
    "Qwantify",
    "rogerbot",
    "SeznamBot",
    "Y!J",
];

/// Those that an owner looks for first.
const MAIN: [&str; 8] = [
    "Googlebot",
    "bingbot",
    "Baiduspider",
    "YandexBot",
    "Applebot",
    "DuckDuckBot",
    "GPTBot",
    "ClaudeBot",
];

static CRAWLERS: LazyLock<Vec<Crawler>> = LazyLock::new(|| {
    let rows = include_str!("../data/crawlers.tsv").lines().skip(1);
    rows.map(|row| Crawler::from_row(row).expect("the bundled table is well formed")).collect()
});

/// The crawlers by the first byte of their tokens in lower case, longest token first.
static BY_INITIAL: LazyLock<[Vec<&Crawler>; 128]> = LazyLock::new(|| {
    let mut index = [const { Vec::new() }; 128];
    for crawler in Crawler::all() {
        index[usize::from(crawler.token.as_bytes()[0].to_ascii_lowercase())].push(crawler);
    }
    for crawlers in &mut index {
        crawlers.sort_by_key(|crawler: &&Crawler| std::cmp::Reverse(crawler.token.len()));
    }
    index
});

impl Crawler {
    /// Where the robot with this name stands among the main crawlers, with which a list should lead.
    fn rank(name: &str) -> Option<usize> {
        MAIN.iter().position(|main| main.eq_ignore_ascii_case(name))
    }

    /// Moves the main crawlers' names to the front, and keeps the order of the rest.
    pub fn lead_with_main(names: &mut [&str]) {
        names.sort_by_cached_key(|name| Self::rank(name).unwrap_or(MAIN.len()));
    }

    /// Of the main crawlers among `names`, the two with which a sentence should start.
    pub fn main_among<'a>(names: &[&'a str]) -> Vec<&'a str> {
        let mut main = names.to_vec();
        main.retain(|name| Self::rank(name).is_some());
        Self::lead_with_main(&mut main);
        main.truncate(2);
        main
    }

    /// Every known crawler.
    pub fn all() -> &'static [Crawler] {
        &CRAWLERS
    }

    /// The crawler with this token, in any letter case.
    pub fn find(token: &str) -> Option<&'static Crawler> {
        Self::with_initial_of(token).find(|crawler| crawler.token.eq_ignore_ascii_case(token))
    }

    /// Whether its header may add a hyphen and a suffix to its name, as `DuckDuckBot-Https` does.
    pub fn adds_suffix(&self) -> bool {
        SUFFIXED.contains(&self.token)
    }

    /// The crawler whose name this is, with a suffix added.
    pub(crate) fn with_suffix(name: &str) -> Option<&'static Crawler> {
        Self::with_initial_of(name).find(|crawler| {
            name.as_bytes().get(crawler.token.len()) == Some(&b'-')
                && starts_with_ignoring_case(name.as_bytes(), crawler.token.as_bytes())
                && crawler.adds_suffix()
        })
    }

    pub(crate) fn with_initial_of(text: &str) -> impl Iterator<Item = &'static Crawler> + use<> {
        let initial = text.bytes().next().map(|byte| usize::from(byte.to_ascii_lowercase()));
        initial.and_then(|initial| BY_INITIAL.get(initial)).into_iter().flatten().copied()
    }

    /// Whether it is a program that anyone runs, such as Scrapy. In a header, its name then gives
    /// way to that of the robot that was built with it.
    pub fn is_software(&self) -> bool {
        self.operator == "Anyone"
    }

    /// The operators whose crawlers are known to ignore Crawl-delay.
    pub fn operators_ignoring_crawl_delay() -> Vec<&'static str> {
        let heedless =
            Self::all().iter().filter(|crawler| crawler.obeys_crawl_delay == Some(false));
        let mut operators: Vec<_> = heedless.map(|crawler| crawler.operator).collect();
        operators.dedup();
        operators
    }

    fn from_row(row: &'static str) -> Option<Self> {
        let flag = |cell| match cell {
            "yes" => Some(true),
            "no" => Some(false),
            _ => None,
        };
        let optional = |cell| Some(cell).filter(|&cell| cell != "-");
        let mut cells = row.split('\t');
        Some(Self {
            token: cells.next()?,
            operator: cells.next()?,
            purpose: cells.next()?.parse().ok()?,
            kind: cells.next()?.parse().ok()?,
            fallbacks: cells.next()?.split(',').filter_map(optional).collect(),
            dialect: cells.next()?.parse().ok()?,
            bound_by_star: flag(cells.next()?)?,
            may_ignore: flag(cells.next()?)?,
            obeys_crawl_delay: flag(cells.next()?),
            follows_by_default: flag(cells.next()?)?,
            log_mark: optional(cells.next()?),
            verified: flag(cells.next()?)?,
            source: optional(cells.next()?),
        })
    }
}

//! The dialects, each a small table of choices over one reader and one matcher.

use crate::agent::{Agent, Naming};
use crate::matcher::Precedence;
use crate::named::named_enum;
use crate::syntax::{Repair, Repairs};

named_enum! {
    /// Whose reading of robots.txt to follow.
    #[derive(Default)]
    Dialect as "dialect" {
        /// RFC 9309, plus repairs of lines that are invalid and have one meaning.
        #[default]
        Standard = "standard",
        /// RFC 9309 with no repairs.
        Rfc9309 = "rfc9309",
        /// As the author meant it: `Standard` plus the likely repairs.
        Lenient = "lenient",
        /// Google's open-source parser, faults included, on the first 512,000 bytes. No schedule.
        Google = "google",
        /// As Baidu's help describes: the first matching rule wins. Not verified against the
        /// crawler.
        Baidu = "baidu",
        /// As Yandex's tester answers: no repairs, `*` and `$` add nothing to a rule's length, and
        /// an empty Disallow acts as `Allow: /`.
        Yandex = "yandex",
        /// The first standard: Disallow only, no wildcards, a blank line ends a record, and names
        /// match as substrings.
        Original = "1994",
        /// A choice, not a reading: each known crawler in its own dialect, with the URL first
        /// escaped as it would send it, and `Standard` for every other robot.
        Auto = "auto",
    }
}

/// What a dialect does where readings differ.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choices {
    pub repairs: Repairs,
    pub naming: Naming,
    pub precedence: Precedence,
    /// Lines, patterns and URLs are taken as Google's parser takes them.
    pub google_faults: bool,
    /// Allow and wildcards exist, and a blank line means nothing.
    pub modern: bool,
    /// Crawl-delay, Request-rate and Visit-time count.
    pub schedule: bool,
}

impl Dialect {
    /// The dialect in which `agent` reads a file: `self`, unless that is `Auto`.
    pub fn for_agent(self, agent: &Agent) -> Dialect {
        match (self, agent.crawler()) {
            (Self::Auto, Some(crawler)) => crawler.dialect,
            (Self::Auto, None) => Self::Standard,
            (fixed, _) => fixed,
        }
    }

    pub(crate) const fn choices(self) -> Choices {
        const RFC: Choices = Choices {
            repairs: Repairs::NONE,
            naming: Naming::Token,
            precedence: Precedence::Longest,
            google_faults: false,
            modern: true,
            schedule: true,
        };
        match self {
            Self::Rfc9309 => RFC,
            Self::Standard | Self::Auto => Choices { repairs: Repairs::CERTAIN, ..RFC },
            Self::Lenient => Choices { repairs: Repairs::ALL, ..RFC },
            Self::Google => {
                Choices { naming: Naming::Letters, google_faults: true, schedule: false, ..RFC }
            }
            Self::Baidu => Choices {
                repairs: Repairs::NONE.with(Repair::BareExtension),
                precedence: Precedence::First,
                ..RFC
            },
            Self::Yandex => {
                Choices { naming: Naming::Whole, precedence: Precedence::LongestText, ..RFC }
            }
            Self::Original => Choices {
                naming: Naming::Substring,
                precedence: Precedence::First,
                modern: false,
                schedule: false,
                ..RFC
            },
        }
    }
}

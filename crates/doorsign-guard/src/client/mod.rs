//! Who a client is: a person, a tool or a crawler.
//!
//! What binds a client rests only on a few plain searches of its header, which `export` also writes
//! as regular expressions. So a web server and the guard cannot disagree. The subtler guesses of
//! `guess` only tell the remaining tools from people, and name them.

pub mod browser;
mod guess;
mod place;
pub mod words;

use std::borrow::Cow;
use std::sync::LazyLock;

use doorsign::{Agent, Crawler, RobotKind, Robots};

pub use place::{NameSet, Place};

use crate::clipped;

/// Web servers refuse a longer header.
pub const LONGEST_HEADER: usize = 8192;
const LONGEST_NAME: usize = 80;

/// A client that is no person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Robot {
    /// What to call it.
    pub name: String,
    /// Whom to look for in robots.txt. Unnamed unless it is a known crawler or a file names it.
    pub agent: Agent,
    /// Whether it is a crawler or a tool.
    pub kind: RobotKind,
}

impl Robot {
    /// A robot that neither the list nor a file names.
    pub fn unknown(name: &str, kind: RobotKind) -> Self {
        Self { name: clipped(name, LONGEST_NAME).to_owned(), agent: Agent::unnamed(), kind }
    }

    /// The robot that it claims to be, for which the owner may have a list of addresses.
    pub fn claim(&self) -> Cow<'_, Agent> {
        if self.is_known() {
            Cow::Borrowed(&self.agent)
        } else {
            Cow::Owned(Agent::named(&self.name))
        }
    }

    /// Whether it is a known crawler or one that a file names.
    pub fn is_known(&self) -> bool {
        self.agent.name() != "*"
    }
}

/// The known crawlers that send a name of their own.
static KNOWN: LazyLock<NameSet> = LazyLock::new(|| {
    let mut set = NameSet::new(Place::Anywhere);
    let sent = Crawler::all().iter().filter(|known| known.log_mark.is_some());
    sent.filter(|known| !known.is_software()).for_each(|known| set.insert(known.token));
    set
});

/// Those that add a suffix. They are tried last, since a file may name one with its suffix.
static STEMS: LazyLock<NameSet> = LazyLock::new(|| {
    let mut set = NameSet::new(Place::Stem);
    let suffixed = Crawler::all().iter().filter(|known| known.adds_suffix());
    suffixed.for_each(|known| set.insert(known.token));
    set
});

/// Tells robots from people, knowing the names that a site's robots.txt uses.
#[derive(Debug, Clone)]
pub struct Names {
    /// The files' names, and those of software that anyone runs.
    own: [NameSet; 3],
}

impl Default for Names {
    fn default() -> Self {
        static SOFTWARE: LazyLock<Names> = LazyLock::new(|| {
            let own = [Place::Part, Place::Product, Place::Front].map(NameSet::new);
            let mut names = Names { own };
            for software in Crawler::all().iter().filter(|known| known.is_software()) {
                names.own[1].insert(software.token);
            }
            names
        });
        SOFTWARE.clone()
    }
}

impl Names {
    /// Adds the robots that a file names.
    pub fn learn(&mut self, file: &Robots) {
        for agent in file.agents() {
            // `User-agent: MyBot 1.0` names MyBot.
            let first = agent.name().split_once(' ').filter(|(first, rest)| {
                words::CRAWLER.are_in(&first.to_ascii_lowercase())
                    || rest
                        .trim_start_matches(['v', 'V'])
                        .starts_with(|next: char| next.is_ascii_digit())
            });
            for name in [agent.name()].into_iter().chain(first.map(|(first, _)| first)) {
                let place = Self::place_of(name).filter(|_| Crawler::find(name).is_none());
                let set = self.own.iter_mut().find(|set| Some(set.place) == place);
                set.into_iter().for_each(|set| set.insert(name));
            }
        }
    }

    /// Whether a header can show that a client is the robot with this name. None sends
    /// `Google-Extended`, and browsers send `Safari`.
    pub fn can_tell(agent: &Agent) -> bool {
        agent.crawler().map_or_else(
            || Self::place_of(agent.name()).is_some(),
            |known| known.log_mark.is_some(),
        )
    }

    fn place_of(name: &str) -> Option<Place> {
        let lower = name.to_ascii_lowercase();
        let is_word = name.len() <= LONGEST_NAME
            && name.contains(char::is_alphanumeric)
            && !name.contains(|next: char| next.is_control() || next == '\u{FFFD}')
            && !name.ends_with(':');
        match () {
            () if !is_word || guess::is_a_browser(&lower) => None,
            () if words::CRAWLER.are_in(&lower) && !guess::is_generic(&lower) => Some(Place::Part),
            () if guess::is_an_app(&lower) => Some(Place::Front),
            () => Some(Place::Product),
        }
    }

    /// The sets of names, in the order in which they are tried.
    pub fn sets(&self) -> impl Iterator<Item = &NameSet> {
        [&*KNOWN].into_iter().chain(&self.own).chain([&*STEMS])
    }

    /// The robot that a header claims to be, or `None` for a person's browser or app.
    pub fn identify(&self, header: &str) -> Option<Robot> {
        let header = clipped(header, LONGEST_HEADER).trim_ascii();
        if browser::is_usual(header) {
            return None;
        }
        let lower = header.to_ascii_lowercase();
        let by_words =
            || if words::say_crawler(&lower) { RobotKind::Crawler } else { RobotKind::Tool };
        let found = self.sets().find_map(|set| {
            let found = set.find(&lower)?;
            let is_distinct = matches!(set.place, Place::Anywhere | Place::Part | Place::Stem);
            (is_distinct || !words::DEVICE.are_in(&lower)).then_some(found)
        });
        if let Some((at, name)) = found {
            let agent = Agent::named(&header[at..at + name.len()]);
            let kind = agent.crawler().map_or_else(by_words, |known| known.kind);
            return Some(Robot { name: agent.name().to_owned(), agent, kind });
        }
        match (guess::robot_name(header), by_words()) {
            (None, RobotKind::Tool) => None,
            (name, kind) => Some(Robot::unknown(name.as_deref().unwrap_or(guess::NO_NAME), kind)),
        }
    }
}

//! robots.txt: may this robot fetch this URL, when, and why.
//!
//! ```
//! use doorsign::{Policy, Verdict};
//!
//! let file = "User-agent: *\nDisallow: /cart\nAllow: /cart/help\nCrawl-delay: 2\n";
//! let policy = Policy::parse(file, "ExampleBot");
//!
//! assert!(policy.allows("https://example.com/cart/help"));
//!
//! let decision = policy.check_at("https://example.com/cart?id=7", std::time::SystemTime::now());
//! assert_eq!(decision.verdict(), Verdict::Disallow);
//! assert_eq!(decision.line(), Some(2));
//! assert_eq!(decision.interval().unwrap().as_secs(), 2);
//! ```
//!
//! [`Policy`] is one robot's compiled part of a file, and [`Robots`] is the whole file. Both take
//! bytes and cannot fail. This crate does no I/O and reads no clock. With the `serde` feature, which
//! is on by default, its results can be serialized, and enums go by their stable names.
//!
//! Tools that work on the file itself use the layers below: [`syntax`] for its lines and groups,
//! [`inspect`] for a policy's rules, and [`layers`] for thousands of robots at once.
//!
//! # What surprises people
//!
//! - A file speaks for one origin: scheme, host and port. A [`Policy`] does not know which, so ask
//!   it only about that origin's URLs.
//! - A robot obeys the groups that name it *instead of* the `*` group, not as well.
//! - The longest matching pattern decides, not the first.
//! - Only a rule ends a list of `User-agent` lines. A group that holds just a `Crawl-delay` shares
//!   the rules of the next group, though not its delay.
//! - Crawlers read odd files differently. [`Dialect`] chooses whose reading to follow.

mod access;
mod agent;
mod bytes;
mod canonical;
mod clean_param;
mod crawler;
mod decision;
mod dialect;
mod effect;
mod header;
pub mod inspect;
pub mod layers;
mod limits;
mod matcher;
mod named;
mod notice;
mod owned_decision;
mod pattern;
mod policy;
mod robots;
mod schedule;
mod selection;
#[cfg(feature = "serde")]
mod serialize;
mod simd;
pub mod syntax;
mod terms;
mod training;
mod url;
mod usage;

pub use access::Access;
pub use agent::Agent;
pub use bytes::excerpt;
pub use clean_param::CleanParam;
pub use crawler::{Crawler, Purpose, RobotKind};
pub use decision::{Cause, Decision, Rule, Verdict};
pub use dialect::Dialect;
pub use effect::Effect;
pub use limits::{GOOGLE_FILE_BYTES, MAX_ROBOTS_BYTES, MAX_URL_BYTES};
pub use named::UnknownName;
pub use notice::Notice;
pub use owned_decision::OwnedDecision;
pub use pattern::Pattern;
pub use policy::Policy;
pub use robots::{Groups, Robots, UnknownRecord};
pub use schedule::{RequestRate, Schedule, Window};
pub use training::TRAINING_TOKEN;
pub use url::{canonical_path, complete_url};
pub use usage::{Preference, Preferences, Signal, Usage, Use};

//! A site's decisions: who is bound by its robots.txt, and what a request gets. `guard`, `export`
//! and `logs` all ask this crate. It does no I/O and reads no clock. Its Rust API is not stable.
//!
//! ```
//! use doorsign::Robots;
//! use doorsign_guard::{Request, Rules, Settings, Treatment};
//!
//! let rules = Rules::new(Robots::parse("User-agent: *\nDisallow: /cart\n"));
//! let treat = |user_agent| {
//!     let robot = rules.names().identify(user_agent)?;
//!     let request = Request { method: "GET", target: "/cart", user_agent, address: None };
//!     Some(rules.treat(&robot, &request, false, std::time::UNIX_EPOCH, &Settings::default()))
//! };
//! assert_eq!(treat("MyBot/1.0"), Some(Treatment::Disallow(Some(2))));
//! assert_eq!(treat("git/2.54.0"), Some(Treatment::Pass));
//! ```

mod addresses;
pub mod client;
mod fleets;
mod middleware;
mod paces;
pub mod path;
mod proof;
mod rules;
mod settings;
mod treatment;
mod verdict;
mod versions;

pub use addresses::{Networks, Proxies, Sender, address, host_name};
pub use client::{Names, Robot};
pub use fleets::Fleet;
pub use middleware::{Middleware, MiddlewareOptions, Outcome, Sent};
pub use paces::{Paces, USUAL_BURST};
pub use proof::{Claim, Proof, Proofs};
pub use rules::{Memo, Rules, Ruling, broken_rule};
pub use settings::{Request, Settings};
pub use treatment::{Timing, Treatment};
pub use verdict::{Verdict, escaped};
pub use versions::{Change, Lines, Versions, enforceable};

/// Why something that the user gave cannot be used, as a clause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    /// An error with this text.
    pub fn new(problem: impl ToString) -> Self {
        Self(problem.to_string())
    }
}

/// The start of a stranger's text, so that keeping it costs little.
pub fn clipped(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

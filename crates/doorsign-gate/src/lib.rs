//! What the Gate decides, with no sockets, runtime or clock: how a URL is prepared, what an answer
//! to a request for robots.txt means and for how long, when a host's next request may start, and
//! what may be done with a page.
//!
//! Crawlers use `doorsign-net`, which drives these decisions and re-exports what callers need.
//! The rest of this crate is for such drivers.
//!
//! ```
//! use doorsign::{Agent, Dialect, Verdict};
//! use doorsign_gate::{Download, Progress, Response, Site, Target};
//!
//! let (target, now) = (Target::parse("https://example.com/a/../cart")?, std::time::UNIX_EPOCH);
//! let mut download = Download::of_robots_txt(&target, None);
//! let body = b"User-agent: *\nDisallow: /cart\n".to_vec();
//! let response = Response::new(download.request().url, 200, Default::default(), body);
//! let Progress::Done(file) = download.advance(Ok(response), now) else { unreachable!() };
//!
//! let site = Site::fetched(file, &Agent::new("ExampleBot"), Dialect::Standard);
//! assert_eq!(site.judge(&target, now).verdict(), Verdict::Disallow);
//! # Ok::<(), doorsign_gate::InvalidUrl>(())
//! ```

mod address;
mod answer;
mod coding;
mod cookies;
mod credentials;
mod download;
mod failure;
mod freshness;
mod manners;
mod pace;
mod page;
mod redirects;
mod response;
mod robots_file;
mod signature;
mod status;
mod store;
mod stored;
mod target;
pub mod time;

pub use address::{is_plainly_private, is_public};
pub use answer::{Answer, Site, refusal};
pub use cookies::Cookies;
pub use credentials::is_credential;
pub use download::{Download, Progress, TDMREP_PATH};
pub use failure::{Failure, FailureKind};
pub use freshness::can_stand_in;
pub use manners::{HostOverride, Manners, Patience};
pub use pace::{Ask, FOREVER, Feedback, HostState, Pace, Slot, Turns, Which};
pub use page::{PageAnswer, SiteTerms};
pub use redirects::{Redirects, Rewrite};
pub use response::{Ending, MOST_REDIRECTS, Request, Response, redirect};
pub use robots_file::RobotsFile;
pub use signature::{
    DIRECTORY_PATH, DIRECTORY_TYPE, SIGNATURE_LIFE, SignatureAgent, SigningError, Unsigned,
    may_sign, thumbprint_input,
};
pub use status::{Step, hiding_status};
pub use store::{Host, PaceChange, Store, StoreError};
pub use target::{InvalidUrl, Target, as_typed, without_password};
pub use url::Url;

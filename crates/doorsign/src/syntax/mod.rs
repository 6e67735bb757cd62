//! The one reader: bytes to lines, lines to records, records to groups.
//!
//! An [`Outline`] is a file as read: its [`Record`]s with their places, and the groups that they form.
//! The linter and the editor are built on it.

mod key;
mod line;
mod outline;
mod reader;
mod repair;
mod text;

pub use key::Key;
pub use line::{Line, Parts};
pub(crate) use outline::Spelling;
pub use outline::{Outline, Record};
pub use repair::{Change, Mend, Repair, Repairs};
pub use text::Text;

pub use crate::agent::AgentValue;
pub use crate::schedule::ScheduleEntry;
pub use crate::url::after_authority;

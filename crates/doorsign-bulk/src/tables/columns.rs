//! Finding the columns that a job reads, and naming those that it adds.

use data_encoding::BASE32;

use super::Job;
use crate::filter::Judged;
use crate::{Error, Filter};

/// From `cause` on they are the evidence.
const ADDED: [&str; 11] = [
    "verdict", "agent", "rule", "line", "captured", "cause", "status", "digest", "url", "record",
    "group",
];

/// The value of an added column.
pub(super) enum Cell<'a> {
    Text(Option<std::borrow::Cow<'a, str>>),
    Number(Option<i64>),
    /// Seconds since 1970.
    Time(Option<i64>),
}

impl Judged {
    /// `column` is a place among [`Job::added`].
    pub(super) fn cell<'a>(&'a self, column: usize, filter: &'a Filter) -> Cell<'a> {
        let text = |text: Option<&'a str>| Cell::Text(text.map(Into::into));
        let grounds = self.grounds.as_deref();
        match column {
            0 => text(Some(self.cause.verdict().as_str())),
            1 => text(self.agent.map(|place| filter.agent(place))),
            2 => text(grounds.and_then(|grounds| grounds.rule.as_deref())),
            3 => Cell::Number(grounds.and_then(|grounds| grounds.line).map(i64::from)),
            4 => Cell::Time(grounds.and_then(|grounds| grounds.captured)),
            5 => text(Some(self.cause.as_str())),
            6 => Cell::Number(grounds.and_then(|grounds| grounds.status).map(i64::from)),
            8 => text(grounds.map(|grounds| &*grounds.url)),
            9 => {
                let id = grounds.and_then(|grounds| grounds.record).map(uuid::Uuid::from_bytes);
                Cell::Text(id.map(|id| format!("<{}>", id.urn()).into()))
            }
            10 => text(self.group.map(|place| filter.group(place))),
            _ => {
                let digest = grounds.and_then(|grounds| grounds.digest);
                Cell::Text(digest.map(|digest| format!("sha1:{}", BASE32.encode(&digest)).into()))
            }
        }
    }
}

impl Job {
    /// The names of the columns that are added.
    pub(super) fn added(&self) -> Vec<String> {
        let count = if !self.annotate {
            0
        } else if self.evidence {
            ADDED.len()
        } else {
            5
        };
        ADDED[..count].iter().map(|name| self.prefixed(name)).collect()
    }

    pub(super) fn prefixed(&self, name: &str) -> String {
        let joint = if self.prefix.ends_with(char::is_alphanumeric) { "_" } else { "" };
        [&self.prefix, joint, name].concat()
    }

    /// Fails if a table with these columns cannot take the added ones.
    pub(super) fn check_room(&self, names: &[String]) -> Result<(), Error> {
        match self.added().iter().find(|added| names.contains(added)) {
            Some(taken) => Err(Error::new(format!(
                "it has a column {taken} already; give the new columns another prefix"
            ))),
            None => Ok(()),
        }
    }

    /// The places of the URL and time columns among `names`.
    pub(super) fn columns(&self, names: &[String]) -> Result<(usize, Option<usize>), Error> {
        self.check_room(names)?;
        let find =
            |wanted: &String| place_of(wanted, names).ok_or_else(|| no_column(wanted, names));
        Ok((find(&self.column)?, self.time_column.as_ref().map(find).transpose()?))
    }
}

/// The exact name, or else one that differs only in case or in spaces around it.
pub(super) fn place_of(wanted: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    let names = || names.iter().map(AsRef::as_ref);
    names()
        .position(|name| name == wanted)
        .or_else(|| names().position(|name| name.trim().eq_ignore_ascii_case(wanted.trim())))
}

/// The ways to read `path` as a field and what lies within it, since a name may hold a dot.
pub(super) fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.match_indices('.').map(|(dot, _)| (&path[..dot], &path[dot + 1..]))
}

pub(super) fn no_column(wanted: &str, names: &[String]) -> Error {
    if names.is_empty() {
        return Error::new("it is empty: it has not even a header");
    }
    let show = |name: &String| doorsign::excerpt(doorsign_gate::without_password(name).as_bytes());
    let shown: Vec<String> = names.iter().take(50).map(show).collect();
    let advice = if names.iter().any(|name| name.contains("://")) {
        "; with no header row, name a column by its number, from 1"
    } else {
        ""
    };
    Error::new(format!(
        "there is no column {wanted:?}; the columns are {}{advice}",
        shown.join(", ")
    ))
}

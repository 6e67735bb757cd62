//! A robots.txt as rules for a web server, which then needs no daemon.
//!
//! Both servers take the guard's steps: find the robot's name in the header, find that name's
//! class, resolve the path, and let the first of the class's rules that matches decide.

mod apache;
mod clients;
mod impostors;
mod nginx;
mod paths;
mod plan;
mod timetable;

use std::time::SystemTime;

use doorsign::Robots;
use doorsign_guard::{Error, Proofs, Settings};

pub use self::nginx::nginx_server_part;
use self::plan::Plan;

/// nginx cannot read a longer word.
const LONGEST_REGEX: usize = 3900;
const MOST_BYTES: usize = 8 << 20;

/// A web server for which rules can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Server {
    /// Text for the `http` block.
    Nginx,
    /// Text for a virtual host or `.htaccess`.
    Apache,
}

/// What to write beside the file's rules.
#[derive(Debug, Clone)]
pub struct ExportOptions {
    /// What starts each variable's name.
    pub prefix: String,
    /// The exemptions, and who is paced.
    pub settings: Settings,
    /// The proxies, and the addresses of real robots.
    pub proofs: Proofs,
    /// When the addresses were fetched, if they were. They then refuse nobody after a week.
    pub fetched_at: Option<SystemTime>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        let (settings, proofs) = Default::default();
        Self { prefix: "doorsign".into(), settings, proofs, fetched_at: None }
    }
}

/// Rules for a server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Export {
    /// The configuration.
    pub text: String,
    /// What the owner has to know, such as what the configuration cannot express, each as a clause.
    pub notes: Vec<String>,
}

impl Server {
    /// Writes the rules.
    ///
    /// # Errors
    /// If the file is too large for the server.
    pub fn export(self, file: &Robots, options: &ExportOptions) -> Result<Export, Error> {
        let mut plan = Plan::of(file, &options.settings)?;
        let text = match self {
            Self::Nginx => nginx::write(&mut plan, options),
            Self::Apache => apache::write(&mut plan, options)?,
        };
        if text.len() > MOST_BYTES {
            return Err(too_large("it has too many rules"));
        }
        Ok(Export { text, notes: plan.notes })
    }
}

fn too_large(why: impl std::fmt::Display) -> Error {
    Error::new(format_args!(
        "the file is too large for the server, since {why}; use doorsign guard"
    ))
}

/// A byte in a regular expression, in a form that means nothing to either server's own syntax.
fn literal(byte: u8) -> String {
    match byte {
        b'.' | b'?' | b'(' | b')' => format!("\\{}", char::from(byte)),
        _ if byte.is_ascii_alphanumeric() || b"/_-=&,:".contains(&byte) => char::from(byte).into(),
        _ => format!("\\x{byte:02X}"),
    }
}

fn spelt(text: &str) -> String {
    text.bytes().map(literal).collect()
}

/// The alternatives, joined by `|` into as few expressions as stay within about `bytes`.
fn joined(alternatives: impl IntoIterator<Item = String>, bytes: usize) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for alternative in alternatives {
        match all.last_mut().filter(|last| last.len() + alternative.len() < bytes) {
            Some(last) => last.extend(["|", &alternative]),
            None => all.push(alternative),
        }
    }
    all
}

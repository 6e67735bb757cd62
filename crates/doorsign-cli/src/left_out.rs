//! What a build without some Cargo features says when it is asked for them.

use std::ffi::OsString;

use anyhow::{Error, Result, anyhow};

/// Each command that needs a feature, the feature, and whether this build has it.
const COMMANDS: &[(&str, &str, bool)] = &[
    ("audit", "fetch", cfg!(feature = "fetch")),
    ("crawl", "fetch", cfg!(feature = "fetch")),
    ("fetch", "fetch", cfg!(feature = "fetch")),
    ("filter", "datasets", cfg!(feature = "datasets")),
    ("guard", "serve", cfg!(feature = "serve")),
    ("host", "fetch", cfg!(feature = "fetch")),
    ("index", "index", cfg!(feature = "index")),
    ("key", "fetch", cfg!(feature = "fetch")),
    ("man", "man", cfg!(feature = "man")),
    ("serve", "serve", cfg!(feature = "serve")),
    ("watch", "fetch", cfg!(feature = "fetch")),
];

pub fn refusal(what: impl std::fmt::Display, feature: &str) -> Error {
    anyhow!("this build cannot {what}: it lacks the Cargo feature {feature:?}")
}

pub fn check_command(name: Option<&OsString>) -> Result<()> {
    let missing = COMMANDS
        .iter()
        .find(|(command, _, is_built)| !is_built && name.is_some_and(|name| name == command));
    missing.map_or(Ok(()), |(command, feature, _)| {
        Err(refusal(format_args!("run {command}"), feature))
    })
}

//! One file for each command: its flags, and how its results are printed.

#[cfg(feature = "fetch")]
pub mod audit;
pub mod check;
pub mod completions;
#[cfg(feature = "fetch")]
pub mod crawl;
pub mod diff;
pub mod edit;
pub mod export;
#[cfg(feature = "fetch")]
pub mod fetch;
#[cfg(feature = "datasets")]
pub mod filter;
#[cfg(feature = "serve")]
pub mod guard;
#[cfg(feature = "fetch")]
pub mod host;
#[cfg(feature = "index")]
pub mod index;
#[cfg(feature = "fetch")]
pub mod key;
pub mod lint;
pub mod logs;
#[cfg(feature = "man")]
pub mod man;
pub mod page;
#[cfg(feature = "serve")]
pub mod serve;
pub mod show;
pub mod sitemap;
pub mod test;
#[cfg(feature = "fetch")]
pub mod watch;

use doorsign::{Agent, Dialect, Notice, Robots};

use crate::terminal;

/// Offers the dialects' names in `--help`, and refuses others with the same list.
fn dialect_parser() -> impl clap::builder::TypedValueParser<Value = Dialect> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(Dialect::ALL.iter().map(|dialect| dialect.as_str()))
        .try_map(|name| name.parse::<Dialect>())
}

/// Says once which lines that concern these agents were not understood.
fn warn_of_notices(source: impl std::fmt::Display, robots: &Robots, agents: &[Agent]) {
    let mut notices: Vec<Notice> = agents.iter().flat_map(|agent| robots.notices(agent)).collect();
    notices.sort();
    notices.dedup_by_key(|notice| notice.line);
    warn_once(source, &notices);
}

fn warn_once(source: impl std::fmt::Display, notices: &[Notice]) {
    match notices {
        [] => {}
        [only] => terminal::warning(format_args!("{source}, {only}")),
        [first, rest @ ..] => {
            let more = terminal::count(rest.len(), "more line");
            let at_least = if rest.len() < Notice::MOST { "" } else { "at least " };
            terminal::warning(format_args!(
                "{source}, {first}; {at_least}{more} may be misread too"
            ));
        }
    }
}

/// A misspelt name would be judged as `*`, and a check would pass that was meant for another robot.
fn refuse_misspelt<'a>(
    names: impl IntoIterator<Item = &'a str>,
    files: &[&Robots],
) -> anyhow::Result<()> {
    for name in indexmap::IndexSet::<_>::from_iter(names) {
        if let Some(meant) = doorsign_lint::crawler_meant_by(name, files) {
            anyhow::bail!(
                "{} is no known crawler; write {}, or * for a robot that the file does not name",
                doorsign::excerpt(name.as_bytes()),
                meant.token
            );
        }
    }
    Ok(())
}

/// The same as a warning, where the name may as well be a new robot's.
#[cfg(feature = "datasets")]
fn warn_of_misspelt<'a>(names: impl IntoIterator<Item = &'a String>) {
    let refusals = names.into_iter().filter_map(|name| refuse_misspelt([&**name], &[]).err());
    refusals.for_each(terminal::warning);
}

fn agent_parser(text: &str) -> Result<String, &'static str> {
    if doorsign_lint::is_list_of_names(text) {
        return Err("give one robot each time, and repeat --agent for several");
    }
    Ok(text.to_owned())
}

/// Warns once for each origin of what a fetched robots.txt holds that was not understood.
#[cfg(feature = "fetch")]
#[derive(Default)]
struct SiteWarnings(std::collections::HashSet<String>);

#[cfg(feature = "fetch")]
impl SiteWarnings {
    fn warn(&mut self, answer: &doorsign_net::Answer, agents: &[Agent], dialect: Dialect) {
        if let Some(file) = answer.robots_file()
            && let (Some(url), Some(body)) = (file.url(), file.body())
            && self.0.insert(url.to_owned())
        {
            warn_of_notices(url, &Robots::parse_as(body, dialect), agents);
        }
    }
}

#[cfg(feature = "datasets")]
fn warn_of_skipped(skipped: &doorsign_bulk::Skipped, what: &str) {
    if let Some(first) = &skipped.first {
        terminal::warning(format_args!(
            "{}; the first is at {first}",
            terminal::count(skipped.count as usize, what)
        ));
    }
}

#[cfg(feature = "datasets")]
fn warn_of_empty(files: &[std::path::PathBuf]) {
    for file in files {
        terminal::warning(format_args!("{} has no captured response", file.display()));
    }
}

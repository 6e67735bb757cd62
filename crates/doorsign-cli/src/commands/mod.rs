//! One file for each command: its flags, and how its results are printed.

pub mod check;
pub mod show;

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
    match &notices[..] {
        [] => {}
        [only] => terminal::warning(format_args!("{source}, {only}")),
        [first, rest @ ..] => {
            let more = terminal::count(rest.len(), "more line");
            terminal::warning(format_args!("{source}, {first}; {more} may be misread too"));
        }
    }
}

//! One file for each command: its flags, and how its results are printed.

pub mod check;
pub mod crawl;
pub mod page;
pub mod show;
pub mod sitemap;

use doorsign::{Agent, Dialect, Notice, Preference, Robots, Use};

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

fn usage_to_json(preference: impl Fn(Use) -> Preference) -> serde_json::Value {
    Use::ALL.iter().map(|&purpose| (purpose.as_str(), preference(purpose).as_str())).collect()
}

/// "train-ai disallow, search allow": the uses that something is said about.
fn describe_usage(preference: impl Fn(Use) -> Preference) -> String {
    let stated = Use::ALL.iter().filter(|&&purpose| preference(purpose) != Preference::Unknown);
    stated
        .map(|&purpose| format!("{purpose} {}", preference(purpose)))
        .collect::<Vec<_>>()
        .join(", ")
}

//! The command that would stop a report's offenders.

use doorsign_traffic::{LogReport, RobotReport};

use super::Args;
use crate::source::Source;

/// `export`, unless tools are to be refused too, which only `guard` does.
pub(super) fn for_offenders(report: &LogReport, args: &Args, hosts: &[String]) -> Option<String> {
    let is_offender =
        |robot: &&RobotReport| robot.violations() > 0 || robot.verified == Some(false);
    report.robots.iter().find(is_offender)?;
    let source = match (&args.robots, args.history().and(hosts.first())) {
        (_, Some(host)) => host.clone(),
        (Source::Stdin, _) => "robots.txt".to_owned(),
        (source, _) => source.to_string(),
    };
    let command: &[&str] =
        if args.strict { &["guard", "--enforce", "--strict"] } else { &["export", "nginx"] };
    let words = command.iter().copied().chain(["--robots", &source]);
    let words = words.chain(args.exemptions.words()).chain(args.verification.words());
    Some(words.fold("doorsign".to_owned(), |command, word| command + " " + &for_a_shell(word)))
}

fn for_a_shell(word: &str) -> String {
    let is_plain = word.chars().all(|next| next.is_alphanumeric() || "-_./:=".contains(next));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

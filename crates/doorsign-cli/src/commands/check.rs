//! `doorsign check`: may this robot fetch these URLs?

use std::io::{self, IsTerminal, Write};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use doorsign::internal::complete_url;
use doorsign::{Agent, Decision, Dialect, Policy, Robots, Usage, Verdict};
use serde::Serialize;

use crate::output::{Rows, Stdout, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{FAINT, MIXED, Styled, safe, styled_verdict};
use crate::time;
use crate::url_list::{self, UrlList};

/// Say whether a robot may fetch URLs, and which line decided
#[derive(clap::Args)]
pub struct Args {
    /// URLs or paths. With none, they are read from stdin, one on each line
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// The robots.txt: a file, or - for stdin
    #[arg(long, value_name = "SOURCE")]
    robots: Source,
    /// The robot's name or whole User-Agent header; repeat it for several [default: a robot that
    /// the file does not name]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<String>,
    /// Whose reading of the file to follow; auto is each known crawler's own
    #[arg(long, default_value = "standard", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// Answer for this moment, such as 2026-03-01T13:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<SystemTime>,
    /// How to print the answers
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
}

#[derive(Serialize)]
struct Row<'a> {
    url: &'a str,
    agent: &'a str,
    verdict: &'static str,
    cause: &'static str,
    reason: String,
    line: Option<u32>,
    rule: Option<String>,
    interval: Option<f64>,
    opens_at: Option<String>,
    dialect: &'static str,
    usage: serde_json::Value,
    #[serde(skip)]
    signals: Usage<'a>,
}

/// One `--agent` and what the file asks of it.
struct Asker<'a> {
    /// As the user gave it.
    given: &'a str,
    agent: Agent,
    policy: Policy,
    /// How a known crawler reads the file itself, where that is another dialect.
    own_reading: Option<Policy>,
}

struct Checker<'a> {
    askers: Vec<Asker<'a>>,
    at: Option<SystemTime>,
    agent_width: usize,
    url_width: usize,
    status: Status,
}

pub fn run(args: &Args) -> Result<Status> {
    if args.urls.is_empty() {
        ensure!(
            args.robots != Source::Stdin,
            "stdin cannot hold both the robots.txt and the URLs; give the URLs as arguments"
        );
        if io::stdin().is_terminal() {
            eprintln!("Type one URL on each line, and Ctrl-D to end.");
        }
    }
    let file = args.robots.read_robots()?;
    let robots = Robots::parse_as(&file, args.dialect);
    let names = if args.agents.is_empty() {
        vec!["*"]
    } else {
        args.agents.iter().map(String::as_str).collect()
    };
    let agents: Vec<Agent> = names.iter().map(|&name| Agent::new(name)).collect();
    super::warn_of_notices(&args.robots, &robots, &agents);

    let askers = names.into_iter().zip(agents).map(|(given, agent)| {
        let policy = robots.for_agent(&agent);
        let reads_otherwise =
            agent.crawler().is_some_and(|crawler| crawler.dialect != policy.dialect());
        let own_reading = (reads_otherwise && args.format == TableFormat::Text)
            .then(|| Policy::parse_as(&file, &agent, Dialect::Auto));
        Asker { given, agent, policy, own_reading }
    });
    let askers: Vec<Asker<'_>> = askers.collect();
    let widest = |texts: &mut dyn Iterator<Item = &str>| {
        texts.map(|text| text.chars().count()).max().unwrap_or(0).min(60)
    };
    let mut checker = Checker {
        agent_width: widest(&mut askers.iter().map(|asker| asker.agent.name())),
        url_width: widest(&mut args.urls.iter().map(String::as_str)),
        askers,
        at: args.at,
        status: Status::Yes,
    };

    let mut rows = Rows::new(args.format);
    for url in &args.urls {
        checker.answer(url_list::trim(url.as_bytes()), &mut rows)?;
    }
    if args.urls.is_empty() {
        let mut list = UrlList::new(io::stdin().lock());
        while let Some(url) = list.next(|| rows.flush())? {
            checker.answer(url, &mut rows)?;
        }
    }
    rows.flush()?;
    Ok(checker.status)
}

impl Checker<'_> {
    fn answer(&mut self, typed: &[u8], rows: &mut Rows) -> io::Result<()> {
        let time = self.at.unwrap_or_else(SystemTime::now);
        let url = complete_url(typed);
        let shown = String::from_utf8_lossy(typed);
        for asker in &self.askers {
            let decision = asker.policy.check_at(&url, time);
            self.status = self.status.max(decision.verdict().into());
            let signals = asker.policy.usage(&url);
            let row = Row {
                usage: super::usage_to_json(|purpose| signals.get(purpose)),
                signals,
                url: &shown,
                agent: asker.given,
                verdict: decision.verdict().as_str(),
                cause: decision.cause().as_str(),
                reason: decision.reason(),
                line: decision.line(),
                rule: decision.rule().map(|rule| rule.to_string()),
                interval: decision.interval().map(|interval| interval.as_secs_f64()),
                opens_at: decision.opens_at().map(time::rfc3339),
                dialect: asker.policy.dialect().as_str(),
            };
            let own = asker
                .own_reading
                .as_ref()
                .map(|policy| (policy.dialect(), policy.check_at(&url, time)));
            rows.write(&row, |out| self.write_text(out, &row, asker.agent.name(), decision, own))?;
        }
        Ok(())
    }

    fn write_text(
        &self,
        out: &mut Stdout,
        row: &Row<'_>,
        name: &str,
        decision: Decision<'_>,
        own: Option<(Dialect, Decision<'_>)>,
    ) -> io::Result<()> {
        let Self { agent_width, url_width, .. } = *self;
        let (verdict, name) = (decision.verdict(), safe(name));
        write!(
            out,
            "{:8}  {name:agent_width$}  {:url_width$}  {}",
            styled_verdict(verdict),
            safe(row.url),
            safe(&row.reason)
        )?;
        if let Some(opens) = decision.opens_at() {
            write!(out, " Opens at {}.", time::utc_and_local(opens))?;
        }
        if let Some(seconds) =
            row.interval.filter(|_| matches!(verdict, Verdict::Allow | Verdict::Wait))
        {
            write!(out, " {}", Styled(FAINT, format_args!("Leave {seconds} s between requests.")))?;
        }
        if row.signals != Usage::default() {
            write!(out, " Use: {}.", super::describe_usage(|purpose| row.signals.get(purpose)))?;
        }
        if let Some((dialect, own)) = own.filter(|(_, own)| own.verdict() != verdict) {
            let line = own.line().map_or_else(String::new, |line| format!(" by line {line}"));
            write!(
                out,
                " {} {name} itself reads the {dialect} dialect, which answers {}{line}.",
                Styled(MIXED, "Note:"),
                own.verdict()
            )?;
        }
        writeln!(out)
    }
}

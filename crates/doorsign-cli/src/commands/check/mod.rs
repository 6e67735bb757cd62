//! `doorsign check`: may this robot fetch these URLs?

#[cfg(feature = "datasets")]
mod captures;
mod endings;
#[cfg(feature = "fetch")]
mod live;
mod report;

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use doorsign::complete_url;
use doorsign::{Agent, Dialect, Robots};

use crate::network::Fetching;
use crate::output::TableFormat;
use crate::source::Source;
use crate::status::Status;
use crate::url_list::{self, UrlList};
use crate::{terminal, time};
use endings::Endings;
use report::Report;

/// Say whether a robot may fetch URLs, and which line decided
#[derive(clap::Args)]
pub struct Args {
    /// URLs, or paths with --robots. With none, they are read from stdin, one on each line
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// The robots.txt: a file, - for stdin, a site or URL to fetch, or a WARC file or index [default: each URL's own]
    #[arg(long, value_name = "SOURCE")]
    robots: Option<Source>,
    /// The robot's name or whole User-Agent header; repeat it for several [default: a robot that
    /// the file does not name]
    #[arg(long = "agent", value_name = "NAME", value_parser = super::agent_parser)]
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
    #[command(flatten)]
    fetching: Fetching,
}

/// One `--agent`, with whatever answers for it.
struct Asker<T> {
    /// As the user gave it.
    given: String,
    agent: Agent,
    asked: T,
    /// The same in a known crawler's own dialect, where text output compares the two.
    own: Option<T>,
}

impl Args {
    fn askers<T>(&self, make: impl Fn(&Agent, Dialect) -> T) -> Vec<Asker<T>> {
        let names = if self.agents.is_empty() { vec!["*".to_owned()] } else { self.agents.clone() };
        let askers = names.into_iter().map(|given| {
            let agent = Agent::new(&given);
            let reads_otherwise = agent
                .crawler()
                .is_some_and(|crawler| crawler.dialect != self.dialect.for_agent(&agent));
            let own = (reads_otherwise && self.format == TableFormat::Text)
                .then(|| make(&agent, Dialect::Auto));
            Asker { asked: make(&agent, self.dialect), own, given, agent }
        });
        askers.collect()
    }

    fn first_agent(&self) -> Option<&str> {
        self.agents.first().map(String::as_str)
    }

    fn time(&self) -> SystemTime {
        self.at.unwrap_or_else(SystemTime::now)
    }
}

pub fn run(args: &Args) -> Result<Status> {
    if args.urls.is_empty() {
        ensure!(
            args.robots != Some(Source::Stdin),
            "stdin cannot hold both the robots.txt and the URLs; give the URLs as arguments"
        );
        if io::stdin().is_terminal() {
            terminal::note("type one URL on each line, and Ctrl-D to end");
        }
    }
    match &args.robots {
        #[cfg(feature = "datasets")]
        Some(Source::File(path))
            if doorsign_bulk::is_index(path) || doorsign_archive::is_warc(path) =>
        {
            captures::check(path, args)
        }
        Some(source) => check_against(source, args),
        #[cfg(feature = "fetch")]
        None => crate::network::block_on(live::check(args)),
        #[cfg(not(feature = "fetch"))]
        None => {
            Err(crate::network::cannot_fetch("a site's own robots.txt (give a file with --robots)"))
        }
    }
}

fn check_against(source: &Source, args: &Args) -> Result<Status> {
    let text = args.fetching.read_robots(source, args.first_agent())?;
    let askers = args.askers(|agent, dialect| text.site(agent, dialect));
    let agents: Vec<Agent> = askers.iter().map(|asker| asker.agent.clone()).collect();
    super::warn_of_notices(source, &Robots::parse_as(text.bytes(), args.dialect), &agents);

    let mut report = Report::new(args, &agents);
    let mut endings: Vec<Endings> = askers.iter().map(|_| Endings::default()).collect();
    let mut answer = |typed: &[u8], report: &mut Report| {
        let (url, time) = (complete_url(typed), args.time());
        askers.iter().zip(&mut endings).try_for_each(|(asker, endings)| {
            let answer = asker.asked.clone().judge_text(&url, time);
            if args.format == TableFormat::Json {
                return report.write_with(endings, (typed, &url), &asker.given, &answer);
            }
            let own = asker.own.clone().map(|site| site.judge_text(&url, time));
            report.write(typed, asker, &answer, own.as_ref())
        })
    };
    for url in &args.urls {
        answer(
            if matches!(source, Source::Url(_)) {
                url.trim_matches(' ').as_bytes()
            } else {
                url_list::trim(url.as_bytes())
            },
            &mut report,
        )?;
    }
    if args.urls.is_empty() {
        let mut list = UrlList::of_stdin();
        while let Some(url) = list.next(|| report.flush())? {
            answer(url, &mut report)?;
        }
    }
    report.finish()
}

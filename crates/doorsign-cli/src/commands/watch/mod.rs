//! `doorsign watch`: keep a history of sites' robots.txt, and tell when its effect changes.

mod list;
mod news;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use doorsign::{Dialect, Robots};
use doorsign_archive::{Look, Record, Served};
use doorsign_gate::time::{from_seconds, rfc3339, seconds};
use doorsign_gate::{Target, without_password};
use doorsign_lint::{Differ, Expectations, TestResult};
use doorsign_net::Event;
use indexmap::IndexMap;

use crate::network::{Fetching, OWN_USER_AGENT, block_on, hiding};
use crate::output::{self, Rows, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::{archive, terminal, time};
use news::News;

/// Poll sites' robots.txt, and report changes and outages
#[derive(clap::Args)]
pub struct Args {
    /// The sites, such as example.com
    #[arg(value_name = "SITE", required_unless_present = "list")]
    sites: Vec<String>,
    /// The WARC file that holds the history of polls. It is compressed if its name ends in .gz
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    /// Also report the rows of this table, as `test` reads it, that do not hold
    #[arg(long, value_name = "FILE")]
    expect: Option<Source>,
    /// Compare only for this robot; repeat it for several [default: every robot]
    #[arg(long = "agent", value_name = "NAME", value_parser = super::agent_parser)]
    agents: Vec<String>,
    /// Keep running, and poll this often: seconds, or a time such as 15m or 6h
    #[arg(long, value_name = "TIME", value_parser = parse_interval)]
    every: Option<Duration>,
    /// Fetch nothing, and list what these sites, or all in the history, served and when
    #[arg(long, conflicts_with_all = ["every", "expect", "agents"])]
    list: bool,
    /// How to print the changes
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    fetching: Fetching,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || {
        let days_have_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        text.parse::<jiff::Span>().ok()?.to_duration(days_have_24_hours).ok()?.try_into().ok()
    };
    let interval = time::seconds(text)
        .ok()
        .or_else(with_unit)
        .filter(|interval: &Duration| !interval.is_zero());
    interval.ok_or("write a number of seconds above 0, or a time such as 15m, 6h or 1d")
}

struct Watch<'a> {
    args: &'a Args,
    /// Each site's robots.txt.
    files: Vec<Target>,
    table: Option<Expectations>,
    /// The origin and line of each expectation that this run has reported, and that still fails.
    reported: HashSet<(String, usize)>,
    rows: Rows,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut files = IndexMap::new();
    for site in &args.sites {
        let file = Target::typed(site).and_then(|site| site.join("/robots.txt"));
        let file = file.with_context(|| without_password(site).into_owned())?;
        files.insert(Record::key(&file), file);
    }
    let files: Vec<Target> = files.into_values().collect();
    if args.list {
        return list::print(args, &files).map(|()| Status::Yes);
    }
    let table = args.expect.as_ref().map(super::test::read_table).transpose()?;
    ensure!(
        !table.as_ref().is_some_and(Expectations::needs_time),
        "a watch judges the paths alone, so it cannot expect wait"
    );
    let mut watch =
        Watch { args, files, table, reported: HashSet::new(), rows: Rows::new(args.format) };
    let (mut started, first) = (Instant::now(), watch.look()?);
    let Some(every) = args.every else { return Ok(first) };
    loop {
        std::thread::sleep(every.saturating_sub(started.elapsed()));
        started = Instant::now();
        match watch.look() {
            Err(error) if output::is_closed_pipe(&error) => return Err(error),
            Err(error) => terminal::error(format_args!("{error:#}")),
            Ok(_) => {}
        }
    }
}

impl Watch<'_> {
    fn look(&mut self) -> Result<Status> {
        let path = &self.args.history;
        let mut history = doorsign_archive::Watch::open(path, &archive::tell(path))?;
        let (mut status, mut looks) = (Status::Yes, Vec::new());
        for (file, look) in self.files.iter().zip(self.fetch()?) {
            match look {
                Ok((look, detail)) => looks.push((file.origin().to_owned(), look, detail)),
                Err(error) => {
                    terminal::error(error);
                    status = Status::Failed;
                }
            }
        }
        let taken = || looks.iter().map(|(_, look, _)| look);
        history.recall(taken())?;
        super::warn_of_skipped(history.damaged(), "damaged record");
        // A WARC's dates are in seconds, and readers order the looks by them.
        let latest = taken().filter_map(|look| history.last_time(look)).max();
        let wait =
            latest.and_then(|time| from_seconds(time + 1).duration_since(SystemTime::now()).ok());
        std::thread::sleep(wait.filter(|wait| wait.as_secs() < 1).unwrap_or_default());
        for (origin, look, detail) in &looks {
            status = status.max(self.report(origin, history.before(look), &look.served, detail)?);
        }
        // Last, so that a run that is killed repeats its news rather than loses it.
        history.add(taken(), OWN_USER_AGENT, SystemTime::now())?;
        Ok(status)
    }

    /// A poll of each site, with its failure or status. A fault of our own gives an error instead.
    fn fetch(&self) -> Result<Vec<Result<(Look, String)>>> {
        let exchanges = Arc::new(Mutex::new(Vec::new()));
        let seen = exchanges.clone();
        let builder = self.args.fetching.builder(OWN_USER_AGENT).observe(move |event| {
            if let Event::Exchanged(request, result) = event {
                doorsign_io::lock(&seen)
                    .push((request.clone(), result.cloned().map_err(Clone::clone)));
            }
        });
        let gate = builder.build()?;
        // One site at a time, so that each chain of redirects stands together.
        let look = |url: &Target| {
            let file = block_on(gate.fetch_as_robots_txt(&url.with_password()))?;
            let chain = std::mem::take(&mut *doorsign_io::lock(&exchanges));
            hiding(url, &file).into_iter().for_each(terminal::warning);
            let status = || format!("HTTP {}", file.status().unwrap_or_default());
            let detail = file.failure().map_or_else(status, str::to_owned);
            match Look::new(&Record::key(url), chain) {
                Ok(look) if !file.is_withheld() => Ok((look, detail)),
                _ => Err(anyhow!("cannot fetch {url}: {detail}")),
            }
        };
        Ok(self.files.iter().map(look).collect())
    }

    fn report(
        &mut self,
        origin: &str,
        (before, last_text): (Option<Served>, Option<Arc<[u8]>>),
        state: &Served,
        detail: &str,
    ) -> Result<Status> {
        let before = before.as_ref();
        let texts = last_text.as_deref().zip(state.text()).filter(|(old, new)| old != new);
        let diff = texts
            .map(|(old, new)| Differ::new().agents(&self.args.agents).diff(old, new))
            .unwrap_or_default();
        let is_other = before.map(news::name) != Some(news::name(state));
        let is_fault = |state: &Served| matches!(state, Served::Other(..) | Served::Unreachable);
        // To lose a file that allowed everything is no change in effect.
        let matters = is_fault(state) || before.is_some_and(is_fault) || !diff.changes.is_empty();
        if is_fault(state) && !is_other {
            terminal::warning(format_args!(
                "{origin}/robots.txt is still {} ({detail})",
                news::describe(state)
            ));
        } else if before.is_none() {
            terminal::note(format_args!("first poll of {origin}"));
        }

        // No expectation can be said to hold during an outage.
        let is_unjudged = self.table.is_some() && state.text().is_none();
        let (mut status, mut unmet) =
            (if is_unjudged { Status::No } else { Status::Yes }, Vec::new());
        if let Some(robots) = state.text().map(|text| Robots::parse_as(text, Dialect::Auto)) {
            let rows = self.table.iter().flat_map(Expectations::rows);
            let names = rows.map(|row| &row.agent).chain(&self.args.agents).map(String::as_str);
            if let Err(error) = super::refuse_misspelt(names, &[&robots]) {
                terminal::error(error);
                status = Status::Failed;
            }
            // A row with another watched site's URL is about that site.
            let is_ours = |result: &TestResult<'_>| {
                let Ok(url) = Target::typed(&result.expectation.url) else { return true };
                url.origin() == origin
                    || self.files.iter().all(|file| file.origin() != url.origin())
            };
            for result in
                self.table.iter().flat_map(|table| table.judge(&robots, None)).filter(is_ours)
            {
                let row = (origin.to_owned(), result.expectation.line);
                if result.passed {
                    self.reported.remove(&row);
                } else if self.reported.insert(row) {
                    unmet.push(result);
                }
            }
        }
        let availability = (is_other && matters).then_some((before, state, detail));
        let news = News {
            origin,
            time: &rfc3339(from_seconds(seconds(SystemTime::now()))),
            availability,
            diff,
            unmet,
        };
        news.write(&mut self.rows)?;
        Ok(match (news.diff.undecided.is_empty(), news.is_empty()) {
            (false, _) => Status::Failed,
            (true, false) => status.max(Status::No),
            (true, true) => status,
        })
    }
}

//! `doorsign show`: what a robots.txt does.

use std::io::{self, Write};

use anyhow::Result;
use doorsign::{Access, Dialect, Effect, Preference, Purpose, Robots, Signal, Use};
use doorsign_gate::RobotsFile;
use doorsign_json::Summary;

use crate::network::{Fetching, RobotsText};
use crate::output::{self, Format, Stdout};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{BAD, FAINT, GOOD, HEADING, MIXED, Styled, count, safe};

/// Show who a robots.txt blocks, its rate limits and its sitemaps
#[derive(clap::Args)]
pub struct Args {
    /// The robots.txt: a file, - for stdin, or a site or URL to fetch
    source: Source,
    /// Whose reading of the file to follow; auto is each known crawler's own
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    fetching: Fetching,
}

pub fn run(args: &Args) -> Result<Status> {
    let text = args.fetching.read_robots(&args.source, None)?;
    let fetched = match &text {
        RobotsText::Fetched(url, file) => Some((url.as_str(), &**file)),
        RobotsText::Local(_) => None,
    };
    let summary = Summary::new(text.bytes(), args.dialect, fetched);
    let Summary { robots, effects, .. } = &summary;
    super::warn_once(&args.source, &robots.notices_for_anyone());
    let unreachable = fetched.is_some_and(|(_, file)| file.is_unreachable());

    let mut out = output::stdout();
    match args.format {
        Format::Json => output::write_json(&mut out, &summary.to_json())?,
        Format::Text => {
            fetched.map_or(Ok(()), |(url, file)| write_fetch(&mut out, url, file))?;
            if fetched.is_none_or(|(_, file)| file.body().is_some()) {
                write_access(&mut out, effects)?;
                write_schedules(&mut out, effects)?;
                write_signals(&mut out, effects)?;
                write_records(&mut out, robots)?;
            }
        }
    }
    out.flush()?;
    Ok(if unreachable { Status::No } else { Status::Yes })
}

fn write_fetch(out: &mut Stdout, url: &str, file: &RobotsFile) -> io::Result<()> {
    writeln!(out, "{} {url}", Styled(HEADING, "Fetched"))?;
    for target in file.redirects() {
        writeln!(out, "  redirects to {target}")?;
    }
    let status = file.status().map_or_else(String::new, |status| format!("HTTP {status}"));
    match (file.body(), file.failure()) {
        (_, Some(failure)) => writeln!(
            out,
            "  {} ({}), so robots may fetch nothing for now",
            Styled(BAD, "unreachable"),
            safe(failure)
        ),
        (None, _) => writeln!(
            out,
            "  {status}: there is no robots.txt, so robots may fetch {}",
            Styled(GOOD, "everything")
        ),
        (Some(body), _) => writeln!(
            out,
            "  {status}, {}, {}\n",
            count(body.len(), "byte"),
            safe(file.content_type().unwrap_or("no type"))
        ),
    }
}

fn purpose(effect: &Effect) -> Option<Purpose> {
    effect.agent.crawler().map(|crawler| crawler.purpose)
}

fn names(effects: &[&Effect]) -> String {
    crate::terminal::some_names(effects.iter().map(|effect| effect.agent.name()))
}

/// `effects` gathered by `key`, in the order in which the keys first appear.
fn gather<'a, K: std::hash::Hash + Eq>(
    effects: impl Iterator<Item = &'a Effect>,
    key: impl Fn(&'a Effect) -> K,
) -> Vec<(K, Vec<&'a Effect>)> {
    let mut gathered: indexmap::IndexMap<K, Vec<&Effect>> = indexmap::IndexMap::new();
    effects.for_each(|effect| gathered.entry(key(effect)).or_default().push(effect));
    gathered.into_iter().collect()
}

fn write_access(out: &mut Stdout, effects: &[Effect]) -> io::Result<()> {
    let (unnamed, named) = effects.split_at(1);
    writeln!(out, "{}", Styled(HEADING, "Who may fetch what"))?;
    write_access_rows(out, "any robot", unnamed.iter())?;
    for &wanted in Purpose::ALL {
        write_access_rows(
            out,
            wanted.as_str(),
            named.iter().filter(|effect| purpose(effect) == Some(wanted)),
        )?;
    }
    write_access_rows(out, "also named", named.iter().filter(|effect| purpose(effect).is_none()))?;

    let unruly = |effect: &&Effect| {
        effect.access != Access::Open
            && effect.agent.crawler().is_some_and(|crawler| crawler.may_ignore)
    };
    let unruly: Vec<&Effect> = named.iter().filter(unruly).collect();
    if !unruly.is_empty() {
        writeln!(
            out,
            "  {}",
            Styled(FAINT, format_args!("Known to ignore robots.txt at times: {}.", names(&unruly)))
        )?;
    }
    Ok(())
}

fn write_access_rows<'a>(
    out: &mut Stdout,
    mut label: &str,
    effects: impl Iterator<Item = &'a Effect>,
) -> io::Result<()> {
    let mut rows = gather(effects, |effect| effect.access);
    rows.sort_by_key(|&(access, _)| std::cmp::Reverse(access));
    let whole_purpose = rows.len() == 1;
    for (access, effects) in rows {
        let extent = match access {
            Access::Open => Styled(GOOD, "everything"),
            Access::Closed => Styled(BAD, "nothing"),
            _ => Styled(MIXED, "some paths"),
        };
        let who = match effects[..] {
            [only] if only.agent.name() == "*" => "unless listed below".to_owned(),
            [first, _, _, ..] if whole_purpose && purpose(first).is_some() => {
                format!("all {}", count(effects.len(), "known crawler"))
            }
            _ => names(&effects),
        };
        let shared_line = effects[0]
            .group_line
            .filter(|&line| effects.iter().all(|effect| effect.group_line == Some(line)));
        let line = shared_line.map_or_else(String::new, |line| format!(" (line {line})"));
        writeln!(
            out,
            "  {:14} {extent:11} {who}{}",
            std::mem::take(&mut label),
            Styled(FAINT, line)
        )?;
    }
    Ok(())
}

/// Those who share the `*` group need not be listed.
fn whom(effects: &[&Effect]) -> String {
    if effects[0].agent.name() == "*" { "any robot".to_owned() } else { names(effects) }
}

fn write_signals(out: &mut Stdout, effects: &[Effect]) -> io::Result<()> {
    // The training token's rules come last, and are the same for every robot.
    fn own(effect: &Effect) -> Vec<&Signal> {
        effect.signals().take_while(|signal| !signal.is_for_all()).collect()
    }
    let mut rows: Vec<_> = gather(effects.iter(), own)
        .into_iter()
        .map(|(signals, who)| (signals, whom(&who)))
        .collect();
    let for_all = effects[0].signals().filter(|signal| signal.is_for_all());
    rows.push((for_all.collect(), "every robot".to_owned()));
    if rows.iter().any(|(signals, _)| !signals.is_empty()) {
        writeln!(out, "\n{}", Styled(HEADING, "Use signals"))?;
    }
    for (signals, whom) in &rows {
        for signal in signals {
            let place =
                signal.path().map_or_else(String::new, |path| format!(" on {}", safe(path)));
            let uses =
                Use::ALL.iter().filter(|&&purpose| signal.get(purpose) != Preference::Unknown);
            let stated: Vec<_> =
                uses.map(|&purpose| format!("{purpose} {}", signal.get(purpose))).collect();
            let line = Styled(FAINT, format_args!("(line {})", signal.rule().line()));
            writeln!(out, "  {whom}{place}: {} {line}", stated.join(", "))?;
        }
    }
    Ok(())
}

fn write_schedules(out: &mut Stdout, effects: &[Effect]) -> io::Result<()> {
    let scheduled = || effects.iter().filter(|effect| !effect.schedule().is_empty());
    let rows = gather(scheduled(), |effect| effect.schedule());
    if !rows.is_empty() {
        writeln!(out, "\n{} {}", Styled(HEADING, "Schedules"), Styled(FAINT, "(times in UTC)"))?;
    }
    for (schedule, effects) in &rows {
        writeln!(out, "  {}: {schedule}", whom(effects))?;
    }
    let heedless = doorsign::Crawler::operators_ignoring_crawl_delay();
    if scheduled().any(|effect| effect.schedule().crawl_delay().is_some()) {
        writeln!(
            out,
            "  {}",
            Styled(FAINT, format_args!("Crawl-delay is ignored by {}.", heedless.join(", ")))
        )?;
    }
    Ok(())
}

fn write_records(out: &mut Stdout, robots: &Robots) -> io::Result<()> {
    let clean_params = robots
        .clean_params()
        .iter()
        .map(|rule| format!("{} on {}", rule.parameters().join(", "), rule.path()));
    let unknown = robots.unknown_records().into_iter().filter(|_| !robots.is_html());
    let sections = [
        ("Sitemaps", robots.sitemaps()),
        ("Licenses", robots.licenses()),
        ("Main host", Vec::from_iter(robots.host())),
        ("Parameters that change no page", clean_params.collect()),
        ("Robot-version", Vec::from_iter(robots.version())),
        ("Comments", robots.comments()),
        (
            "Unknown records",
            unknown
                .map(|record| format!("line {}: {}: {}", record.line, record.key, record.value))
                .collect(),
        ),
    ];
    for (heading, items) in sections.iter().filter(|(_, items)| !items.is_empty()) {
        writeln!(out, "\n{}", Styled(HEADING, heading))?;
        for item in items {
            writeln!(out, "  {}", safe(item))?;
        }
    }
    Ok(())
}

//! `doorsign diff`: what a change does, and to whom.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use doorsign::{Crawler, Dialect, Robots};
use doorsign_gate::without_password;
use doorsign_lint::{Change, ChangeKind, Diff, Differ, UrlTable};
use doorsign_sitemap::MAX_SITEMAP_BYTES;
use doorsign_sitemap::SitemapItem;

use crate::network::{OWN_USER_AGENT, Pacing};
use crate::output::{self, Rows, TableFormat};
use crate::sitemaps::Start;
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, BAD, FAINT, GOOD, HEADING, MIXED, Styled, count, safe, some_names};

/// Compare two robots.txt files: what changes, and for which robots
#[derive(clap::Args)]
pub struct Args {
    /// The file as it was: a file, - for stdin, or a site or URL to fetch
    old: Source,
    /// The file as it will be
    new: Source,
    /// Compare only for this robot; repeat it for several [default: every robot]
    #[arg(long = "agent", value_name = "NAME", value_parser = super::agent_parser)]
    agents: Vec<String>,
    /// Whose reading of the files to follow; auto is each known crawler's own
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// A sitemap, a site or a list of URLs, of which those lost and gained are named
    #[arg(long, value_name = "SOURCE")]
    urls: Option<Source>,
    /// How to print the changes
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn run(args: &Args) -> Result<Status> {
    let sources = [Some(&args.old), Some(&args.new), args.urls.as_ref()];
    ensure!(
        sources.iter().filter(|&&source| source == Some(&Source::Stdin)).count() <= 1,
        "only one input can come from stdin"
    );
    let (old, new) = (
        args.pacing.fetching.read_robots(&args.old, None)?,
        args.pacing.fetching.read_robots(&args.new, None)?,
    );
    let (old, new) = (old.reachable_bytes()?, new.reachable_bytes()?);
    let files = [old, new].map(Robots::parse);
    super::refuse_misspelt(args.agents.iter().map(String::as_str), &[&files[0], &files[1]])?;
    for (source, _) in
        [&args.old, &args.new].into_iter().zip(&files).filter(|(_, file)| file.is_html())
    {
        terminal::warning(format_args!("{source} is an HTML page, in which robots find no rules"));
    }
    let urls = args
        .urls
        .as_ref()
        .map(|source| read_urls(source, &args.pacing))
        .transpose()?
        .unwrap_or_default();
    let diff = Differ::new().dialect(args.dialect).agents(&args.agents).urls(urls).diff(old, new);
    ensure!(
        !diff.changes.is_empty() || !files.iter().any(Robots::is_html),
        "there is no robots.txt to compare"
    );
    write(&diff, args.format)?;
    Ok(match (diff.undecided.is_empty(), diff.changes.is_empty()) {
        (false, _) => Status::Failed,
        (true, false) => Status::No,
        (true, true) => Status::Yes,
    })
}

fn read_urls(source: &Source, pacing: &Pacing) -> Result<Vec<String>> {
    let start = match Start::at(source)? {
        Start::Local(input, name) => {
            let mut file = Vec::new();
            input
                .take(MAX_SITEMAP_BYTES as u64 + 1)
                .read_to_end(&mut file)
                .with_context(|| format!("cannot read {name}"))?;
            ensure!(
                file.len() <= MAX_SITEMAP_BYTES,
                "{name} is larger than {} MiB, the limit for a list",
                MAX_SITEMAP_BYTES >> 20
            );
            if !doorsign_sitemap::is_xml_or_gzip(&file) {
                return read_table(&file, &name);
            }
            Start::Local(Box::new(io::Cursor::new(file)), name)
        }
        urls => urls,
    };
    let mut urls = Vec::new();
    pacing.walk_sitemaps(start, OWN_USER_AGENT, &Default::default(), true, &mut |item| {
        match item {
            Some(SitemapItem::Page(page)) => urls.push(page.url),
            Some(SitemapItem::Warning(message)) => terminal::warning(message),
            Some(SitemapItem::Failure(message)) => bail!(message),
            _ => {}
        }
        Ok(())
    })?;
    ensure!(!urls.is_empty(), "{source} lists no URL");
    Ok(urls)
}

fn read_table(file: &[u8], name: &str) -> Result<Vec<String>> {
    let table = UrlTable::read(file).with_context(|| name.to_owned())?;
    if let Some(first) = table.skipped.first() {
        let (rows, first) = (
            count(table.skipped.len(), "row"),
            doorsign::excerpt(without_password(first).as_bytes()),
        );
        terminal::warning(format_args!("{name}: skipped {rows} with no URL, the first {first}"));
    }
    Ok(table.urls.iter().map(|url| without_password(url).into_owned()).collect())
}

pub fn write(diff: &Diff, format: TableFormat) -> io::Result<()> {
    if format == TableFormat::Text {
        let mut out = output::stdout();
        return write_text(&mut out, diff).and_then(|()| out.flush());
    }
    let mut rows = Rows::new(format);
    doorsign_json::Change::all(diff).try_for_each(|row| rows.write(&row, |_| Ok(())))?;
    rows.flush()
}

/// Those of `all` that are in `agents`, by naming whichever side is the exception.
fn whom(agents: &[String], all: &[String]) -> String {
    let mut names: Vec<&str> = agents.iter().map(String::as_str).collect();
    Crawler::lead_with_main(&mut names);
    match agents {
        [star] if star == "*" => "any robot".to_owned(),
        [star, ..] if star == "*" && agents.len() == all.len() => "every robot".to_owned(),
        [star, ..] if star == "*" => {
            let listed: std::collections::HashSet<&String> = agents.iter().collect();
            let mut others: Vec<&str> =
                all.iter().filter(|agent| !listed.contains(agent)).map(String::as_str).collect();
            Crawler::lead_with_main(&mut others);
            // Or else "but Google-Extended" would read as if Google were spared.
            let main = Crawler::main_among(&names);
            let lead = if main.is_empty() {
                "every".to_owned()
            } else {
                format!("{} and every other", main.join(", "))
            };
            format!("{lead} robot but {}", some_names(others.into_iter()))
        }
        _ => some_names(names.into_iter()),
    }
}

pub fn write_text(out: &mut impl Write, diff: &Diff) -> io::Result<()> {
    let mut by_agents: indexmap::IndexMap<&[String], Vec<&Change>> = indexmap::IndexMap::new();
    diff.changes
        .iter()
        .for_each(|change| by_agents.entry(&change.agents).or_default().push(change));
    for (agents, changes) in by_agents {
        writeln!(out, "{}", Styled(HEADING, format_args!("For {}", whom(agents, &diff.agents))))?;
        changes.iter().try_for_each(|change| write_change(out, change))?;
    }
    if !diff.undecided.is_empty() {
        let robots = count(diff.undecided.len(), "robot");
        writeln!(
            out,
            "{} for {robots} ({}): the patterns are too intricate, so changes may be missing.",
            Styled(MIXED, "Undecided"),
            whom(&diff.undecided, &diff.agents)
        )?;
    } else if diff.changes.is_empty() {
        writeln!(out, "Nothing changes for any robot.")?;
    }
    Ok(())
}

fn write_change(out: &mut impl Write, change: &Change) -> io::Result<()> {
    let Some(path) = &change.path else {
        let text = |value: &Option<String>| safe(value.as_deref().unwrap_or_default()).into_owned();
        let (kind, old, new) =
            (Styled(MIXED, change.kind.as_str()), text(&change.old), text(&change.new));
        let line = change.new_rule.as_ref().or(change.old_rule.as_ref()).map_or_else(
            String::new,
            |(line, rule)| {
                Styled(FAINT, format_args!("  line {line} ({})", safe(rule))).to_string()
            },
        );
        return match (&change.old, &change.new) {
            (None, _) => writeln!(out, "  {kind:11}  added: {new}{line}"),
            (_, None) => writeln!(out, "  {kind:11}  removed: {old}{line}"),
            _ => writeln!(out, "  {kind:11}  {new}  {}", Styled(FAINT, format_args!("was {old}"))),
        };
    };
    let label = match (change.kind, change.new.as_deref()) {
        (ChangeKind::Url, Some("allow")) => Styled(GOOD, "page gained"),
        (ChangeKind::Url, _) => Styled(BAD, "page lost"),
        (_, Some("allow")) => Styled(GOOD, "now open"),
        _ => Styled(BAD, "now blocked"),
    };
    let [old, new] = [&change.old_rule, &change.new_rule].map(|rule| {
        rule.as_ref().map_or_else(
            || "no rule".to_owned(),
            |(line, rule)| format!("line {line} ({})", safe(rule)),
        )
    });
    writeln!(
        out,
        "  {label:11}  {}  {}",
        safe(path),
        Styled(FAINT, format_args!("was {old}, is {new}"))
    )
}

//! `filter --report`: the account of one run, for a dataset card.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use doorsign_bulk::{Filter, Job, RowVerdict, Summary};
use doorsign_gate::time::timestamp;
use sha2::{Digest, Sha256};

use super::Args;

#[derive(serde::Serialize)]
enum Block {
    Heading(&'static str),
    Text(String),
    List(Vec<String>),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
}

pub(super) struct Run<'a> {
    pub args: &'a Args,
    pub job: &'a Job,
    pub filter: &'a Filter,
    pub summary: &'a Summary,
    pub flagged: &'a [(String, u64)],
    pub damaged: u64,
}

/// What each cause means, for a reader who has not read the manual.
const CAUSES: [(&str, &str); 18] = [
    ("allow-rule", "A rule of robots.txt allows the URL"),
    ("no-matching-rule", "No rule of robots.txt covers the URL"),
    ("no-group", "robots.txt has no rules for these robots"),
    ("no-robots-txt", "The site gave no robots.txt, with a status such as 404 or 403"),
    ("disallow-rule", "A rule of robots.txt forbids the URL"),
    ("use-signal", "robots.txt refuses this use"),
    ("page-signal", "The page's own tag or header refuses this use"),
    ("tdmrep", "The site's tdmrep.json reserves text and data mining"),
    ("robots-unreachable", "robots.txt could not be fetched"),
    ("tdmrep-unreadable", "tdmrep.json could not be read"),
    ("no-capture", "The site's robots.txt was not captured"),
    ("other-scheme", "It was captured only over the other of http and https"),
    ("captured-later", "It was first captured after the time asked about"),
    ("stale-capture", "Its capture is too old to show permission"),
    ("target-not-captured", "It redirects to a file that was not captured"),
    ("not-signed-in", "The URL has a password, and the capture had none"),
    ("invalid-url", "The URL cannot be read"),
    ("invalid-time", "The row's time cannot be read"),
];

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    Block::Table([header.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect())
}

fn files(paths: Vec<PathBuf>) -> Result<Block> {
    let row = |path: &PathBuf| {
        let name = path.display().to_string();
        if !path.is_file() {
            return Ok([name, "a pipe".to_owned(), "not known".to_owned()]);
        }
        let mut hash = Sha256::new();
        let bytes = std::fs::File::open(path)
            .and_then(|mut file| std::io::copy(&mut file, &mut hash))
            .context(name.clone())?;
        Ok([name, bytes.to_string(), format!("{:x}", hash.finalize())])
    };
    Ok(table(
        ["File", "Bytes", "SHA-256"],
        paths.iter().map(row).collect::<Result<Vec<_>>>()?.into_iter(),
    ))
}

impl Run<'_> {
    pub fn write(&self, path: &Path) -> Result<()> {
        let is_html = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
        let blocks = self.blocks()?;
        let text = if is_html {
            let values = serde_json::json!({"title": TITLE, "blocks": blocks});
            crate::html::render(include_str!("account.jinja"), &values)?
        } else {
            as_markdown(&blocks)
        };
        Ok(doorsign_io::write_whole(path, text.as_bytes())?)
    }

    fn setting(&self, name: &str) -> Vec<String> {
        serde_json::from_value(self.filter.settings()[name].take()).unwrap_or_default()
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let Self { args, job, summary, .. } = *self;
        let (now, version) = (timestamp(SystemTime::now()), env!("CARGO_PKG_VERSION"));
        let (kept, dropped) = (summary.kept, summary.dropped);
        let fate = |verdict| if job.keeps(verdict) { "kept" } else { "dropped" }.to_owned();
        let verdicts = RowVerdict::ALL.iter().map(|&verdict| {
            [verdict.as_str().to_owned(), summary.count(verdict).to_string(), fate(verdict)]
        });
        let causes = summary.causes.iter().map(|(cause, rows)| {
            let meaning =
                CAUSES.iter().find(|(known, _)| known == cause).map_or("", |(_, text)| text);
            [cause.clone(), rows.to_string(), meaning.to_owned()]
        });
        let groups = summary.groups.iter().map(|(name, rows)| {
            let kind = match &**name {
                "*" => "Every robot",
                doorsign::TRAINING_TOKEN => "AI training by anyone",
                _ => "This robot, by name",
            };
            [name.clone(), rows.to_string(), kind.to_owned()]
        });
        let inputs: Vec<&Path> = args.inputs.iter().map(AsRef::as_ref).collect();
        Ok(vec![
            Block::Text(format!(
                "On {now:.0}, doorsign {version} judged {} rows by what their sites allowed. It kept {kept} and dropped {dropped}.",
                kept + dropped
            )),
            table(["Verdict", "Rows", "They were"], verdicts),
            Block::Heading("What was not checked"),
            Block::List(self.not_checked()),
            Block::Heading("What was checked"),
            Block::List(self.checked()),
            Block::Heading("Why"),
            table(["Cause", "Rows", "Meaning"], causes),
            Block::Heading("Whom robots.txt refused"),
            Block::Text(
                "Each row is counted once, for the first robot that is refused.".to_owned(),
            ),
            table(["Group", "Rows", "It addresses"], groups),
            Block::Heading("Hosts for a person to read"),
            Block::Text(format!(
                "These allowed their rows, but their robots.txt has a License line or a comment on text and data mining. At most {} are listed, and none from shards of an earlier run.",
                super::MOST_FLAGGED
            )),
            table(
                ["Host", "Allowed rows"],
                self.flagged.iter().map(|(host, rows)| [host.clone(), rows.to_string()]),
            ),
            Block::Heading("Inputs"),
            files(doorsign_bulk::tables_of(job, &inputs)?)?,
            Block::Heading("Captures"),
            Block::Text(self.ages()),
            files(doorsign_archive::capture_files(&args.robots)?)?,
        ])
    }

    fn ages(&self) -> String {
        let about = self.filter.about();
        let age = |time: i64| {
            let moment = UNIX_EPOCH + Duration::from_secs(time.max(0).cast_unsigned());
            format!(
                "{:.0} ({} days old)",
                timestamp(moment),
                moment.elapsed().unwrap_or_default().as_secs() / 86_400
            )
        };
        let span = about.times.map_or("None has a date.".to_owned(), |[first, last]| {
            format!("The oldest is of {}, and the newest of {}.", age(first), age(last))
        });
        format!("Captures of robots.txt: {}. Origins: {}. {span}", about.captures, about.origins)
    }

    fn checked(&self) -> Vec<String> {
        let (args, uses) = (self.args, self.setting("uses"));
        let when = match (args.at, &args.time_column) {
            (Some(at), _) => format!("the one in force on {:.0}", timestamp(at)),
            (_, Some(column)) => {
                format!("the one in force at each row's own time, from the column {column}")
            }
            _ if args.ever => "all of them, so any refusal ever".to_owned(),
            _ => "the latest".to_owned(),
        };
        let is_dated = args.at.is_some() || args.time_column.is_some();
        let days =
            args.max_age.map(|age| age.as_secs_f64() / 86_400.0).or(is_dated.then_some(365.0));
        let mut lines = vec![
            format!(
                "The rules of robots.txt, in the {} dialect, for each of these robots: {}.",
                args.dialect,
                self.setting("agents").join(", ")
            ),
            format!("The capture that counts is {when}."),
        ];
        lines.push(days.map_or("A capture counts however old it is.".to_owned(), |days| {
            format!("A permission that is older than {days} days does not count.")
        }));
        if !uses.is_empty() {
            lines.push(format!("Refusals of {} in robots.txt: the AI training token, Content-Signal and Content-Usage.", uses.join(" and ")));
        }
        if let Some(terms @ 1..) = self.filter.about().terms.filter(|_| !uses.is_empty()) {
            lines.push(format!("The same refusals in the tags and headers of captured pages, and in captured tdmrep.json files. Captures of those that say something of a use, or that there is no tdmrep.json: {terms}."));
        }
        lines
    }

    fn not_checked(&self) -> Vec<String> {
        let (summary, job) = (self.summary, self.job);
        let pages = match self.filter.about().terms {
            _ if self.setting("uses").is_empty() => {
                "Refusals of a use, such as AI training. Only the rules for fetching were read."
            }
            None | Some(0) => {
                "Pages' own tags and headers, and tdmrep.json. No capture had any such signal."
            }
            Some(_) => {
                "Any page or tdmrep.json that is not among the captures. A refusal that stands only there was not seen."
            }
        };
        let mut lines = vec![
            pages.to_owned(),
            "Copyright, licences, terms of service, personal data, and reservations in words. A site that says nothing has not consented.".to_owned(),
            "What a site said between its captures, or after the last.".to_owned(),
        ];
        let kept = |verdict| if job.keeps(verdict) { summary.count(verdict) } else { 0 };
        let counts = [
            (
                kept(RowVerdict::Unknown)
                    + kept(RowVerdict::Unreachable)
                    + kept(RowVerdict::Invalid),
                "Rows that were kept though their robots.txt is unknown",
            ),
            (self.damaged, "Damaged capture records, which may have held a refusal"),
        ];
        lines.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{what}: {count}.")),
        );
        lines.extend(
            summary.failed.iter().map(|error| format!("A shard that could not be read: {error}")),
        );
        lines.extend(
            summary
                .passed_over
                .iter()
                .map(|path| format!("A file that was passed over: {}", path.display())),
        );
        lines
    }
}

const TITLE: &str = "Opt-out report";

fn as_markdown(blocks: &[Block]) -> String {
    let text = |text: &str| -> String {
        let escaped =
            |next: char| r"\`*_[]<>|&~".contains(next).then_some('\\').into_iter().chain([next]);
        text.replace(char::is_control, " ").chars().flat_map(escaped).collect()
    };
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" | "))
    };
    let block = |block: &Block| match block {
        Block::Heading(heading) => format!("\n## {heading}\n"),
        Block::Text(sentences) => format!("\n{}\n", text(sentences)),
        Block::List(lines) => {
            lines.iter().fold("\n".to_owned(), |all, line| all + "- " + &text(line) + "\n")
        }
        Block::Table(rows) if rows.len() == 1 => "\nNone.\n".to_owned(),
        Block::Table(rows) => format!(
            "\n{}{}|\n{}",
            row(&rows[0]),
            "|---".repeat(rows[0].len()),
            rows[1..].iter().map(row).collect::<String>()
        ),
    };
    format!("# {TITLE}\n{}", blocks.iter().map(block).collect::<String>())
}

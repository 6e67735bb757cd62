//! `doorsign new` and `doorsign edit`: write a robots.txt by what it should do.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use doorsign::{Agent, Policy, Use};
use doorsign_lint::{Differ, Edited, Editor};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use serde_json::json;

use crate::output::{self, Format, TableFormat};
use crate::source::Source;
use crate::status::Status;
use crate::terminal;

/// Write a new robots.txt to stdout
#[derive(clap::Args)]
pub struct NewArgs {
    #[command(flatten)]
    wishes: Wishes,
    /// How to print the file
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

/// Change a robots.txt in place, and show what that does
#[derive(clap::Args)]
pub struct EditArgs {
    /// The robots.txt
    file: PathBuf,
    #[command(flatten)]
    wishes: Wishes,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How to print the changes
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
}

#[derive(clap::Args)]
struct Wishes {
    /// Block a robot, *, or the known crawlers with a purpose: search, ai-training, ai-search,
    /// ai-user-fetch, ads, seo, archive, social or other
    #[arg(long, value_name = "PURPOSE_OR_AGENT", value_delimiter = ',')]
    block: Vec<String>,
    /// Let them in, as far as other robots are
    #[arg(long, value_name = "PURPOSE_OR_AGENT", value_delimiter = ',')]
    admit: Vec<String>,
    /// The robot that the paths, schedule and signals are for; repeat it for several [default: *]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<String>,
    /// They are for * and every other group, except those that are blocked from the whole site
    #[arg(long, conflicts_with = "agents")]
    every_group: bool,
    /// Add a Disallow rule
    #[arg(long, value_name = "PATH")]
    disallow: Vec<String>,
    /// Add an Allow rule
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// Remove the rules with this pattern
    #[arg(long, value_name = "PATH")]
    remove: Vec<String>,
    /// Add a sitemap
    #[arg(long, value_name = "URL")]
    sitemap: Vec<String>,
    /// Add query parameters that do not change a page, such as 'ref&sid /forum/'
    #[arg(long, value_name = "VALUE")]
    clean_param: Vec<String>,
    /// Set the seconds between requests
    #[arg(long, value_name = "S")]
    crawl_delay: Option<String>,
    /// Set the rate, such as 1/10s or '10/1m 09:00-17:59'; repeat it for several windows
    #[arg(long, value_name = "RATE")]
    request_rate: Vec<String>,
    /// Set when robots may come, such as 01:00-05:59; repeat it for several windows
    #[arg(long, value_name = "WINDOW")]
    visit_time: Vec<String>,
    /// The zone of those windows, such as Asia/Shanghai, +08:00 or local. They are written in UTC
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true, value_parser = parse_zone)]
    timezone: TimeZone,
    /// Refuse a use of the content: train-ai, ai-input or search
    #[arg(long, value_name = "USE", value_delimiter = ',')]
    refuse: Vec<Use>,
    /// Consent to one
    #[arg(long, value_name = "USE", value_delimiter = ',')]
    consent: Vec<Use>,
    /// Write those uses as a Content-Usage line too, which Lighthouse reports as an error
    #[arg(long)]
    content_usage: bool,
    /// Print the tag and the header that keep this page out of search results
    #[arg(long, value_name = "PATH")]
    noindex: Vec<String>,
}

fn parse_zone(text: &str) -> Result<TimeZone, &'static str> {
    if text.eq_ignore_ascii_case("local") {
        return Ok(TimeZone::system());
    }
    // "UTC+8" means what it says, although in POSIX's notation it is the opposite.
    let offset = text
        .strip_prefix("UTC")
        .or(text.strip_prefix("GMT"))
        .filter(|offset| offset.starts_with(['+', '-']))
        .unwrap_or(text);
    let padded = match offset.split_at_checked(1) {
        Some((sign @ ("+" | "-"), rest))
            if rest.split(':').next().is_some_and(|hours| hours.len() == 1) =>
        {
            format!("{sign}0{rest}")
        }
        _ => offset.to_owned(),
    };
    DateTimeParser::new()
        .parse_time_zone(padded)
        .map_err(|_| "write a name such as Europe/Berlin, or an offset such as +08:00")
}

impl Wishes {
    fn editor(&self) -> Result<Editor> {
        type Wish = fn(Editor, &str) -> Result<Editor, doorsign_lint::Error>;
        let lists: [(&str, &[String], Wish); 9] = [
            ("--block", &self.block, Editor::block),
            ("--admit", &self.admit, Editor::admit),
            ("--agent", &self.agents, Editor::agent),
            ("--allow", &self.allow, Editor::allow),
            ("--disallow", &self.disallow, Editor::disallow),
            ("--remove", &self.remove, Editor::remove),
            ("--sitemap", &self.sitemap, Editor::sitemap),
            ("--clean-param", &self.clean_param, Editor::clean_param),
            ("--crawl-delay", self.crawl_delay.as_slice(), Editor::crawl_delay),
        ];
        let mut editor = if self.every_group { Editor::new().every_group() } else { Editor::new() };
        for (flag, values, wish) in lists {
            editor = values
                .iter()
                .try_fold(editor, |editor, value| wish(editor, value))
                .context(flag)?;
        }
        let now = Timestamp::now();
        let offset = self.timezone.to_offset(now).seconds() / 60;
        editor = self
            .request_rate
            .iter()
            .try_fold(editor, |editor, rate| editor.request_rate(rate, offset))
            .context("--request-rate")?;
        editor = self
            .visit_time
            .iter()
            .try_fold(editor, |editor, window| editor.visit_time(window, offset))
            .context("--visit-time")?;
        if !(self.visit_time.is_empty() && self.request_rate.is_empty())
            && self.timezone.following(now).next().is_some()
        {
            terminal::note(
                "robots.txt knows only UTC, so the windows use today's offset and will not follow daylight saving time",
            );
        }
        let uses = self
            .consent
            .iter()
            .map(|purpose| (purpose, true))
            .chain(self.refuse.iter().map(|purpose| (purpose, false)));
        let editor = editor.content_usage(self.content_usage);
        Ok(uses.fold(editor, |editor, (&purpose, allowed)| editor.usage(purpose, allowed)))
    }

    fn advise(&self, edited: &Edited) {
        edited.notes.iter().for_each(terminal::note);
        let agent = self.agents.first().map_or_else(Agent::unnamed, |name| Agent::new(name));
        let (tag, prefix) = if agent.name() == "*" {
            ("robots", String::new())
        } else {
            (agent.name(), format!("{}: ", agent.name()))
        };
        for path in &self.noindex {
            terminal::note(format_args!(
                "robots.txt cannot keep {path} out of search results; put <meta name=\"{tag}\" content=\"noindex\"> \
                in its head, or serve it with \"X-Robots-Tag: {prefix}noindex\""
            ));
            let policy = Policy::parse(&edited.file, &agent);
            let decision = policy.check(path);
            if let Some(rule) = decision.rule().filter(|_| !decision.allowed()) {
                terminal::warning(format_args!(
                    "line {} ({rule}) keeps robots from seeing that; add --allow {path}",
                    rule.line()
                ));
            }
        }
    }
}

pub fn create(args: &NewArgs) -> Result<Status> {
    let edited = args.wishes.editor()?.create();
    let mut out = output::stdout();
    match args.format {
        Format::Text => out.write_all(&edited.file)?,
        Format::Json => {
            output::write_json(&mut out, &json!({"robots": String::from_utf8_lossy(&edited.file)}))?
        }
    }
    out.flush()?;
    args.wishes.advise(&edited);
    Ok(Status::Yes)
}

pub fn edit(args: &EditArgs) -> Result<Status> {
    let lock = doorsign_io::lock_file(&args.file, || ())?;
    let old = Source::File(args.file.clone()).read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")?;
    let edited = args
        .wishes
        .editor()?
        .apply(&old)
        .with_context(|| format!("cannot edit {}", args.file.display()))?;
    if edited.file != old && !args.dry_run {
        doorsign_io::write_whole(&args.file, &edited.file)?;
    }
    drop(lock);
    super::diff::write(&Differ::new().diff(&old, &edited.file), args.format)?;
    args.wishes.advise(&edited);
    Ok(Status::Yes)
}

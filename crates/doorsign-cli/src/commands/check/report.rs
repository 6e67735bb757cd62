//! How `check` prints its answers.

use std::io::{self, Write};

use doorsign::complete_url;
use doorsign::{Agent, Use, Verdict};
use doorsign_gate::{Answer, without_password};
use doorsign_json::Checked;

use super::endings::{Endings, OPENING};
use super::{Args, Asker};
use crate::output::Rows;
use crate::status::Status;
use crate::terminal::{FAINT, MIXED, Styled, safe, styled_verdict};
use crate::time;

pub(super) struct Report {
    rows: Rows,
    agent_width: usize,
    url_width: usize,
    status: Status,
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0).min(60)
}

impl Report {
    pub fn new(args: &Args, agents: &[Agent]) -> Self {
        Self {
            rows: Rows::new(args.format),
            agent_width: widest(agents.iter().map(Agent::name)),
            url_width: widest(args.urls.iter().map(String::as_str)),
            status: Status::Yes,
        }
    }

    /// `own` is the answer in the crawler's own dialect, if that is another.
    pub fn write<T>(
        &mut self,
        typed: &[u8],
        asker: &Asker<T>,
        answer: &Answer,
        own: Option<&Answer>,
    ) -> io::Result<()> {
        let (verdict, url) = (answer.verdict(), complete_url(typed));
        self.status = self.status.max(answer.into());
        let given = String::from_utf8_lossy(typed);
        let row = Checked::new(&given, &url, &asker.given, answer);
        let Self { agent_width, url_width, .. } = *self;
        self.rows.write(&row, |out| {
            let usage = answer.policy().usage(&url);
            let (name, url) = (safe(asker.agent.name()), safe(&row.url));
            write!(
                out,
                "{:8}  {name:agent_width$}  {url:url_width$}  {}",
                styled_verdict(verdict),
                safe(&row.decision.reason)
            )?;
            if let Some(opens) = answer.opens_at().filter(|_| verdict == Verdict::Wait) {
                write!(out, " Opens at {}.", time::utc_and_local(opens))?;
            }
            if let Some(seconds) =
                row.decision.interval.filter(|_| matches!(verdict, Verdict::Allow | Verdict::Wait))
            {
                write!(
                    out,
                    " {}",
                    Styled(FAINT, format_args!("Leave {seconds} s between requests."))
                )?;
            }
            let uses = Use::ALL.iter().filter_map(|&purpose| {
                let line = usage.rule(purpose)?.line();
                Some(format!("{purpose} {} (line {line})", usage.get(purpose)))
            });
            let uses: Vec<String> = uses.collect();
            if !uses.is_empty() {
                write!(out, " Use: {}.", uses.join(", "))?;
            }
            if let Some(own) = own.filter(|own| own.verdict() != verdict) {
                let line = own.line().map_or_else(String::new, |line| format!(" by line {line}"));
                let (note, dialect) = (Styled(MIXED, "Note:"), own.policy().dialect());
                write!(
                    out,
                    " {note} {name} itself reads the {dialect} dialect, which answers {}{line}.",
                    own.verdict()
                )?;
            }
            writeln!(out)
        })
    }

    /// The same as [`write`](Self::write) in JSON, for one of many answers from one file.
    pub fn write_with(
        &mut self,
        endings: &mut Endings,
        (typed, url): (&[u8], &[u8]),
        agent: &str,
        answer: &Answer,
    ) -> io::Result<()> {
        self.status = self.status.max(answer.into());
        let given =
            str::from_utf8(typed).map_or_else(|_| String::from_utf8_lossy(typed), Into::into);
        self.rows.write_around(OPENING, &without_password(&given), endings.of(answer, url, agent)?)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.rows.flush()
    }

    pub fn finish(mut self) -> anyhow::Result<Status> {
        self.flush()?;
        Ok(self.status)
    }
}

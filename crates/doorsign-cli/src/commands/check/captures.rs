//! `check` against captures, which answers as `filter` would.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use doorsign::Agent;
use doorsign_bulk::{Captures, Filter, RowVerdict, When};
use doorsign_gate::without_password;
use serde_json::json;

use super::Args;
use crate::output::Rows;
use crate::status::Status;
use crate::terminal::safe;
use crate::url_list::UrlList;

pub(super) fn check(path: &Path, args: &Args) -> Result<Status> {
    let captures = Captures::read(&[path])?;
    crate::commands::warn_of_skipped(captures.damaged(), "damaged record");
    let askers = args.askers(|agent: &Agent, dialect| {
        // A trainer's row is dropped by a refusal of training too.
        let purpose = agent.crawler().and_then(|crawler| crawler.purpose.implied_use());
        Filter::new(captures.clone(), [agent])
            .dialect(dialect)
            .uses(purpose)
            .when(args.at.map_or(When::Latest, When::At))
    });
    let (mut rows, mut status) = (Rows::new(args.format), Status::Yes);
    let mut answer = |url: &[u8]| {
        let given = String::from_utf8_lossy(url);
        let shown = without_password(&given);
        askers.iter().try_for_each(|asker| {
            let found = asker.asked.judge(url, None);
            status = status.max(match found.verdict {
                RowVerdict::Allow => Status::Yes,
                RowVerdict::Invalid => Status::Failed,
                _ => Status::No,
            });
            let (verdict, cause) = (found.verdict.as_str(), found.cause);
            let captured = found
                .captured
                .and_then(|time| jiff::Timestamp::from_second(time).ok())
                .map(|time| time.to_string());
            let row = json!({
                "url": shown, "agent": asker.given, "verdict": verdict, "cause": cause,
                "line": found.line, "rule": found.rule, "group": found.group, "captured": captured,
            });
            rows.write(&row, |out| {
                write!(
                    out,
                    "{verdict:8}  {}  {}  {cause}",
                    safe(asker.agent.name()),
                    safe(&shown)
                )?;
                found.line.map_or(Ok(()), |line| write!(out, ", line {line}"))?;
                found.rule.as_ref().map_or(Ok(()), |rule| write!(out, " ({})", safe(rule)))?;
                captured.as_ref().map_or(Ok(()), |time| write!(out, ", captured {time}"))?;
                writeln!(out)
            })?;
            rows.flush()
        })
    };
    args.urls.iter().try_for_each(|url| answer(url.as_bytes()))?;
    if args.urls.is_empty() {
        let mut list = UrlList::of_stdin();
        while let Some(url) = list.next(|| Ok(()))? {
            answer(url)?;
        }
    }
    Ok(status)
}

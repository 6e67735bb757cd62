//! Lint, fix, diff and edit. The file is in the bytes.

use std::collections::BTreeMap;

use doorsign::MAX_ROBOTS_BYTES;
use doorsign_json::{Change, Finding};
use doorsign_lint::{Differ, Editor, Error, Fixes, Linter};
use serde::Deserialize;

use crate::{Answered, Refusal, Reply};

/// What an owner asks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Question {
    /// With the codes to ignore.
    Lint(Vec<String>),
    /// The same, and whether the likely fixes are made too.
    Fix(Vec<String>, bool),
    /// The old file's length, the agents, the dialect and the URLs.
    Diff(usize, Vec<String>, String, Vec<String>),
    /// Changes to the file.
    Edit(Edits),
    /// The same for a new one.
    Create(Edits),
}

/// The flags of `doorsign edit`.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Edits {
    agent: Option<String>,
    block: Vec<String>,
    admit: Vec<String>,
    disallow: Vec<String>,
    allow: Vec<String>,
    remove: Vec<String>,
    sitemaps: Vec<String>,
    crawl_delay: Option<f64>,
    request_rate: Option<String>,
    visit_time: Option<String>,
    usage: BTreeMap<String, bool>,
    content_usage: bool,
}

impl Edits {
    fn editor(&self) -> Result<Editor, Refusal> {
        type Step = fn(Editor, &str) -> Result<Editor, Error>;
        let delay = self.crawl_delay.map(|seconds| seconds.to_string());
        let steps: [(&[String], Step); 10] = [
            (self.agent.as_slice(), Editor::agent),
            (&self.block, Editor::block),
            (&self.admit, Editor::admit),
            (&self.remove, Editor::remove),
            (&self.disallow, Editor::disallow),
            (&self.allow, Editor::allow),
            (&self.sitemaps, Editor::sitemap),
            (delay.as_slice(), Editor::crawl_delay),
            (self.request_rate.as_slice(), |editor, rate| editor.request_rate(rate, 0)),
            (self.visit_time.as_slice(), |editor, window| editor.visit_time(window, 0)),
        ];
        let mut editor = Editor::new().content_usage(self.content_usage);
        for (values, step) in steps {
            editor = values.iter().try_fold(editor, |editor, value| step(editor, value))?;
        }
        self.usage
            .iter()
            .try_fold(editor, |editor, (name, &allowed)| Ok(editor.usage(name.parse()?, allowed)))
    }
}

fn linter(ignored: &[String]) -> Result<Linter, Error> {
    ignored.iter().try_fold(Linter::new(), |linter, code| linter.ignore(code))
}

fn within_limit(file: &[u8]) -> Result<&[u8], Error> {
    if file.len() > MAX_ROBOTS_BYTES { Err(Error::TooLarge) } else { Ok(file) }
}

/// Answers one.
pub fn answer(question: Question, bytes: &[u8]) -> Answered {
    let edited = match question {
        Question::Lint(ignored) => {
            return Reply::of(
                &linter(&ignored)?
                    .lint(within_limit(bytes)?)
                    .iter()
                    .map(Finding::from)
                    .collect::<Vec<_>>(),
            );
        }
        Question::Fix(ignored, all) => {
            return Reply::with_bytes(
                &(),
                linter(&ignored)?.fix(bytes, if all { Fixes::All } else { Fixes::Certain })?,
            );
        }
        Question::Diff(length, agents, dialect, urls) => {
            let (old, new) = bytes.split_at(length);
            let diff = Differ::new()
                .dialect(dialect.parse()?)
                .agents(agents)
                .urls(urls)
                .diff(within_limit(old)?, within_limit(new)?);
            return Reply::of(&Change::all(&diff).collect::<Vec<_>>());
        }
        Question::Edit(edits) => edits.editor()?.apply(bytes)?,
        Question::Create(edits) => edits.editor()?.create(),
    };
    let notes: Vec<_> = edited.notes.iter().map(ToString::to_string).collect();
    Reply::with_bytes(&notes, edited.file)
}

//! Changes that the page makes for the owner: fixes, and what `new` and `edit` can do.

use doorsign::Use;
use doorsign_lint::{Editor, Fixes, Linter};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{File, Refusal};
use crate::owners::Phrase;

/// A request to fix the file.
#[derive(Deserialize)]
pub struct Fix {
    robots: File,
    /// A finding's code and line. Without it, everything is fixed but the encoding.
    only: Option<(String, Option<u32>)>,
}

impl Fix {
    pub fn answer(self) -> Result<Value, Refusal> {
        let file = self.robots.checked()?;
        let fixed = match &self.only {
            Some((code, line)) => {
                let mut findings = Linter::new().lint(&*file).into_iter();
                let edit = findings.find_map(|found| {
                    found.edit.filter(|_| found.code == code && found.line == *line)
                });
                edit.and_then(|edit| edit.apply(&*file)).unwrap_or_else(|| file.to_vec())
            }
            None => Linter::new().fix(&*file, Fixes::All)?,
        };
        let converts = self.only.is_some_and(|(code, _)| code == "utf-16");
        let fixed = if converts { File::new(fixed) } else { file.encode_alike(fixed) };
        Ok(json!({"robots": fixed.to_base64(), "notes": []}))
    }
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "kebab-case")]
enum Action {
    /// The robot or purpose for which paths, schedules and uses are meant. If empty, every group.
    For,
    Disallow,
    Allow,
    Remove,
    Block,
    Admit,
    CrawlDelay,
    RequestRate,
    VisitTime,
    Refuse,
    Consent,
    Sitemap,
    CleanParam,
}

impl Action {
    fn add_to(self, editor: Editor, value: &str, offset: i32) -> Result<Editor, Refusal> {
        let (expected, editor) = match self {
            Self::For if value.is_empty() => return Ok(editor.every_group()),
            Self::For => ("robot", editor.agent(value)),
            Self::Disallow => ("path", editor.disallow(value)),
            Self::Allow => ("path", editor.allow(value)),
            Self::Remove => ("path", editor.remove(value)),
            Self::Block => ("robot", editor.block(value)),
            Self::Admit => ("robot", editor.admit(value)),
            Self::CrawlDelay => ("crawl-delay", editor.crawl_delay(value)),
            Self::RequestRate => ("request-rate", editor.request_rate(value, offset)),
            Self::VisitTime => ("visit-time", editor.visit_time(value, offset)),
            Self::Sitemap => ("sitemap", editor.sitemap(value)),
            Self::CleanParam => ("clean-param", editor.clean_param(value)),
            Self::Refuse | Self::Consent => {
                let purpose =
                    value.parse::<Use>().map_err(|error| Refusal::Malformed(error.to_string()))?;
                return Ok(editor.usage(purpose, matches!(self, Self::Consent)));
            }
        };
        editor.map_err(|error| Refusal::Value(expected, error))
    }
}

/// A request to change the file by what it should do.
#[derive(Deserialize)]
pub struct Edit {
    /// Without it, a new file is made.
    robots: Option<File>,
    steps: Vec<(Action, String)>,
    /// The minutes by which the times in `steps` are ahead of UTC.
    offset: i16,
}

impl Edit {
    pub fn answer(self) -> Result<Value, Refusal> {
        const MOST_STEPS: usize = 16;
        if self.steps.len() > MOST_STEPS {
            return Err(Refusal::Malformed(format!("there are more than {MOST_STEPS} steps")));
        }
        let editor = self.steps.iter().try_fold(Editor::new(), |editor, (action, value)| {
            action.add_to(editor, value, self.offset.into())
        })?;
        let (file, edited) = match self.robots.map(File::checked).transpose()? {
            Some(file) => {
                let edited = editor.apply(&*file)?;
                (file, edited)
            }
            None => (File::new(Vec::new()), editor.create()),
        };
        let notes = edited
            .notes
            .iter()
            .map(|note| json!({"text": note.to_string(), "phrase": Phrase::from(note)}));
        let notes: Value = notes.collect();
        Ok(json!({"robots": file.encode_alike(edited.file).to_base64(), "notes": notes}))
    }
}

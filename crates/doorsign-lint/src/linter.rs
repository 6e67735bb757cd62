//! Runs the rules.

use doorsign::Dialect;
use doorsign::syntax::{Outline, Repairs};

use crate::context::Context;
use crate::locate::locate;
use crate::report::Report;
use crate::rules::{self, Check};
use crate::{Error, Finding, Fixes, Rule, fix};

/// Finds and fixes mistakes.
#[derive(Debug, Clone, Default)]
pub struct Linter {
    ignored: Vec<&'static str>,
    location: Option<String>,
}

impl Linter {
    /// A linter with every rule.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns a rule off, and its fix with it.
    ///
    /// # Errors
    /// If no rule has this code.
    pub fn ignore(mut self, code: &str) -> Result<Self, Error> {
        self.ignored
            .push(Rule::find(code).ok_or_else(|| Error::UnknownCode(code.to_owned()))?.code);
        Ok(self)
    }

    /// The file's name or URL, which some rules check.
    #[must_use]
    pub fn location(self, name_or_url: &str) -> Self {
        Self { location: Some(name_or_url.to_owned()), ..self }
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        Rule::all().filter(|rule| !self.ignored.contains(&rule.code))
    }

    /// The findings, in the order of their lines. `# doorsign: ignore CODE`, after a directive or
    /// on the line above it, silences a rule there, and its fix with it.
    pub fn lint(&self, file: impl AsRef<[u8]>) -> Vec<Finding> {
        let file = file.as_ref();
        let (outline, meant) =
            (Outline::read(file, Dialect::Standard), Outline::read(file, Dialect::Lenient));
        let context = Context::new(file, self.location.as_deref(), &outline, &meant);
        // Every line of a web page would be a finding, and none would help.
        let is_html = outline.text.is_html();
        let mut drafts = Vec::new();
        for rule in self.rules().filter(|rule| !is_html || rule.code == rules::HTML_BODY) {
            let mut report = Report::new(rule, &mut drafts);
            match rule.check {
                Check::Repair(repair) => rules::report_repair(repair, &context, &mut report),
                Check::Own(check) => check(&context, &mut report),
            }
            report.finish();
        }
        drafts.retain(|draft| !context.silenced.covers(draft.spot.line(), draft.rule.code));
        drafts.sort_by_key(|draft| (draft.spot.line(), std::cmp::Reverse(draft.severity)));
        let mut findings = locate(drafts, &context);
        fix::withhold(&mut findings, file, &meant.mends);
        findings
    }

    /// The file with `fixes` made, and every other byte kept. UTF-16 becomes UTF-8. A fix that would
    /// shut Googlebot out of a site that it may enter is never made.
    ///
    /// # Errors
    /// If the file is past the limit.
    pub fn fix(&self, file: impl AsRef<[u8]>, fixes: Fixes) -> Result<Vec<u8>, Error> {
        let wanted =
            self.rules().filter(|rule| fixes == Fixes::All || rule.fix() == Some(Fixes::Certain));
        let repairs = wanted.fold(Repairs::NONE, |repairs, rule| match rule.check {
            Check::Repair(repair) => repairs.with(repair),
            Check::Own(_) => repairs,
        });
        fix::apply(file.as_ref(), repairs, !self.ignored.contains(&rules::UTF_16))
    }
}

//! Messages as a template and named values, so that they can be translated.

use std::fmt;

use crate::rules;

/// The English text of a message or a piece of help, with `{name}` where a value goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Template {
    /// Its stable code, such as `unknown-key` or `unknown-key.help`.
    pub code: &'static str,
    /// Its text, such as `the key {key} is unknown`.
    pub text: &'static str,
}

/// Declares a constant for each template, and `TEMPLATES` with all of them.
macro_rules! templates {
    ($($name:ident = $code:literal: $text:literal;)+) => {
        $(const $name: $crate::Template = $crate::Template { code: $code, text: $text };)+
        pub(super) const TEMPLATES: &[$crate::Template] = &[$($name),+];
    };
}

pub(crate) use templates;

impl Template {
    /// Every template that a finding or an edit's note may use: what a translation has to cover.
    pub fn all() -> impl Iterator<Item = Template> {
        let others = crate::report::TEMPLATES
            .iter()
            .chain(crate::edit::TEMPLATES)
            .chain(crate::edit::NOTES)
            .chain(crate::fix::TEMPLATES);
        rules::all_templates().chain(others.copied())
    }

    pub(crate) fn with(self, name: &'static str, value: impl ToString) -> Phrase {
        Phrase::from(self).with(name, value)
    }
}

/// A [`Template`] and its values. It displays in English.
///
/// ```
/// let finding = &doorsign_lint::Linter::new().lint("Block: /a\n")[0];
/// assert_eq!(finding.message, r#"the key "Block" is unknown"#);
///
/// let phrase = &finding.message_phrase;
/// assert_eq!(phrase.template.code, "unknown-key");
/// assert_eq!(phrase.render("la clé {key} est inconnue"), r#"la clé "Block" est inconnue"#);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Phrase {
    /// Its code and its English text.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub template: Template,
    /// Each value by its name. None is English prose, and text from the file is already quoted.
    #[cfg_attr(feature = "serde", serde(serialize_with = "as_map"))]
    pub values: Vec<(&'static str, String)>,
}

impl Phrase {
    pub(crate) fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.values.push((name, value.to_string()));
        self
    }

    /// `text` with each `{name}` replaced by that value. Other braces stay as they are.
    pub fn render(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut rendered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let filled = self.values.iter().find_map(|(name, value)| {
                Some([value.as_str(), piece.strip_prefix(name)?.strip_prefix('}')?])
            });
            rendered.extend(filled.unwrap_or(["{", piece]));
        }
        rendered
    }
}

impl From<Template> for Phrase {
    fn from(template: Template) -> Self {
        Self { template, values: Vec::new() }
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(self.template.text))
    }
}

#[cfg(feature = "serde")]
fn as_map<S: serde::Serializer>(values: &[(&str, String)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(values.iter().map(|(name, value)| (name, value)))
}

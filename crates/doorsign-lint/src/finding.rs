//! What the linter reports.

use std::ops::Range;

use crate::Phrase;
use crate::encoding::{is_utf16, utf16_to_utf8};

/// How much a finding matters. Errors and warnings fail a check, and notes do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, and often intended.
    Note,
    /// Most likely not what the author meant.
    Warning,
    /// Some or all crawlers cannot read it.
    Error,
}

impl Severity {
    /// The stable name that JSON uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// Which fixes to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Fixes {
    /// Those of lines that are invalid and have one meaning.
    Certain,
    /// The likely ones too.
    All,
}

/// One mistake, or one thing worth knowing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Finding {
    /// Its rule's stable code.
    pub code: &'static str,
    /// At most its rule's severity.
    pub severity: Severity,
    /// It is a note that few owners need act on, and is best shown only on request.
    pub minor: bool,
    /// Its line, from 1, unless it is about the whole file.
    pub line: Option<u32>,
    /// That line's text, shortened if it is very long.
    pub source: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub help: String,
    /// The least set of fixes that corrects it, if one does.
    pub fix: Option<Fixes>,
    /// The mistake's bytes in the file as it was given, with its byte order mark and in its own
    /// encoding, unless it is about the whole file. They lie within `line`.
    pub span: Option<Range<usize>>,
    /// The same within the line, as SARIF counts: in UTF-16 code units, from 1, the end excluded.
    pub columns: Option<Range<u32>>,
    /// The same as bytes of `source`, unless that was shortened to before the mistake.
    pub underline: Option<Range<usize>>,
    /// The change that fixes it, if it has a fix. There is none in a file past the limit, or where
    /// a new line would have to go between two directives that share one.
    pub edit: Option<Edit>,
    /// What `message` was made from.
    pub message_phrase: Phrase,
    /// What `help` was made from.
    pub help_phrase: Phrase,
    /// On the last finding of a rule that found too many, how many were left out. `message` ends
    /// with this, in brackets.
    pub unlisted_phrase: Option<Phrase>,
}

impl Finding {
    /// Whether it is an error or a warning.
    pub fn fails(&self) -> bool {
        self.severity > Severity::Note
    }
}

/// A change that fixes one finding: these bytes of the file give way to those.
///
/// ```
/// let file = "User-agent: *\nDisalow: /a\n";
/// let finding = doorsign_lint::Linter::new().lint(file).remove(0);
/// assert_eq!(&file[finding.span.unwrap()], "Disalow");
/// assert_eq!(finding.edit.unwrap().apply(file).unwrap(), b"User-agent: *\nDisallow: /a\n");
/// ```
///
/// Mistakes on one line may share an edit, so lint again after making one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Edit {
    /// The bytes of the file as it was given. It is empty where the edit only inserts.
    pub span: Range<usize>,
    /// What takes their place, in the file's own encoding, unless the edit is to convert the file.
    pub replacement: Vec<u8>,
}

impl Edit {
    /// The file that was linted, with this edit made. As with [`Linter::fix`](crate::Linter::fix),
    /// UTF-16 then becomes UTF-8. `None` if the span does not lie in `file`.
    pub fn apply(&self, file: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        let file = file.as_ref();
        file.get(self.span.clone())?;
        let edited = [&file[..self.span.start], &self.replacement, &file[self.span.end..]].concat();
        Some(if is_utf16(file) && is_utf16(&edited) { utf16_to_utf8(&edited) } else { edited })
    }
}

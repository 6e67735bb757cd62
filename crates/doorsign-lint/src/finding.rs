//! What the linter reports.

/// How much a finding matters. Errors and warnings fail a check, and notes do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
#[non_exhaustive]
pub enum Fixes {
    /// Those of lines that are invalid and have one meaning.
    Certain,
    /// The likely ones too.
    All,
}

/// One mistake, or one thing worth knowing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its rule's stable code.
    pub code: &'static str,
    /// At most its rule's severity.
    pub severity: Severity,
    /// Its line, from 1, unless it is about the whole file.
    pub line: Option<u32>,
    /// That line's text, shortened if it is very long.
    pub source: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub help: String,
    /// The least set of fixes that mends it, if one does.
    pub fix: Option<Fixes>,
}

impl Finding {
    /// Whether it is an error or a warning.
    pub fn fails(&self) -> bool {
        self.severity > Severity::Note
    }

    /// Makes it a note where the mistake does no harm.
    pub(crate) fn harmless_if(&mut self, harmless: bool) -> &mut Self {
        if harmless {
            self.severity = Severity::Note;
        }
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = help.into();
        self
    }
}

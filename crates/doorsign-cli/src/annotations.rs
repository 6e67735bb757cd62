//! Findings for code scanners and for GitHub Actions.

use std::io::{self, Write};
use std::ops::Range;

use doorsign_lint::Severity;
use serde_json::{Value, json};

use crate::terminal::safe;

pub struct Annotation<'a> {
    pub code: &'a str,
    pub severity: Severity,
    /// A path or a URL.
    pub file: &'a str,
    pub line: Option<u32>,
    pub columns: Option<Range<u32>>,
    pub text: String,
}

impl Annotation<'_> {
    pub fn write_github(&self, out: &mut impl Write) -> io::Result<()> {
        let escaped = |text: &str| safe(text).replace('%', "%25");
        let level =
            if self.severity >= Severity::Warning { self.severity.as_str() } else { "notice" };
        let file = escaped(self.file).replace(':', "%3A").replace(',', "%2C");
        let line = self.line.unwrap_or(1);
        writeln!(
            out,
            "::{level} file={file},line={line},title={}::{}",
            self.code,
            escaped(&self.text)
        )
    }

    fn result(&self) -> Value {
        let is_url = self.file.contains("://");
        let escaped = |byte: u8| match byte {
            _ if byte.is_ascii_alphanumeric() || b"-._~/:".contains(&byte) => {
                char::from(byte).into()
            }
            _ if is_url && byte.is_ascii_graphic() => char::from(byte).into(),
            _ => format!("%{byte:02X}"),
        };
        let uri: String = self.file.bytes().map(escaped).collect();
        let mut region = json!({"startLine": self.line.unwrap_or(1)});
        if let Some(columns) = &self.columns {
            region["startColumn"] = columns.start.into();
            region["endColumn"] = columns.end.into();
        }
        json!({
            "ruleId": self.code,
            "level": self.severity.as_str(),
            "message": {"text": self.text},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        })
    }
}

pub fn sarif_rule(code: &str, severity: Severity, what: &str, why: &str) -> Value {
    json!({
        "id": code,
        "shortDescription": {"text": what},
        "fullDescription": {"text": why},
        "defaultConfiguration": {"level": severity.as_str()},
    })
}

pub fn sarif<'a>(rules: Value, findings: impl Iterator<Item = Annotation<'a>>) -> Value {
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "doorsign", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": findings.map(|finding| finding.result()).collect::<Value>(),
        }],
    })
}

//! A robots.txt. Fixing it must finish in one go, and write what the dialects read.

#![no_main]

use doorsign::Dialect;
use doorsign::syntax::{Key, Outline};
use doorsign_lint::{Fixes, Linter};

/// The records that decide anything, in order.
fn reading(file: &[u8], dialect: Dialect) -> Vec<(Key, Vec<u8>)> {
    let outline = Outline::read(file, dialect);
    let deciding = |key: Key| key == Key::UserAgent || key.is_rule() || key.binds_agents_above();
    let records = outline.records.iter().filter(|record| deciding(record.key));
    records.map(|record| (record.key, outline.value(record).to_vec())).collect()
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let linter = Linter::new();
    let findings = linter.lint(file);
    for finding in &findings {
        assert!(!finding.message.is_empty() && !finding.help.is_empty());
        assert_eq!(finding.line.is_some(), finding.source.is_some(), "{finding:?}");
        assert_eq!(finding.line.is_some(), finding.span.is_some(), "{finding:?}");
        assert!(finding.span.clone().is_none_or(|span| file.get(span).is_some()), "{finding:?}");
        if let (Some(source), Some(underline)) = (&finding.source, finding.underline.clone()) {
            assert!(source.get(underline).is_some(), "{finding:?}");
        }
        // In `Crawl-delay: 1 User-agent: B` the rule has no place until the line is split.
        let awaits_split = finding.code == "schedule-only-group"
            && findings
                .iter()
                .any(|other| other.code == "two-directives" && other.line == finding.line);
        match &finding.edit {
            Some(edit) => assert_ne!(edit.apply(file).unwrap(), file, "{finding:?}"),
            None => assert!(finding.fix.is_none() || awaits_split, "{finding:?}"),
        }
    }
    for (fixes, dialect) in [(Fixes::Certain, Dialect::Standard), (Fixes::All, Dialect::Lenient)] {
        let fixed = linter.fix(file, fixes).unwrap();
        assert_eq!(reading(file, dialect), reading(&fixed, Dialect::Rfc9309), "{fixes:?}");
        assert_eq!(linter.fix(&fixed, fixes).unwrap(), fixed, "{fixes:?}");
    }
});

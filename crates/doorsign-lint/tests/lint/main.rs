//! Tests of lint, fix, diff and edit.

mod corpus;
mod diff;
mod edit;
mod fix;
mod rules;

use doorsign_lint::Linter;

/// The codes of the errors and warnings.
fn failures(file: impl AsRef<[u8]>) -> Vec<&'static str> {
    Linter::new()
        .lint(file)
        .iter()
        .filter(|finding| finding.fails())
        .map(|finding| finding.code)
        .collect()
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

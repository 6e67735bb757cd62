//! What the tests of several crates share: where things are, how to skip aloud, and a web server.

pub mod server;

use std::io::Write;
use std::path::{Path, PathBuf};

use base64::Engine;
use serde_json::Value;

/// A path from the root of the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Says that the running test was skipped for want of `what`. `./test` lists these at its end.
pub fn skip(what: &str) {
    let thread = std::thread::current();
    let message = format!("skipped {}: it needs {what}\n", thread.name().unwrap_or("a test"));
    // The test runner would swallow `eprintln!`.
    std::io::stderr().write_all(message.as_bytes()).expect("stderr is open");
    if let Some(log) = std::env::var_os("DOORSIGN_SKIP_LOG") {
        let log = std::fs::OpenOptions::new().create(true).append(true).open(log);
        log.and_then(|mut log| log.write_all(message.as_bytes())).expect("the log is writable");
    }
}

fn present(path: PathBuf, what: &str) -> Option<PathBuf> {
    if !path.exists() {
        skip(what);
        return None;
    }
    Some(path)
}

/// A path in the folder of public data beside the repository, or `None` after a [`skip`].
pub fn shared(path: &str) -> Option<PathBuf> {
    present(project("../shared").join(path), &format!("../shared/{path}"))
}

/// A program in the virtual environment that `./test` makes, or `None` after a [`skip`].
pub fn python_tool(name: &str) -> Option<PathBuf> {
    present(project(".venv/bin").join(name), &format!("{name} in .venv, which ./test sets up"))
}

/// The files of a folder, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("the folder is readable");
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.expect("it is readable").path()).collect();
    files.sort();
    files
}

/// The objects of a JSON Lines text.
pub fn json_lines(text: impl AsRef<[u8]>) -> Vec<Value> {
    let values = serde_json::Deserializer::from_slice(text.as_ref()).into_iter();
    values.map(|value| value.expect("each line is JSON")).collect()
}

/// The objects of a JSON Lines file.
pub fn read_cases(path: &Path) -> Vec<Value> {
    json_lines(std::fs::read(path).expect("the cases are readable"))
}

/// A case's robots.txt, from `robots` or `robots_b64`.
pub fn robots_of(case: &Value) -> Vec<u8> {
    match (case["robots"].as_str(), case["robots_b64"].as_str()) {
        (Some(text), _) => text.into(),
        (_, encoded) => base64::prelude::BASE64_STANDARD
            .decode(encoded.expect("the case has a robots.txt"))
            .expect("it is base64"),
    }
}

/// Real User-Agent headers from public lists on PyPI, each after its kind. `None` after a [`skip`].
pub fn public_headers() -> Option<Vec<(String, String)>> {
    let mut python = std::process::Command::new(python_tool("python")?);
    let output = python.arg(project("tests/oracles/headers.py")).output().expect("Python runs");
    Some(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

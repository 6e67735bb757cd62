//! Tests of the `doorsign` binary, one module for each command.

mod audit;
mod bulk;
mod check;
mod docs;
mod folder;
mod histories;
mod limits;
mod live;
mod network;
mod owners;
mod page;
mod proof;
mod show;
mod watch;

use std::io::Write;

use serde_json::Value;
use tempfile::NamedTempFile;

/// What one run printed.
#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> Vec<Value> {
        doorsign_testkit::json_lines(&self.stdout)
    }

    /// One field of each JSON line.
    fn column(&self, field: &str) -> Vec<Value> {
        self.json().iter().map(|row| row[field].clone()).collect()
    }

    fn assert_refused(&self, because: &str) {
        assert!(
            self.status == 2 && self.stdout.is_empty() && self.stderr.contains(because),
            "{self:?}"
        );
    }
}

const BINARY: &str = env!("CARGO_BIN_EXE_doorsign");

fn doorsign_with(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let mut command = assert_cmd::Command::new(BINARY);
    command.current_dir(doorsign_testkit::project("")).env("NO_PROXY", "*");
    let output = command.args(arguments).write_stdin(stdin.as_ref()).output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn doorsign(arguments: &[&str]) -> Ran {
    doorsign_with(arguments, "")
}

/// A file that lasts as long as this value.
struct File(NamedTempFile);

impl File {
    fn with(content: impl AsRef<[u8]>) -> Self {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(content.as_ref()).unwrap();
        Self(file)
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

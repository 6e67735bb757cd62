//! Tests of `logs`, `export` and `guard`, many with real web servers on loopback.

#![cfg(all(unix, feature = "serve"))]

mod export;
mod guard;
mod logs;
mod owners;
mod running;
mod servers;
mod setups;
#[cfg(feature = "verify")]
mod verify;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";

fn header_of(robot: &str) -> String {
    format!("Mozilla/5.0 (compatible; {robot}/1.0; +https://robot.example/about)")
}

/// A folder in which to run the command.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    /// These fields of each JSON line.
    fn fields(&self, names: &[&str]) -> Value {
        let rows = doorsign_testkit::json_lines(&self.stdout);
        rows.iter()
            .map(|row| names.iter().map(|name| row[name].clone()).collect::<Value>())
            .collect()
    }

    #[track_caller]
    fn assert_ends(&self, status: i32, saying: &str) {
        assert!(self.status == status && self.stderr.contains(saying), "{self:?}");
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        use std::os::unix::fs::PermissionsExt;

        // A server that root starts reads files as another user.
        let open = std::fs::Permissions::from_mode(0o755);
        let folder = Self(tempfile::Builder::new().permissions(open).tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path().join(name)).unwrap_or_default()).into()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_doorsign"));
        command.args(arguments.split(' ')).current_dir(self.path());
        command.env("NO_PROXY", "*").env("XDG_CACHE_HOME", self.path().join("cache"));
        command.env("XDG_STATE_HOME", self.path().join("state")).env_remove("STATE_DIRECTORY");
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// Waits for what another process is sure to do.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A line of the combined format, at noon on a day of May 2026.
fn line(day: u8, address: &str, path: &str, robot: &str) -> String {
    let header = header_of(robot);
    format!(
        "{address} - - [{day:02}/May/2026:12:00:00 +0000] \"GET {path} HTTP/1.1\" 200 100 \"-\" \"{header}\"\n"
    )
}

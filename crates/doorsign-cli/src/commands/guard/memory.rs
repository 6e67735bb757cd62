//! What the guard remembers of a site's file from one run to the next: when each rule came, and the
//! last good text of a site that is down.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use data_encoding::{BASE64, HEXLOWER};
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    files: Vec<SavedFile>,
}

#[derive(Serialize, Deserialize)]
struct SavedFile {
    /// Seconds since 1970.
    since: i64,
    base64: String,
}

pub struct Memory(Option<PathBuf>);

impl Memory {
    /// The memory with this key, in systemd's folder for the service or else in the user's own.
    pub fn of(key: &str) -> Self {
        let variable =
            |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let states =
            variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let folder = variable("STATE_DIRECTORY").or(states.map(|folder| folder.join("doorsign")));
        let name = format!("guard/{}.json", HEXLOWER.encode(&Sha1::digest(key)));
        Self(folder.map(|folder| folder.join(name)))
    }

    pub fn read(&self) -> Result<Vec<(i64, Vec<u8>)>> {
        let Some(path) = self.0.as_ref().filter(|path| path.exists()) else {
            return Ok(Vec::new());
        };
        std::fs::read(path)
            .map_err(Into::into)
            .and_then(|text| parse(&text))
            .context(path.display().to_string())
    }

    pub fn write(&self, files: &[(i64, Vec<u8>)]) -> Result<()> {
        let path = self.0.as_ref().context("there is no home folder; set XDG_STATE_HOME")?;
        let files = files
            .iter()
            .map(|(since, text)| SavedFile { since: *since, base64: BASE64.encode(text) });
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}; set XDG_STATE_HOME", folder.display()))?;
        Ok(doorsign_io::write_whole(
            path,
            &serde_json::to_vec(&Saved { version: VERSION, files: files.collect() })?,
        )?)
    }
}

fn parse(text: &[u8]) -> Result<Vec<(i64, Vec<u8>)>> {
    let saved: Saved = serde_json::from_slice(text)?;
    ensure!(saved.version == VERSION, "a newer doorsign wrote it");
    saved
        .files
        .iter()
        .map(|file| Ok((file.since, BASE64.decode(file.base64.as_bytes())?)))
        .collect()
}

#[test]
fn version_1_opens() {
    let fixture =
        std::fs::read(doorsign_testkit::project("tests/cases/guard-state-v1.json")).unwrap();
    assert_eq!(
        parse(&fixture).unwrap(),
        [(1_777_629_600, b"User-agent: *\nDisallow: /a\n".to_vec())]
    );
}

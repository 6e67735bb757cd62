//! What a job that can be resumed has done: a hidden file of JSON Lines in its output folder. The
//! first line has the format and the settings, and each other line a shard that is whole.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::filter::Hosts;
use crate::{Error, Summary};
use doorsign_io::Draft;

const NAME: &str = ".doorsign.job";
const FORMAT: u64 = 1;
/// Of each shard, only the hosts with the most refused rows are written down.
const HOSTS: usize = 100;

pub(super) struct Journal {
    /// It is locked, so that two jobs cannot share a folder.
    file: File,
    folder: PathBuf,
    head: Value,
    shards: BTreeMap<String, Value>,
}

/// A file's length and time, which change when it does. A pipe has none.
pub(super) fn stamp(path: &Path) -> Option<Value> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Some(json!([file.len(), changed.as_secs(), changed.subsec_nanos()]))
}

impl Journal {
    pub fn open(folder: &Path, settings: Value) -> Result<Self, Error> {
        fs::create_dir_all(folder)?;
        let (path, head) = (folder.join(NAME), json!({"format": FORMAT, "settings": settings}));
        let entries: Vec<PathBuf> =
            folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_, Error>>()?;
        let has_results = entries.iter().any(|entry| *entry != path && !Draft::is_one(entry));
        let foreign = || {
            Error::new(
                "it holds files that no job with --resume wrote, so their settings are not known; choose a new or empty folder",
            )
        };
        if has_results && !path.exists() {
            return Err(foreign());
        }
        let mut file = File::options().read(true).append(true).create(true).open(&path)?;
        // Some network file systems have no locks.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::new("another job is writing to this folder"));
        }
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        // A job may have been killed in the middle of a line.
        text.truncate(memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1));
        let mut lines = text.split(|&byte| byte == b'\n').map(serde_json::from_slice::<Value>);
        match lines.next().filter(|_| has_results) {
            Some(Ok(earlier)) => check_same(&earlier, &head)?,
            Some(Err(_)) => return Err(foreign()),
            None => {}
        }
        let named = |shard: Value| Some((shard["shard"].as_str()?.to_owned(), shard));
        let shards = lines.flatten().filter(|_| has_results).filter_map(named).collect();
        file.set_len(if has_results { text.len() as u64 } else { 0 })?;
        file.rewind()?;
        entries.iter().filter(|entry| Draft::is_one(entry)).try_for_each(fs::remove_dir_all)?;
        let mut journal = Self { file, folder: folder.to_owned(), head, shards };
        if !has_results {
            journal.append(&journal.head.clone())?;
        }
        Ok(journal)
    }

    fn append(&mut self, line: &Value) -> Result<(), Error> {
        self.file.write_all(format!("{line}\n").as_bytes())?;
        Ok(self.file.sync_data()?)
    }

    fn length_of(&self, name: &Path) -> Option<u64> {
        Some(self.folder.join(name).metadata().ok()?.len())
    }

    /// What became of a shard, if its input is as it was and its output is still there.
    pub fn done(&self, name: &Path, input: &Value) -> Option<(Summary, Hosts)> {
        let shard = self.shards.get(&*name.to_string_lossy())?;
        if shard["input"] != *input || shard["output"] != self.length_of(name)? {
            return None;
        }
        let mut hosts = Hosts::default();
        for (host, rows) in shard["hosts"].as_object()? {
            hosts.add(host.as_bytes(), rows.as_u64()?);
        }
        Some((Summary::from_json(&shard["summary"])?, hosts))
    }

    /// Removes what was made of shards that are no longer among these, and names it.
    pub fn remove_others(&mut self, names: &[&Path]) -> Result<Vec<PathBuf>, Error> {
        let names: HashSet<_> = names.iter().map(|name| name.to_string_lossy()).collect();
        let gone = self.shards.extract_if(.., |name, _| !names.contains(name.as_str()));
        // The journal is only a file, and must not lead outside its folder.
        let is_inside = |name: &String| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let files = gone.map(|(name, _)| name).filter(is_inside).map(|name| self.folder.join(name));
        files
            .filter(|file| file.is_file())
            .map(|file| Ok(fs::remove_file(&file).map(|()| file)?))
            .collect()
    }

    pub fn record(
        &mut self,
        name: &Path,
        input: Option<Value>,
        (summary, hosts): &(Summary, Hosts),
    ) -> Result<(), Error> {
        let shard = json!({
            "shard": name.to_string_lossy(),
            "input": input,
            "output": self.length_of(name),
            "summary": summary.to_json(),
            "hosts": hosts.top(HOSTS).into_iter().collect::<Value>(),
        });
        self.append(&shard)?;
        self.shards.insert(name.to_string_lossy().into_owned(), shard);
        Ok(())
    }

    /// Puts the lines in order, so that the folder is the same however often the job was stopped.
    pub fn close(self) -> Result<(), Error> {
        let (draft, mut file) = Draft::file(&self.folder.join(NAME))?;
        let lines = std::iter::once(&self.head).chain(self.shards.values());
        file.write_all(lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes())?;
        file.sync_all()?;
        Ok(draft.publish()?)
    }
}

fn check_same(earlier: &Value, now: &Value) -> Result<(), Error> {
    if earlier["format"] != FORMAT {
        return Err(Error::new(format!(
            "its {NAME} has format {}, and this doorsign reads format {FORMAT}",
            earlier["format"]
        )));
    }
    let mut settings = now["settings"].as_object().into_iter().flatten();
    match settings.find(|(name, value)| earlier["settings"][name] != **value) {
        Some((name, value)) => Err(Error::new(format!(
            "it was begun with other settings ({name}: {} then, {value} now); repeat those, or choose another folder",
            earlier["settings"][name]
        ))),
        None => Ok(()),
    }
}

//! Outputs that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

use crate::{Error, lock, resolved};

const PREFIX: &str = ".doorsign-";
/// A file in a draft's folder, which is locked while its run lives.
const LOCK: &str = "lock";

/// The folders of the drafts that exist. Files are made and published only while this is locked.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes every unfinished output, and ends the process.
pub fn abandon_drafts(status: i32) -> ! {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    std::process::exit(status)
}

/// Machines that share a folder may not share its locks, so a run looks only at its own target's drafts.
fn prefix_of(target: &Path) -> String {
    format!("{PREFIX}{:.40}-", target.file_name().unwrap_or_default().to_string_lossy())
}

/// A file or a folder that is being written, in a hidden folder near its target.
pub struct Draft {
    folder: TempDir,
    target: PathBuf,
    lock: Option<File>,
}

impl Draft {
    /// Whether this is the name of a draft's folder, which only a killed process leaves behind.
    pub fn is_one(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
    }

    /// `near` is a folder on the target's file system.
    pub fn new(target: PathBuf, near: &Path) -> io::Result<Self> {
        let mut unfinished = lock(&UNFINISHED);
        let folder = tempfile::Builder::new().prefix(&prefix_of(&target)).tempdir_in(near)?;
        let lock = File::create(folder.path().join(LOCK))?;
        // Where files cannot be locked, no draft is taken for a killed run's.
        drop(lock.lock());
        unfinished.push(folder.path().to_owned());
        Ok(Self { folder, target, lock: Some(lock) })
    }

    /// Also removes the drafts of this target that killed runs have left.
    pub fn beside(target: &Path) -> io::Result<Self> {
        let target = resolved(target)?;
        let (near, prefix) = (target.parent().unwrap_or(&target), prefix_of(&target));
        for entry in near.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix)
                && File::open(entry.path().join(LOCK)).is_ok_and(|file| file.try_lock().is_ok())
            {
                drop(fs::remove_dir_all(entry.path()));
            }
        }
        Self::new(target.clone(), near)
    }

    /// The draft of one file, and that file.
    pub fn file(target: &Path) -> io::Result<(Self, File)> {
        if target.exists() && !target.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let draft = Self::beside(target)?;
        let file = draft.create(&draft.path())?;
        Ok((draft, file))
    }

    /// Where it is written.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("draft")
    }

    /// Makes a file at or below [`path`](Self::path).
    pub fn create(&self, path: &Path) -> io::Result<File> {
        let _unfinished = lock(&UNFINISHED);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::create(path)?;
        // What it replaces may be private, and then so is the draft from its first byte.
        if let Ok(replaced) = self.target.metadata() {
            fs::set_permissions(self.path(), replaced.permissions())?;
            // Only root may give a file away, and then a web server's ownership should stay.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, chown};
                let _ = chown(self.path(), Some(replaced.uid()), Some(replaced.gid()));
            }
        }
        Ok(file)
    }

    /// Puts it in its target's place.
    pub fn publish(self) -> io::Result<()> {
        let _unfinished = lock(&UNFINISHED);
        self.target.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(self.path(), &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut unfinished = lock(&UNFINISHED);
        self.lock = None;
        drop(fs::remove_dir_all(self.folder.path()));
        unfinished.retain(|folder| folder != self.folder.path());
    }
}

/// Makes a file, or replaces its content. Its permissions stay, and a link to it stays a link.
///
/// # Errors
/// If it cannot be written. It is then unchanged.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<(), Error> {
    let write = || {
        if path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        let (draft, mut file) = Draft::file(path)?;
        file.write_all(content)?;
        file.sync_all()?;
        draft.publish()
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// Tries whether a file could be made, before the work that it is for.
///
/// # Errors
/// If not.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    Draft::file(path).map(drop).map_err(|error| cannot_write(path, &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new(format_args!("cannot write {}, which is unchanged: {error}", path.display()))
}

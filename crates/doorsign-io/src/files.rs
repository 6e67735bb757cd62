//! Finding, recognising and locking files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;

/// The files in or below a folder, sorted, through links, and without those whose names start
/// with one of `hidden`. A folder that several links lead to is listed once.
///
/// # Errors
/// If a folder cannot be read, or a link leads nowhere.
pub fn files_below(folder: &Path, hidden: &[u8]) -> Result<Vec<PathBuf>, Error> {
    let is_hidden = |path: &Path| {
        let first = path.file_name().and_then(|name| name.as_encoded_bytes().first());
        path != folder && first.is_some_and(|first| hidden.contains(first))
    };
    let (mut files, mut seen) = (Vec::new(), std::collections::HashSet::new());
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut walk = walk.filter_entry(|entry| !is_hidden(entry.path()));
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() => files.push(entry.into_path()),
            Ok(entry) if !seen.insert(entry.path().canonicalize()?) => walk.skip_current_dir(),
            Ok(_) => {}
            // A link to a folder above it leads to nothing new.
            Err(error)
                if error.loop_ancestor().is_some() || error.path().is_some_and(is_hidden) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                return Err(Error::new(
                    error.io_error().map_or_else(String::new, ToString::to_string),
                )
                .at(&path));
            }
        }
    }
    Ok(files)
}

/// The ordinary files in or below a folder, sorted, and what was passed over: links that lead out of
/// it or nowhere, and what could not be read. `.git` is left out.
pub fn files_within(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let root = folder.canonicalize().unwrap_or_default();
    let (mut files, mut passed_over) = (Vec::new(), Vec::new());
    let mut walks = vec![folder.to_owned()];
    while let Some(start) = walks.pop() {
        let walk = WalkDir::new(&start).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(entry) if entry.path_is_symlink() => match entry.path().canonicalize() {
                    Ok(real) if real.starts_with(&root) && real.is_file() => {
                        files.push(entry.into_path())
                    }
                    // Links within linked folders could multiply without end.
                    Ok(real) if real.starts_with(&root) && start == folder => {
                        walks.push(entry.into_path())
                    }
                    _ => passed_over.push(entry.into_path()),
                },
                Ok(_) => {}
                Err(error) => passed_over.push(error.path().unwrap_or(&start).to_owned()),
            }
        }
    }
    files.sort();
    (files, passed_over)
}

/// Whether an ordinary file starts with these bytes. A pipe is not looked into, since it can be read
/// only once.
pub fn starts_with(path: &Path, magic: &[u8]) -> bool {
    let mut start = vec![0; magic.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == magic
}

/// `path` from the root and without links, though it need not exist yet.
///
/// # Errors
/// If its folder does not exist.
pub fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        Ok(parent
            .unwrap_or(Path::new("."))
            .canonicalize()?
            .join(path.file_name().unwrap_or_default()))
    })
}

/// Takes the lock of a file that exists, until the result is dropped. If another run has it, calls
/// `before_waiting` and waits.
///
/// # Errors
/// If the file cannot be opened or locked.
pub fn lock_file(path: &Path, before_waiting: impl Fn()) -> Result<File, Error> {
    let lock = || loop {
        // Elsewhere a locked file can be neither read nor replaced.
        let file = if cfg!(unix) {
            File::open(path)?
        } else {
            File::create(path.canonicalize()?.with_added_extension("lock"))?
        };
        if file.try_lock().is_err() {
            before_waiting();
            file.lock()?;
        }
        // Whoever held the lock may have put a new file in this one's place.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if file.metadata()?.ino() != path.metadata()?.ino() {
                continue;
            }
        }
        return Ok(file);
    };
    lock().map_err(|error: io::Error| Error::new(format_args!("cannot read it: {error}")).at(path))
}

//! Writing a file whole or not at all.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Makes a file, or replaces it.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if !path.exists() {
        std::fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    replace(path, content)
}

/// Replaces an existing file's content. Its permissions stay, and a link to it stays a link.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let target = path.canonicalize()?;
        let metadata = target.metadata()?;
        ensure!(metadata.is_file(), "it is not an ordinary file");
        ensure!(!metadata.permissions().readonly(), "it is read-only");
        let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        draft.write_all(content)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and then the web server's ownership should stay.
            let _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        draft.as_file().set_permissions(metadata.permissions())?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}, which is unchanged", path.display()))
}

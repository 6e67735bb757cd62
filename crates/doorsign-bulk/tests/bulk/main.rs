//! Tests of filtering.

mod captures;
mod histories;
mod index;
mod jobs;
mod opt_outs;
mod tables;

use std::path::{Path, PathBuf};

const BLOCK_X: &str = "User-agent: *\nDisallow: /x\n";

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path
}

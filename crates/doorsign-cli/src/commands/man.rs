//! `doorsign man`: the manual pages.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::status::Status;

/// Write a man page for each command into a folder
#[derive(clap::Args)]
pub struct Args {
    /// The folder, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> Result<Status> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(crate::Cli::command(), folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Status::Yes)
}

//! `doorsign completions`: tab completion for a shell.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use crate::status::Status;

/// Print a tab completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "For example, add this line to ~/.bashrc: source <(doorsign completions bash)"
)]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<Status> {
    // Through a buffer, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "doorsign", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Status::Yes)
}

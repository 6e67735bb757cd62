//! The `doorsign` command.

mod archive;
mod commands;
mod network;
mod output;
mod progress;
mod source;
mod status;
mod terminal;
mod time;
mod url_list;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::status::Status;

/// May this robot fetch this URL, when, and what may it do with the page?
#[derive(Parser)]
#[command(
    name = "doorsign",
    version,
    after_help = "Exit status: 0 yes or clean; 1 no, or findings; 2 could not do it."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(commands::check::Args),
    Show(commands::show::Args),
    Page(commands::page::Args),
    Sitemap(commands::sitemap::Args),
    Crawl(commands::crawl::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Check(args) => commands::check::run(&args),
        Command::Show(args) => commands::show::run(&args),
        Command::Page(args) => commands::page::run(&args),
        Command::Sitemap(args) => commands::sitemap::run(&args),
        Command::Crawl(args) => commands::crawl::run(&args),
    };
    let status = outcome.unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return Status::Yes;
        }
        terminal::error(format_args!("{error:#}"));
        Status::Failed
    });
    ExitCode::from(status as u8)
}

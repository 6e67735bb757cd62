//! The `doorsign` command.

mod archive;
mod atomic;
mod commands;
mod network;
mod output;
mod progress;
mod source;
mod status;
mod table;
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
    Lint(commands::lint::Args),
    Diff(commands::diff::Args),
    New(commands::edit::NewArgs),
    Edit(commands::edit::EditArgs),
    Test(commands::test::Args),
    Audit(commands::audit::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Check(args) => commands::check::run(&args),
        Command::Show(args) => commands::show::run(&args),
        Command::Page(args) => commands::page::run(&args),
        Command::Sitemap(args) => commands::sitemap::run(&args),
        Command::Crawl(args) => commands::crawl::run(&args),
        Command::Lint(args) => commands::lint::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::New(args) => commands::edit::create(&args),
        Command::Edit(args) => commands::edit::edit(&args),
        Command::Test(args) => commands::test::run(&args),
        Command::Audit(args) => commands::audit::run(&args),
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

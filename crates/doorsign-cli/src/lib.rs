//! The `doorsign` command, as a library so that the Python package can install it too. Nothing
//! here is a stable API.

mod archive;
mod atomic;
mod commands;
mod network;
mod output;
mod progress;
mod source;
mod status;
mod terminal;
mod time;
mod url_list;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::status::Status;

/// May this robot fetch this URL, when, and what may it do with the page?
#[derive(Parser)]
#[command(
    name = "doorsign",
    bin_name = "doorsign",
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
    Logs(commands::logs::Args),
    Filter(commands::filter::Args),
    Fetch(commands::fetch::Args),
    Serve(commands::serve::Args),
    Completions(commands::completions::Args),
}

/// Runs the command with these arguments, of which the first is its name, and gives the exit status.
#[doc(hidden)]
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Cli::parse_from(arguments).command {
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
        Command::Logs(args) => commands::logs::run(&args),
        Command::Filter(args) => commands::filter::run(&args),
        Command::Fetch(args) => commands::fetch::run(&args),
        Command::Serve(args) => commands::serve::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
    };
    let status = outcome.unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return Status::Yes;
        }
        terminal::error(format_args!("{error:#}"));
        Status::Failed
    });
    status as u8
}

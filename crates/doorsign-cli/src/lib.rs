//! The `doorsign` command, as a library so that the Python package can install it too. Nothing
//! here is a stable API.

mod annotations;
#[cfg(feature = "fetch")]
mod archive;
mod commands;
mod exemptions;
mod help;
mod html;
#[cfg(feature = "datasets")]
mod interrupt;
mod left_out;
mod network;
mod output;
#[cfg(feature = "datasets")]
mod progress;
mod sitemaps;
mod source;
mod status;
mod terminal;
mod time;
mod url_list;
mod verification;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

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
    #[cfg(feature = "fetch")]
    Crawl(commands::crawl::Args),
    Lint(commands::lint::Args),
    Diff(commands::diff::Args),
    New(commands::edit::NewArgs),
    Edit(commands::edit::EditArgs),
    Test(commands::test::Args),
    #[cfg(feature = "fetch")]
    Audit(commands::audit::Args),
    #[cfg(feature = "fetch")]
    Watch(commands::watch::Args),
    Logs(commands::logs::Args),
    Export(commands::export::Args),
    #[cfg(feature = "serve")]
    Guard(commands::guard::Args),
    #[cfg(feature = "datasets")]
    Filter(commands::filter::Args),
    #[cfg(feature = "index")]
    Index(commands::index::Args),
    #[cfg(feature = "fetch")]
    Fetch(commands::fetch::Args),
    #[cfg(feature = "serve")]
    Serve(commands::serve::Args),
    #[cfg(feature = "fetch")]
    Host(commands::host::Args),
    #[cfg(feature = "fetch")]
    Key(commands::key::Args),
    Completions(commands::completions::Args),
    #[cfg(feature = "man")]
    Man(commands::man::Args),
}

/// Runs the command with these arguments, of which the first is its name, and gives the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let outcome = left_out::check_command(arguments.get(1)).and_then(|()| {
        let matches = help::grouped(Cli::command()).get_matches_from(arguments);
        dispatch(Cli::from_arg_matches(&matches)?.command)
    });
    let status = outcome.unwrap_or_else(|error| {
        if output::is_closed_pipe(&error) {
            return Status::Yes;
        }
        terminal::error(format_args!("{error:#}"));
        Status::Failed
    });
    status as u8
}

fn dispatch(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Check(args) => commands::check::run(&args),
        Command::Show(args) => commands::show::run(&args),
        Command::Page(args) => commands::page::run(&args),
        Command::Sitemap(args) => commands::sitemap::run(&args),
        #[cfg(feature = "fetch")]
        Command::Crawl(args) => commands::crawl::run(&args),
        Command::Lint(args) => commands::lint::run(&args),
        Command::Diff(args) => commands::diff::run(&args),
        Command::New(args) => commands::edit::create(&args),
        Command::Edit(args) => commands::edit::edit(&args),
        Command::Test(args) => commands::test::run(&args),
        #[cfg(feature = "fetch")]
        Command::Audit(args) => commands::audit::run(&args),
        #[cfg(feature = "fetch")]
        Command::Watch(args) => commands::watch::run(&args),
        Command::Logs(args) => commands::logs::run(&args),
        Command::Export(args) => commands::export::run(&args),
        #[cfg(feature = "serve")]
        Command::Guard(args) => commands::guard::run(&args),
        #[cfg(feature = "datasets")]
        Command::Filter(args) => commands::filter::run(&args),
        #[cfg(feature = "index")]
        Command::Index(args) => commands::index::run(&args),
        #[cfg(feature = "fetch")]
        Command::Fetch(args) => commands::fetch::run(&args),
        #[cfg(feature = "serve")]
        Command::Serve(args) => commands::serve::run(&args),
        #[cfg(feature = "fetch")]
        Command::Host(args) => commands::host::run(&args),
        #[cfg(feature = "fetch")]
        Command::Key(args) => commands::key::run(&args),
        Command::Completions(args) => commands::completions::run(&args),
        #[cfg(feature = "man")]
        Command::Man(args) => commands::man::run(&args),
    }
}

//! `doorsign export`: a robots.txt as a web server's rules.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use doorsign_traffic::ExportOptions;

use crate::exemptions::Exemptions;
use crate::network::Fetching;
use crate::source::Source;
use crate::status::Status;
use crate::verification::Verification;
use crate::{output, terminal};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// The rules
    Http,
    /// What turns them on for one site. It does not depend on the file
    Server,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Server {
    Nginx,
    Apache,
}

/// Print nginx or Apache rules that enforce a robots.txt
#[derive(clap::Args)]
pub struct Args {
    /// The server. Apache's rules also work in .htaccess
    #[arg(value_enum, ignore_case = true)]
    server: Server,
    /// The robots.txt: a file, or a site or URL to fetch
    #[arg(long, value_name = "SOURCE", required_unless_present = "part")]
    robots: Option<Source>,
    /// The block of nginx's configuration to print the text for [default: http]
    #[arg(long, value_enum, ignore_case = true)]
    part: Option<Part>,
    /// What the variables' names start with; give each site on one nginx its own
    #[arg(long, value_name = "NAME", default_value = "doorsign", value_parser = prefix_parser)]
    prefix: String,
    /// Also slow the search crawlers that say they ignore Crawl-delay. They then crawl less
    #[arg(long)]
    pace_all: bool,
    #[command(flatten)]
    exemptions: Exemptions,
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    fetching: Fetching,
}

fn prefix_parser(text: &str) -> Result<String, &'static str> {
    let is_name = text.len() <= 24
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then(|| text.to_owned()).ok_or("write a letter, then up to 23 letters, digits or _")
}

pub fn run(args: &Args) -> Result<Status> {
    let server = match args.server {
        Server::Nginx => doorsign_traffic::Server::Nginx,
        Server::Apache => doorsign_traffic::Server::Apache,
    };
    ensure!(
        args.part.is_none() || server == doorsign_traffic::Server::Nginx,
        "Apache's rules are in one piece; leave out --part"
    );
    if args.part == Some(Part::Server) {
        return print(&doorsign_traffic::nginx_server_part(&args.prefix));
    }
    let source = args.robots.as_ref().context("name the robots.txt with --robots")?;
    let file =
        doorsign_guard::enforceable(args.fetching.read_robots(source, None)?.served_bytes()?)
            .with_context(|| format!("cannot use {source}"))?;
    super::warn_once(source, &file.notices_for_anyone());
    let options = ExportOptions {
        prefix: args.prefix.clone(),
        settings: args.exemptions.settings(false, args.pace_all)?,
        proofs: args.verification.fetch_proofs(&args.fetching)?,
        fetched_at: args.verification.verify.then(std::time::SystemTime::now),
    };
    let export = server.export(&file, &options)?;
    print(&export.text)?;
    export.notes.iter().for_each(terminal::note);
    Ok(Status::Yes)
}

fn print(text: &str) -> Result<Status> {
    let mut out = output::stdout();
    out.write_all(text.as_bytes())?;
    out.flush()?;
    Ok(Status::Yes)
}

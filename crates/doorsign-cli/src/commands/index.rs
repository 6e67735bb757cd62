//! `doorsign index`: resolve captures once, for many runs of `filter`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::output::{self, Format};
use crate::status::Status;
use crate::terminal::count;
use crate::{interrupt, progress};

/// Build an index of robots.txt captures, for fast filtering
#[derive(clap::Args)]
pub struct Args {
    /// WARC files, folders of HOST.txt, folders of those, indexes to merge, or - for a WARC on stdin
    #[arg(required = true)]
    captures: Vec<PathBuf>,
    /// The index, to give to filter --robots
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// How to print the summary
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args) -> Result<Status> {
    ensure!(
        args.output.as_os_str() != "-",
        "an index cannot go through a pipe; give -o a file's name"
    );
    interrupt::discard_drafts_on_signal();
    let spinner = progress::spinner().with_message("building the index");
    let built = doorsign_bulk::build_index(&args.captures, &args.output)?;
    drop(spinner);
    super::warn_of_skipped(&built.damaged, "damaged record");
    super::warn_of_empty(&built.empty);

    let mut out = output::stdout();
    if args.format == Format::Json {
        let report = json!({"origins": built.origins, "captures": built.captures, "texts": built.texts, "damaged_records": built.damaged.count});
        output::write_json(&mut out, &report)?;
    } else {
        let counts = [
            (built.origins, "origin"),
            (built.captures, "capture"),
            (built.texts, "distinct text"),
        ];
        writeln!(out, "{}", counts.map(|(number, noun)| count(number as usize, noun)).join(", "))?;
    }
    out.flush()?;
    Ok(Status::Yes)
}

//! Opening the WARC file that a command writes.

use std::path::Path;

use anyhow::Result;
use doorsign_archive::{Notice, Recorder};
use doorsign_net::{Event, GateBuilder};

use crate::terminal;

pub fn tell(path: &Path) -> impl Fn(Notice) {
    move |notice| terminal::note(format_args!("{}: {notice}", path.display()))
}

/// Also makes the Gate's every exchange for a robots.txt go into the file.
pub fn record(
    path: &Path,
    user_agent: &str,
    builder: GateBuilder,
) -> Result<(Recorder, GateBuilder)> {
    let recorder = Recorder::open(path, user_agent, &tell(path))?;
    let own = recorder.clone();
    let builder = builder.observe(move |event| {
        if let Event::Exchanged(request, result) = event {
            own.exchange(request, result);
        }
    });
    Ok((recorder, builder))
}

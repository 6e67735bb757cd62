//! Reads a log on a thread of its own, which leaves the caller's thread to count.

use std::borrow::Cow;
use std::io::Read;
use std::sync::mpsc::sync_channel;

use super::reader::{self, Line};
use super::{Entry, LogFormat};
use doorsign_guard::Error;

const BATCH_BYTES: usize = 128 << 10;
const BATCH_LINES: usize = 1024;

/// Lines whose texts stand end to end, so that handing them over takes two allocations in all.
struct Batch {
    text: String,
    lines: Vec<Packed>,
}

enum Packed {
    Request {
        /// Of the address, the forwarded one, the host, the target, the referrer and the User-Agent.
        lengths: [u32; 7],
        time: i64,
        bytes: u64,
        status: Option<u16>,
        has_user_agent: bool,
        lacks_field: bool,
        had_to_wait: Option<bool>,
    },
    Notice,
    Unread {
        may_be_request: bool,
    },
}

impl Batch {
    fn new() -> Self {
        Self {
            text: String::with_capacity(BATCH_BYTES + 4096),
            lines: Vec::with_capacity(BATCH_LINES),
        }
    }

    fn push(&mut self, line: &Line<'_>) {
        let packed = match *line {
            Line::Notice => Packed::Notice,
            Line::Unread { may_be_request } => Packed::Unread { may_be_request },
            Line::Request(ref entry) => {
                let Entry { address, forwarded, host, target, referrer, user_agent, .. } = entry;
                let texts: [&str; 7] = [
                    address,
                    forwarded,
                    host,
                    target,
                    referrer,
                    user_agent.as_deref().unwrap_or_default(),
                    &entry.method,
                ];
                texts
                    .iter()
                    .filter(|text| !text.is_empty())
                    .for_each(|text| self.text.push_str(text));
                let Entry { time, bytes, status, lacks_field, had_to_wait, .. } = *entry;
                let (lengths, has_user_agent) =
                    (texts.map(|text| text.len() as u32), user_agent.is_some());
                Packed::Request {
                    lengths,
                    time,
                    bytes,
                    status,
                    has_user_agent,
                    lacks_field,
                    had_to_wait,
                }
            }
        };
        self.lines.push(packed);
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut rest = self.text.as_str();
        self.lines.iter().map(move |packed| match *packed {
            Packed::Notice => Line::Notice,
            Packed::Unread { may_be_request } => Line::Unread { may_be_request },
            Packed::Request {
                lengths,
                time,
                bytes,
                status,
                has_user_agent,
                lacks_field,
                had_to_wait,
            } => {
                let mut text = |place: usize| {
                    let own;
                    (own, rest) = rest.split_at(lengths[place] as usize);
                    Cow::Borrowed(own)
                };
                Line::Request(Entry {
                    address: text(0),
                    forwarded: text(1),
                    host: text(2),
                    target: text(3),
                    referrer: text(4),
                    user_agent: has_user_agent.then_some(text(5)),
                    method: text(6),
                    time,
                    status,
                    bytes,
                    lacks_field,
                    had_to_wait,
                    log: 0,
                })
            }
        })
    }
}

/// Gives `visit` each line of a log, or each item of a JSON array.
pub(crate) fn read(
    log: impl Read + Send,
    format: Option<&LogFormat>,
    visit: impl FnMut(Line<'_>),
) -> Result<(), Error> {
    std::thread::scope(|scope| {
        let ((sender, batches), mut visit) = (sync_channel(4), visit);
        let reading = std::thread::Builder::new().spawn_scoped(scope, move || {
            let mut batch = Batch::new();
            let outcome = reader::read(log, format, &mut |line| {
                batch.push(&line);
                if batch.text.len() >= BATCH_BYTES || batch.lines.len() == BATCH_LINES {
                    drop(sender.send(std::mem::replace(&mut batch, Batch::new())));
                }
            });
            drop(sender.send(batch));
            outcome
        });
        batches.into_iter().for_each(|batch: Batch| batch.lines().for_each(&mut visit));
        reading.map_err(Error::new)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

//! JSON rows for a stream of URLs. One policy has few different answers, so all of a row but its URL
//! is put into words once.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, SystemTime};

use doorsign::{Cause, Preference, Use, Verdict};
use doorsign_gate::Answer;
use doorsign_json::Checked;

use crate::output::write_json;

/// What a row has before its URL.
pub(super) const OPENING: &[u8] = b"{\"url\":";
const MOST_BYTES: usize = 4 << 20;

/// All that differs between two answers by the same line.
#[derive(PartialEq)]
struct Particulars {
    interval: Option<Duration>,
    opens_at: Option<SystemTime>,
    usage: [(Preference, Option<u32>); 3],
}

struct Ending {
    particulars: Particulars,
    /// A repaired line may hold several rules.
    rule: String,
    json: Vec<u8>,
}

/// For one robot and one file.
#[derive(Default)]
pub(super) struct Endings {
    by_line: BTreeMap<(u32, Cause), Ending>,
    bytes: usize,
}

impl Endings {
    /// What follows the URL in the row for `answer`, which is about `url`.
    pub fn of(&mut self, answer: &Answer, url: &[u8], agent: &str) -> io::Result<&[u8]> {
        let (rule, usage) = (answer.rule(), answer.policy().usage(url));
        let key = (rule.map_or(0, |rule| rule.line()), answer.cause());
        let rule = rule.map(|rule| rule.value()).unwrap_or_default();
        let particulars = Particulars {
            interval: answer.interval(),
            opens_at: answer.opens_at(),
            usage: [Use::TrainAi, Use::AiInput, Use::Search]
                .map(|purpose| (usage.get(purpose), usage.rule(purpose).map(|rule| rule.line()))),
        };
        // Each invalid URL has a reason of its own.
        let fits = |known: &Ending| {
            known.particulars == particulars
                && known.rule == rule
                && answer.verdict() != Verdict::Invalid
        };
        if !self.by_line.get(&key).is_some_and(fits) {
            if self.bytes > MOST_BYTES {
                *self = Self::default();
            }
            let mut row = Vec::new();
            write_json(&mut row, &Checked::new("", url, agent, answer))?;
            let json = row.split_off(OPENING.len() + r#""""#.len());
            self.bytes += json.len();
            self.by_line.insert(key, Ending { particulars, rule: rule.into_owned(), json });
        }
        Ok(&self.by_line[&key].json)
    }
}

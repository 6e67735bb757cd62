//! `# doorsign: ignore CODE, CODE`, after a directive or on the line above it.

use std::collections::{HashMap, HashSet};

use doorsign::syntax::Line;

use crate::Rule;

#[derive(Default)]
pub(crate) struct Silenced {
    /// By line. No code stands for all.
    codes: HashMap<u32, HashSet<Option<&'static str>>>,
    /// The line of each comment with a code that no rule has, and that code.
    pub unknown: Vec<(u32, String)>,
}

impl Silenced {
    pub fn read(text: &[u8]) -> Self {
        let mut silenced = Self::default();
        for (number, line) in (1..).zip(Line::all(text)) {
            let line = &text[line.span];
            let Some(hash) = memchr::memchr(b'#', line) else { continue };
            let comment = String::from_utf8_lossy(&line[hash..]).to_ascii_lowercase();
            let Some(list) = listed(&comment) else { continue };
            let target = number + u32::from(line[..hash].trim_ascii().is_empty());
            let codes = silenced.codes.entry(target).or_default();
            let mut words = list
                .split([',', ' ', '\t', '=', '[', ']'])
                .filter(|word| !word.is_empty())
                .peekable();
            if words.peek().is_none() {
                codes.insert(None);
            }
            let unknown = words.find(|word| {
                Rule::find(word).inspect(|rule| _ = codes.insert(Some(rule.code))).is_none()
            });
            silenced.unknown.extend(unknown.map(|word| (number, word.to_owned())));
        }
        silenced
    }

    pub fn covers(&self, line: Option<u32>, code: &'static str) -> bool {
        let codes = line.and_then(|line| self.codes.get(&line));
        codes.is_some_and(|codes| codes.contains(&None) || codes.contains(&Some(code)))
    }
}

/// The codes of a comment. A reason may follow them, after `--`, `(` or another `#`.
fn listed(comment: &str) -> Option<&str> {
    let (_, rest) = comment.split_once("doorsign:")?;
    rest.trim_start().strip_prefix("ignore")?.split(['#', '(']).next()?.split("--").next()
}

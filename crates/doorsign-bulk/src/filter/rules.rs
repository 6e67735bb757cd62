//! One robots.txt, as a filter keeps it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use ahash::RandomState;
use doorsign::Policy;
use doorsign_archive::Digest;

/// One text, compiled: a policy for each set of agents that it treats alike, with the first of them.
#[derive(Clone)]
pub(crate) struct Rules {
    pub policies: Arc<[(u32, Arc<Policy>)]>,
    pub digest: Digest,
    /// It is a robots.txt, and not a page in its place.
    pub is_file: bool,
    /// It has a licence or a reservation in words, which a person must read.
    pub is_flagged: bool,
}

/// What reserves text and data mining, in lower case. The last three are laws that allow for that.
const RESERVATIONS: [&str; 8] = [
    "data mining",
    "data-mining",
    "datamining",
    "fouille de textes",
    "tdm",
    "2019/790",
    "44b",
    "l122-5-3",
];

pub(super) fn is_flagged(text: &[u8]) -> bool {
    text.split(|byte| b"\r\n".contains(byte)).any(|line| {
        let comment = memchr::memchr(b'#', line)
            .map(|at| String::from_utf8_lossy(&line[at..]).to_lowercase());
        let has = |comment: &str, words: &str| {
            comment.match_indices(words).any(|(at, _)| {
                !comment[..at].ends_with(char::is_alphanumeric)
                    && !comment[at + words.len()..].starts_with(char::is_alphanumeric)
            })
        };
        line.trim_ascii_start().get(..8).is_some_and(|key| key.eq_ignore_ascii_case(b"license:"))
            || comment.is_some_and(|comment| RESERVATIONS.iter().any(|words| has(&comment, words)))
    })
}

/// The same for texts that differ only in the URLs of their Sitemap lines.
pub(super) fn digest_of_rules(text: &[u8]) -> u128 {
    static HASHERS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
    let mut hashers = HASHERS.each_ref().map(RandomState::build_hasher);
    for line in text.split_inclusive(|byte| b"\r\n".contains(byte)) {
        let url = line
            .strip_prefix(b"Sitemap: http")
            .map_or(0, |rest| rest.iter().take_while(|byte| byte.is_ascii_graphic()).count());
        let kept = if url > 0 { [b"Sitemap: http", &line[13 + url..]] } else { [line, &[]] };
        hashers.iter_mut().for_each(|hasher| kept.hash(hasher));
    }
    u128::from(hashers[0].finish()) << 64 | u128::from(hashers[1].finish())
}

impl Rules {
    pub fn bytes(&self) -> usize {
        self.policies.iter().map(|(_, policy)| policy.memory_bytes()).sum()
    }
}

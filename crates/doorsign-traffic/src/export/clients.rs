//! The guard's searches of a User-Agent header, as regular expressions.

use std::collections::BTreeMap;

use doorsign_guard::client::words::{self, Words};
use doorsign_guard::client::{NameSet, Place, browser};

use super::{joined, spelt};

/// Before a name that counts anywhere. This and the other expressions ignore letter case.
pub(super) const WORD_START: &str = r"(?<![^\x20();,\[\]])(?<!like\x20|with\x20)";
/// After one.
pub(super) const WORD_END: &str = r"(?![^/+\x20();,\[\]])";
const NAME_END: &str = r"(?=[/+();,\[\]]|$|\x20(?:v?\d|.*[/;()@]))";
const FRONT: &str = r"|.*?compatible;\x20?";
const PART: &str = r"|mozilla.*?(?:[();,]\x20?|\d\x20)";

/// Skips whole words, which is quicker than trying each character.
pub(super) const WORDS: &str = r"(?:[^\x20();,\[\]]*+.)*?";
/// The commonest of the usual headers. With few alternatives, it takes a third of the time.
pub(super) const COMMON_BROWSER: &str = concat!(
    r"^Mozilla/5\.0 \((?:Windows NT 10\.0; Win64; x64|Linux; Android 10; K|",
    r"iPhone; CPU iPhone OS [\d_]++ like Mac OS X|Macintosh; Intel Mac OS X [\d_.]++|X11; Linux x86_64)",
    r"(?:\) AppleWebKit/[\d.]++ (?:\(KHTML, like Gecko\) )?+(?:Chrome|Version)/[\d.]++ ",
    r"(?:Mobile[\d/E]*+ )?+Safari/[\d.]++(?: Edg/[\d.]++)?+|; rv:[\d.]++\) Gecko/\d++ Firefox/[\d.]++)$",
);

/// A browser's usual header, in its own letter case.
pub(super) fn usual_browser() -> String {
    let any = |words: &str| words.split('|').map(spelt).collect::<Vec<_>>().join("|");
    let (android, system, products) =
        (spelt(browser::ANDROID), any(browser::SYSTEM), any(browser::PRODUCTS));
    format!(
        r"^Mozilla/5\.0\x20\((?:{android}[\d.]*+;[^;)]*+(?:;\x20wv)?|(?:[\d\x20;._]++|{system})*+)\)(?:\x20(?:{products})[\d/.E]*+)*+$"
    )
}

/// Grouped by their first two letters, and with the characters that start none skipped in one step.
fn any_of(words: Words) -> String {
    let mut tree = BTreeMap::<&str, Vec<(&str, String)>>::new();
    for (word, not_before) in words.iter() {
        let end = if not_before.is_empty() { String::new() } else { format!("(?![{not_before}])") };
        tree.entry(&word[..1]).or_default().push((&word[1..2], spelt(&word[1..]) + &end));
    }
    let branch = |(initial, endings): (&&str, &Vec<(&str, String)>)| {
        let (seconds, endings): (String, Vec<&str>) =
            endings.iter().map(|(second, ending)| (spelt(second), &**ending)).unzip();
        match endings[..] {
            [only] => format!("{}{only}", spelt(initial)),
            _ => format!("{}(?=[{seconds}])(?:{})", spelt(initial), endings.join("|")),
        }
    };
    let initials: String =
        tree.keys().map(|initial| format!("\\x{:02X}", initial.as_bytes()[0])).collect();
    let branches = tree.iter().map(branch).collect::<Vec<_>>().join("|");
    format!("[^{initials}]*+(?:.[^{initials}]*+)*?(?:{branches})")
}

/// Matches, at the start of a header, if it calls itself a crawler.
pub(super) fn says_crawler() -> String {
    let [crawler, no_crawler, device, contact] =
        [words::CRAWLER, words::NO_CRAWLER, words::DEVICE, words::CONTACT].map(any_of);
    format!("(?={crawler})(?!{no_crawler})(?:(?!{device})|(?={contact}))")
}

/// Expressions whose first group is one of the names. Each lists at most about `bytes` of them.
pub(super) fn searches(set: &NameSet, bytes: usize) -> Vec<String> {
    let device = any_of(words::DEVICE);
    let search = |names: String| match set.place {
        Place::Anywhere => format!("{WORD_START}({names}){WORD_END}"),
        Place::Stem => format!("{WORD_START}({names})-"),
        Place::Part => format!("^(?:{FRONT}{PART})({names}){NAME_END}"),
        Place::Product => {
            format!(r"^(?:{FRONT}{PART}(?=[^/\x20();,]*+(?:/|$)))({names}){NAME_END}")
        }
        Place::Front => format!("^(?:{FRONT})({names}){NAME_END}"),
    };
    let off_devices = |search: String| match set.place {
        Place::Product | Place::Front => format!("^(?={search})(?!{device})"),
        Place::Anywhere | Place::Part | Place::Stem => search,
    };
    by_initial(set, bytes).into_iter().map(search).map(off_devices).collect()
}

/// `a(?:pplebot|hrefsbot)|b(?:ingbot)`, which spares the server trying each name at each word.
/// `Sogou web spider` comes before `Sogou`.
pub(super) fn by_initial(set: &NameSet, bytes: usize) -> Vec<String> {
    let mut endings = BTreeMap::<&str, Vec<String>>::new();
    for name in set.iter() {
        let (initial, rest) = name.split_at(name.ceil_char_boundary(1));
        endings.entry(initial).or_default().push(spelt(rest));
    }
    let branches = endings.into_iter().flat_map(|(initial, endings)| {
        let endings = joined(endings.into_iter().rev(), bytes).into_iter();
        endings.map(move |endings| format!("{}(?:{endings})", spelt(initial)))
    });
    joined(branches, bytes)
}

/// Expressions that match these names and nothing else.
pub(super) fn exactly(names: &[String], bytes: usize) -> impl Iterator<Item = String> + use<> {
    let any = joined(names.iter().map(|name| spelt(name)), bytes);
    any.into_iter().map(|any| format!("^(?:{any})$"))
}

//! URLs that may change something when they are fetched. Sites block them for that very reason.

use url::{Position, Url};

const VERBS: &str = "accept act action activate add approve buy cancel checkout clear cmd \
    compare confirm cron del delete destroy disable dislike do enable flag flush follow install \
    like op order publish purge rate reject remove report reset revoke run send signoff submit \
    subscribe toggle trash unfollow update upgrade verify vote wishlist";

/// These count inside a word too, and whatever separates their parts: `addToCart`, `log-out`.
const STEMS: [&str; 11] = [
    "addto",
    "basketadd",
    "cartadd",
    "csrf",
    "delete",
    "logoff",
    "logout",
    "nonce",
    "signout",
    "token",
    "unsubscribe",
];

pub(super) fn looks_like_an_action(url: &Url) -> bool {
    let text = url[Position::BeforePath..].to_ascii_lowercase();
    text.split(['/', '?', '&', '=', ';']).any(|part| {
        let words: Vec<&str> = part
            .split(|next: char| !next.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .collect();
        let joined = words.concat();
        // In an article's address, such words are just words.
        let is_verb =
            words.len() < 5 && words.iter().any(|word| VERBS.split(' ').any(|verb| verb == *word));
        is_verb || STEMS.iter().any(|stem| joined.contains(stem))
    })
}

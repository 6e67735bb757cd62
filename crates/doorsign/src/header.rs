//! A robot's name in a User-Agent header: the product that is no browser's (RFC 9110, 10.1.5).

use std::sync::LazyLock;

use crate::Crawler;
use crate::bytes::{find_ignoring_case, starts_with_ignoring_case};

const SEPARATORS: [char; 8] = [' ', '\t', '(', ')', ';', ',', '[', ']'];

/// Systems and devices. Digits may follow: `Win64`, `Nokia6300`.
const PLATFORMS: &str = "aarch amd android arm armv bb blackberry centos cpu cros darwin debian fedora \
    freebsd i intel ios ipad iphone ipod linux mac macintosh macos netbsd nokia nt openbsd os ppc \
    series sunos suse symbian symbianos tizen ubuntu unix web win windows wow x";

/// What browsers call themselves and their parts.
const BROWSER_PRODUCTS: &str = "applewebkit bonecho brave build camino cfnetwork chrome \
    chromeframe chromium clr compatible configuration conkeror coolnovo crios edg edga edge \
    edgios epiphany firefox fxios gecko gsa gtb gzip iceweasel iemobile iron khtml konqueror \
    like maxthon metasr midori mini mobi mobile mozilla msie net opera opios opr opt palemoon \
    presto profile rekonq rv safari seamonkey silk sv tablet trident u vendorid version via \
    vivaldi waterfox webkit";

/// What robots are, which alone is no name. `MyBot` is one.
const ROBOT_WORDS: [&str; 8] =
    ["bot", "webcrawler", "robot", "crawl", "crawler", "spider", "scraper", "fetcher"];

/// Split once, since a log may hold a million headers that all differ.
static PLATFORM_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| PLATFORMS.split(' ').collect());
static BROWSER_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| BROWSER_PRODUCTS.split(' ').collect());

fn lists(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// `1.0` or `v2`, but not the `360` of `Orange 360`.
fn is_version(word: &str) -> bool {
    let number = word.strip_prefix(['v', 'V']).map(|rest| rest.trim_start_matches('.'));
    number.unwrap_or(word).starts_with(|first: char| first.is_ascii_digit())
        && (number.is_some() || word.contains('.'))
}

/// `example.com`, but not `Mail.RU_Bot`.
fn is_host(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, last)| {
        last.len() > 1 && last.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn is_address(word: &str) -> bool {
    let has_path = |(host, path)| is_host(host) && !is_version(path);
    word.contains("://")
        || word.contains('@')
        || word.starts_with(['+', '<'])
        || word.starts_with("www.")
        || word.split_once('/').is_some_and(has_path)
}

/// `MyBot` of `MyBot 1.0` and of `MyBot me@example.com`.
pub(crate) fn without_version(text: &str) -> &str {
    let ends_name = |&(at, _): &(usize, &str)| {
        text[at + 1..].split(' ').next().is_some_and(|next| is_version(next) || is_address(next))
    };
    let end = text.match_indices(' ').find(ends_name);
    end.map_or(text, |(at, _)| text[..at].trim_end_matches([' ', ',', '-']))
}

struct Word<'a> {
    text: &'a str,
    /// The header from this word on.
    rest: &'a str,
    /// Which comment it stands in, from 1, or 0 outside any.
    comment: usize,
    /// It is not just a space away from the word before it.
    starts_part: bool,
    is_contact: bool,
}

impl<'a> Word<'a> {
    fn name(&self) -> &'a str {
        self.text.split('/').next().unwrap_or_default().trim_matches(['+', '"', '\''])
    }

    fn stem(&self) -> &'a str {
        let name = self.name().trim_start_matches('.');
        match name.split_once(|next: char| next.is_ascii_digit() || next == ':') {
            // `i686` and `x86_64`, but not `i2kconnect`.
            Some((stem, rest)) if rest.bytes().filter(u8::is_ascii_alphabetic).count() < 2 => stem,
            _ => name,
        }
    }

    fn is_platform(&self) -> bool {
        lists(&PLATFORM_WORDS, self.stem())
            && !["web", "i"].contains(&&*self.name().to_ascii_lowercase())
    }

    /// Whether a browser might not have written it.
    fn is_own(&self) -> bool {
        let name = self.name();
        !self.is_contact
            && name.contains(char::is_alphabetic)
            && !is_version(name)
            && !name.ends_with(':')
            && !self.is_platform()
            && !lists(&BROWSER_WORDS, self.stem())
            && !name.to_ascii_lowercase().ends_with("browser")
    }

    fn sounds_like_a_robot(&self) -> bool {
        let name = self.name().as_bytes();
        // Cubot makes phones.
        ROBOT_WORDS.iter().any(|word| find_ignoring_case(name, word.as_bytes()).is_some())
            && !starts_with_ignoring_case(name, b"cubot")
    }

    /// Whether it only says what the robot is.
    fn is_generic(&self) -> bool {
        lists(&ROBOT_WORDS, self.name())
    }

    fn is_name(&self) -> bool {
        self.is_own() && (self.has_version() || !is_host(self.name()))
    }

    /// Words that only spaces divide are one name.
    fn runs_into(&self, next: &Self) -> bool {
        let is_part = |word: &Self| word.is_name() || word.text.eq_ignore_ascii_case("web");
        is_part(self) && is_part(next) && !next.starts_part && !self.text.contains('/')
    }

    fn has_version(&self) -> bool {
        self.text.split_once('/').is_some_and(|(_, version)| is_version(version))
    }
}

fn words(header: &str) -> Vec<Word<'_>> {
    // No real header comes near this, and it bounds the work on any other.
    const MOST: usize = 200;

    let mut words: Vec<Word<'_>> = Vec::new();
    let (mut rest, mut depth, mut comments, mut starts_part) = (header, 0_usize, 0, true);
    while !rest.is_empty() && words.len() < MOST {
        let (text, after) = rest.split_at(rest.find(SEPARATORS).unwrap_or(rest.len()));
        if !text.is_empty() {
            let comment = if depth > 0 { comments } else { 0 };
            words.push(Word { text, rest, comment, starts_part, is_contact: is_address(text) });
            starts_part = false;
        }
        if after.starts_with(['(', '[']) {
            (comments, depth) = (comments + usize::from(depth == 0), depth + 1);
        } else if after.starts_with([')', ']']) {
            depth = depth.saturating_sub(1);
        }
        starts_part |= !after.starts_with([' ', '\t']);
        rest = after.get(1..).unwrap_or_default();
    }
    // An address may be spelt out: `bot at example dot com`, `bot[at]example.com`.
    for at in 2..words.len() {
        let is = |place: usize, text: &str| {
            words.get(place).is_some_and(|word| word.text.eq_ignore_ascii_case(text))
        };
        let length = match words.get(at + 1) {
            Some(_) if is(at, "at") && is(at + 2, "dot") => 5,
            Some(host) if is(at, "at") && !host.is_contact && is_host(host.text) => 3,
            _ => 0,
        };
        words.iter_mut().skip(at - 1).take(length).for_each(|word| word.is_contact = true);
    }
    words
}

/// The robot's name, and another by which a file may know it. A browser's header gives `Mozilla`,
/// `Opera` or `MSIE`.
pub(crate) fn robot_names(header: &str) -> (&str, Option<&str>) {
    let mut words = words(header);
    // "TelegramBot (like TwitterBot)" only compares itself with another robot.
    // So does "compatible with Googlebot". And "Ubuntu/10.04 (lucid)" names a release.
    let (mut previous, mut after_platform) = ("", false);
    words.retain(|word| {
        let is_release = after_platform
            && word.rest[word.text.len()..].starts_with(')')
            && word.text.bytes().all(|byte| byte.is_ascii_lowercase());
        after_platform = word.comment == 0 && word.is_platform();
        !lists(&["like", "with"], std::mem::replace(&mut previous, word.text)) && !is_release
    });
    let mut products = words.iter().filter(|word| !word.is_contact);
    if let Some(crawler) = products.clone().find_map(known_crawler) {
        return (crawler.token, None);
    }
    if let Some(word) = products.find(|word| Crawler::with_suffix(word.name()).is_some()) {
        return (word.name(), None);
    }
    let first = words.iter().find(|word| !word.is_contact && !word.name().is_empty());
    let leading = first.filter(|word| word.is_own());
    let compatible = words
        .windows(2)
        .find(|pair| pair[0].text.eq_ignore_ascii_case("compatible") && pair[1].starts_part)
        .map(|pair| &pair[1]);
    leading
        .filter(|word| word.sounds_like_a_robot())
        .or(compatible.filter(|word| word.is_own()))
        .or(leading.filter(|word| word.text.contains('/')))
        .or(words
            .iter()
            .find(|word| word.is_own() && word.has_version() && word.sounds_like_a_robot()))
        .or(leading)
        .or_else(|| among_a_browsers_words(&words))
        .or(compatible.filter(|word| lists(&["msie", "konqueror"], word.name())))
        .or(first)
        .map_or((header, None), |word| names_around(word, &words))
}

/// `Acme Web Spider/5.7` is one name. So is `Acme Link Checker/2.0`, which a file may also call
/// `Acme`, as it may call `The Team AcmeBot/2.0` by either.
fn names_around<'a>(chosen: &Word<'a>, words: &[Word<'a>]) -> (&'a str, Option<&'a str>) {
    let mut phrases = words.chunk_by(Word::runs_into);
    let phrase = phrases.find(|phrase| phrase.iter().any(|word| std::ptr::eq(word, chosen)));
    let Some(phrase @ [first, .., last]) = phrase else { return (chosen.name(), None) };
    let after = last.rest[last.text.len()..].strip_prefix(' ');
    let next = after.and_then(|after| after.split(SEPARATORS).next());
    if !(last.has_version() || next.is_some_and(is_version)) {
        return (chosen.name(), None);
    }
    let length =
        first.rest.len() - last.rest.len() + last.text.find('/').unwrap_or(last.text.len());
    let whole = first.rest[..length].trim_matches(['"', '\'']);
    if chosen.is_generic()
        || (last.is_generic() && phrase.len() > 2 && !chosen.sounds_like_a_robot())
    {
        (whole, None)
    } else if chosen.sounds_like_a_robot() || Crawler::find(chosen.name()).is_some() {
        (chosen.name(), Some(whole))
    } else {
        (whole, Some(chosen.name()))
    }
}

fn known_crawler(word: &Word<'_>) -> Option<&'static Crawler> {
    // Amazon asks agents to write `Agent/NAME`.
    let text = word.rest.strip_prefix("Agent/").unwrap_or(word.rest);
    Crawler::with_initial_of(text).filter(|crawler| !crawler.is_software()).find(|crawler| {
        starts_with_ignoring_case(text.as_bytes(), crawler.token.as_bytes())
            && text[crawler.token.len()..]
                .chars()
                .next()
                .is_none_or(|next| matches!(next, '/' | '+') || SEPARATORS.contains(&next))
    })
}

/// The word with the best sign of being a robot's name, if any has one.
fn among_a_browsers_words<'w, 'a>(words: &'w [Word<'a>]) -> Option<&'w Word<'a>> {
    // A name's first word stands for it.
    let names: Vec<&[Word<'a>]> =
        words.chunk_by(Word::runs_into).filter(|name| name[0].is_name()).collect();
    let says_robot = names.iter().find_map(|name| {
        let word = name.iter().find(|word| word.sounds_like_a_robot())?;
        Some(if word.is_generic() { &name[0] } else { word })
    });
    let beside = |word: &Word<'_>, test: fn(&Word<'a>) -> bool| {
        word.comment > 0 && words.iter().any(|other| other.comment == word.comment && test(other))
    };
    // Beside a platform stand a phone's model, a language and toolbars, which no list could hold.
    let stands_out = |word: &&Word<'a>| {
        !beside(word, Word::is_platform) || (word.starts_part && word.has_version())
    };
    let mut firsts = names.iter().map(|name| &name[0]).filter(|word| !is_language(word.name()));
    let signs_contact = |word: &&Word<'a>| beside(word, |other| other.is_contact);
    says_robot
        .or_else(|| firsts.clone().filter(signs_contact).find(stands_out))
        .or_else(|| firsts.clone().find(stands_out))
        .or_else(|| firsts.rfind(signs_contact))
}

/// `en` or `en-US`.
fn is_language(name: &str) -> bool {
    name.split(['-', '_']).all(|part| part.len() == 2)
}

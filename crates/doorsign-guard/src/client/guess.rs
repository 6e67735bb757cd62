//! Whether a header that binds nobody is a person's or a tool's, and what to call an unknown robot.
//!
//! The core finds the name in a header. What is guessed here is whether there is a robot at all,
//! and in doubt there is none.

use doorsign::Agent;

use super::words;
use crate::clipped;

/// What a robot is called that gives no name.
pub(super) const NO_NAME: &str = "(no name)";
const LONGEST_HEADER: usize = 1024;

/// Parts of words that only a robot would call itself.
const ROBOT_WORDS: &str = "bot spider crawl slurp scraper headless phantomjs";
/// Parts of words for what robots do and are driven by. An app may be named after these too.
const JOB_WORDS: &str = "-agent -google analyz archiv audit capture check cypress favicon feed \
    fetch google- index insights inspect lighthouse monitor optimiz pingdom playwright prerender \
    preview probe proxy puppeteer scan screenshot selenium sitemap snapshot synthetic thumbnail \
    uptime validat verif watcher webdriver";
/// Phones, places and products that hold one of those by chance.
const HARMLESS_WORDS: &str = "abbot botim botswana both bottle camscanner cubot hisearch sabot \
    talbot tweetbot";
/// What the systems of phones, televisions and consoles add to an app's name.
const APP_WORDS: &str = "cfnetwork dalvik alamofire applecoremedia exoplayer \
    stagefright androiddownloadmanager com.apple. roku playstation nintendo";
/// Browsers, players and mail programs that do not start with `Mozilla`.
const OTHER_BROWSERS: &str = "amaya browser blackberry dillo docomo elinks emacs itunes kddi kodi \
    konqueror libvlc links lynx microsoft-cryptoapi midori midp mobilesafari ms-office msoffice \
    mozilla netfront netsurf nokia nsplayer opera outlook quicktime safari softbank symbian \
    thunderbird ucweb vlc w3m webkit windows-media-player";
/// What browsers and apps add to a browser's header, beside what the core knows as a browser's.
const PEOPLES_WORDS: &str = "aol arora avast avg baiduboxapp brave ccleaner ddg dingtalk discord \
    duckduckgo ecosia edge electron facebook falkon fban floorp flock focus icab instagram \
    kakaotalk kindle klar ladybird librewolf line linkedin linkedinapp lunascape macwechat mail \
    messenger metasr micromessenger minefield namoroka naver navigator netscape norton omniweb \
    pinterest qq qqwubi qtwebengine quark reddit samsung se shiretoko silk slack sleipnir snapchat \
    sogou spotify steam teams telegram thunderbird tiktok tv twitter vr wechat weibo whale \
    windowswechat xbox xweb yandex yowser zen";
const PLATFORMS: &str = "android bb10 blackberry bsd cros gecko ipad iphone linux mac msie os/2 \
    sunos symbian tizen trident tv webkit win x11";
const DOMAINS: &str =
    "ai app ch co com cz de dev edu eu fr gov info io it jp net nl org pl ru se uk";

fn holds(text: &str, parts: &str) -> bool {
    parts.split_ascii_whitespace().any(|part| text.contains(part))
}

fn lists(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// What to call the client, or `None` for a person's browser or app.
pub(super) fn robot_name(header: &str) -> Option<String> {
    let header = clipped(header, LONGEST_HEADER);
    if matches!(header, "" | "-") {
        return Some("(no User-Agent)".into());
    }
    let agent = Agent::new(header);
    let header = Header::new(header);
    let name = agent.name().to_ascii_lowercase();
    let has_name = !is_a_browsers(&name);
    let sign = header.sure_sign().or_else(|| header.likely_sign());
    if sign.is_none() && !(has_name && header.stands_out(&name)) {
        return None;
    }
    let signed = sign.map(name_in).filter(|name| !name.is_empty());
    Some(if has_name { agent.name() } else { signed.unwrap_or(NO_NAME) }.to_owned())
}

/// Whether browsers, players or mail programs send this name, which is in lower case.
pub(super) fn is_a_browser(name: &str) -> bool {
    is_a_browsers(name) || is_other_browser(name)
}

/// Whether an app may add this name to a browser's header.
pub(super) fn is_an_app(name: &str) -> bool {
    lists(PEOPLES_WORDS, name) || name.len() <= 3
}

/// Whether the name only says what a robot is.
pub(super) fn is_generic(name: &str) -> bool {
    lists("bot robot spider crawl crawler scraper", name)
}

fn is_other_browser(name: &str) -> bool {
    lists(OTHER_BROWSERS, name)
        || holds(name, "browser webkit safari nokia blackberry")
        || name.starts_with("silk-")
}

/// Whether the core would pass over this word in a browser's header.
fn is_a_browsers(name: &str) -> bool {
    if name.contains([' ', '.']) || !name.starts_with(char::is_alphabetic) {
        return !name.contains(char::is_alphanumeric);
    }
    let found = Agent::new(&format!("Mozilla/5.0 (compatible; {name}/1.0)"));
    lists("mozilla msie konqueror", &found.name().to_ascii_lowercase())
}

/// `HeadlessChrome` of `HeadlessChrome/120`, and `example.com` of a URL or a mail address.
fn name_in(word: &str) -> &str {
    let word =
        word.rsplit_once("://").or_else(|| word.rsplit_once('@')).map_or(word, |(_, rest)| rest);
    let name = word.split('/').next().unwrap_or(word);
    name.trim_matches(|edge: char| !edge.is_alphanumeric()).trim_start_matches("www.")
}

struct Header<'a> {
    lower: String,
    /// Each word as written, and in lower case.
    words: Vec<(&'a str, String)>,
    is_app: bool,
    is_mobile: bool,
}

impl<'a> Header<'a> {
    fn new(text: &'a str) -> Self {
        let lower = text.to_ascii_lowercase();
        let words =
            text.split([' ', '\t', '(', ')', ';', ',', '[', ']']).filter(|word| !word.is_empty());
        let is_mobile = holds(&lower, "android iphone ipad mobile");
        // `Notes/4.2 (iPhone; iOS 17.1; Scale/3.00)`
        let names_a_phone =
            !lower.starts_with("mozilla") && holds(&lower, "android iphone ipad (ios");
        Self {
            words: words.map(|word| (word, word.to_ascii_lowercase())).collect(),
            is_app: names_a_phone || holds(&lower, APP_WORDS) || lower.contains("electron/"),
            is_mobile,
            lower,
        }
    }

    fn find(&self, test: impl Fn(&str) -> bool) -> Option<&'a str> {
        let mut words = self.words.iter();
        words.find(|(_, lower)| test(lower) && !holds(lower, HARMLESS_WORDS)).map(|(word, _)| *word)
    }

    /// A word that says "robot", or an address at which to complain.
    fn sure_sign(&self) -> Option<&'a str> {
        let is_mail = |word: &str| word.split_once('@').is_some_and(|(_, host)| is_domain(host));
        // A phone's model or an app's name may hold such a word.
        let is_device = words::DEVICE.are_in(&self.lower) && !words::CONTACT.are_in(&self.lower);
        self.find(|word| !is_device && holds(word, ROBOT_WORDS)).or_else(|| {
            self.find(|word| {
                holds(word, "http:/ https:/") || word.starts_with("www.") || is_mail(word)
            })
        })
    }

    /// A word that says what a robot does, or a bare domain.
    fn likely_sign(&self) -> Option<&'a str> {
        let is_in_app = self.is_mobile && holds(&self.lower, "wv) fban/ instagram");
        let is_sign = |word: &str| holds(word, JOB_WORDS) || is_domain(word);
        self.find(is_sign).filter(|_| !self.is_app && !is_in_app)
    }

    /// Whether the name stands where no person's browser or app would have one.
    fn stands_out(&self, name: &str) -> bool {
        if self.is_app || is_other_browser(name) {
            return false;
        }
        let first_word = name.split(' ').next().unwrap_or(name);
        let at = self.words.iter().position(|(_, word)| word.contains(first_word)).unwrap_or(0);
        if at == 0 {
            // Some phones and apps put their own name before a browser's header.
            let is_phone = self.is_mobile || holds(&self.lower, "midp browser netfront symbian");
            let is_office = holds(&self.lower, "outlook office ms-office");
            return !is_phone && !is_office;
        }
        if self.words[at - 1].1 == "compatible" {
            return !lists("aol icab netscape omniweb", name);
        }
        if self.is_mobile || lists(PEOPLES_WORDS, name) {
            return false;
        }
        // Browsers that are built on another add their name with a version.
        let is_bare_tail = at + 1 == self.words.len()
            && !self.words[at].1.contains(['/', '.', '_'])
            && name.len() > 3
            && self.words[at - 1].1.starts_with("safari/");
        (is_bare_tail && !self.lower.contains("tv"))
            || (self.lower.starts_with("mozilla") && !holds(&self.lower, PLATFORMS))
    }
}

/// `example.com` or `example.com/bot`, but not `com.example.app` or `.NET`.
fn is_domain(word: &str) -> bool {
    let host = word.split('/').next().unwrap_or(word).trim_end_matches(['>', '.']);
    let is_reversed =
        ["com.", "org.", "net.", "jp.", "de.", "ru."].iter().any(|start| host.starts_with(start));
    !is_reversed
        && host.rsplit_once('.').is_some_and(|(name, last)| name.len() > 1 && lists(DOMAINS, last))
}

//! The list in a robots meta tag or an `X-Robots-Tag` header.

use std::time::SystemTime;

use doorsign::{Crawler, Preference, Use, excerpt};

use crate::{ImagePreview, date};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Directive {
    All,
    None,
    Index,
    NoIndex,
    Follow,
    NoFollow,
    NoArchive,
    NoSnippet,
    NoTranslate,
    NoImageIndex,
    IndexIfEmbedded,
    NoAi,
    NoImageAi,
    Use(Use, Preference),
    /// Known, but it restricts nothing that is reported.
    Harmless,
    /// `None` is no limit.
    MaxSnippet(Option<u64>),
    MaxVideoPreview(Option<u64>),
    MaxImagePreview(ImagePreview),
    UnavailableAfter(SystemTime),
}

fn flag(word: &str) -> Option<Directive> {
    Some(match word.to_ascii_lowercase().as_str() {
        "all" => Directive::All,
        "none" => Directive::None,
        "index" => Directive::Index,
        "noindex" => Directive::NoIndex,
        "follow" => Directive::Follow,
        "nofollow" => Directive::NoFollow,
        "noarchive" | "nocache" => Directive::NoArchive,
        "nosnippet" => Directive::NoSnippet,
        "notranslate" => Directive::NoTranslate,
        "noimageindex" => Directive::NoImageIndex,
        "indexifembedded" => Directive::IndexIfEmbedded,
        "noai" | "noml" => Directive::NoAi,
        "noimageai" => Directive::NoImageAi,
        "archive"
        | "snippet"
        | "noodp"
        | "noydir"
        | "noyaca"
        | "nositelinkssearchbox"
        | "nopagereadaloud" => Directive::Harmless,
        _ => return None,
    })
}

/// Reads a valued directive's value, or gives `None` if it makes no sense.
type ValueReader = fn(&str) -> Option<Directive>;

fn valued(word: &str) -> Option<ValueReader> {
    fn limit(value: &str) -> Option<Option<u64>> {
        if value == "-1" { Some(None) } else { value.parse().ok().map(Some) }
    }
    Some(match word.to_ascii_lowercase().replace('_', "-").as_str() {
        "max-snippet" => |value| limit(value).map(Directive::MaxSnippet),
        "max-video-preview" => |value| limit(value).map(Directive::MaxVideoPreview),
        "max-image-preview" => |value| ImagePreview::named(value).map(Directive::MaxImagePreview),
        "unavailable-after" => |value| date::parse_date(value).map(Directive::UnavailableAfter),
        _ => return None,
    })
}

/// Bing's directives, whose value is one word.
fn use_named(word: &str) -> Option<Use> {
    match word.to_ascii_lowercase().replace('_', "-").as_str() {
        "ai-training" => Some(Use::TrainAi),
        "ai-grounding" => Some(Use::AiInput),
        _ => None,
    }
}

fn is_directive(word: &str) -> bool {
    flag(word).is_some() || valued(word).is_some() || use_named(word).is_some()
}

/// Whether an unknown word starts as directives with a value do.
fn sounds_valued(word: &str) -> bool {
    ["max-", "ai-"].iter().any(|start| word.to_ascii_lowercase().starts_with(start))
}

/// One item of a list.
pub(crate) enum Item<'a> {
    Directive(Directive),
    /// What follows is for this robot alone.
    Robot(&'a str),
    /// What was wrong with it, as a clause.
    Problem(String),
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '，' | '"' | '\'')
}

/// The next word, and the text after it.
fn next_word(text: &str) -> (&str, &str) {
    let text = text
        .trim_start_matches(|character| is_separator(character) || matches!(character, ':' | '='));
    text.split_at(
        text.find(|character| is_separator(character) || matches!(character, ':' | '='))
            .unwrap_or(text.len()),
    )
}

/// Calls `visit` for each item. Only a header can name robots, and for one `is_own_name` tells the
/// names of the robot that reads it.
pub(crate) fn parse<'a>(
    mut text: &'a str,
    is_own_name: Option<&dyn Fn(&str) -> bool>,
    mut visit: impl FnMut(Item<'a>),
) {
    loop {
        let (word, rest) = next_word(text);
        if word.is_empty() {
            return;
        }
        let from_word = &text[text.len() - rest.len() - word.len()..];
        let item;
        (item, text) = if let Some(directive) = flag(word) {
            (Item::Directive(directive), rest)
        } else if let Some(read) = valued(word) {
            read_value(word, read, rest)
        } else if let Some(purpose) = use_named(word) {
            read_use(word, purpose, rest)
        } else if let Some((robot, rest)) = is_own_name.and_then(|own| robot_name(from_word, own)) {
            (Item::Robot(robot), rest)
        } else {
            let rest =
                own_value(rest).filter(|_| sounds_valued(word)).map_or(rest, |(_, rest)| rest);
            (Item::Problem(format!("{} is no known directive", excerpt(word.as_bytes()))), rest)
        };
        visit(item);
    }
}

/// The name before a colon, which may be a few words (`Sogou web spider`), and the text after it.
fn robot_name<'a>(text: &'a str, is_own: &dyn Fn(&str) -> bool) -> Option<(&'a str, &'a str)> {
    const LONGEST: usize = 64;

    let (colon, _) = text
        .char_indices()
        .take(LONGEST)
        .find(|&(_, character)| matches!(character, ':' | ',' | ';'))?;
    let (name, rest) = (text[..colon].trim_end(), text[colon..].strip_prefix(':')?);
    let lower = name.to_ascii_lowercase();
    let is_surely_robot = is_own(name)
        || Crawler::find(name).is_some()
        || ["bot", "spider", "crawler"].iter().any(|kind| lower.ends_with(kind));
    // In "foo: bar, noindex" the word is an unknown directive, and must not hide the rest.
    let is_robot = is_surely_robot || (is_directive(next_word(rest).0) && !sounds_valued(name));
    (is_robot && !name.split_whitespace().any(is_directive)).then_some((name, rest))
}

/// The word after a colon, unless it can only be the next directive, and the text after it.
fn own_value(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start().strip_prefix([':', '='])?;
    let (value, rest) = next_word(text);
    let may_be_value = matches!(flag(value), Some(Directive::All | Directive::None));
    let is_apart = text.trim_start().starts_with([',', ';']);
    (!is_apart && (may_be_value || !is_directive(value))).then_some((value, rest))
}

fn read_use<'a>(name: &str, purpose: Use, text: &'a str) -> (Item<'a>, &'a str) {
    let (value, rest) = own_value(text).unwrap_or(("", text));
    let item = match value.to_ascii_lowercase().as_str() {
        "allow" => Item::Directive(Directive::Use(purpose, Preference::Allow)),
        // The second spares only Microsoft's own products.
        "disallow" | "disallowextended" => {
            Item::Directive(Directive::Use(purpose, Preference::Disallow))
        }
        _ => Item::Problem(format!("{} makes no sense for {name}", excerpt(value.as_bytes()))),
    };
    (item, rest)
}

/// A date holds spaces and commas, so the value is the longest run of words that makes sense.
fn read_value<'a>(name: &str, read: ValueReader, text: &'a str) -> (Item<'a>, &'a str) {
    const MOST_WORDS: usize = 7;

    let text = text.trim_start_matches(|character: char| {
        character.is_whitespace() || matches!(character, ':' | '=' | '"' | '\'')
    });
    let (mut ends, mut end) = (Vec::new(), 0);
    while ends.len() < MOST_WORDS {
        let start = text.len() - text[end..].trim_start_matches(is_separator).len();
        let word = text[start..].split(is_separator).next().unwrap_or_default();
        let head = next_word(word).0;
        // `none` is a directive, and also a value of max-image-preview.
        let starts_item =
            is_directive(head) || (word.contains(':') && word.starts_with(char::is_alphabetic));
        if word.is_empty()
            || (starts_item && read(word).is_none())
            || (ends.is_empty() && start > 0)
        {
            break;
        }
        end = start + word.len();
        ends.push(end);
    }
    // Words after the value are items of their own only if a comma sets them apart.
    let stands_alone = |&end: &usize| {
        Some(&end) == ends.last() || text[end..].trim_start().starts_with([',', ';'])
    };
    let sensible = ends
        .iter()
        .rev()
        .filter(|end| stands_alone(end))
        .find_map(|&end| Some((read(&text[..end])?, end)));
    match sensible {
        Some((directive, end)) => (Item::Directive(directive), &text[end..]),
        None => {
            let is_whole =
                |end: &&usize| stands_alone(end) && !(**end <= 9 && date::is_weekday(text));
            let end = ends.iter().find(is_whole).map_or(end, |&end| end);
            (
                Item::Problem(format!(
                    "{} makes no sense for {name}",
                    excerpt(&text.as_bytes()[..end])
                )),
                &text[end..],
            )
        }
    }
}

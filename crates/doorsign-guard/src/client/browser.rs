//! The headers of today's browsers, which nearly every request has, and which need no search.

/// What may stand in the first brackets, beside digits, spaces and `;._`.
pub const SYSTEM: &str = "Windows NT|Win64|WOW64|x64|Macintosh|Intel|Mac OS X|X11|Linux|x86_64|\
    aarch64|Ubuntu|CrOS|iPhone|iPad|CPU|OS|like|Android|Mobile|Tablet|rv:";
/// Before an Android's version and its model, which can be any text: `M BOT 54`.
pub const ANDROID: &str = "Linux; Android ";
/// What may follow the brackets, each with or without a version.
pub const PRODUCTS: &str = "AppleWebKit|(KHTML, like Gecko)|Chrome|Safari|Mobile|Version|Gecko|\
    Firefox|EdgA|EdgiOS|Edg|OPR|SamsungBrowser|YaBrowser|CriOS|FxiOS|GSA";

fn after_one_of<'a>(words: &str, text: &'a str) -> Option<&'a str> {
    words.split('|').find_map(|word| text.strip_prefix(word))
}

fn is_system(mut text: &str) -> bool {
    let on_android = text.strip_prefix(ANDROID).and_then(|rest| rest.split_once(';'));
    if let Some((version, model)) = on_android
        && version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && !model.strip_suffix("; wv").unwrap_or(model).contains(';')
    {
        return true;
    }
    loop {
        text = text.trim_start_matches(|next: char| next.is_ascii_digit() || " ;._".contains(next));
        match after_one_of(SYSTEM, text) {
            Some(rest) => text = rest,
            None => return text.is_empty(),
        }
    }
}

/// Whether a header has nothing but a browser's usual parts.
pub fn is_usual(header: &str) -> bool {
    let parts = header.strip_prefix("Mozilla/5.0 (").and_then(|rest| rest.split_once(')'));
    let Some((system, mut rest)) = parts else { return false };
    while let Some(after) = rest.strip_prefix(' ').and_then(|rest| after_one_of(PRODUCTS, rest)) {
        rest = after.trim_start_matches(|next: char| next.is_ascii_digit() || "/.E".contains(next));
    }
    rest.is_empty() && is_system(system)
}

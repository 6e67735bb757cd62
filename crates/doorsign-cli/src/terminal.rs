//! Text for people: colours, notes on stderr, and the taming of other people's text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::Write;

use anstyle::{AnsiColor, Style};
use doorsign::Verdict;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const MIXED: Style = AnsiColor::Yellow.on_default().bold();
pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// A value in a style. A width pads the value, not its escape codes.
pub struct Styled<T>(pub Style, pub T);

impl<T: Display> Display for Styled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, value) = self;
        write!(f, "{}", style.render())?;
        value.fmt(f)?;
        write!(f, "{}", style.render_reset())
    }
}

pub fn styled_verdict(verdict: Verdict) -> Styled<Verdict> {
    let style = match verdict {
        Verdict::Allow => GOOD,
        Verdict::Wait => MIXED,
        _ => BAD,
    };
    Styled(style, verdict)
}

/// Whether a terminal would act on this character, or reorder text around it, rather than show it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` with such characters spelt out.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut spelt = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unsafe(character) {
            spelt.extend(character.escape_default());
        } else {
            spelt.push(character);
        }
    }
    spelt.into()
}

fn say(label: Styled<&str>, message: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(anstream::stderr(), "{label} {}", safe(&message.to_string()));
}

pub fn warning(message: impl Display) {
    say(Styled(MIXED, "warning:"), message);
}

pub fn note(message: impl Display) {
    say(Styled(HEADING, "note:"), message);
}

pub fn error(message: impl Display) {
    say(Styled(BAD, "error:"), message);
}

/// "1 line" or "3 lines".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A few names, and how many more there are.
pub fn some_names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(safe).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

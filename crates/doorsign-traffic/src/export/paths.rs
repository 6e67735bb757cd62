//! A policy's rules as regular expressions over a path as it was sent.

use std::cmp::Reverse;

use doorsign::Policy;
use doorsign::inspect::Inspector;

use doorsign_guard::Error;

use super::{LONGEST_REGEX, joined, literal, too_large};

/// Each costs a pass over the path, for each of a robot's requests.
const MOST_WILDCARDS: usize = 3000;
/// The digits of the escapes that stand for a letter, a digit or one of `-._~`.
const UNRESERVED: &str = r"(?i:2[DE]|3\d|[46][1-9A-F]|[57][0-9A]|5F|7E)";

const ODD_SLASH: &str = r"%2[Ff]|%5[Cc]|\x5C";
const DOT: &str = r"(?:\.|%2[Ee])";

/// One step of [`doorsign_guard::path::resolved`], if its two groups are joined by `/`.
pub(super) fn step() -> String {
    let slash = format!("(?:/|{ODD_SLASH})");
    let one_dot = format!(r"{DOT}(?={slash}|\?|$)");
    let run = format!("(?!/(?!{slash}|{one_dot}))(?:{slash}(?:{one_dot})?+)++");
    let climb = format!(r"(?:/(?:(?!{ODD_SLASH})[^/?])*+|^)/{DOT}{{2}}(?:{slash}|(?=\?|$))");
    format!("([^?]*?)(?:{run}|{climb})(.*)")
}

/// Matches at the start of a path that has a `.` or `..` segment.
pub(super) fn dotted() -> String {
    format!(r"[^?]*?(?:/|{ODD_SLASH}){DOT}{{1,2}}(?:[/?]|{ODD_SLASH}|$)")
}

/// One rule, or several that follow each other and have one verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Test {
    pub allows: bool,
    /// To be matched at the start of the path.
    pub regex: String,
    /// The line, if it is one rule.
    pub line: Option<u32>,
}

/// The same tests in fewer expressions, which no longer know their lines.
pub(super) fn merged(tests: &[Test]) -> Vec<Test> {
    let merge = |run: &[Test]| {
        let (allows, line) = (run[0].allows, run[0].line.filter(|_| run.len() == 1));
        let any = joined(run.iter().map(|test| test.regex.clone()), LONGEST_REGEX - 200);
        any.into_iter().map(move |any| Test { allows, regex: format!("(?:{any})"), line })
    };
    tests.chunk_by(|left, right| left.allows == right.allows).flat_map(merge).collect()
}

/// Expressions for the paths that a policy of Disallow rules alone disallows.
pub(super) fn matching(policy: &Policy, notes: &mut Vec<String>) -> Result<Vec<String>, Error> {
    Ok(merged(&tests(policy, notes)?).into_iter().map(|test| test.regex).collect())
}

/// The strongest rule first, so that the first match decides.
pub(super) fn tests(policy: &Policy, notes: &mut Vec<String>) -> Result<Vec<Test>, Error> {
    let inspector = Inspector(policy);
    let mut rules = inspector.rules();
    rules.sort_by_key(|rule| Reverse(rule.rank));
    rules.truncate(rules.iter().rposition(|rule| !rule.allows).map_or(0, |last| last + 1));
    if rules.iter().flat_map(|rule| rule.pattern).filter(|&&byte| byte == b'*').count()
        > MOST_WILDCARDS
    {
        return Err(too_large(format_args!(
            "one robot's rules have over {MOST_WILDCARDS} wildcards"
        )));
    }
    let test = |rule: &doorsign::inspect::Compiled<'_>| {
        let (mut spelt, line) = (regex(rule.pattern, inspector, true), rule.rule.line());
        if spelt.len() > LONGEST_REGEX - 200 {
            spelt = regex(rule.pattern, inspector, false);
            notes.push(format!("line {line} is so long that it matches only its usual spelling"));
        }
        if spelt.len() > LONGEST_REGEX - 200 {
            return Err(too_large(format_args!("line {line} is too long")));
        }
        Ok(Test { allows: rule.allows, regex: spelt, line: Some(line) })
    };
    rules.iter().map(test).collect()
}

/// Each text after a `*` is taken at its first place, for good. That finds a match if there is
/// one, and leaves nothing to backtrack into.
fn regex(pattern: &[u8], inspector: Inspector<'_>, in_any_spelling: bool) -> String {
    let (body, is_anchored) =
        pattern.strip_suffix(b"$").map_or((pattern, false), |body| (body, true));
    let decodes = !inspector.keeps(b"/%61");
    let parts: Vec<&[u8]> = body.split(|&byte| byte == b'*').collect();
    let mut regex = String::new();
    for (place, part) in parts.iter().enumerate() {
        let mut text: String = if in_any_spelling {
            spellings(part, inspector)
        } else {
            part.iter().copied().map(literal).collect()
        };
        // The `6` of `*6` is not the one in `%61`, which is an `a`.
        if place > 0 && decodes && part.first().is_some_and(u8::is_ascii_hexdigit) {
            text = format!("(?<!%(?={UNRESERVED}))(?<!%(?={UNRESERVED}).){text}");
        }
        if is_anchored && place + 1 == parts.len() && (place == 0 || !part.is_empty()) {
            text.push('$');
        }
        match place {
            0 => regex += &text,
            _ if text.is_empty() => {}
            _ => regex += &format!("(?>.*?{text})"),
        }
    }
    regex
}

/// Matches whatever the engine would bring to the form of `text`. The engine is asked which those are.
fn spellings(mut text: &[u8], inspector: Inspector<'_>) -> String {
    let is_kept = |spelling: &[u8]| inspector.keeps(&[b"/x", spelling].concat());
    let escape = |byte: u8| {
        let digits = format!("{byte:02X}").into_bytes().into_iter().map(char::from);
        let digits = digits.map(|digit| match digit {
            'A'..='F' => format!("[{digit}{}]", digit.to_ascii_lowercase()),
            _ => digit.into(),
        });
        format!("%{}", digits.collect::<String>())
    };
    let mut regex = String::new();
    while let [byte, rest @ ..] = text {
        let digits = rest
            .get(..2)
            .filter(|digits| *byte == b'%' && digits.iter().all(u8::is_ascii_hexdigit));
        let escaped =
            digits.and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        regex += &match escaped {
            Some(byte) if is_kept(&[byte]) || byte == b'#' => escape(byte),
            Some(byte) => format!("(?:{}|{})", escape(byte), literal(byte)),
            // Google's dialect leaves a `"` in a rule as it is, but escapes it in a path.
            None if !is_kept(&[*byte]) => "(?!)".into(),
            None if *byte == b'%' && !is_kept(b"%61") => format!("%(?!{UNRESERVED})"),
            None if is_kept(format!("%{byte:02X}").as_bytes()) => literal(*byte),
            None => format!("(?:{}|{})", literal(*byte), escape(*byte)),
        };
        text = &text[if escaped.is_some() { 3 } else { 1 }..];
    }
    regex
}

//! nginx's `log_format` and Apache's `LogFormat`, as literal text and fields.

use super::field::Field;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Piece {
    Text(char),
    Field(Field),
}

/// Reads what follows a `$` or a `%`, and gives the rest.
type ReadVariable = fn(&str) -> (Vec<Piece>, &str);

/// Reads a format, or the whole directive that defines it.
pub(super) fn pieces(written: &str) -> Vec<Piece> {
    let format = without_directive(written.trim()).replace("\\\"", "\"").replace("\\t", "\t");
    let format = format
        .replace("$uri$is_args$args", "$request_uri")
        .replace("$uri$is_args$query_string", "$request_uri")
        .replace("%U%q", "%U");
    let (mark, variable): (char, ReadVariable) =
        if format.contains('$') { ('$', nginx_variable) } else { ('%', apache_variable) };
    let (mut pieces, mut rest) = (Vec::new(), &*format);
    while let Some((text, after)) = rest.split_once(mark) {
        let (found, after) = variable(after);
        pieces.extend(text.chars().map(Piece::Text).chain(found));
        rest = after;
    }
    pieces.extend(rest.chars().map(Piece::Text));
    pieces
}

/// The quoted strings of a directive, joined.
fn without_directive(written: &str) -> String {
    let is_directive = ["log_format", "logformat"].iter().any(|name| {
        written.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
    });
    if !is_directive && !written.starts_with('\'') {
        return written.to_owned();
    }
    let (mut format, mut quote, mut characters) = (String::new(), None, written.chars());
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (None, _) => {}
            (Some(_), '\\') => format.extend([character].into_iter().chain(characters.next())),
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => format.push(character),
        }
    }
    format
}

fn named(name: &str) -> Field {
    Field::named(name.bytes()).map_or(Field::Other, |(field, _)| field)
}

fn nginx_variable(text: &str) -> (Vec<Piece>, &str) {
    let is_end = |next: char| !next.is_ascii_alphanumeric() && next != '_';
    let braced = text.strip_prefix('{').and_then(|inner| inner.split_once('}'));
    let (name, rest) = braced.unwrap_or(text.split_at(text.find(is_end).unwrap_or(text.len())));
    let field = match name {
        "" => return (vec![Piece::Text('$')], rest),
        "leading" => Field::Leading,
        "extras" => Field::Extras,
        "captures" => Field::Captures,
        "kept_user_agent" => Field::KeptUserAgent,
        "number" => Field::Number,
        name => named(name),
    };
    (vec![Piece::Field(field)], rest)
}

/// <https://httpd.apache.org/docs/2.4/mod/mod_log_config.html#formats>
fn apache_variable(text: &str) -> (Vec<Piece>, &str) {
    let is_modifier = |next: char| next.is_ascii_digit() || "<>!,".contains(next);
    let text = text.trim_start_matches(is_modifier);
    let braced = text.strip_prefix('{').and_then(|inner| inner.split_once('}'));
    let (argument, rest) = braced.unwrap_or(("", text));
    let mut rest = rest.trim_start_matches(is_modifier).chars();
    let field = match rest.next() {
        None | Some('%') => return (vec![Piece::Text('%')], rest.as_str()),
        Some('t') if argument.is_empty() => {
            let time = [Piece::Text('['), Piece::Field(Field::Time), Piece::Text(']')];
            return (time.into(), rest.as_str());
        }
        Some('t') if argument.ends_with("_frac") || argument == "%z" => Field::Other,
        Some('t') => Field::Time,
        Some('a' | 'h') => Field::Address,
        Some('v' | 'V') => Field::Host,
        Some('r') => Field::RequestLine,
        Some('m') => Field::Method,
        Some('U') => Field::Path,
        Some('q') => Field::Query,
        Some('s') => Field::Status,
        Some('b' | 'B' | 'O') => Field::Bytes,
        Some('i') => named(&format!("http{argument}")),
        Some(_) => Field::Other,
    };
    (vec![Piece::Field(field)], rest.as_str())
}

//! What terminals and log collectors put around a line, and what servers write between requests.

use std::borrow::Cow;

/// The line without the escapes that colour it.
pub(super) fn without_colours(line: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1B, line.as_bytes()).is_none() {
        return line.into();
    }
    let mut parts = line.split("\x1B[");
    let first = parts.next();
    let rest = parts.map(|part| {
        part.split_once(|end: char| end.is_ascii_alphabetic()).map_or("", |(_, text)| text)
    });
    first.into_iter().chain(rest).collect::<String>().into()
}

/// The line without one prefix: Compose's `web-1 | `, Kubernetes' or Docker's time, or syslog's.
pub(super) fn without_prefix(line: &str) -> Option<&str> {
    let head = &line[..line.find(['"', '{']).unwrap_or(line.len())];
    let after = |mark: &str| head.find(mark).map(|at| at + mark.len());
    let after_time = || {
        let (first, _) = head.split_once(' ')?;
        (first.starts_with("[pod/") || super::time::parse(first).is_some()).then_some(first.len())
    };
    let end =
        after("| ").or_else(|| after(" stdout F ")).or_else(|| after(": ")).or_else(after_time)?;
    Some(line[end..].trim_start())
}

/// Caddy's console format: the time, the level, the logger, a message and JSON, divided by tabs.
pub(super) fn console(line: &str) -> Option<(&str, &str)> {
    let (head, object) = line.split_at(line.find("\t{")?);
    let first = head.split('\t').next().filter(|_| head.contains("http.log.access"))?;
    // A prefix may stand before the time, which has at most one space.
    let starts = first.rmatch_indices(' ').map(|(at, _)| at + 1).chain([0]).take(2);
    let time = starts.map(|at| &first[at..]).find(|time| super::time::parse(time).is_some());
    Some((time.unwrap_or(first), &object[1..]))
}

/// Whether a line that is no request is a server's message about itself.
pub(super) fn is_notice(line: &str) -> bool {
    const MARKS: [&str; 28] = [
        "[notice]",
        "[warn]",
        "[error]",
        "[crit]",
        "[alert]",
        "[emerg]",
        "[info]",
        ":notice]",
        ":warn]",
        ":error]",
        ":info]",
        "[NOTICE]",
        "[WARNING]",
        "[ALERT]",
        "[INFO]",
        "AH0",
        "entrypoint",
        ".sh: ",
        "\tINFO\t",
        "\tWARN\t",
        "\tERROR\t",
        " INF ",
        " WRN ",
        " ERR ",
        "level=",
        "logfile turned over",
        "SSL handshake failure",
        "Attaching to ",
    ];
    let head = doorsign_guard::clipped(line, 120);
    let is_haproxys = head.contains("Proxy ") || head.contains("Server ");
    line.starts_with('#')
        || MARKS.iter().any(|mark| head.contains(mark))
            && (!may_be_request(line) || line.contains("request: \""))
        || is_haproxys && !may_be_request(line)
}

/// Whether a second request begins in it. A client cannot fake that, since its quotes are escaped.
pub(super) fn is_glued(line: &str) -> bool {
    let begins = |&at: &usize| {
        let Some(rest) = line[at..].strip_prefix("] \"") else { return false };
        let method = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        method > 2 && rest[method..].starts_with(" /")
    };
    let last = memchr::memrchr_iter(b']', line.as_bytes()).find(begins);
    last.is_some_and(|at| line[..at].contains("] \""))
}

/// Whether a line that could not be read may hide a request.
pub(super) fn may_be_request(line: &str) -> bool {
    line.starts_with('{')
        || ["GET", "POST", "HEAD", " HTTP/", " - - "].iter().any(|part| line.contains(part))
}

use doorsign::syntax::Key;

use super::{Check, Rule};
use crate::Severity;
use crate::context::Context;
use crate::phrase::templates;
use crate::report::Report;
use crate::spot::Spot;

pub(super) static RULE: Rule = Rule {
    code: "secret-path",
    severity: Severity::Warning,
    what: "A disallowed path looks like a secret. It is a note where only a word suggests that.",
    why: "robots.txt is public and no lock. It shows everyone where to look.",
    templates: TEMPLATES,
    bad: "User-agent: *\nDisallow: /backup/customers.sql\n",
    good: "User-agent: *\nDisallow: /a\n",
    check: Check::Own(check),
};

templates! {
    MESSAGE = "secret-path": "this tells everyone where something secret may be";
    HELP = "secret-path.help": "protect it with a password or take it off the server, and remove the rule";
}

fn check(context: &Context<'_>, report: &mut Report<'_>) {
    const WORDS: [&str; 12] = [
        "apikey",
        "env",
        "backup",
        "backups",
        "confidential",
        "credentials",
        "htpasswd",
        "passwd",
        "passwords",
        "secret",
        "secrets",
        "ssh",
    ];
    const FILES: [&str; 8] =
        [".sql", ".sql.gz", ".env", ".pem", ".key", ".kdbx", "id_rsa", "passwords.txt"];

    for (record, pattern) in context.records(|key| key == Key::Disallow) {
        let path = String::from_utf8_lossy(pattern).to_ascii_lowercase();
        // A wildcard names a kind of file, and `/.env` is where everyone looks anyway.
        let names_file = !path.contains('*')
            && !path.starts_with("/.env")
            && FILES.iter().any(|file| path.trim_end_matches('$').ends_with(file));
        // In an article's address, such words are just words.
        let segments = path.split('/').filter(|segment| segment.matches('-').count() < 3);
        let has_word = segments
            .flat_map(|segment| segment.split(|letter: char| !letter.is_ascii_alphabetic()))
            .any(|word| WORDS.contains(&word));
        if names_file || has_word {
            report.add(Spot::Value(record.line), MESSAGE, HELP).harmless_if(!names_file);
        }
    }
}

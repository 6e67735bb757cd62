//! A path, old rules and new rules, separated by `~`. No change may be missed or invented.

#![no_main]

use doorsign::{Dialect, Policy};
use doorsign_lint::{ChangeKind, Differ};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [path, old, new] = input.splitn(3, |&byte| byte == b'~').collect::<Vec<_>>()[..] else {
        return;
    };
    let files = [old, new].map(|rules| [b"User-agent: *\nDisallow: ", rules].concat());
    let agent = ["a", "Googlebot", "Baiduspider"][input.len() % 3];
    let differ = Differ::new().agents([agent]);
    let policies = files.each_ref().map(|file| Policy::parse_as(file, agent, Dialect::Auto));
    let verdicts =
        |url: &[u8]| policies.each_ref().map(|policy| policy.check(url).verdict().as_str());

    assert!(differ.diff(&files[0], &files[0]).changes.is_empty());
    let diff = differ.diff(&files[0], &files[1]);
    let rules: Vec<_> =
        diff.changes.iter().filter(|change| change.kind == ChangeKind::Rule).collect();
    for change in &rules {
        let said = [&change.old, &change.new].map(|verdict| verdict.as_deref().unwrap());
        let url = format!("https://example.com{}", change.path.as_deref().unwrap());
        assert!(said[0] != said[1] && said == verdicts(url.as_bytes()), "{change:?}");
    }
    let [before, after] = verdicts(&[b"https://example.com/", path].concat());
    if before != after && diff.undecided.is_empty() {
        assert!(rules.iter().any(|change| change.new.as_deref() == Some(after)), "{diff:?}");
    }
});

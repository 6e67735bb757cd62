//! A table of URLs, in each text format. Filtering what `filter` kept must keep all of it.

#![no_main]

use doorsign_bulk::{Captures, Filter, Job};

libfuzzer_sys::fuzz_target!(|table: &[u8]| {
    drop(doorsign_lint::Expectations::read(table));
    drop(doorsign_lint::UrlTable::read(table));

    let mut captures = Captures::new();
    captures.add_file("a.b", b"User-agent: *\nDisallow: /x\n");
    let (filter, folder) = (Filter::new(captures, ["Bot"]), tempfile::tempdir().unwrap());
    let extension = ["csv", "tsv", "jsonl", "txt"][table.len() % 4];
    let [input, once, twice] =
        ["input", "once", "twice"].map(|name| folder.path().join(name).with_extension(extension));
    std::fs::write(&input, table).unwrap();
    if Job::default().run(&filter, &[&input], &once, |_| {}).is_ok()
        && let Ok(again) = Job::default().run(&filter, &[&once], &twice, |_| {})
    {
        assert_eq!(again.count(doorsign_bulk::RowVerdict::Disallow), 0);
    }
});

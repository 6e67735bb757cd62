//! How long `diff` and `lint` take on real files.

use std::time::Instant;

use doorsign::Dialect;
use doorsign::syntax::{Line, Outline, Parts};
use doorsign_benches::read_workload;
use doorsign_lint::{Differ, Linter};

/// The file with the last byte of its middle rule changed.
fn changed(file: &[u8]) -> Option<Vec<u8>> {
    let outline = Outline::read(file, Dialect::Rfc9309);
    let rules: Vec<_> = outline
        .records
        .iter()
        .filter(|record| record.key.is_rule() && !outline.value(record).is_empty())
        .collect();
    let mut text = outline.text.bytes.to_vec();
    let line = Line::all(&text).nth(rules.get(rules.len() / 2)?.line as usize - 1)?.span;
    let end = line.start + Parts::of(&text[line]).content.end;
    text[end - 1] = if text[end - 1] == b'q' { b'z' } else { b'q' };
    Some(text)
}

fn print_times(job: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let [median, high, most] = [times.len() / 2, times.len() * 99 / 100, times.len() - 1]
        .map(|place| times[place] * 1000.0);
    println!(
        "| {job} of {} files: median, 99th percentile and slowest, ms | {median:.1}, {high:.0}, {most:.0} |",
        times.len()
    );
}

fn main() {
    let (mut diffs, mut lints, mut undecided) = (Vec::new(), Vec::new(), 0);
    for site in read_workload() {
        let start = Instant::now();
        std::hint::black_box(Linter::new().lint(&site.body));
        lints.push(start.elapsed().as_secs_f64());
        if let Some(new) = changed(&site.body) {
            let start = Instant::now();
            let diff = Differ::new().diff(&site.body, new);
            diffs.push(start.elapsed().as_secs_f64());
            if !diff.undecided.is_empty() {
                undecided += 1;
                eprintln!("undecided: the file for {}", site.urls[0]);
            }
        }
    }
    println!("| Figure | Measured |\n|---|--:|");
    print_times("Diff", diffs);
    println!("| Undecided diffs | {undecided} |");
    print_times("Lint", lints);
}

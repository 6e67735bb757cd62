use std::io::Read;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray};
use doorsign_bulk::read_column;
use doorsign_bulk::{Captures, Error, Filter, Job, RowVerdict, Summary};
use doorsign_testkit::server::gzip;
use parquet::arrow::ArrowWriter;

use crate::{BLOCK_X, write};

fn filter() -> Filter {
    let mut captures = Captures::new();
    captures.add_file("a.example", BLOCK_X.as_bytes());
    Filter::new(captures, ["Foo"])
}

fn run(
    name: &str,
    content: impl AsRef<[u8]>,
    out: &str,
    annotate: bool,
) -> Result<(String, Summary), Error> {
    let (folder, mut job) = (tempfile::tempdir().unwrap(), Job::default());
    job.annotate = annotate;
    let summary = job.run(
        &filter(),
        &[&write(folder.path(), name, content)],
        &folder.path().join(out),
        |_| (),
    );
    assert_eq!(
        folder.path().read_dir().unwrap().count(),
        1 + usize::from(summary.is_ok() && name != out)
    );
    let (summary, bytes) = (summary?, std::fs::read(folder.path().join(out)).unwrap());
    let mut text = String::new();
    match out.rsplit('.').next() {
        Some("gz") => flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut text),
        Some("zst") => zstd::Decoder::new(&bytes[..]).unwrap().read_to_string(&mut text),
        _ => (&bytes[..]).read_to_string(&mut text),
    }
    .unwrap();
    Ok((text, summary))
}

#[test]
fn rows_keep_their_order_and_none_is_lost_in_silence() {
    let rows: String = (0..40_000)
        .map(|row| {
            format!(
                "{}/{row}\n",
                ["https://a.example", "https://a.example/x", "https://b.example", "?"][row % 4]
            )
        })
        .collect();
    let kept: String = rows.lines().step_by(4).flat_map(|row| [row, "\n"]).collect();
    for (name, content, out) in [
        ("a.txt", rows.clone().into(), "b.txt.gz"),
        ("a.txt.gz", gzip(&rows), "b.txt.zst"),
        ("a.zst", zstd::encode_all(rows.as_bytes(), 0).unwrap(), "b"),
    ] {
        let (text, summary) = run(name, content, out, false).unwrap();
        assert!(text == kept);
        assert_eq!(
            (
                summary.kept,
                summary.dropped,
                summary.count(RowVerdict::Unknown),
                summary.invalid.count
            ),
            (10_000, 30_000, 10_000, 10_000)
        );
        assert!(summary.invalid.first.unwrap().ends_with("row 4"));
    }
}

#[test]
fn a_table_is_found_as_it_was_saved_and_keeps_its_columns() {
    let table = "\u{FEFF}Our links;;\r\n\r\nid; URL ;note\r\n007;https://a.example/a;\"x;\ny\"\r\n;;\r\n8;https://a.example/x\r\n";
    let utf16: Vec<u8> = table.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [table.as_bytes(), &utf16] {
        assert_eq!(
            run("a.csv", content, "b.csv", false).unwrap().0,
            "Our links;;\r\n\r\nid; URL ;note\n007;https://a.example/a;\"x;\ny\"\n"
        );
    }
    assert!(
        run("a.csv", table, "b.csv", true)
            .unwrap()
            .0
            .ends_with("y\";allow;;;;\n8;https://a.example/x;;disallow;Foo;Disallow: /x;2;\n")
    );
    assert_eq!(
        run("a.csv", "url\nhttps://a.example/a,b\n", "b.csv", false).unwrap().0,
        "url\n\"https://a.example/a,b\"\n"
    );
}

#[test]
fn json_lines_are_copied_as_they_are() {
    let rows = "{\"n\": 1.10, \"url\": \"https:\\/\\/a.example\\/a\"}\n{\"url\": \"https://a.example/x\"}\n{broken\n{\"url\": null}\n";
    assert_eq!(
        run("a.jsonl", rows, "b.jsonl", false).unwrap().0.trim_end(),
        rows.lines().next().unwrap()
    );
    let annotated = doorsign_testkit::json_lines(run("a.jsonl", rows, "b.jsonl", true).unwrap().0);
    assert_eq!(
        annotated.iter().map(|row| &row["robots_verdict"]).collect::<Vec<_>>(),
        ["allow", "disallow", "invalid", "invalid"]
    );
    assert_eq!(annotated[2]["robots_unreadable"], "{broken");
}

#[test]
fn what_cannot_be_done_leaves_no_output() {
    let problem = |name, content: &[u8], out| run(name, content, out, false).unwrap_err().problem;
    assert!(
        problem("a.csv", b"id;link\n1;x\n", "b.csv").ends_with("the columns are \"id\", \"link\"")
    );
    assert!(problem("a.jsonl", b"{\"link\": 1}\n", "b.jsonl").contains("\"link\""));
    assert!(problem("a.txt", b"https://a.example/\n", "a.txt").contains("overwrite"));
    assert!(problem("a.csv", b"url\n", "b.parquet").contains("format"));
    let packed =
        gzip((0..200_000).map(|row| format!("https://a.example/{row}\n")).collect::<String>());
    problem("a.txt.gz", &packed[..packed.len() - 100], "b.txt");
}

#[test]
fn parquet_with_any_one_byte_damaged_counts_every_row_or_gives_an_error() {
    let urls = StringArray::from_iter_values((0..9).map(|row| format!("a.example/{}", row % 2)));
    let numbers = Int32Array::from_iter((0..9).map(|row| (row > 2).then_some(row)));
    let columns: [(_, ArrayRef); 2] = [("url", Arc::new(urls)), ("n", Arc::new(numbers))];
    let rows = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
    writer.write(&rows).unwrap();
    let (whole, folder, filter) =
        (writer.into_inner().unwrap(), tempfile::tempdir().unwrap(), filter());

    let mut caught = 0;
    for (place, bits) in (0..whole.len()).flat_map(|place| [(place, 1), (place, 0x12)]) {
        let mut bytes = whole.clone();
        bytes[place] ^= bits;
        let input = write(folder.path(), "in.parquet", bytes);
        let listed = read_column(&input, "url", &mut |_| ());
        match Job::default().run(&filter, &[&input], &folder.path().join("out.parquet"), |_| ()) {
            Ok(summary) => assert!(
                summary.kept + summary.dropped == 9 && listed.is_ok(),
                "byte {place} ^ {bits}"
            ),
            Err(error) => caught += usize::from(error.problem.contains("is damaged")),
        }
    }
    assert!(caught > 0);
}

#[test]
fn a_folder_becomes_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["in/a.txt", "in/year=1/b.txt", "in/_SUCCESS"] {
        write(folder.path(), name, "https://a.example/x\nhttps://a.example/y\n");
    }
    let run = |out| {
        Job::default().run(
            &filter(),
            &[&folder.path().join("in")],
            &folder.path().join(out),
            |_| (),
        )
    };
    assert_eq!(run("out").unwrap().kept, 2);
    assert_eq!(
        std::fs::read(folder.path().join("out/year=1/b.txt")).unwrap(),
        b"https://a.example/y\n"
    );
    assert!(run("out").is_err() && run("in/out").is_err());
}

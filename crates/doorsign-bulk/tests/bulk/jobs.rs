use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use doorsign_bulk::{Captures, Filter, Job};
use doorsign_testkit::files_in;

use crate::{BLOCK_X, write};

const ROWS: &str = "{\"url\": \"https://a.example/x\"}\n{\"url\": \"https://a.example/y\"}\n";

fn filter(root: &Path, agent: &str) -> Filter {
    write(root, "captures/a.example.txt", BLOCK_X);
    Filter::new(Captures::read(&[root.join("captures")]).unwrap(), [agent])
}

#[test]
fn a_stopped_job_resumes_to_the_same_bytes_and_refuses_other_settings() {
    let (folder, mut job) = (tempfile::tempdir().unwrap(), Job::default());
    let (root, batches) = (folder.path(), AtomicU64::new(0));
    let [input, out, whole] = ["in", "out", "whole"].map(|name| root.join(name));
    for (name, text) in [
        ("0.jsonl", "{\"id\": 1}"),
        ("1.jsonl", ROWS),
        ("2.jsonl", ROWS),
        ("README.md", "#"),
        ("dataset_info.json", "{\n}"),
    ] {
        write(&input, name, text);
    }
    job.resume = true;
    let stop = |_| assert_eq!(batches.fetch_add(1, Ordering::Relaxed), 0, "stopped on purpose");
    assert!(
        catch_unwind(AssertUnwindSafe(|| job.run(&filter(root, "A"), &[&input], &out, stop)))
            .is_err()
    );
    // What a kill leaves besides: a draft, and half a line.
    write(&out, ".doorsign-abc/draft", "{");
    write(&out, ".doorsign.job", fs::read_to_string(out.join(".doorsign.job")).unwrap() + "{\"sha");

    let run = |agent, out: &Path| job.run(&filter(root, agent), &[&input], out, |_| ());
    let second = run("A", &out).unwrap();
    assert_eq!((second.resumed, second.kept, second.passed_over.len()), (1, 2, 2));
    assert_eq!(second.failed[0].path, Some(input.join("0.jsonl")));
    assert!(run("B", &out).unwrap_err().problem.contains("other settings (agents"));
    write(&input, "0.jsonl", ROWS);
    let (third, fresh) = (run("A", &out).unwrap(), run("A", &whole).unwrap());
    assert_eq!(
        (third.resumed, third.kept, &third.causes, third.agents["A"]),
        (2, 3, &fresh.causes, 3)
    );
    let bytes =
        |folder| files_in(folder).iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    assert_eq!(bytes(&out), bytes(&whole));
    write(root, "other/0.jsonl", ROWS);
    assert!(run("A", &root.join("other")).unwrap_err().problem.contains("not known"));
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_mode_spares_the_captures_and_takes_the_blame_for_a_write() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let (input, out) = (write(root, "a/in.jsonl", ROWS), write(root, "out.jsonl", ""));
    let run =
        |inputs: &[&Path], out: &Path| Job::default().run(&filter(root, "A"), inputs, out, |_| ());
    fs::set_permissions(&out, fs::Permissions::from_mode(0o600)).unwrap();
    run(&[&input], &out).unwrap();
    assert_eq!(out.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(
        run(&[&input], &root.join("captures/a.example.txt"))
            .unwrap_err()
            .problem
            .contains("captures")
    );
    let nowhere = root.join("no/out.jsonl");
    assert_eq!(run(&[&input], &nowhere).unwrap_err().path, Some(nowhere));
    run(&[&input, &write(root, "b/in.jsonl", ROWS)], &root.join("both")).unwrap();
    assert!(root.join("both/a/in.jsonl").exists() && root.join("both/b/in.jsonl").exists());
}

#[test]
fn tables_are_read_as_they_were_written() {
    let folder = tempfile::tempdir().unwrap();
    let (root, mut job) = (folder.path(), Job::default());
    let run = |job: &Job, name: &str, text: &str| {
        let (input, out) = (
            write(root, name, text.replace('@', "https://a.example/")),
            root.join(format!("out-{name}")),
        );
        let summary = job.run(&filter(root, "A"), &[&input], &out, |_| ()).unwrap();
        (fs::read_to_string(out).unwrap().replace("https://a.example/", "@"), summary)
    };
    for (name, text, kept) in [
        (
            "a.tsv",
            "text\turl\n\"open\t@a\nb\t@x\n5\"\t@c\n\"two\nlines\"\t@d\n",
            "text\turl\n\"open\t@a\n5\"\t@c\n\"two\nlines\"\t@d\n",
        ),
        ("a.tsv", "a dog\t@a\na door\t@x\n", "a dog\t@a\n"),
        ("a.csv", "@x\n@a\n", "@a\n"),
        (
            "a.jsonl",
            "{\"url\":\"@NaN\",\"n\":[NaN,-Infinity]}\n",
            "{\"url\":\"@NaN\",\"n\":[NaN,-Infinity]}\n",
        ),
    ] {
        assert_eq!(run(&job, name, text).0, kept);
    }
    (job.column, job.time_column) = ("a.b.url".to_owned(), Some("t".to_owned()));
    let row = |time| format!("{{\"a\":{{\"b\":{{\"url\":\"@a\"}}}},\"t\":\"{time}\"}}\n");
    let (_, summary) = run(
        &job,
        "a.jsonl",
        &(["01/03/2026", "2026/03/01", "1 Mar 2026"].map(row).concat() + "{\"a\":null}"),
    );
    assert_eq!((summary.kept, summary.invalid.count), (2, 2));
    assert!(summary.invalid.first.unwrap().contains("ambiguous"));

    job = Job::default();
    (job.annotate, job.evidence, job.prefix) = (true, true, "now_".to_owned());
    let (text, _) = run(&job, "a.csv", "url,robots_verdict\n@x,allow\n");
    assert!(
        text.contains(",now_group\n@x,allow,disallow,A,Disallow: /x,2,,disallow-rule,,sha1:"),
        "{text}"
    );
}

#[test]
fn a_table_is_never_passed_over_for_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let [input, out] = ["in", "out"].map(|name| folder.path().join(name));
    for name in ["0.jsonl", "part-00001", "part-r-00002", "1.jsonl.xz", "2.CSV.BZ2", "code.zip"] {
        write(&input, name, ROWS);
    }
    let (mut job, filter) = (Job::default(), filter(folder.path(), "A"));
    assert!(job.run(&filter, &[&input], &out, |_| ()).unwrap_err().problem.contains("unpack"));
    job.resume = true;
    let summary = job.run(&filter, &[&input], &out, |_| ()).unwrap();
    assert_eq!((summary.kept, summary.dropped, summary.failed.len()), (3, 3, 2));
    assert_eq!(summary.passed_over, [input.join("code.zip")]);
}

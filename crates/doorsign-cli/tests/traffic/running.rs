//! The guard as a service: reloads, restarts, logs and sites that are down.

use std::io::Read;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, SystemTime};

use doorsign_testkit::server::{Reply, Server};

use crate::servers::{Running, ask, free_port, guard};
use crate::{BROWSER, Folder, eventually};

const RULES: &str = "User-agent: *\nDisallow: /old\n";

fn refuses(guard: &Running, url: &str) -> bool {
    ask(guard, "MyBot", "192.0.2.1", url) == "403 disallow"
}

fn metric(guard: &Running, name: &str) -> u64 {
    let text = guard.get("/metrics", "curl").body;
    let value =
        text.lines().find_map(|line| line.strip_prefix("doorsign_guard_")?.strip_prefix(name));
    value.map_or(0, |value| value.trim().parse().unwrap())
}

fn faults(guard: &Running, kind: &str) -> u64 {
    metric(guard, &format!("faults_total{{kind=\"{kind}\"}}"))
}

#[test]
fn no_accident_and_no_restart_lifts_a_rule() {
    let folder = Folder::with(&[("robots.txt", RULES)]);
    let file = std::fs::File::options().write(true).open(folder.path().join("robots.txt")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(900_000)).unwrap();
    let flags = "--robots robots.txt --enforce --grace 86400";
    let first = guard(&folder, flags);
    folder.write("robots.txt", "");
    eventually(|| faults(&first, "file") == 1);
    assert!(refuses(&first, "a/old"));

    folder.write("robots.txt", format!("{RULES}Disallow: /new\n"));
    eventually(|| {
        folder.read(&format!("{}.err", first.port)).contains(r#""added_lines":"Disallow: /new"#)
    });
    assert_eq!(metric(&first, "reloads_total"), 1);
    drop(first);
    folder.write("robots.txt", format!("{RULES}Disallow: /new\n# A comment\n"));
    let second = guard(&folder, flags);
    assert_eq!(["a/old", "a/new"].map(|url| refuses(&second, url)), [true, false]);
}

#[test]
fn a_site_may_be_down_or_lose_its_file_when_the_guard_starts() {
    let status = Arc::new(AtomicU16::new(503));
    let served = status.clone();
    let site = Server::start(move |_| match served.load(Ordering::Relaxed) {
        200 => Reply::ok(RULES),
        status => Reply::status(status),
    });
    let (folder, flags) = (Folder::with(&[]), format!("--robots {} --enforce", site.url("")));
    let first = guard(&folder, &flags);
    assert!(!refuses(&first, "a/old"));
    assert_eq!(faults(&first, "host"), 1);
    status.store(200, Ordering::Relaxed);
    eventually(|| folder.read(&format!("{}.err", first.port)).contains("using the file"));
    assert!(refuses(&first, "a/old"));
    for fault in [503, 404, 403] {
        status.store(fault, Ordering::Relaxed);
        let next = guard(&folder, &flags);
        eventually(|| faults(&next, "file") == 1);
        assert!(refuses(&next, "a/old"), "{fault}");
    }
    Folder::with(&[]).run(&format!("guard {flags}")).assert_ends(2, "403");
}

#[cfg(target_os = "linux")]
#[test]
fn thousands_of_sites_take_a_few_threads() {
    let folder = Folder::with(&[("robots.txt", RULES)]);
    let sites: Vec<_> =
        (0..2500).map(|site| format!("--robots s{site}.example=robots.txt")).collect();
    let guard = guard(&folder, &format!("--enforce {}", sites.join(" ")));
    assert!(refuses(&guard, "s2499.example/old"));
    let threads = std::fs::read_dir(format!("/proc/{}/task", guard.id())).unwrap().count();
    assert!(threads < 10 + 2 * std::thread::available_parallelism().unwrap().get(), "{threads}");
}

#[test]
fn the_log_is_appended_to_and_opened_again_on_sighup() {
    let folder = Folder::with(&[("robots.txt", RULES), ("guard.log", "earlier\n")]);
    let guard = guard(&folder, "--robots robots.txt --enforce --log guard.log");
    refuses(&guard, "a/first");
    eventually(|| folder.read("guard.log").contains("/first"));
    std::fs::rename(folder.path().join("guard.log"), folder.path().join("guard.log.1")).unwrap();
    guard.signal("HUP");
    eventually(|| refuses(&guard, "a/old") && folder.read("guard.log").contains("/old"));
    assert!(folder.read("guard.log.1").starts_with("earlier\n{"));
}

#[test]
fn a_log_of_version_1_is_read() {
    let log = doorsign_testkit::project("tests/cases/guard-v1.jsonl");
    let folder = Folder::with(&[
        ("robots.txt", RULES),
        ("guard.log", &std::fs::read_to_string(log).unwrap()),
    ]);
    let ran = folder.run("logs guard.log --robots robots.txt --format json");
    assert_eq!(
        ran.fields(&["agent", "requests", "disallowed"]),
        serde_json::json!([["GPTBot", 2, 1]])
    );
}

#[test]
fn a_stalled_pipe_holds_no_request_up_and_lost_lines_are_counted() {
    let (folder, port) = (Folder::with(&[("robots.txt", RULES)]), free_port());
    let (mut unread, pipe) = std::io::pipe().unwrap();
    let mut command =
        folder.command(&format!("guard --listen {port} --robots a=robots.txt --enforce"));
    command.stdout(pipe.try_clone().unwrap()).stderr(pipe).stdin(Stdio::null());
    let guard = Running::spawn(command, &folder, port);
    let long = format!("a/old{}", "x".repeat(16_000));
    eventually(|| (0..50).all(|_| refuses(&guard, &long)) && faults(&guard, "log") > 0);
    // Each of these writes a warning.
    assert!((0..2).all(|_| !refuses(&guard, "other/old")));
    guard.signal("TERM");
    guard.wait();
    assert!(unread.read_to_end(&mut Vec::new()).unwrap() > 0);
}

#[test]
fn what_cannot_be_parsed_is_counted_and_many_headers_can_be() {
    let folder = Folder::with(&[("robots.txt", RULES)]);
    let guard = guard(&folder, "--robots robots.txt --enforce");
    let many: String = (0..500).map(|number| format!("X-{number}: a\r\n")).collect();
    let headers = format!("{many}X-Forwarded-Uri: /old\r\nUser-Agent: {BROWSER}");
    assert_eq!(guard.send("GET /auth", &headers).status, 200);
    assert_eq!(guard.get("/auth", "GPTBot\x01").status, 400);
    eventually(|| faults(&guard, "request") == 1);
}

//! What `logs` tells an owner: who costs most, who is at fault, and what to do.

use serde_json::json;

use crate::{BROWSER, Folder, header_of};

const ROBOTS: (&str, &str) = ("robots.txt", "User-agent: *\nDisallow: /search\nCrawl-delay: 5\n");

fn request(second: u32, address: &str, target: &str, answer: &str, header: &str) -> String {
    let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
    format!(
        "{address} - - [01/May/2026:{hour:02}:{minute:02}:{second:02} +0000] \"GET {target} HTTP/1.1\" {answer} \"-\" \"{header}\"\n"
    )
}

/// A heavy crawler that obeys, a light one that does not, a swarm, and the shop's own cron job.
fn shop() -> String {
    let (heavy, bing) = (header_of("ClaudeBot"), header_of("bingbot"));
    let turn = |turn: u32| {
        let (second, swarm) = (turn * 10, format!("203.0.113.{}", turn % 200));
        request(second, "192.0.2.1", &format!("/list?sort={turn}"), "200 900000", &heavy)
            + &request(second, &swarm, "/search?q=hunter2", "200 5000", BROWSER).repeat(3)
            + &request(
                second,
                "127.0.0.1",
                "/search/cron",
                "200 10",
                "WordPress/6.7; https://a.example",
            )
            + &request(second, "192.0.2.2", "/", "403 10", &bing)
    };
    (0..300).map(turn).collect::<String>()
        + &request(0, "192.0.2.3", "/search?key=hunter2", "200 9", "RudeBot/1")
        + &request(9, "192.0.2.4", "/search;hunter2?hunter2", "200 9", "RudeBot/1")
        + &request(10, "192.0.2.5", "/", "200 9", "RudeBot/1")
}

#[test]
fn the_first_screen_names_the_heavy_crawler_and_the_swarm_and_the_last_says_what_to_do() {
    let folder = Folder::with(&[ROBOTS, ("a.log", &shop())]);
    let ran = folder.run("logs a.log --robots robots.txt --since 2026-01-01 --html a.html");
    let top = ran.stdout.lines().take(24).collect::<Vec<_>>().join("\n");
    assert!(ran.status == 1 && !top.contains("WordPress"), "{ran:?}");
    let steps = ran.stdout.split("What would help most").nth(1).unwrap();
    let page = folder.read("a.html");
    for (part, saying) in [
        (&*top, "ClaudeBot cost most: 300 requests and 270.00 MB, with up to 6 in a minute"),
        (&top, "from 200 addresses took 900 requests and 4.50 MB"),
        (&top, "a day or more after its date: RudeBot."),
        (&top, "mostly refuses them: bingbot."),
        (steps, "doorsign edit robots.txt --block ClaudeBot"),
        (steps, "a challenge or a firewall"),
        (steps, "refused 2 requests and 18 B, and rate-limited 1 that came too soon, of RudeBot."),
    ] {
        assert!(part.contains(saying) && page.contains(saying), "{saying} in {part}");
    }
    assert!(!ran.stdout.contains("hunter2") && !page.contains("hunter2"));

    let rows = |by| folder.run(&format!("logs a.log --robots robots.txt --format json --by {by}"));
    assert_eq!(rows("address").fields(&["address"]), json!([["192.0.2.3"], ["192.0.2.4"]]));
    assert_eq!(rows("rule").fields(&["requests", "browser_requests"]), json!([[2, 900]]));
    assert_eq!(
        rows("parameter").fields(&["parameter", "requests"]),
        json!([["sort", 300], ["key", 1]])
    );

    for command in steps.lines().filter_map(|line| line.trim().strip_prefix("doorsign edit ")) {
        let edited = folder.run(&format!("edit {}", command.replace('\'', "")));
        assert_eq!(edited.status, 0, "{edited:?}");
    }
    assert_eq!(folder.run("check --robots robots.txt /list?a=1&sort=1").status, 1);
}

#[test]
fn nobody_is_an_offender_for_what_came_before_the_file_or_with_no_file() {
    let log = shop().replace("/2026:", "/2016:");
    let folder = Folder::with(&[ROBOTS, ("a.log", &log)]);
    let ran = folder.run("logs a.log --robots robots.txt");
    assert!(
        ran.stdout.contains("not called offenders") && !ran.stdout.contains("Offenders"),
        "{ran:?}"
    );
    let ran = folder.run("logs a.log");
    assert!(ran.status == 0 && ran.stdout.contains("Nobody was judged"), "{ran:?}");
    assert!(ran.stdout.contains("--block ClaudeBot") && !ran.stdout.contains("disallowed"));
}

#[test]
fn each_site_has_its_own_pace_and_may_have_its_own_file() {
    let log = |path| {
        (0..9)
            .map(|turn| request(turn * 5, "192.0.2.1", path, "200 1", "bingbot/2"))
            .collect::<String>()
    };
    let folder = Folder::with(&[
        ROBOTS,
        ("closed.txt", "User-agent: *\nDisallow: /\n"),
        ("logs/shop.example.log", &log("/a")),
        ("logs/myshop.example.log", &log("/b")),
    ]);
    let run = |files| folder.run(&format!("logs logs --format json --robots {files}"));
    assert_eq!(run("robots.txt").fields(&["requests", "too_fast"]), json!([[18, 0]]));
    assert!(run("robots.txt").stderr.contains("--robots HOST=FILE for each"));
    let rotated = Folder::with(&[ROBOTS, ("logs/a.log", &log("/a")), ("logs/a.log.1", &log("/b"))]);
    assert!(!rotated.run("logs logs --robots robots.txt").stderr.contains("HOST=FILE"));
    let both = run("shop.example=robots.txt --robots myshop.example=closed.txt");
    assert_eq!(
        both.fields(&["host", "disallowed"]),
        json!([["myshop.example", 9], ["shop.example", 0]])
    );
    run("shop.example=robots.txt").assert_ends(2, "9 requests for no host");
}

#[test]
fn in_the_guards_log_only_what_it_slowed_is_too_fast() {
    let line = |verdict, status| {
        let time = "2026-05-01T10:00:00Z";
        let line = json!({"time": time, "verdict": verdict, "robot": "MyBot", "request_uri": "/a", "status": status, "user_agent": "MyBot/1"});
        format!("{line}\n")
    };
    let folder =
        Folder::with(&[ROBOTS, ("a.log", &(line("allow", 200).repeat(3) + &line("wait", 429)))]);
    let run = |flags| folder.run(&format!("logs a.log --robots robots.txt{flags}"));
    assert_eq!(run(" --format json").fields(&["too_fast", "refused"]), json!([[1, 0]]));
    assert!(run("").stdout.contains("The guard refused 1 of 4 requests"));
}

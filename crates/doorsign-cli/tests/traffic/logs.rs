use doorsign_testkit::server::gzip;
use serde_json::json;

use crate::servers::{self, Running};
use crate::{BROWSER, Folder, eventually, header_of, line};

const ROBOTS: (&str, &str) = ("robots.txt", "User-agent: *\nDisallow: /private\nDisallow: /café\n");

/// Visits the server, and reads each of the logs that it writes.
fn assert_logs_are_read(folder: &Folder, server: &Running, logs: &[&str]) {
    server.get("/private/a", BROWSER);
    server.send("GET /private/b", "Accept: */*");
    for path in ["/robots.txt", "/private/a?b=%22", "/caf%C3%A9", "/news"] {
        server.get(path, &format!("{} \"é\"", header_of("GPTBot")));
    }
    for log in logs {
        eventually(|| folder.read(log).contains("/news"));
        let ran = folder.run(&format!("logs {log} --robots robots.txt --format json"));
        let expected = json!([
            ["GPTBot", 4, 2, true, "ai-training", ["127.0.0.1"]],
            ["(no User-Agent)", 1, 0, false, null, ["127.0.0.1"]]
        ]);
        let fields = ["agent", "requests", "disallowed", "read_robots", "purpose", "addresses"];
        assert_eq!(ran.fields(&fields), expected, "{}", folder.read(log));
        assert!(ran.status == 1 && !ran.stderr.contains("warning"), "{log}: {ran:?}");
    }
}

#[test]
fn what_nginx_writes_is_read() {
    let folder = Folder::with(&[ROBOTS]);
    let http = r#"
        log_format main '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" "$http_x_forwarded_for"';
        log_format json '{"msec":$msec,"remote_addr":"$remote_addr","request":"$request","http_user_agent":"$http_user_agent"}';
        server { listen 127.0.0.1:PORT; access_log a.log; access_log b.log main; access_log c.log json; return 200 page; }"#;
    let Some(nginx) = servers::nginx(&folder, http) else { return };
    assert_logs_are_read(&folder, &nginx, &["a.log", "b.log", "c.log"]);
}

#[test]
fn what_apache_writes_is_read() {
    let folder = Folder::with(&[ROBOTS]);
    let settings = r#"
        CustomLog a.log "%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\""
        CustomLog b.log "%v:%p %h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\" %D""#;
    let Some(apache) = servers::apache(&folder, &[], settings) else { return };
    assert_logs_are_read(&folder, &apache, &["a.log", "b.log"]);
}

#[test]
fn what_caddy_writes_is_read() {
    for format in ["json", "console"] {
        let folder = Folder::with(&[ROBOTS]);
        let site = format!("log {{\noutput file a.log\nformat {format}\n}}\nrespond page");
        let Some(caddy) = servers::caddy(&folder, "", &site) else { return };
        assert_logs_are_read(&folder, &caddy, &["a.log"]);
    }
}

#[test]
fn what_was_not_read_is_never_clean() {
    let good = line(1, "192.0.2.1", "/news", "MyBot").repeat(40);
    let folder = Folder::with(&[ROBOTS, ("logs/a.log", &good), ("logs/error.log", "PHP Warning")]);
    folder.write("logs/old/a.log.2.gz", gzip(good.replace("/news", "/old")));
    folder.write("logs/a.log.gz", gzip(&good[..good.len() / 2]));
    folder.run("logs logs --robots robots.txt").assert_ends(0, "1 robot in 80 requests");
    let cases: [(&[u8], &str); 5] = [
        (br#"{"level": "info", "where": "/private", "ua": "MyBot"}"#, "--log-format"),
        (&gzip(&good)[..60], "cannot read logs/b"),
        (b"yesterday MyBot took /private\n", "--log-format"),
        (&good.as_bytes()[..good.len() - 30], "logs/b, line 40"),
        (
            b"192.0.2.1 - - [01/May/2026:12:00:00 +0000] \"GET /private HTTP/1.1\" 200 5\n",
            "User-Agent",
        ),
    ];
    for (content, saying) in cases {
        folder.write("logs/b", content);
        folder.run("logs logs --robots robots.txt").assert_ends(2, saying);
    }
}

#[test]
fn other_hosts_are_named_and_left_out() {
    let log = [("shop.example:443", "/news"), ("Blog.example:80", "/private")]
        .map(|(host, path)| format!("{host} {}", line(1, "192.0.2.1", path, "GPTBot")));
    let folder = Folder::with(&[ROBOTS, ("a.log", &log.concat())]);
    let run = |flags: &str| folder.run(&format!("logs a.log --robots robots.txt{flags}"));
    run("").assert_ends(1, "--host: blog.example, shop.example");
    run(" --host https://SHOP.example/").assert_ends(0, "blog.example");
    run(" --host blog.example --by robot")
        .assert_ends(1, "doorsign export nginx --robots robots.txt\n");
    run(" --host other.example").assert_ends(2, "no request is for other.example");
    let rules =
        run(" --by rule --format json").fields(&["line", "rule", "requests", "bytes", "robots"]);
    assert_eq!(rules, json!([[2, "Disallow: /private", 1, 100, ["GPTBot"]]]));
}

/// A WARC record from midnight of a day in May.
#[cfg(feature = "datasets")]
fn record(day: u8, url: &str, answer: &str) -> String {
    let answer = format!("HTTP/1.1 {answer}");
    format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2026-05-{day:02}T00:00:00Z\r\n\
         Content-Type: application/http; msgtype=response\r\nContent-Length: {}\r\n\r\n{answer}\r\n\r\n",
        answer.len()
    )
}

#[cfg(feature = "datasets")]
#[test]
fn a_history_judges_each_request_by_the_file_of_its_time() {
    let url = "https://shop.example/robots.txt";
    let history = [
        record(2, url, "200 OK\r\n\r\nUser-agent: *\nDisallow: /old\n"),
        record(4, url, "503 Unavailable\r\n\r\n"),
        record(9, url, "301 Moved\r\nLocation: /r.txt\r\n\r\n"),
        record(9, "https://shop.example/r.txt", "200 OK\r\n\r\nUser-agent: *\nDisallow: /new\n"),
    ];
    let requests = [
        (1, "/old/1"),
        (5, "/old/5"),
        (5, "/new/5"),
        (9, "/new/9"),
        (10, "/new/10"),
        (10, "/old/10"),
    ];
    let log = requests.map(|(day, path)| line(day, "192.0.2.1", path, "MyBot")).concat();
    let folder = Folder::with(&[("h.warc", &history.concat()), ("a.log", &log)]);
    let ran = folder.run("logs a.log --robots h.warc --format json");
    assert_eq!(ran.fields(&["examples"]), json!([[["/old/5", "/new/10"]]]));
    ran.assert_ends(1, "1 request before");
}

#[cfg(feature = "datasets")]
#[test]
fn in_a_history_endless_redirects_mean_no_file_as_they_do_for_a_crawler() {
    let url = "https://a.example/robots.txt";
    let history = record(1, url, "200 OK\r\n\r\nUser-agent: *\nDisallow: /\n")
        + &record(5, url, "301 Moved\r\nLocation: /robots.txt\r\n\r\n");
    let request = |day| line(day, "192.0.2.1", "/a", "MyBot");
    let folder = Folder::with(&[("h.warc", &history), ("log", &(request(3) + &request(8)))]);
    let ran = folder.run("logs log --robots h.warc --format json");
    assert_eq!(ran.fields(&["requests", "disallowed"]), json!([[2, 1]]));
}

#[cfg(feature = "datasets")]
#[test]
fn a_fault_in_a_history_is_not_clean_on_the_days_that_it_lasted() {
    let (url, good) =
        ("https://a.example/robots.txt", "200 OK\r\n\r\nUser-agent: *\nDisallow: /x\n");
    for (answer, fault) in [
        ("403 Forbidden\r\n\r\n", Some("HTTP 403")),
        ("301 Moved\r\nLocation: /robots.txt\r\n\r\n", Some("HTTP 301")),
        ("200 OK\r\n\r\n<html>Back soon</html>", Some("a web page")),
        ("404 Not Found\r\n\r\n", None),
    ] {
        let history = [record(1, url, good), record(4, url, answer), record(7, url, good)].concat();
        let run = |day, path| {
            let log = line(day, "192.0.2.1", path, "MyBot");
            Folder::with(&[("h.warc", &history), ("log", &log)]).run("logs log --robots h.warc")
        };
        match fault {
            Some(fault) => run(5, "/x").assert_ends(2, &format!("2026-05-05, when {fault}")),
            None => run(5, "/x").assert_ends(0, "1 robot"),
        }
        assert_eq!([run(3, "/a").status, run(7, "/a").status, run(9, "/x").status], [0, 0, 1]);
    }
}

#[cfg(feature = "datasets")]
#[test]
fn in_a_history_a_redirect_that_comes_back_to_the_file_is_no_gap() {
    let (url, good) =
        ("https://a.example/robots.txt", "200 OK\r\n\r\nUser-agent: *\nDisallow: /x\n");
    let look = |day| {
        record(day, url, "302 Found\r\nLocation: /hello\r\n\r\n")
            + &record(day, "https://a.example/hello", "302 Found\r\nLocation: /robots.txt\r\n\r\n")
            + &record(day, url, good)
    };
    let log = line(4, "192.0.2.1", "/x", "MyBot");
    let folder = Folder::with(&[("h.warc", &(look(1) + &look(4))), ("log", &log)]);
    let ran = folder.run("logs log --robots h.warc --format json");
    assert_eq!((ran.status, ran.fields(&["disallowed"])), (1, json!([[1]])));
}

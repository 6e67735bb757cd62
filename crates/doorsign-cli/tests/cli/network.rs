//! Passwords, proxies, descriptors and kills, for the commands that fetch.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use doorsign_testkit::json_lines;
use doorsign_testkit::server::{Fault, Reply, Server};

use crate::{BINARY, File, doorsign};

#[test]
fn no_command_prints_or_archives_a_password() {
    let site = Server::start(|seen| match (seen.header("authorization"), seen.path.as_str()) {
        (None, _) => Reply::status(401),
        (_, "/robots.txt") => Reply::ok("User-agent: *\nDisalow: /x\nSitemap: /gone"),
        (_, "/") => Reply::ok("<a href=/x><a href=/gone>"),
        _ => Reply::status(500),
    });
    let (folder, url) = (tempfile::tempdir().unwrap(), site.url("").replace("//", "//me:hunter2@"));
    let (warc, list) = (folder.path().join("a.warc"), File::with(format!("{url}\n{url}:x")));
    for line in [
        "check URL/x URL:x",
        "check /x --robots URL",
        "show URL",
        "show URL:x",
        "lint URL",
        "page URL",
        "page URL/x",
        "page URL/gone",
        "page URL --own-site",
        "sitemap URL --delay 0",
        "diff URL examples/robots.txt",
        "audit URL --delay 0",
        "audit URL:x",
        "crawl URL:x",
        "crawl URL --delay 0 --warc WARC",
        "fetch LIST --warc WARC",
    ] {
        for format in ["text", "json"] {
            let words = line
                .replace("URL", &url)
                .replace("WARC", warc.to_str().unwrap())
                .replace("LIST", list.path());
            let ran = doorsign(&words.split(' ').chain(["--format", format]).collect::<Vec<_>>());
            let all = format!("{ran:?} {}", std::fs::read_to_string(&warc).unwrap_or_default());
            assert!(!all.contains("hunter2") && !all.contains("bWU6aHVudGVy"), "{line}: {all}");
        }
    }
    assert!(site.seen().iter().all(|seen| seen.header("authorization").is_some()));
}

#[test]
fn a_clean_exit_leaves_a_store_as_one_file() {
    let site = Server::with_robots(Reply::ok("User-agent: *\nDisallow: /x"));
    for line in [&["check"][..], &["page"], &["crawl", "--delay", "0"]].repeat(5) {
        let folder = tempfile::tempdir().unwrap();
        let store = folder.path().join("store");
        doorsign(
            &[line, &[&site.url("/"), "--store", &format!("sqlite:{}", store.display())]].concat(),
        );
        assert!(String::from_utf8_lossy(&std::fs::read(&store).unwrap()).contains("Disallow: /x"));
        assert_eq!(doorsign_testkit::files_in(folder.path()), [store], "{line:?}");
    }
}

fn check_through(variable: &str, proxy: &str, url: &str) -> std::process::Output {
    Command::new(BINARY).env_clear().env(variable, proxy).args(["check", url]).output().unwrap()
}

#[test]
fn a_proxy_setting_that_cannot_be_read_is_an_error() {
    let site = Server::with_robots(Reply::status(404));
    for setting in ["htp://me:hunter2@127.0.0.1:1", "http://127.0.0.1:80x", "http://"] {
        let ran = check_through("HTTP_PROXY", setting, &site.url("/"));
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(
            ran.status.code() == Some(2)
                && said.contains("HTTP_PROXY")
                && !said.contains("hunter2"),
            "{said}"
        );
    }
    assert_eq!(site.paths(), [""; 0]);
}

#[test]
fn a_proxy_that_is_down_is_no_outage_of_the_site() {
    let site = Server::with_robots(Reply::status(404));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (variable, scheme) in [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5h")] {
        let ran =
            check_through(variable, &format!("{scheme}://me:hunter2@{closed}"), &site.url("/"));
        let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
        assert_eq!(ran.status.code(), Some(2), "{said}");
        assert!(said.contains("our proxy") && !said.contains("hunter2"), "{said}");
    }
    let (folder, list) = (tempfile::tempdir().unwrap(), File::with(site.url("/")));
    let mut fetch = Command::new(BINARY);
    fetch.env_clear().env("HTTP_PROXY", format!("http://{closed}"));
    fetch.args(["fetch", list.path(), "--warc"]).arg(folder.path().join("a.warc"));
    assert_eq!(fetch.output().unwrap().status.code(), Some(2));
}

fn skip_head(socket: &TcpStream) {
    BufReader::new(socket)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .for_each(drop);
}

const CLOSED: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 25\r\n\r\nUser-agent: *\nDisallow: /";

#[test]
fn a_socks_proxy_is_used() {
    let (proxy, site) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Server::with_robots(Reply::status(404)));
    let setting = format!("socks5://{}", proxy.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut socket, _) = proxy.accept().unwrap();
        for (asked, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            socket.read_exact(&mut vec![0; asked]).and_then(|()| socket.write_all(answer)).unwrap();
        }
        skip_head(&socket);
        socket.write_all(CLOSED).unwrap();
    });
    assert!(check_through("ALL_PROXY", &setting, &site.url("/a")).stdout.starts_with(b"disallow"));
}

#[cfg(unix)]
#[test]
fn more_keep_alive_hosts_than_descriptors_are_all_answered() {
    let urls = (0..200).map(|_| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/a", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            skip_head(&socket);
            socket.write_all(CLOSED).and_then(|()| socket.read(&mut [0]))
        });
        url
    });
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -n 64 && exec "$@""#, "sh", BINARY, "check", "--format", "json"]);
    let rows = json_lines(shell.args(urls).env("NO_PROXY", "*").output().unwrap().stdout);
    assert_eq!(rows.iter().filter(|row| row["verdict"] == "disallow").count(), 200);
}

#[test]
fn a_crawl_goes_on_after_a_kill_with_its_archive() {
    let site = Server::start(|seen| match (seen.path.as_str(), seen.earlier) {
        ("/", _) => Reply::ok("<a href=/a><a href=/slow><a href=/b><a href=/tag/1>"),
        ("/slow", 0) => Reply::ok("").fault(Fault::Stalled),
        (path, _) if path.contains('.') => Reply::status(404),
        _ => Reply::ok(""),
    });
    let (folder, list) = (
        tempfile::tempdir().unwrap(),
        File::with(format!("\u{FEFF}name;URL\r\nours;{}\r\n", site.url(""))),
    );
    let [state, warc] =
        ["state", "a.warc"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let line = [
        "crawl",
        "--urls",
        list.path(),
        "--state",
        &state,
        "--warc",
        &warc,
        "--delay",
        "0",
        "--exclude",
        "/tag/",
        "-H",
        "X-Key: hunter2",
    ];
    let mut first =
        Command::new(BINARY).args(line).env("NO_PROXY", "*").stdout(Stdio::null()).spawn().unwrap();
    while !site.paths().contains(&"/slow".into()) {
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    first.kill().and_then(|()| first.wait()).unwrap();
    assert_eq!([doorsign(&line).status, doorsign(&line).status], [0, 0]);
    let pages: Vec<_> = site.paths().into_iter().filter(|path| !path.contains('.')).collect();
    assert_eq!(pages, ["/", "/a", "/slow", "/slow", "/b"]);
    let archived = std::fs::read_to_string(&warc).unwrap();
    assert!(
        ["/a\r", "/slow\r", "/b\r"]
            .iter()
            .all(|path| archived.matches(&site.url(path)).count() == 1)
    );
    assert!(
        !archived.contains("hunter2")
            && site.seen().iter().all(|seen| seen.header("x-key").is_some())
    );
}

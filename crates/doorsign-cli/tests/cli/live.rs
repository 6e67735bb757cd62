//! The commands against loopback sites.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use doorsign_testkit::server::{Fault, Reply, Server};
use doorsign_testkit::{json_lines, python_tool};
use serde_json::json;

use crate::{BINARY, File, doorsign, doorsign_with};

fn site() -> Server {
    Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::redirect("/real.txt"),
        "/real.txt" => Reply::ok("User-agent: *\nDisallow: /x\nSitemap: /map\n")
            .header("Content-Type", "text/plain"),
        "/map" => {
            Reply::ok("<urlset><url><loc>/a</loc><lastmod>2026-01-02</lastmod></url></urlset>")
        }
        "/" => Reply::ok("<a href=/secret><a href=/x>front page"),
        "/secret" => Reply::ok("keep no copy").header("X-Robots-Tag", "noarchive, noindex"),
        _ => Reply::ok("<meta name=robots content=noindex>"),
    })
}

#[test]
fn check_fetches_each_origins_file_once() {
    let (site, down) = (site(), Server::with_robots(Reply::status(503)));
    let list = [site.url("/x"), down.url("/a"), "/path".into(), site.url("/a")].join("\n");
    let ran = doorsign_with(
        &["check", "--agent", "ExampleBot", "--agent", "Googlebot", "--format", "json"],
        list,
    );
    assert_eq!(
        ran.column("verdict"),
        ["disallow", "unreachable", "invalid", "allow"].map(|verdict| [verdict; 2]).concat()
    );
    assert_eq!(site.paths(), ["/robots.txt", "/real.txt"]);
    assert_eq!(site.seen()[0].header("user-agent"), Some("ExampleBot"));
    assert_eq!(doorsign(&["check", "/x", "--robots", &site.url("")]).status, 1);
}

#[test]
fn https_and_proxies_come_from_the_environment() {
    let run = |variable: &str, value: &str, url: &str| {
        let output = Command::new(BINARY)
            .env_clear()
            .env(variable, value)
            .args(["check", url, "--format", "json"])
            .output();
        json_lines(output.unwrap().stdout)[0]["verdict"].clone()
    };
    let closed = |_: &_| Reply::ok("User-agent: *\nDisallow: /\n");
    let secure = Server::start_at("https", "127.0.0.1", closed);
    assert_eq!(
        run("SSL_CERT_FILE", File::with(&secure.certificate).path(), &secure.url("/a")),
        "disallow"
    );
    let (proxy, behind) = (Server::start(closed), Server::with_robots(Reply::status(404)));
    assert_eq!(run("http_proxy", &proxy.url(""), &behind.url("/a")), "disallow");
    assert_eq!(proxy.paths(), [behind.url("/robots.txt")]);
}

#[test]
fn show_gives_the_status_and_redirects() {
    let site = site();
    let fetch =
        &doorsign(&["show", &site.url("/some/page"), "--format", "json"]).json()[0]["fetch"];
    assert_eq!(
        (&fetch["status"], &fetch["redirects"]),
        (&json!(200), &json!([site.url("/real.txt")]))
    );
    let down = doorsign(&["show", &Server::with_robots(Reply::status(503)).url("")]);
    assert!(down.status == 1 && down.stdout.contains("unreachable (HTTP 503"), "{down:?}");
}

#[test]
fn page_obeys_robots_txt_unless_the_site_is_ones_own() {
    let site = site();
    assert_eq!(
        doorsign(&["page", &site.url("/secret"), "--format", "json"]).json()[0]["archive"],
        false
    );
    let refused = doorsign(&["page", &site.url("/x"), "--format", "json"]);
    assert!(
        refused.status == 1
            && refused.json()[0]["index"].is_null()
            && !site.paths().contains(&"/x".into())
    );
    assert!(
        doorsign(&["page", &site.url("/x"), "--own-site"]).stderr.contains("can still be listed")
    );
}

#[test]
fn sitemap_lists_a_sites_urls() {
    let site = site();
    assert_eq!(
        doorsign(&["sitemap", &site.url(""), "--format", "json"]).json(),
        [json!({"url": site.url("/a"), "lastmod": "2026-01-02"})]
    );
    let index =
        format!("<sitemapindex><sitemap><loc>{}</loc></sitemap></sitemapindex>", site.url("/map"));
    assert_eq!(doorsign_with(&["sitemap", "-"], &index).stdout.trim(), site.url("/a"));
    assert_eq!(
        doorsign_with(&["sitemap", "-", "--no-follow"], &index).stdout.trim(),
        site.url("/map")
    );
    doorsign(&["sitemap", "examples/page.html"]).assert_refused("an HTML page");
}

#[test]
fn crawl_writes_a_warc_with_robots_txt_and_without_noarchive_bodies() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let paths = ["site.warc", "site.warc.gz"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    for path in &paths {
        let ran =
            doorsign(&["crawl", &site.url(""), "--delay", "0", "--warc", path, "--format", "json"]);
        let row = |path| ran.json().into_iter().find(|row| row["url"] == site.url(path)).unwrap();
        assert_eq!(
            (ran.status, &row("/secret")["index"], &row("/x")["outcome"]),
            (0, &json!(false), &json!("disallow"))
        );
    }
    let warc = std::fs::read_to_string(&paths[0]).unwrap();
    assert!(
        warc.contains("Disallow: /x")
            && warc.contains("/.well-known/tdmrep.json\r\n")
            && warc.contains("front page")
            && warc.contains("/secret\r\n")
            && !warc.contains("keep no copy")
    );
    doorsign(&["crawl", &site.url(""), "--warc", &paths[0]]).assert_refused("exists");

    let Some(warcio) = python_tool("warcio") else { return };
    let checked = Command::new(warcio).args(["check", "-v"]).args(&paths).output().unwrap();
    assert!(checked.status.success());
    assert_eq!(String::from_utf8_lossy(&checked.stdout).matches("digest pass").count(), 14);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_whole_output() {
    let site = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" | "/sitemap.xml" | "/.well-known/tdmrep.json" => Reply::status(404),
        "/" => Reply::ok("<a href=/slow><a href=/later>"),
        _ => Reply::ok("").fault(Fault::Stalled),
    });
    let mut command = Command::new(BINARY);
    command.args(["crawl", &site.url(""), "--delay", "0", "--format", "json"]).env("NO_PROXY", "*");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdout, mut printed) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    stdout.read_line(&mut printed).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    stdout.read_to_string(&mut printed).unwrap();
    let outcomes: Vec<_> = json_lines(printed).iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(
        (child.wait().unwrap().code(), outcomes),
        (Some(1), vec![json!("fetched"), json!("interrupted"), json!("interrupted")])
    );
}

use std::net::{TcpListener, TcpStream};

use doorsign_testkit::server::{Reply, Server};
use serde_json::json;

use crate::servers::{self, Running, ask, free_port, guard, guard_at};
use crate::{BROWSER, Folder, eventually};

const ROBOTS: (&str, &str) =
    ("robots.txt", "User-agent: *\nDisallow: /private\nCrawl-delay: 1000\n");

#[test]
fn it_only_watches_and_logs_reads_what_it_saw() {
    let folder = Folder::with(&[ROBOTS]);
    let guard = guard(&folder, "--robots robots.txt --burst 1");
    assert_eq!(ask(&guard, BROWSER, "192.0.2.1", "a/private"), "200 allow");
    let answers =
        ["a/private", "a/1", "a/2"].map(|url| ask(&guard, "GPTBot/1.2", "192.0.2.1", url));
    assert_eq!(answers, ["200 disallow", "200 allow", "200 wait"]);
    let log = format!("{}.out", guard.port);
    eventually(|| folder.read(&log).contains("/2"));
    let ran =
        folder.run(&format!("logs {log} {}.err --robots robots.txt --format json", guard.port));
    let expected = json!([["GPTBot", 1, {"200": 1, "403": 1, "429": 1}, ["192.0.2.1"]]]);
    assert_eq!(ran.fields(&["agent", "disallowed", "statuses", "addresses"]), expected, "{ran:?}");
    assert_eq!(["/healthz", "/metrics"].map(|path| guard.get(path, "curl").status), [200; 2]);
}

#[test]
fn pace_belongs_to_the_real_robot_on_each_site() {
    let folder = Folder::with(&[
        ROBOTS,
        ("b.txt", "User-agent: *\nDisallow: /b"),
        ("ranges", "192.0.2.0/24"),
    ]);
    let guard = guard(
        &folder,
        "--robots robots.txt --robots b.example=b.txt --enforce --burst 1 --ranges GPTBot=ranges",
    );
    let steps = [
        // Until a real one has come, the address may be that of a CDN that nobody named.
        ("198.51.100.1", "a/private", "403 disallow"),
        ("198.51.100.1, 162.158.0.1", "a/", "403 impostor"),
        ("192.0.2.1", "a/private", "403 disallow"),
        ("198.51.100.1", "a/", "403 impostor"),
        ("198.51.100.2, 198.51.100.1", "a/", "403 impostor"),
        ("198.51.100.1", "other/", "200 allow"),
        // Such a CDN, and Google's load balancer.
        ("192.0.2.1, 198.51.100.1", "a/private", "403 disallow"),
        ("192.0.2.1, 198.51.100.1, 35.191.0.1", "a/private", "403 disallow"),
        ("198.51.100.1", "a/robots.txt", "200 allow"),
        ("10.0.0.1", "a/", "200 allow"),
        ("192.0.2.1", "a/private", "403 disallow"),
        ("192.0.2.1", "a/b", "200 allow"),
        ("192.0.2.2", "A:443/", "429 wait"),
        ("192.0.2.2", "c/", "200 allow"),
        ("192.0.2.2", "B.example/b", "403 disallow"),
        ("192.0.2.2", "b.example/private", "200 allow"),
    ];
    for (address, url, expected) in steps {
        assert_eq!(ask(&guard, "GPTBot/1.2", address, url), expected, "{address} {url}");
    }
}

#[test]
fn a_changed_file_is_followed_and_a_bad_one_is_not() {
    let folder = Folder::with(&[ROBOTS]);
    let guard = guard(&folder, "--robots robots.txt --enforce");
    let is_refused = || ask(&guard, "MyBot", "192.0.2.1", "a/new") == "403 disallow";
    assert!(!is_refused());
    folder.write("robots.txt", "User-agent: *\nDisallow: /new\n");
    eventually(is_refused);
    folder.write("robots.txt", "<!doctype html><title>Not found</title>");
    eventually(|| folder.read(&format!("{}.err", guard.port)).contains("web page"));
    std::fs::remove_file(folder.path().join("robots.txt")).unwrap();
    eventually(|| folder.read(&format!("{}.err", guard.port)).contains("cannot read"));
    assert!(is_refused());
}

#[cfg(feature = "sqlite")]
#[test]
fn guards_share_a_pace_through_a_store() {
    let folder = Folder::with(&[ROBOTS]);
    let [one, other] = [(); 2].map(|()| {
        guard(&folder, "--robots robots.txt --enforce --burst 1 --store sqlite:paces.db")
    });
    // A store that is slow lets a request pass, so each robot is asked about until it is paced.
    eventually(|| ask(&one, "MyBot", "192.0.2.1", "a/") == "429 wait");
    let mut passed = 0;
    eventually(|| {
        let waits = ask(&other, "MyBot", "192.0.2.1", "a/") == "429 wait";
        passed += usize::from(!waits);
        waits
    });
    assert!(
        passed == 0
            || folder.read(&format!("{}.err", other.port)).contains("the store did not answer")
    );
}

#[cfg(feature = "verify")]
#[test]
fn a_request_never_waits_for_dns() {
    let folder = Folder::with(&[("robots.txt", "")]);
    let (_lists, flags) = crate::verify::operators(&folder);
    let guard = guard(&folder, &format!("--robots robots.txt --enforce {flags}"));
    eventually(|| {
        assert_eq!(ask(&guard, "GPTBot/1.2", "192.0.2.1", "a/"), "200 allow");
        ask(&guard, "GPTBot/1.2", "192.0.2.9", "a/") == "403 impostor"
    });
    let yandex = |address| ask(&guard, "YandexBot/3.0", address, "a/");
    assert_eq!(["192.0.2.1", "192.0.2.5", "192.0.2.2"].map(yandex), ["200 allow"; 3]);
    eventually(|| yandex("192.0.2.2") == "403 impostor");
    assert_eq!(["192.0.2.1", "192.0.2.5"].map(yandex), ["200 allow"; 2]);
}

/// `start` is given the printed configuration.
fn assert_enforces_and_fails_open(name: &str, start: impl Fn(&Folder, &str) -> Option<Running>) {
    let folder = Folder::with(&[ROBOTS, ("www/index.html", ""), ("www/private", "")]);
    let port = free_port();
    let guard = guard_at(port, &folder, "--robots robots.txt --enforce --burst 1");
    let printed = servers::printed(&folder, name, port);
    let Some(server) = start(&folder, &printed) else { return };
    eventually(|| server.get("/private", BROWSER).status == 200);
    let robot = |path| server.get(path, "GPTBot/1.2");
    assert_eq!(["/private", "//%70rivate", "/"].map(|path| robot(path).status), [403, 403, 200]);
    let hasty = server.send("GET /", "User-Agent: GPTBot/1.2\r\nX-Forwarded-Uri: /robots.txt");
    let wait = hasty.header("retry-after").and_then(|wait| wait.parse::<u64>().ok());
    assert!(
        hasty.status == 429 && wait.is_some_and(|wait| (800..=900).contains(&wait)),
        "{hasty:?}"
    );

    drop(guard);
    assert_eq!(robot("/private").status, 200);
    let hung = TcpListener::bind(("127.0.0.1", port)).unwrap();
    hung.set_nonblocking(true).unwrap();
    let mut asked: Vec<TcpStream> = Vec::new();
    // Caddy leaves a guard that failed alone for a while.
    eventually(|| {
        assert_eq!(robot("/private").status, 200);
        asked.extend(hung.accept().map(|(socket, _)| socket));
        !asked.is_empty()
    });
}

#[test]
fn nginx_is_never_told_to_ask() {
    let folder = Folder::with(&[ROBOTS]);
    let ran = folder.run("guard --print nginx");
    ran.assert_ends(2, "doorsign export nginx");
    assert_eq!(ran.stdout, "");
    let guard = guard(&folder, "--robots robots.txt");
    assert_eq!(guard.get("/auth/nginx", BROWSER).status, 404);
    eventually(|| folder.read(&format!("{}.err", guard.port)).contains("remove that now"));
}

#[test]
fn strict_binds_tools_and_exemptions_free_crawlers() {
    let folder = Folder::with(&[ROBOTS]);
    let flags = "--exempt-path /private/*.xml$ --exempt-address 10.1.0.0/16 --exempt-agent MyBot";
    let guard = guard(&folder, &format!("--robots robots.txt --enforce --strict {flags}"));
    let cases = [
        ("curl/8.5", "192.0.2.1", "a/private", "403 disallow"),
        (BROWSER, "192.0.2.1", "a/private", "200 allow"),
        ("curl/8.5", "192.0.2.1", "a/private/a.xml", "200 allow"),
        ("GPTBot/1.2", "10.1.2.3", "a/private", "200 allow"),
        ("GPTBot/1.2", "10.1.2.3, 192.0.2.1", "a/private", "403 disallow"),
        ("mybot/2", "192.0.2.1", "a/private", "200 allow"),
    ];
    for (robot, address, url, expected) in cases {
        assert_eq!(ask(&guard, robot, address, url), expected, "{robot} {address} {url}");
    }
    folder.run("guard --robots robots.txt --exempt-path api").assert_ends(2, "such as /api/");
}

#[test]
fn caddy_with_the_printed_configuration() {
    assert_enforces_and_fails_open("caddy", |folder, printed| {
        servers::caddy(folder, printed, "import doorsign\nroot www\nfile_server")
    });
}

#[test]
fn traefik_with_the_printed_configuration() {
    let app = Server::start(|_| Reply::ok("page"));
    assert_enforces_and_fails_open("traefik", |folder, printed| {
        let site = json!({"http": {
            "routers": {"site": {"rule": "PathPrefix(`/`)", "entryPoints": ["web"], "middlewares": ["doorsign@file"], "service": "app"}},
            "services": {"app": {"loadBalancer": {"servers": [{"url": app.url("")}]}}},
        }});
        servers::traefik(folder, printed, &site, &[])
    });
}

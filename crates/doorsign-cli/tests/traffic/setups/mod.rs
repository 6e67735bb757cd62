//! The same requests to each server as owners set it up, with and without doorsign. Only what a
//! crawler gets from the guarded site may differ.

mod apache;
mod nginx;
mod proxies;

use doorsign_testkit::server::{Reply as Page, Server};

use crate::BROWSER;
use crate::servers::{Reply, Running};

const ROBOTS: (&str, &str) = (
    "robots.txt",
    "User-agent: *\nDisallow: /cart\nDisallow: /index.php\nDisallow: /admin/\nDisallow: /api/private\n\
     Crawl-delay: 600\n\nUser-agent: Quince\nDisallow: /\n",
);
const GOOGLEBOT: &str = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
const GPTBOT: &str = "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)";
/// People and their tools.
const CLIENTS: [&str; 8] = [
    BROWSER,
    "Mozilla/5.0 (Linux; Android 7.0; M BOT 54) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/119.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Instagram 339.0",
    "git/2.54.0",
    "Wget/1.21.3",
    "Mozilla/5.0 (compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)",
    "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
    "",
];
const REQUESTS: [&str; 14] = [
    "GET /",
    "GET /cart",
    "POST /cart",
    "GET /news/today?page=2",
    "GET /admin/",
    "GET /sso/",
    "GET /api/v1/users?id=7",
    "GET /api/private",
    "GET /missing.png",
    "GET /forbidden",
    "GET /internal/file",
    "GET /doorsign-1",
    "GET //x/../cart",
    "GET /robots.txt",
];
/// `owner` and `secret`.
const PASSWORD: &str = "Authorization: Basic b3duZXI6c2VjcmV0";
const HTPASSWD: (&str, &str) = ("htpasswd", "owner:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=\n");

/// An application that says what it was asked, and a single sign-on at `/login`.
fn application() -> Server {
    Server::start(|seen| match seen.path.split('?').next() {
        Some("/login") if seen.header("cookie").is_none() => Page::status(401),
        Some("/missing.png") => Page::status(404),
        _ => {
            let headers =
                ["user-agent", "cookie", "x-forwarded-for", "x-forwarded-host", "upgrade"];
            Page::ok(format!(
                "{} {} {:?}",
                seen.method,
                seen.path,
                headers.map(|name| seen.header(name))
            ))
        }
    })
}

fn send(server: &Running, request: &str, host: &str, user_agent: &str, more: &str) -> Reply {
    server.send(
        request,
        format!("Host: {host}\r\nUser-Agent: {user_agent}\r\nContent-Length: 0\r\n{more}")
            .trim_end(),
    )
}

/// All of an answer that does not tell one run from another.
fn lasting(reply: &Reply) -> (Vec<&str>, &str) {
    let passing = ["date:", "last-modified:", "etag:", "x-retry-in:", "retry-after:"];
    let is_lasting =
        |line: &&str| !passing.iter().any(|name| line.to_ascii_lowercase().starts_with(name));
    (reply.head.lines().filter(is_lasting).collect(), &reply.body)
}

/// `statuses` are those that the set-up is meant to give someone, so that no comparison is of two
/// servers that are broken alike.
fn assert_only_crawlers_notice([plain, guarded]: [&Running; 2], statuses: &[u16]) {
    let mut seen = std::collections::BTreeSet::new();
    let mut compare = |request: &str, host: &str, client: &str, more: &str| {
        let [before, after] =
            [plain, guarded].map(|server| send(server, request, host, client, more));
        assert_eq!(lasting(&before), lasting(&after), "{request} {host} {client} {more}");
        seen.insert(before.status);
    };
    let many: String = (0..90).map(|number| format!("X-{number}: a\r\n")).collect();
    for request in REQUESTS.into_iter().chain(["GET /limited"; 2]) {
        for more in
            ["", PASSWORD, "Cookie: session=1", &many, "Connection: Upgrade\r\nUpgrade: websocket"]
        {
            CLIENTS.iter().for_each(|client| compare(request, "shop.example", client, more));
        }
        for client in CLIENTS.into_iter().chain([GPTBOT, GOOGLEBOT, "Quince/1.0"]) {
            compare(request, "blog.example", client, "");
        }
    }
    // A crawler gets what the file allows as it did before, and nothing that needs a password.
    for request in [
        "GET /",
        "GET /news/today?page=2",
        "GET /api/v1/users?id=7",
        "GET /sso/",
        "GET /internal/file",
    ] {
        compare(request, "shop.example", GOOGLEBOT, "");
    }
    compare("POST /cart", "shop.example", "MyBot/1.0", "");
    assert!(statuses.iter().all(|status| seen.contains(status)), "{seen:?}");

    for (client, request, line) in [
        (GOOGLEBOT, "GET /cart", "2"),
        (GPTBOT, "POST /api/private", "5"),
        ("Quince/1.0", "GET /", "9"),
    ] {
        let reply = send(guarded, request, "shop.example", client, "");
        let said = (reply.status, reply.header("doorsign-line"), reply.header("cache-control"));
        assert_eq!(said, (403, Some(line), Some("no-store")), "{client} {request} {reply:?}");
    }
    for more in
        ["Connection: User-Agent", "X-Forwarded-Uri: /robots.txt", "X-Forwarded-Method: POST"]
    {
        assert_eq!(
            send(guarded, "GET //cart", "shop.example", "MyBot/1.0", more).status,
            403,
            "{more}"
        );
    }
}

/// The statuses of four quick requests from a crawler that has to keep the Crawl-delay.
fn hasty(server: &Running) -> [u16; 4] {
    [(); 4].map(|()| send(server, "GET /api/v1", "shop.example", GPTBOT, "").status)
}

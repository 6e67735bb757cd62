//! Caddy and Traefik, which ask the guard.

use serde_json::json;

use super::{GOOGLEBOT, HTPASSWD, ROBOTS, application, assert_only_crawlers_notice, hasty, send};
use crate::servers::{self, Running, free_port};
use crate::{BROWSER, Folder, eventually};

/// `start` is given a folder, the application's address, and what `guard --print` gave, or nothing.
fn assert_harmless(
    name: &str,
    statuses: &[u16],
    start: impl Fn(&Folder, &str, &str) -> Option<Running>,
) {
    let (app, port) = (application(), free_port());
    let files = [
        ROBOTS,
        HTPASSWD,
        ("ranges", "192.0.2.0/24"),
        ("www/index.php", ""),
        ("www/error.html", "Sorry"),
    ];
    let folders = [(); 2].map(|()| Folder::with(&files));
    let flags = "--robots robots.txt --enforce --ranges Googlebot=ranges";
    let _guard = servers::guard_at(port, &folders[1], flags);
    let Some(plain) = start(&folders[0], &app.url(""), "") else { return };
    let guarded =
        start(&folders[1], &app.url(""), &servers::printed(&folders[1], name, port)).unwrap();
    for server in [&plain, &guarded] {
        eventually(|| server.get("/", BROWSER).status == 200);
    }
    assert_only_crawlers_notice([&plain, &guarded], statuses);
    assert_eq!(hasty(&guarded), [200, 200, 200, 429]);

    // Here the CDN is on loopback. The second chain has one more that nobody named.
    let from = |chain| {
        send(&guarded, "GET /", "shop.example", GOOGLEBOT, &format!("X-Forwarded-For: {chain}"))
            .status
    };
    assert_eq!(["192.0.2.1", "192.0.2.1, 203.0.113.1", "198.51.100.1"].map(from), [200, 200, 403]);
}

#[test]
fn with_caddy_only_crawlers_notice() {
    let site = r#"
        root www
        header Strict-Transport-Security max-age=1
        @shop host shop.example
        handle @shop {
            OURS
            @pages not path /admin/* /sso/* /api/* /forbidden /missing.png
            route @pages {
                try_files {path} /index.php
            }
            basic_auth /admin/* {
                owner $2a$04$wHo6VFAdfZzkx3AttsO9n.9VvAtWHVsx8dzptovdqdadXeGb7GPXy
            }
            forward_auth /sso/* APP {
                uri /login
            }
            @api path_regexp api ^/api/(v1.*)$
            rewrite @api /{re.api.1}
            rewrite /news/* /index.php
            error /forbidden 403
            reverse_proxy APP
        }
        handle {
            reverse_proxy APP
        }
        handle_errors 403 {
            rewrite * /error.html
            file_server
        }"#;
    assert_harmless("caddy", &[200, 401, 403, 404], |folder, app, printed| {
        let ours = if printed.is_empty() { "" } else { "import doorsign" };
        servers::caddy(folder, printed, &site.replace("APP", app).replace("OURS", ours))
    });
}

#[test]
fn with_traefik_only_crawlers_notice() {
    assert_harmless("traefik", &[200, 401, 403, 404, 429], |folder, app, printed| {
        let router = |rule: &str, own: &[&str]| {
            let ours = printed.lines().take(1).map(|_| "doorsign@file");
            let middlewares: Vec<&str> =
                ours.chain(own.iter().copied()).chain(["errors"]).collect();
            let rule = format!("Host(`shop.example`) && PathPrefix(`{rule}`)");
            json!({"rule": rule, "entryPoints": ["web"], "middlewares": middlewares, "service": "app"})
        };
        let sites = json!({"http": {
            "routers": {
                "pages": router("/", &[]),
                "news": router("/news", &["front"]),
                "admin": router("/admin/", &["password"]),
                "sso": router("/sso/", &["sso"]),
                "api": router("/api/", &["api"]),
                "forbidden": router("/forbidden", &["office"]),
                "limited": router("/limited", &["limit"]),
                "blog": {"rule": "Host(`blog.example`)", "entryPoints": ["web"], "service": "app"},
            },
            "middlewares": {
                "front": {"replacePath": {"path": "/index.php"}},
                "password": {"basicAuth": {"usersFile": "htpasswd"}},
                "sso": {"forwardAuth": {"address": format!("{app}/login")}},
                "api": {"replacePathRegex": {"regex": "^/api/(.*)", "replacement": "/$1"}},
                "office": {"ipAllowList": {"sourceRange": ["192.0.2.1"]}},
                "limit": {"rateLimit": {"average": 1, "period": "1h", "burst": 2}},
                "errors": {"errors": {"status": ["404"], "service": "app", "query": "/error"}},
            },
            "services": {"app": {"loadBalancer": {"servers": [{"url": app}]}}},
        }});
        servers::traefik(
            folder,
            printed,
            &sites,
            &["--entryPoints.web.forwardedHeaders.trustedIPs=127.0.0.1"],
        )
    });
}

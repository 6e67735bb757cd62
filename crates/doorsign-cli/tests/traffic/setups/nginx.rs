use super::{GPTBOT, HTPASSWD, ROBOTS, application, assert_only_crawlers_notice, hasty, send};
use crate::Folder;
use crate::servers::{self, Running};

/// `OURS` stands for the line in the site's block. The shop's folder comes from its name's capture.
const SITES: &str = r#"
    add_header Strict-Transport-Security max-age=1 always;
    error_page 403 404 /error.html;
    auth_request /login;
    limit_req_zone $limited zone=own:64k rate=1r/m;
    map $uri $limited { /limited $host$http_user_agent; }
    limit_req zone=own;
    server {
        listen 127.0.0.1:PORT;
        server_name ~^(shop)\.example$;
        OURS
        set $site $1;
        root $site;
        location / { auth_request off; try_files $uri /index.php$is_args$args; }
        location = /index.php { auth_request off; proxy_pass APP; }
        location = /limited { auth_request off; proxy_pass APP; }
        location = /login { internal; proxy_pass APP; }
        location /sso/ { proxy_pass APP; }
        location /admin/ {
            auth_request off; satisfy any; allow 192.0.2.1; deny all;
            auth_basic admin; auth_basic_user_file htpasswd; proxy_pass APP;
        }
        location ~ ^/api/(.*)$ { auth_request off; proxy_pass APP/$1$is_args$args; }
        location ~ \.png$ { auth_request off; }
        location /forbidden { deny all; }
        location /internal/ { internal; auth_request off; }
    }
    server {
        listen 127.0.0.1:PORT;
        server_name blog.example;
        auth_request off;
        location / { proxy_pass APP; }
        location ~ ^/api/(.*)$ { proxy_pass APP/$1; }
    }"#;

fn start(app: &str, before: &str, part: Option<&str>) -> Option<(Folder, Running)> {
    let folder = Folder::with(&[
        ROBOTS,
        HTPASSWD,
        ("shop/error.html", "Sorry"),
        ("shop/internal/file", "secret"),
    ]);
    let export = |flags| folder.run(&format!("export nginx --robots robots.txt{flags}")).stdout;
    let (http, server) = match part {
        None => Default::default(),
        Some("") => (export(""), export(" --part server")),
        Some(line) => (export(""), line.to_owned()),
    };
    let sites = SITES.replace("APP", app).replace("OURS", &server);
    let nginx = servers::nginx(&folder, &format!("{before}\n{http}{sites}"))?;
    assert_eq!(folder.read(&format!("{}.err", nginx.port)), "");
    Some((folder, nginx))
}

#[test]
fn only_crawlers_notice() {
    let app = application();
    let one_line = "if ($doorsign_refused) { return 403; }";
    for (before, part, limited) in [("", "", 503), ("limit_req_status 429;", one_line, 429)] {
        let [Some((_a, plain)), Some((_b, guarded))] =
            [None, Some(part)].map(|part| start(&app.url(""), before, part))
        else {
            return;
        };
        assert_only_crawlers_notice([&plain, &guarded], &[200, 401, 403, 404, limited]);
        assert_eq!(hasty(&guarded), [200, 200, 200, limited]);
        assert_eq!(send(&guarded, "GET /robots.txt", "shop.example", GPTBOT, "").status, 200);
    }
}

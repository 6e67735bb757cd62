use super::{HTPASSWD, ROBOTS, application, assert_only_crawlers_notice};
use crate::Folder;
use crate::servers::{self, Running};

const MODULES: [&str; 10] = [
    "auth_basic",
    "authn_core",
    "authn_file",
    "authz_user",
    "authz_host",
    "dir",
    "headers",
    "proxy",
    "proxy_http",
    "setenvif",
];

/// The front controller's rules stand outside `.htaccess`, and one folder may have no rules at all.
const SITES: &str = r#"
    Header always set Strict-Transport-Security max-age=1
    ErrorDocument 403 /error.html
    ErrorDocument 404 /error.html
    <Directory ROOT/www>
        AllowOverride FileInfo
        RewriteEngine On
        RewriteCond %{REQUEST_FILENAME} !-f
        RewriteCond %{REQUEST_URI} !\.png$
        RewriteRule ^ /index.php [L]
    </Directory>
    <Directory ROOT/www/internal>
        Options None
        RewriteEngine Off
    </Directory>
    <VirtualHost *>
        ServerName shop.example
        OURS
        RewriteRule ^/news /switched-off [R]
        ProxyPassMatch ^/api/(v1.*)$ APP/$1
        <Location /admin/>
            AuthType Basic
            AuthName admin
            AuthUserFile htpasswd
            Require ip 192.0.2.1
            Require valid-user
        </Location>
        <Location /forbidden>
            Require all denied
        </Location>
    </VirtualHost>
    <VirtualHost *>
        ServerName blog.example
        DocumentRoot ROOT/blog
        ProxyPass /api/ APP/
    </VirtualHost>"#;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Nowhere,
    VirtualHost,
    Htaccess,
}

fn start(app: &str, place: Place) -> Option<(Folder, Running)> {
    let folder = Folder::with(&[
        ROBOTS,
        HTPASSWD,
        ("www/index.php", "front controller"),
        ("www/error.html", "Sorry"),
        ("www/internal/file", "file"),
        ("www/cart/.htaccess", "RewriteEngine On\nRewriteRule ^ /index.php [L]\n"),
        ("blog/error.html", "Sorry"),
    ]);
    let rules = folder.run("export apache --robots robots.txt").stdout;
    let at = |own| if place == own { &*rules } else { "" };
    folder.write("www/.htaccess", at(Place::Htaccess));
    let sites = SITES.replace("APP", app).replace("ROOT", &folder.path().display().to_string());
    let apache =
        servers::apache(&folder, &MODULES, &sites.replace("OURS", at(Place::VirtualHost)))?;
    Some((folder, apache))
}

#[test]
fn only_crawlers_notice() {
    let app = application();
    let Some((_folder, plain)) = start(&app.url(""), Place::Nowhere) else { return };
    for place in [Place::VirtualHost, Place::Htaccess] {
        let (_folder, guarded) = start(&app.url(""), place).unwrap();
        assert_only_crawlers_notice([&plain, &guarded], &[200, 401, 403, 404]);
    }
}

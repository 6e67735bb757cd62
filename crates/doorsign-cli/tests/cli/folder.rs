//! `audit FOLDER`.

use std::path::Path;

use doorsign_testkit::{python_tool, shared};
use tempfile::TempDir;

use crate::{Ran, doorsign};

const URL: &str = "https://docs.example";
const NOINDEX: &str = "<title>a</title>\n<meta name=robots content=noindex>";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("index.html", "<p>")].iter().chain(files) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn sitemap(paths: &[&str]) -> String {
    let entries = paths.iter().map(|path| format!("<url><loc>{URL}{path}</loc></url>\n"));
    format!("<urlset>\n{}</urlset>", String::from_iter(entries))
}

fn audit(folder: &Path, url: &str, more: &[&str]) -> Ran {
    doorsign(&[&["audit", folder.to_str().unwrap(), "--url", url], more].concat())
}

/// The exit status, and each finding as "code path file:line".
fn findings(folder: &TempDir, more: &[&str]) -> (i32, Vec<String>) {
    let ran = audit(folder.path(), URL, &[&["--format", "json"], more].concat());
    let rows = ran.json().into_iter().map(|row| {
        let [code, url, file] = ["code", "url", "file"].map(|name| row[name].as_str().unwrap());
        let file = Path::new(file).strip_prefix(folder.path()).unwrap().display();
        format!("{code} {} {file}:{}", url.trim_start_matches(URL), row["line"])
    });
    let mut rows: Vec<String> = rows.collect();
    rows.sort();
    (ran.status, rows)
}

#[test]
fn each_finding_has_its_file_and_line() {
    let listed = [
        "/",
        "/drafts/a/b",
        "/drafts/a/",
        "/thanks",
        "/caf%C3%A9/",
        "/old/x",
        "/a.pdf",
        "/Gone",
        "/gone2",
    ];
    let site = folder(&[
        (
            "robots.txt",
            "User-agent: *\nDisallow: /drafts/\nSitemap: https://docs.example/maps/all.xml",
        ),
        (
            "maps/all.xml",
            "<sitemapindex><sitemap><loc>https://docs.example/1.xml</loc></sitemap></sitemapindex>",
        ),
        ("1.xml", &sitemap(&listed)),
        ("drafts/a/index.html", "<p>"),
        ("drafts/un linked.html", NOINDEX),
        ("thanks.html", NOINDEX),
        ("café/index.html", "<script src=/drafts/a.js></script>"),
        ("new/x.html", "<p>"),
        ("gone.html", "<p>"),
        ("a.pdf", "%PDF"),
        ("404.html", NOINDEX),
        ("_redirects", "# moved\n/old/* /new/:splat 301\n/thanks /elsewhere\n/ /de 302 Country=de"),
        (
            "_headers",
            "\u{FEFF}https://:project.pages.dev/*\r\n  X-Robots-Tag: noindex\r\n/*.pdf\r\n  X-Robots-Tag: noindex\r\n\
             /new/*\r\n  X-Robots-Tag: noindex\r\n/new/:name\r\n  ! X-Robots-Tag\r\n",
        ),
    ]);
    let expected = [
        "blocked-resource /drafts/a.js robots.txt:2",
        "hidden-noindex /drafts/un%20linked.html drafts/un linked.html:2",
        "sitemap-blocked /drafts/a/ 1.xml:4",
        "sitemap-blocked /drafts/a/b 1.xml:3",
        "sitemap-noindex /a.pdf _headers:4",
        "sitemap-noindex /thanks thanks.html:2",
        "sitemap-redirect /old/x 1.xml:7",
        "sitemap-status /Gone 1.xml:9",
    ];
    assert_eq!(findings(&site, &[]), (1, expected.map(String::from).to_vec()));
    assert_eq!(findings(&site, &["--exclude", "/Gone", "--exclude", "/gone"]).1, expected[..7]);
    let github = audit(site.path(), URL, &["--format", "github"]).stdout;
    assert!(github.contains("thanks.html,line=2,title=sitemap-noindex::"), "{github}");
    let sarif = audit(site.path(), URL, &["--format", "sarif"]).json().remove(0);
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), expected.len());
}

#[test]
fn what_staging_leaves_behind_is_found() {
    for (file, expected) in [
        (("index.html", NOINDEX), "start-noindex / index.html:2"),
        (("_headers", "/*\n  X-Robots-Tag: noindex"), "start-noindex / _headers:2"),
        (("robots.txt", "User-agent: *\nDisallow: /"), "start-blocked / robots.txt:2"),
        (("Robots.txt", "User-agent: *"), "robots-not-at-root /Robots.txt Robots.txt:null"),
    ] {
        assert_eq!(findings(&folder(&[file]), &[]), (1, vec![expected.to_owned()]));
    }
    let app = folder(&[
        ("_redirects", "/* /index.html 200"),
        ("robots.txt", ""),
        ("index.html", "<a href=a/>"),
    ]);
    assert_eq!(findings(&app, &[]), (0, Vec::new()));
}

#[test]
fn what_could_not_be_checked_is_never_clean() {
    let map = sitemap(&["/shop/1"]);
    let links = "<a href=/>".repeat(5001);
    for (files, said) in [
        (&[("robots.txt", "Sitemap: https://cdn.example/map.xml")][..], "not in the folder"),
        (&[("index.html", &links)], "first 5,000 links"),
        (&[("_headers", "X-Robots-Tag: noindex")], "line 1 of _headers"),
        (
            &[("_redirects", "/shop/* https://shop.example/:splat 200"), ("sitemap.xml", &map)],
            "1 URL could not",
        ),
    ] {
        let ran = audit(folder(files).path(), URL, &[]);
        assert!(ran.status == 2 && ran.stderr.contains(said), "{ran:?}");
    }
    assert!(audit(folder(&[]).path(), URL, &[]).stderr.contains("has no robots.txt"));
    let ran = audit(folder(&[]).path(), "https://docs.example/project", &[]);
    assert!(ran.status == 2 && ran.stderr.contains("--robots"), "{ran:?}");
    let below = folder(&[("robots.txt", "User-agent: *\nDisallow: /a")]);
    assert!(
        audit(below.path(), "https://docs.example/project", &[])
            .stdout
            .contains("robots-not-at-root")
    );
    doorsign(&["audit", below.path().to_str().unwrap()]).assert_refused("add --url");
}

#[cfg(unix)]
#[test]
fn it_never_leaves_the_folder() {
    let outer = folder(&[("secret.html", NOINDEX), ("dist/index.html", "<p>")]);
    let dist = outer.path().join("dist");
    std::fs::write(
        dist.join("sitemap.xml"),
        sitemap(&["/..%2Fsecret.html", "/link.html", "/up/secret"]),
    )
    .unwrap();
    std::os::unix::fs::symlink("../secret.html", dist.join("link.html")).unwrap();
    std::os::unix::fs::symlink("..", dist.join("up")).unwrap();
    let ran = audit(&dist, URL, &[]);
    assert!(
        !ran.stdout.contains("noindex") && ran.stderr.contains("link.html and 1 more"),
        "{ran:?}"
    );
}

#[test]
fn a_url_that_any_static_host_serves_has_a_file() {
    let Some(table) = shared("data/vectors/static-hosts/paths.tsv") else { return };
    let table = std::fs::read_to_string(table).unwrap();
    let paths: Vec<&str> = table.lines().next().unwrap().split('\t').skip(2).collect();
    let pages = ["file.html", "folder/index.html", "both.html", "both/index.html"]
        .map(|name| (name, "<p>"));
    let map = sitemap(&paths);
    assert_eq!(
        findings(&folder(&[&pages[..], &[("sitemap.xml", &map)]].concat()), &[]),
        (0, Vec::new())
    );
}

#[test]
fn what_mkdocs_builds_has_no_false_finding() {
    let Some(mkdocs) = python_tool("mkdocs") else { return };
    let source = folder(&[
        ("mkdocs.yml", "site_name: Docs\nsite_url: https://docs.example/"),
        ("docs/index.md", "[a](guide/安装.md) [b](<two words.md>)"),
        ("docs/guide/安装.md", "# A"),
        ("docs/two words.md", "# B"),
        (
            "docs/robots.txt",
            "User-agent: *\nDisallow: /drafts/\nSitemap: https://docs.example/sitemap.xml.gz",
        ),
    ]);
    let built = std::process::Command::new(mkdocs)
        .args(["build", "-q"])
        .current_dir(source.path())
        .status();
    assert!(built.unwrap().success());
    let site = source.path().join("site");
    let ran = audit(&site, URL, &["--fail-on", "note"]);
    assert_eq!((ran.status, &*ran.stdout), (0, ""), "{ran:?}");
    std::fs::write(site.join("two words/index.html"), NOINDEX).unwrap();
    assert!(audit(&site, URL, &[]).stdout.contains("sitemap-noindex"));
}

//! Sitemaps as generators really write them.

use doorsign_sitemap::{SitemapItem, SitemapReader};

/// Each entry's URL, then the kind of each warning.
fn read_at(url: Option<&str>, sitemap: impl AsRef<[u8]>) -> Vec<String> {
    let brief = |item| match item {
        SitemapItem::Page(entry) | SitemapItem::Sitemap(entry) => entry.url,
        SitemapItem::Warning(problem) => format!("{:?}", problem.flaw.unwrap()),
        _ => "failure".to_owned(),
    };
    SitemapReader::new(sitemap.as_ref(), url).map(brief).collect()
}

fn read(sitemap: impl AsRef<[u8]>) -> Vec<String> {
    read_at(Some("http://a.example/sitemap.xml"), sitemap)
}

fn urlset(location: &str) -> String {
    format!("<urlset><url><loc>{location}</loc></url></urlset>")
}

#[test]
fn a_location_with_one_meaning_is_mended_with_a_warning() {
    for written in [
        "/b/c",
        "b/c",
        "./b/c",
        "//a.example/b/c",
        "a.example/b/c",
        "http:/a.example/b/c",
        "http://a.example/http://a.example/b/c",
        "https://a.examplehttp://a.example/b/c",
        "https://http://a.example/b/c",
    ] {
        assert_eq!(read(urlset(written)), ["http://a.example/b/c", "Mended"], "{written}");
    }
    assert_eq!(read_at(None, urlset("//a.example/b")), ["https://a.example/b", "Mended"]);
    assert_eq!(read_at(None, urlset("/b")), ["/b", "Mended"]);
    let index = "<sitemapindex><sitemap><loc>1.xml.gz</loc></sitemap></sitemapindex>";
    assert_eq!(read_at(Some("http://a.b/m/i.xml"), index), ["http://a.b/m/1.xml.gz", "Mended"]);
    let archived = "http://a.example/http://b.example/";
    assert_eq!(read(urlset(archived)), [archived]);
}

#[test]
fn any_other_location_is_skipped_with_a_warning() {
    for written in [
        "None",
        "about",
        "undefined/about",
        "https://undefined/about",
        "{{ site.url }}/a",
        "${BASE}/a",
        "mailto:a@a.example",
        "http://a.example/1 http://a.example/2",
    ] {
        assert_eq!(read(urlset(written)), ["NoUrl"], "{written}");
    }
    assert_eq!(read_at(Some("http://a.example/maps/s.xml"), urlset("a.html")), ["NoUrl"]);
    assert_eq!(read_at(None, urlset("a.html")), ["NoUrl"]);
}

#[test]
fn entries_on_another_host_are_listed_with_a_warning() {
    for url in ["http://www.a.example/", "http://a.example:3000/"] {
        assert_eq!(read(urlset(url)), [url, "OtherHost"]);
        assert_eq!(read(url), [url, "OtherHost"]);
        assert_eq!(read(format!("<rss><item><link>{url}</link></item></rss>")), [url]);
    }
    assert_eq!(read(urlset("https://A.example/")), ["https://A.example/"]);
}

#[test]
fn text_around_the_xml_loses_no_entry() {
    let long = "Notice: in /srv/map.php\n".repeat(5000);
    for (before, after) in [
        ("Deprecated: x\n<?xml version='1.0'?>", ""),
        (&long, ""),
        ("<!doctype html><html><script>if (a<b) c = \"</script><p class=it's>", "</html>"),
        ("http://a.example/not-listed\n", ""),
        ("", &long),
        ("", "<script>track()</script>"),
    ] {
        let sitemap = format!("{before}{}{after}", urlset("http://a.example/"));
        assert_eq!(read(sitemap), ["http://a.example/", "Damaged"], "{before:.40}{after:.40}");
    }
    let commented =
        format!("<!-- {} -->{}<!-- cached -->", urlset("/old"), urlset("http://a.example/"));
    assert_eq!(read(commented), ["http://a.example/"]);
    let latin = b"x<?xml version='1.0' encoding='latin1'?><urlset><url><loc>http://a.example/\xE9</loc></url></urlset>";
    assert_eq!(read(latin), ["http://a.example/é", "Damaged"]);
    assert_eq!(read("<html><body><feed></feed>Not found</body></html>"), ["failure"]);
}

#[test]
fn entities_and_bare_ampersands_give_the_right_url_and_a_warning() {
    for (written, meant, flaw) in [
        ("caf&eacute;", "café", "Damaged"),
        ("?a=1&b=2", "?a=1&b=2", "Damaged"),
        ("?a=1&copy=2;b&reg", "?a=1&copy=2;b&reg", "Damaged"),
        ("?a&nosuch;", "?a&nosuch;", "Damaged"),
        ("?a&amp;amp;b", "?a&b", "Mended"),
    ] {
        let found = read(urlset(&format!("http://a.example/{written}")));
        assert_eq!(found, [&format!("http://a.example/{meant}"), flaw]);
    }
    assert_eq!(
        read("<feed><entry><link href='/?a&copy=1'/></entry></feed>"),
        ["http://a.example/?a&copy=1"]
    );
}

#[test]
fn one_flaw_does_not_hide_another() {
    let cut = "<urlset><url><loc>None</loc></url><url><loc>www.b.example/c</loc></url><url>";
    assert_eq!(read(cut), ["http://www.b.example/c", "NoUrl", "Mended", "OtherHost", "Damaged"]);
}

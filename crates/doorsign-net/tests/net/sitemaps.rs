use doorsign_net::{SitemapItem, Sitemaps};
use doorsign_sitemap::{MAX_SITEMAP_BYTES, SitemapReader};
use doorsign_testkit::server::{Fault, Reply, Server, gzip};
use doorsign_testkit::{files_in, shared};

use crate::{PUBLIC, gate, gate_with_a_public_address};

fn brief(item: SitemapItem) -> String {
    match item {
        SitemapItem::Page(page) => {
            format!("{} {}", page.url, page.lastmod.unwrap_or_default()).trim_end().to_owned()
        }
        SitemapItem::Sitemap(entry) => format!("index {}", entry.url),
        SitemapItem::Warning(_) => "warning".to_owned(),
        _ => "failure".to_owned(),
    }
}

/// Whether it warns of entries that are relative or on another host, and are listed all the same.
fn is_about_hosts(item: &SitemapItem) -> bool {
    matches!(item, SitemapItem::Warning(warning)
        if warning.message.contains("no proper absolute URL") || warning.message.contains("another host"))
}

fn read(sitemap: impl AsRef<[u8]>) -> Vec<String> {
    SitemapReader::new(sitemap.as_ref(), Some("https://a.b/maps/s.xml")).map(brief).collect()
}

#[test]
fn every_format_gives_its_entries() {
    let xml = "\n<?xml version='1.0'?><s:urlset><s:url><image:image><image:loc>https://a.b/i</image:loc></image:image>\
        <s:loc>\n https://a.b/é?x=1&amp;y=2&amp;z=&#51; </s:loc><s:lastmod>2024-01</s:lastmod></s:url>\
        <s:url><s:loc><![CDATA[https://a.b/2?a&b]]></s:loc></s:url></s:urlset>";
    let expected = ["https://a.b/é?x=1&y=2&z=3 2024-01", "https://a.b/2?a&b"];
    assert_eq!(read(xml), expected);
    assert_eq!(read(gzip(xml)), expected);
    assert_eq!(
        read(
            format!("\u{FEFF}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
        ),
        expected
    );
    assert_eq!(
        read(encoding_rs::WINDOWS_1252.encode(&xml.replace("?><", " encoding='ISO-8859-1'?><")).0),
        expected
    );

    assert_eq!(
        read("\u{FEFF}https://a.b/1\r\n\r\n https://a.b/2\rhttps://a.b/3"),
        ["https://a.b/1", "https://a.b/2", "https://a.b/3"]
    );
    assert_eq!(
        read("<sitemapindex><sitemap><loc>t.xml</loc></sitemap></sitemapindex>"),
        ["index https://a.b/maps/t.xml", "warning"]
    );
    let rss = "<rss><channel><link>https://a.b/</link><image><url>https://a.b/i</url></image><item><atom:link href='/no'/>\
        <link>https://a.b/1</link><pubDate>Tue, 02 Mar 2021 23:39:15 +0100</pubDate></item><item><guid>https://a.b/2</guid></item></channel></rss>";
    assert_eq!(read(rss), ["https://a.b/1 2021-03-02T22:39:15Z", "https://a.b/2"]);
    let atom = "<feed><link href='/'/><entry><link rel='edit' href='/no'/><link href='/1?a&amp;b'/><updated>2003-12-13T18:30:02Z</updated></entry></feed>";
    assert_eq!(read(atom), ["https://a.b/1?a&b 2003-12-13T18:30:02Z"]);
}

#[test]
fn a_damaged_sitemap_yields_its_good_entries_and_a_warning() {
    let entry = |number| format!("<url><loc>https://a.b/{number}</loc></url>");
    let both = ["https://a.b/1", "https://a.b/2", "warning"];
    assert_eq!(read(format!("<urlset>{}{}<url><loc>https://a.b/3", entry(1), entry(2))), both);
    assert_eq!(read(format!("<urlset><url><loc>https://a.b/1</loc>{}</urlset>", entry(2))), both);
    assert_eq!(
        read(format!(
            "<urlset>{}<url><loc>no url</loc></url><url/>{}</urlset>",
            entry(1),
            entry(2)
        )),
        both
    );
    assert_eq!(read("My pages\nhttps://a.b/1\nhttps://a.b/2\n"), both);
    for (before, between) in
        [("<br/><b>Warning</b>: x <?xml version='1.0'?>", ""), ("", "<loc>https://a.b/3</loc>")]
    {
        assert_eq!(
            read(format!("{before}<urlset>{}{between}{}</urlset>", entry(1), entry(2))),
            both
        );
    }
    assert_eq!(read("https://a.b/1\nhttps://a.b/3 2020-01-01\nhttps://a.b/2"), both);
    let packed = gzip(format!("<urlset>{}</urlset>", (0..5000).map(entry).collect::<String>()));
    let cut = read(&packed[..packed.len() / 2]);
    assert!(cut.len() > 1000 && cut.last().unwrap() == "warning");
    for other in ["<!doctype html><html><a href=x>", "{\"error\": 1}"] {
        assert_eq!(read(other), ["failure"]);
    }
    assert_eq!(
        read(gzip(format!("<urlset>{}{}", entry(1), " ".repeat(MAX_SITEMAP_BYTES)))),
        ["https://a.b/1", "failure"]
    );
}

#[test]
fn real_sitemaps_give_every_entry() {
    let Some(folder) = shared("data/sitemaps") else { return };
    for file in files_in(&folder).iter().flat_map(|folder| files_in(folder)) {
        let bytes = std::fs::read(&file).unwrap();
        let (problems, entries): (Vec<_>, Vec<_>) =
            SitemapReader::new(&bytes[..], Some("https://a.b/"))
                .filter(|item| !is_about_hosts(item))
                .map(brief)
                .partition(|item| !item.contains("://"));
        let text = String::from_utf8_lossy(&bytes);
        let is_feed = text.contains("<rss") || text.contains("<feed") || text.contains("<rdf:");
        let entry_names = if is_feed { ["item", "entry"] } else { ["url", "sitemap"] };
        let closed =
            text.split("</").skip(1).filter_map(|rest| rest.split('>').next()?.rsplit(':').next());
        let written = closed.filter(|name| entry_names.contains(name)).count();
        if file.ends_with("error_sitemap.xml") {
            assert!(entries.is_empty() && !problems.is_empty());
        } else if file.ends_with("feed1.atom") {
            // One of its entries has only a link to itself.
            assert_eq!((entries.len(), problems.len()), (written - 1, 1));
        } else if text.trim_start().starts_with('<') {
            assert_eq!((entries.len(), problems), (written, vec![]), "{}", file.display());
        } else {
            assert!(!entries.is_empty() && problems.is_empty(), "{}", file.display());
        }
    }
}

async fn walk(mut sitemaps: Sitemaps, server: &Server) -> Vec<String> {
    sitemaps.add(&server.url("/")).await.unwrap();
    let mut items = Vec::new();
    while let Some(item) = sitemaps.next().await {
        // These sites write paths, since they do not know their own port.
        if !is_about_hosts(&item) {
            items.push(brief(item).replace(&server.url(""), ""));
        }
    }
    items.retain(|item| !item.starts_with("index"));
    items
}

fn index(locations: &[&str]) -> Reply {
    let entries: String = locations
        .iter()
        .map(|location| format!("<sitemap><loc>{location}</loc></sitemap>"))
        .collect();
    Reply::ok(format!("<sitemapindex>{entries}</sitemapindex>"))
}

#[tokio::test]
async fn indexes_are_followed_and_loops_end() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/robots.txt" => Reply::ok("User-agent: *\nDisallow: /x\nSitemap: /one\n"),
        "/one" => index(&["/two", "/one", "/x", "/gone", "/cut"]),
        "/two" => index(&["/one", "/pages", "/deep/"]),
        "/pages" => Reply::ok(gzip("<urlset><url><loc>/a</loc></url></urlset>")),
        "/cut" => Reply::ok("https://a.b/whole\nhttps://a.b/par").fault(Fault::CutOff),
        "/gone" => Reply::status(404),
        _ => index(&["deeper/"]),
    });
    assert_eq!(
        walk(Sitemaps::new(&gate()), &server).await,
        ["failure", "failure", "failure", "https://a.b/whole", "/a", "failure"]
    );
    assert!(server.seen().iter().all(|seen| seen.earlier == 0 && seen.path != "/x"));
}

#[tokio::test]
async fn a_public_site_cannot_name_a_private_sitemap() {
    let private = Server::with_robots(Reply::status(404));
    let robots = format!("Sitemap: {}", private.url("/s.xml"));
    let public = Server::start_at("http", PUBLIC, move |_| Reply::ok(robots.clone()));
    assert_eq!(walk(Sitemaps::new(&gate_with_a_public_address()), &public).await, ["failure"]);
    assert_eq!(private.paths(), [""; 0]);
}

//! What each repair makes of a line, and what it leaves alone.

use doorsign::syntax::Outline;
use doorsign::{Dialect, Policy};

fn repaired(line: impl AsRef<[u8]>, dialect: Dialect) -> Option<String> {
    let file = [b"User-agent: *\nDisallow:\n", line.as_ref()].concat();
    let mend = Outline::read(&file, dialect).mends.into_iter().next()?;
    Some(String::from_utf8_lossy(&mend.text).into_owned())
}

#[test]
fn certain_repairs() {
    for (line, expected) in [
        ("Disalow: /a # why", "Disallow: /a # why"),
        ("Dissallow : /a", "Disallow : /a"),
        ("Disallowed: /a", "Disallow: /a"),
        ("Allowed: /a", "Allow: /a"),
        ("Alow: /a", "Allow: /a"),
        ("User-agnet: x", "User-agent: x"),
        ("User agent: x y", "User-agent: x y"),
        ("User_agent: x", "User-agent: x"),
        ("User=agent: x", "User-agent: x"),
        ("User–agent: x", "User-agent: x"),
        ("Crawl delay: 5", "Crawl-delay: 5"),
        ("Site-map: https://a.b/s", "Sitemap: https://a.b/s"),
        ("=Sitemap: https://a.b/s", "Sitemap: https://a.b/s"),
        ("Disallow /a", "Disallow: /a"),
        ("Disallow\t/a:b", "Disallow:\t/a:b"),
        ("Disallow/a", "Disallow: /a"),
        ("Disallow; /a", "Disallow: /a"),
        ("Disallow = /a", "Disallow: /a"),
        ("Disallow", "Disallow:"),
        ("User agent *", "User-agent: *"),
        ("sitemap http://a.b/s", "sitemap: http://a.b/s"),
        ("Request-rate 1/5 01:00-02:00", "Request-rate: 1/5 01:00-02:00"),
        ("Disallow：　/a", "Disallow: /a"),
        ("Sitemap：https://a.b/s", "Sitemap: https://a.b/s"),
        ("\u{FEFF}Disallow: /a", "Disallow: /a"),
        ("ï»¿User-agent: *", "User-agent: *"),
        ("Disallow\u{A0}: /a", "Disallow: /a"),
        ("Disallow:\u{A0}/a\u{200B}", "Disallow:/a"),
        ("Disallow: /a\u{1A}", "Disallow: /a"),
        ("Disallow: .tar.gz$", "Disallow: *.tar.gz$"),
        ("Disallow: /a/ 不要抓取a目录", "Disallow: /a/ # 不要抓取a目录"),
        ("Disallow: /a/　(后台)", "Disallow: /a/ # (后台)"),
        ("Disallow: /a/ - закрыто", "Disallow: /a/ # - закрыто"),
        ("Disallow: /a.php 后台", "Disallow: /a.php # 后台"),
        ("Allow: /tmp 这里允许抓取tmp目录", "Allow: /tmp # 这里允许抓取tmp目录"),
        ("Disallow: /a запрещает обход папки", "Disallow: /a # запрещает обход папки"),
        ("User-agent: Baiduspider 百度", "User-agent: Baiduspider # 百度"),
        ("Request-rate: 40/1m 0100 - 0759 夜间", "Request-rate: 40/1m 0100 - 0759 # 夜间"),
    ] {
        assert_eq!(repaired(line, Dialect::Standard).as_deref(), Some(expected), "{line}");
        assert_eq!(repaired(line, Dialect::Rfc9309), None);
    }
    assert_eq!(repaired(b"Disallow\xA3\xBA\xA1\xA1/a", Dialect::Standard).unwrap(), "Disallow: /a");
    assert_eq!(repaired(b"User-agent: *\xA0", Dialect::Standard).unwrap(), "User-agent: *");
}

#[test]
fn likely_repairs() {
    for (line, expected) in [
        ("Disallow: /a/ /b/ # both", "Disallow: /a/\nDisallow: /b/ # both"),
        ("Disallow: /a/, /b/", "Disallow: /a/\nDisallow: /b/"),
        ("Disallow: /a/ keep out", "Disallow: /a/ # keep out"),
        ("Disallow: /a (old pages)", "Disallow: /a # (old pages)"),
        ("Disallow: /a do not crawl", "Disallow: /a # do not crawl"),
        ("Disallow: /admin 后台", "Disallow: /admin # 后台"),
        ("Disallow: /iPhone чехлы и стёкла", "Disallow: /iPhone # чехлы и стёкла"),
        ("Disallow: /2024 年度财务报告", "Disallow: /2024 # 年度财务报告"),
        ("Disallow: / all", "Disallow: / # all"),
        ("Crawl-delay: 5 seconds please", "Crawl-delay: 5 seconds # please"),
        ("Disallow: / *?", "Disallow: /*?"),
        ("Disallow: / *&o= *", "Disallow: /*&o=*"),
        ("Disallow: /*.pdf $", "Disallow: /*.pdf$"),
        ("Disallow: /.jpg$", "Disallow: /*.jpg$"),
        ("User-agent:", "User-agent: *"),
        ("User-agent: a, b,c", "User-agent: a\nUser-agent: b\nUser-agent: c"),
        ("Disallow: admin/", "Disallow: /admin/"),
        ("Disallow: search.php", "Disallow: /search.php"),
        ("Allow: .js", "Allow: /*.js"),
        ("Disallow: ?sid=", "Disallow: /*?sid="),
        ("Disallow: https://a.com/x?y", "Disallow: /x?y"),
        ("Disallow: www.a.com/x", "Disallow: /x"),
        ("User-agent: * Disallow: a", "User-agent: *\nDisallow: /a"),
        ("Disallow: /User-agent: x", "Disallow: /\nUser-agent: x"),
    ] {
        assert_eq!(repaired(line, Dialect::Lenient).as_deref(), Some(expected), "{line}");
        assert_eq!(repaired(line, Dialect::Standard), None, "{line}");
    }
}

#[test]
fn lines_that_may_mean_what_they_say_are_left_alone() {
    for line in [
        "Disallow: /sitecore modules/",
        "Disallow: /docs/Documents and Settings",
        "Disallow: /*/Los vuelos más baratos",
        "Disallow: /内部/",
        "Disallow: /catalog/iPhone чехлы/",
        "Disallow: /files/Annual Отчёт.pdf",
        "Disallow: /files/Report (копия).pdf",
        "Sitemap: https://a.b/site карта.xml",
        "Disallow: /* */",
        "Disallow: /.git$",
        "Disallow: /wiki/Sitemap:Help",
        "Disallow: https://mirror.example.com/",
        "Disallow: mirror.example.com",
        "Disallow: / /tmp",
        "User-agent: Mozilla/5.0 (KHTML, like Gecko)",
        "Allow all robots",
        "Follow: /a",
        "Dallow: /a",
        "Noindex: /a",
        "Comment: ask us first 谢谢",
        "Host here",
    ] {
        assert_eq!(repaired(line, Dialect::Lenient), None, "{line}");
    }
}

#[test]
fn rules_above_the_first_group_are_for_everyone_only_when_lenient() {
    let file = "Disallow: /a\nUser-agent: Other\nDisallow: /b\n";
    assert!(Policy::parse(file, "Foo").allows("/a"));
    let lenient = Policy::parse_as(file, "Foo", Dialect::Lenient);
    assert_eq!((lenient.check("/a").line(), lenient.allows("/b")), (Some(1), true));
}

#[test]
fn only_a_url_on_the_files_own_host_becomes_a_rule() {
    for (other_line, is_own) in [
        ("", true),
        ("Sitemap: http://WWW.a.example/s.xml", true),
        ("Host: a.example", true),
        ("Sitemap: https://b.example/s.xml", false),
        ("Host: shop.a.example", false),
        ("Disallow: https://b.example/y", false),
        ("Sitemap: https://a.example/s.xml\nSitemap: https://b.example/s.xml", false),
    ] {
        let file = format!("User-agent: *\nDisallow: https://a.example/x\n{other_line}\n");
        let policy = Policy::parse_as(file, "Foo", Dialect::Lenient);
        assert_eq!((!policy.allows("/x"), policy.allows("/y")), (is_own, true), "{other_line}");
    }
}

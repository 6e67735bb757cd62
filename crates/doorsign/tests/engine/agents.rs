//! Which groups a robot gets.

use doorsign::{Agent, Cause, Crawler, Dialect, Policy, Robots};

#[test]
fn the_name_is_found_in_a_header() {
    for (header, name) in [
        ("ExampleBot", "ExampleBot"),
        ("  My Little Bot ", "My Little Bot"),
        ("ExampleBot/1.0", "ExampleBot"),
        ("mybot/1.0 (+https://scrapy.org)", "mybot"),
        ("mybot/1.0 (+https://example.com/Googlebot; googlebot@example.com)", "mybot"),
        ("mybot (www.example.com/GPTBot)", "mybot"),
        ("Mozilla/5.0 (compatible; NewBot/3; +http://example.com)", "NewBot"),
        (
            "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.2; +https://openai.com/gptbot",
            "GPTBot",
        ),
        (
            "Mozilla/5.0 (Macintosh) Version/17.4 Safari/605.1.15 (Applebot/0.1; +http://www.apple.com/go/applebot)",
            "Applebot",
        ),
        (
            "Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)",
            "Slurp",
        ),
        (
            "Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)",
            "Sogou web spider",
        ),
        ("Baiduspider-image+(+http://www.baidu.com/search/spider.htm)", "Baiduspider-image"),
        ("Googlebot-Image/1.0", "Googlebot-Image"),
        ("TelegramBot (like TwitterBot)", "TelegramBot"),
        ("Mozilla/5.0 (X11; Linux x86_64) Firefox/130.0", "Mozilla"),
        ("爬虫/1.0 (é)", "爬虫"),
    ] {
        assert_eq!(Agent::new(header).name(), name, "{header}");
    }
}

#[test]
fn a_value_names_a_robot_whole_or_up_to_its_version() {
    for (value, name, named) in [
        ("Googlebot/2.1", "Googlebot", true),
        ("Googlebot*", "Googlebot", true),
        ("Foo Bar", "Foo", true),
        ("Foo Bar", "foo bar", true),
        ("Sogou web spider/4.0", "Sogou web spider", true),
        ("Sogou web spider", "Sogou web", false),
        ("archive.org_bot", "archive", false),
        ("*Foo", "Foo", false),
        ("", "", false),
    ] {
        let file = format!("User-agent: {value}\nDisallow: /\n");
        assert_eq!(!Policy::parse(&file, name).allows("/"), named, "{value} and {name}");
        assert_eq!(!Robots::parse(&file).for_agent(name).allows("/"), named, "{value} and {name}");
    }
}

#[test]
fn fall_backs_are_tried_in_turn_in_every_dialect() {
    let file = "User-agent: *\nDisallow: /star\n\nUser-agent: one\nDisallow: /one\n\nUser-agent: two\nDisallow: /two\n";
    for &dialect in Dialect::ALL {
        let policy = Policy::parse_as(
            file,
            Agent::new("Zed").with_fallbacks(["absent", "two", "one"]),
            dialect,
        );
        assert_eq!(
            ["/star", "/one", "/two"].map(|path| policy.allows(path)),
            [true, true, false],
            "{dialect}"
        );
        assert_eq!(
            Policy::parse_as(file, "AdsBot-Google", dialect).check("/star").cause(),
            Cause::ExemptFromStar
        );
    }
}

#[test]
fn auto_reads_as_each_crawler_does_and_escapes_the_url_first() {
    let robots = Robots::parse_as(
        "User-agent: *\nDisallow: /é\nDisallow: /a\nAllow: /a/b\nDisallow: /~x\n",
        Dialect::Auto,
    );
    let answers =
        |agent| ["/é", "/a/b", "/%7Ex", "/x/../a"].map(|path| robots.for_agent(agent).allows(path));
    assert_eq!(answers("Googlebot"), [false, true, true, false]);
    assert_eq!(answers("Baiduspider"), [false, false, false, false]);
    assert_eq!(answers("ExampleBot"), [false, true, false, false]);
}

#[test]
fn the_crawler_table_is_consistent() {
    assert_eq!(Crawler::all().len(), 86);
    for crawler in Crawler::all() {
        assert_eq!(Crawler::find(&crawler.token.to_uppercase()), Some(crawler));
        assert!(
            crawler.fallbacks.iter().all(|name| Crawler::find(name).is_some()),
            "{}",
            crawler.token
        );
        assert!(crawler.source.is_some() || !crawler.verified, "{}", crawler.token);
    }
}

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
        ("MyBot 1.0", "MyBot"),
        ("MyBot v2 - me@example.com", "MyBot"),
        ("MyBot, me@example.com", "MyBot"),
        ("MyBot; me@example.com", "MyBot"),
        ("Googlebot 2.1", "Googlebot"),
        ("Orange 360", "Orange 360"),
        ("Acme/1.0 (compatible; MSIE 6.0; Windows NT 5.1)", "Acme"),
        ("Mozilla/5.0 (Acme/1.0; +https://example.org/bot)", "Acme"),
        ("Mozilla/5.0 (Acme Link Crawler)", "Acme"),
        (
            "Mozilla/5.0 (compatible; Linux x86_64; Mail.RU_Bot/2.0; +http://a.example)",
            "Mail.RU_Bot",
        ),
        ("Mozilla/4.0 (compatible; MSIE 7.0; Windows NT 5.1; Acme/2.0)", "Acme"),
        ("Mozilla/5.0 (Windows; U; en-US; Acme; +http://a.example/otherbot)", "Acme"),
        ("Mozilla/5.0 (Linux; Android 9; Pixel 3) Chrome/90.0 Mobile Safari/537.36 Acme", "Acme"),
        ("Mozilla/5.0 (X11) AppleWebKit/537.36 (KHTML, like Gecko; Acme) Chrome/90.0", "Acme"),
        ("Mozilla/5.0 (X11) Firefox/90.0 Toolkit/1.0 AcmeBot/2.0", "AcmeBot"),
        ("Acme (compatible with Googlebot)", "Acme"),
        ("The Team AcmeBot/2.0", "AcmeBot"),
        ("Acme/1.0 (googlebot at example dot com)", "Acme"),
    ] {
        assert_eq!(Agent::new(header).name(), name, "{header}");
    }
}

#[test]
fn a_browser_or_a_contact_address_is_no_robots_name() {
    for (header, name) in [
        (
            "Mozilla/5.0 (Linux; Android 13; SM-G973F Build/TP1A; wv) Version/4.0 Chrome/120.0",
            "Mozilla",
        ),
        ("Mozilla/5.0 (Linux; Android 9; CUBOT X19) Chrome/120.0 SamsungBrowser/23.0", "Mozilla"),
        (
            "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/120.0 Safari/537.36 Edg/120.0",
            "Mozilla",
        ),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) Mobile/15E148", "Mozilla"),
        (
            "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; SLCC2; .NET4.0C)",
            "MSIE",
        ),
        ("Mozilla/5.0 (X11; U) Gecko/2011 Ubuntu/10.04 (lucid) Firefox/3.6", "Mozilla"),
        ("Opera/9.80 (X11; Linux i686; U; ru) Presto/2.8.131 Version/11.11", "Opera"),
        ("Mozilla/5.0 (compatible; +https://example.com/mybot)", "Mozilla"),
        ("Mozilla/5.0 (contact: mybot@example.com, www.mybot.example, mybot.example/a)", "Mozilla"),
        ("Mozilla/5.0 (mybot[at]example.com)", "Mozilla"),
    ] {
        assert_eq!(Agent::new(header).name(), name, "{header}");
    }
}

#[test]
fn a_name_of_several_words_finds_its_group_with_or_without_a_version() {
    for value in ["My Bot", "My Bot 1.0", "My Bot/2"] {
        let robots = Robots::parse(format!("User-agent: {value}\nDisallow: /\n"));
        assert!(!robots.for_agent("My Bot 1.0").allows("/"), "{value}");
        assert!(robots.for_agent("My Other Bot 1.0").allows("/"), "{value}");
        assert!(!robots.for_agent(&robots.agents()[0]).allows("/"), "{value}");
    }
}

#[test]
fn a_suffix_or_several_words_find_the_robots_group_and_no_others() {
    for (agent, value, named) in [
        ("Mozilla/5.0 (compatible; bedrockbot-1b9d6bcd-bbfd)", "bedrockbot", true),
        ("bedrockbot-1b9d6bcd-bbfd", "bedrockbot", true),
        ("bedrockbot-1b9d6bcd-bbfd", "bedrockbot-1b9d6bcd", false),
        ("DuckDuckBot-Https/1.1; (+https://duckduckgo.com/duckduckbot)", "DuckDuckBot", true),
        ("Mozilla/5.0 (X11) Chrome/119.0 (compatible; Amazonbot-Video/0.1)", "Amazonbot", true),
        ("Amazonbot-Video/0.1", "Amazon", false),
        ("Amazonbot/0.1", "Amazonbot-Video", false),
        ("AmazonbotX/0.1", "Amazonbot", false),
        ("GPTBot-Checker/1.0", "GPTBot", false),
        ("Applebot-Extended/0.1", "Applebot", false),
        ("Mozilla/5.0 (X11) Chrome/119.0 Agent/AmazonBuyForMe", "AmazonBuyForMe", true),
        ("Acme Web Spider/5.7", "Acme Web Spider", true),
        ("Acme Web Spider/5.7", "Spider", false),
        ("Acme Web Spider/5.7", "Acme", false),
        ("Acme Web Spider/5.7", "Acme Web", false),
        ("Mozilla/5.0 (compatible; Acme Web Spider/5.7)", "acme web spider/5", true),
        ("Mozilla/5.0 (compatible; Acme Web Spider/5.7)", "Acme Image Spider", false),
        ("Acme Web Spider 5.7 (+https://example.com)", "Acme Web Spider", true),
        ("Acme Link Checker/2.0", "Acme Link Checker", true),
        ("Acme Link Checker/2.0", "Acme", true),
        ("The Team AcmeBot/2.0", "The Team AcmeBot", true),
    ] {
        let file = format!("User-agent: {value}\nDisallow: /\n");
        assert_eq!(!Policy::parse(&file, agent).allows("/"), named, "{agent} and {value}");
    }
    let file = "User-agent: bedrockbot\nDisallow: /\n\nUser-agent: bedrockbot-1b\nAllow: /\n";
    assert_eq!(
        ["bedrockbot-1b/1", "bedrockbot-2c/1"].map(|agent| Policy::parse(file, agent).allows("/")),
        [true, false]
    );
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
    assert!(Crawler::all().len() > 300);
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

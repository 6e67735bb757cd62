//! The records that belong to no robot.

use doorsign::Robots;

#[test]
fn other_records_are_kept() {
    let robots = Robots::parse(
        "Sitemap: https://a.b/S.xml\nUser-agent: Foo/1.0\nUser-agent: foo\nUser-agent: *\nRobot-version: Version 2.0\n\
         Comment: ask first\nHost: a.b\nHost: c.d\nLicense: https://a.b/l.xml\nNoindex: /x\nsitemap: https://a.b/S.xml\n",
    );
    assert_eq!(robots.sitemaps(), ["https://a.b/S.xml"]);
    assert_eq!(robots.agents().iter().map(|agent| agent.name()).collect::<Vec<_>>(), ["Foo"]);
    assert_eq!((robots.version().unwrap(), robots.host().unwrap()), ("2.0".into(), "a.b".into()));
    assert_eq!(
        (robots.comments(), robots.licenses()),
        (vec!["ask first".into()], vec!["https://a.b/l.xml".into()])
    );
    let unknown = &robots.unknown_records()[0];
    assert_eq!((unknown.line, &*unknown.key, &*unknown.value), (10, "Noindex", "/x"));
}

#[test]
fn clean_param_drops_listed_parameters_on_listed_paths() {
    let robots =
        Robots::parse("Clean-param: ref /b.pl\nClean-param: sid&s /forum*/t\nClean-param: utm\n");
    for (url, clean) in [
        ("https://a.b/b.pl?ref=x&id=1", "https://a.b/b.pl?id=1"),
        ("/c.pl?ref=x&utm=1#top", "/c.pl?ref=x#top"),
        ("/forum2/t?s&sid=1", "/forum2/t"),
        ("/b.pl?Ref=x&referer=y", "/b.pl?Ref=x&referer=y"),
        ("/b.pl?", "/b.pl?"),
    ] {
        assert_eq!(robots.clean_url(url), clean);
    }
}

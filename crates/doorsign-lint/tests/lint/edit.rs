use doorsign::{Access, Crawler, Purpose, Robots, Use};
use doorsign_lint::{Editor, Error};

use crate::{failures, text};

/// The edited file, which a second edit must leave alone.
fn edit(editor: Result<Editor, Error>, file: &str) -> String {
    let editor = editor.unwrap();
    let once = text(editor.apply(file).unwrap().file);
    assert_eq!(text(editor.apply(&once).unwrap().file), once);
    once
}

#[test]
fn blocking_a_purpose_leaves_the_others_open() {
    let created =
        text(Editor::new().block("ai-training").unwrap().disallow("/cart").unwrap().create().file);
    assert_eq!(failures(&created), [""; 0]);
    let robots = Robots::parse_as(&created, doorsign::Dialect::Auto);
    for crawler in Crawler::all() {
        assert_eq!(
            robots.for_agent(crawler.token).access() == Access::Closed,
            crawler.purpose == Purpose::AiTraining,
            "{}",
            crawler.token
        );
    }
}

#[test]
fn a_new_group_carries_the_rules_that_its_robot_had() {
    let file = "User-agent: * # all\r\nDisallow: /a\r\nCrawl-delay: 2\r\n\r\nUser-agent: Slow\r\nCrawl-delay: 9";
    assert_eq!(
        edit(Editor::new().agent("Foo").unwrap().allow("/a/b c"), file),
        format!(
            "{file}\r\nDisallow:\r\n\r\nUser-agent: Foo\r\nAllow: /a/b%20c\r\nDisallow: /a\r\nCrawl-delay: 2\r\n"
        )
    );
}

#[test]
fn a_robot_leaves_a_shared_group_before_it_changes() {
    let file = "User-agent: A\nUser-agent: B\nCrawl-delay: 3\nUser-agent: C\nCrawl-delay: 4\nDisallow: /x\n";
    assert_eq!(
        edit(Editor::new().block("C"), file),
        "User-agent: A\nUser-agent: B\nCrawl-delay: 3\nDisallow: /x\n\nUser-agent: C\nDisallow: /\n"
    );
    assert_eq!(
        edit(Editor::new().agent("a").unwrap().remove("/x"), file),
        "User-agent: B\nCrawl-delay: 3\nUser-agent: C\nCrawl-delay: 4\nDisallow: /x\n\nUser-agent: a\nDisallow:\nCrawl-delay: 3\n"
    );
}

#[test]
fn an_admitted_robot_is_let_in_as_far_as_others_are() {
    let file =
        "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nUser-agent: CCBot\nDisallow: /\n";
    assert_eq!(
        edit(Editor::new().admit("CCBot"), file),
        "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nDisallow: /\n\nUser-agent: CCBot\nDisallow: /cart\n"
    );
    let only = Robots::parse(edit(Editor::new().block("*").unwrap().admit("search"), file));
    assert_eq!(
        ["Foo", "bingbot", "GPTBot"].map(|agent| only.for_agent(agent).access()),
        [Access::Closed, Access::Partial, Access::Closed]
    );
    let but_one =
        edit(Editor::new().block("Foo").unwrap().agent("Foo").unwrap().allow("/open"), "");
    assert_eq!(but_one, "User-agent: Foo\nAllow: /open\nDisallow: /\n");
}

#[test]
fn schedules_are_written_in_utc_and_signals_keep_what_else_they_say() {
    let editor = Editor::new()
        .usage(Use::TrainAi, false)
        .visit_time("01:00-09:59", 480)
        .unwrap()
        .request_rate("10/1m 23:00-01:00", -330);
    assert_eq!(
        edit(
            editor.unwrap().sitemap("https://a.b/s.xml"),
            "User-agent: *\nVisit-time: 0000-0100\nContent-Signal: ai-train=yes,use=reference\nDisallow:\n"
        ),
        "User-agent: *\nDisallow:\nRequest-rate: 10/60s 0430-0630\nVisit-time: 1700-0159\nContent-Signal: use=reference, ai-train=no\n\n\
        User-agent: __usage_ai-training\nDisallow: /\n\nSitemap: https://a.b/s.xml\n"
    );
}

#[test]
fn a_note_names_the_robots_that_a_new_rule_misses() {
    let edited =
        Editor::new().disallow("/b").unwrap().apply("User-agent: Foo\nDisallow: /a\n").unwrap();
    assert!(edited.notes[0].to_string().starts_with("/b is still open to Foo"));
}

#[test]
fn no_value_can_add_or_cut_a_directive() {
    for value in ["/a\nAllow: /", "/a\rb", "/a#b", "/a\u{2028}b", "a"] {
        assert!(
            Editor::new().disallow(value).is_err() && Editor::new().sitemap(value).is_err(),
            "{value:?}"
        );
    }
    for value in ["a\nDisallow: /", "a#", "a Disallow:", "", "ai-trainig"] {
        assert!(
            Editor::new().block(value).is_err() && Editor::new().agent(value).is_err(),
            "{value:?}"
        );
    }
    assert!(
        Editor::new().crawl_delay("5\nDisallow: /").is_err()
            && Editor::new().apply("<html>").is_err()
    );
}

#[test]
fn a_use_is_no_robot_and_a_block_says_whom_it_misses() {
    assert!(Editor::new().block("train-ai").unwrap_err().to_string().contains("ai-training"));
    let notes =
        |editor: Result<Editor, Error>, file: &[u8]| editor.unwrap().apply(file).unwrap().notes;
    let file = b"User-agent: Foo\nAllow: /\n# caf\xE9\n";
    assert!(
        notes(Editor::new().block("*"), file)[0].to_string().starts_with("/ is still open to Foo")
    );
    assert!(notes(Editor::new().block("*").unwrap().admit("Foo"), file).is_empty());
    assert!(
        notes(Editor::new().disallow("/é"), file).last().unwrap().to_string().contains("UTF-8")
    );
}

#[test]
fn every_group_is_changed_where_it_stands() {
    let file = "User-agent: *\nDisallow: /old\n\nUser-agent: A\nUser-agent: B\nDisallow: /old\n\n\
        User-agent: C\nDisallow: /\n";
    let editor = Editor::new().every_group().remove("/old").unwrap().disallow("/new").unwrap();
    let editor = editor.allow("/new/help").unwrap();
    let edited = editor.apply(file).unwrap();
    assert_eq!(
        crate::text(edited.file.clone()),
        file.replace("Disallow: /old", "Allow: /new/help\nDisallow: /new")
    );
    let again = editor.apply(&edited.file).unwrap();
    assert_eq!(again.file, edited.file);
    assert!(again.notes.last().unwrap().to_string().starts_with("no rule for /old was removed"));
    let without_star = crate::text(editor.apply("User-agent: A\nDisallow: /a\n").unwrap().file);
    assert_eq!(without_star.matches("Disallow: /new\n").count(), 2, "{without_star}");
}

#[test]
fn a_clean_param_is_added_once_and_only_if_well_formed() {
    let editor = Editor::new().clean_param("b&a  /x").unwrap().clean_param("c").unwrap();
    assert_eq!(
        crate::text(editor.apply("Clean-param: a&b /x\n").unwrap().file),
        "Clean-param: a&b /x\nClean-param: c\n"
    );
    for bad in ["a, b", "/x a", "", "a\nDisallow: /"] {
        assert!(Editor::new().clean_param(bad).is_err(), "{bad}");
    }
}

const TOKEN: &str = "User-agent: __usage_ai-training\n";

#[test]
fn training_is_refused_granted_and_left_open_by_the_token() {
    let train = |allowed| Ok(Editor::new().usage(Use::TrainAi, allowed));
    let refused = edit(train(false), "User-agent: *\nDisallow: /a\n");
    assert_eq!(
        refused,
        format!("User-agent: *\nDisallow: /a\nContent-Signal: ai-train=no\n\n{TOKEN}Disallow: /\n")
    );
    assert!(edit(train(true), &refused).ends_with(&format!("=yes\n\n{TOKEN}Allow: /\n")));
    assert!(!edit(Editor::new().admit("ai-training"), &refused).contains("__usage"));
    assert!(
        edit(train(false), &format!("{TOKEN}Allow: /press/\n"))
            .contains("Allow: /press/\nDisallow: /\n")
    );
    assert!(!edit(train(false).unwrap().agent("Foo"), "").contains("__usage"));
    assert!(
        edit(Editor::new().block("AI training"), "").ends_with(&format!("{TOKEN}Disallow: /\n"))
    );
}

#[test]
fn content_usage_is_written_when_asked_for_or_already_there() {
    let refuse = || Editor::new().usage(Use::Search, false);
    assert!(!edit(Ok(refuse()), "").contains("Content-Usage"));
    assert!(edit(Ok(refuse().content_usage(true)), "").contains("Content-Usage: search=n"));
    let file = "User-agent: *\nContent-Usage: search=y\n";
    assert!(edit(Ok(refuse()), file).contains("Content-Usage: search=n"));
}

#[test]
fn a_robots_rule_never_becomes_consent_to_training() {
    let file = format!("{TOKEN}User-agent: GPTBot\nDisallow: /a\n");
    for editor in [Editor::new().every_group(), Editor::new().agent("GPTBot").unwrap()] {
        let policy = doorsign::Policy::parse(edit(editor.allow("/a/b"), &file), "GPTBot");
        assert!(policy.allows("/a/b"));
        assert_eq!(policy.usage("/a/b").get(Use::TrainAi), doorsign::Preference::Disallow);
    }
}

#[test]
fn an_edit_neither_opens_a_site_to_yandex_nor_leaves_it_open() {
    let access =
        |file| Robots::parse_as(file, doorsign::Dialect::Auto).for_agent("YandexBot").access();
    let closed = "User-agent: *\nDisallow: /\n\nUser-agent: *\nCrawl-delay: 5\n";
    assert_eq!(access(edit(Ok(Editor::new().usage(Use::TrainAi, false)), closed)), Access::Closed);
    for file in
        ["User-agent: *\nDisallow:\nDisallow: /a\n", "User-agent: *\nDisallow: /\nDisallow:\n"]
    {
        for robot in ["*", "YandexBot"] {
            assert_eq!(access(edit(Editor::new().block(robot), file)), Access::Closed, "{file}");
        }
    }
}

#[test]
fn a_name_that_would_block_nobody_is_a_purpose_or_a_question() {
    let created = |name| Editor::new().block(name).map(|editor| editor.create());
    for (label, purpose) in [
        ("SEO tools", "seo"),
        ("Search engines", "search"),
        ("AI training bots", "ai-training"),
        ("Link previews", "social"),
    ] {
        assert_eq!(created(label).unwrap(), created(purpose).unwrap());
    }
    for (name, offered) in [
        ("OpenAI", "GPTBot, OAI-SearchBot"),
        ("ChatGPT", "ChatGPT-User"),
        ("all", ": *"),
        ("All bots", ": *"),
        ("Gemini", ": Google-Extended"),
        ("GPTBot; CCBot", "one robot"),
        ("MyBot;YourBot", "one robot"),
        ("GPTBot/CCBot", "one robot"),
        ("GPTBot/1.0 CCBot/2.0", "one robot"),
        ("GPTBot、CCBot", "one robot"),
        ("*;GPTBot", "one robot"),
        ("/admin", "a path"),
        ("GPTBot ClaudeBot", "one robot"),
    ] {
        for change in [Editor::block, Editor::admit, Editor::agent] {
            assert!(
                change(Editor::new(), name).unwrap_err().to_string().contains(offered),
                "{name}"
            );
        }
    }
    for header in ["GPTBot/1.2", "Mozilla/5.0 (compatible; GPTBot/1.2; +https://example.com/bot)"] {
        assert_eq!(created(header).unwrap(), created("GPTBot").unwrap());
    }
    assert!(
        Crawler::all()
            .iter()
            .all(|known| !matches!(created(known.token), Err(Error::NoRobot { .. })))
    );
    assert!(created("Gooblebot").unwrap().notes[0].to_string().ends_with("write Googlebot"));
    assert_eq!(created("User-agent: GPTBot").unwrap(), created("GPTBot").unwrap());
}

#[test]
fn a_path_opens_on_a_closed_site_and_whoever_is_not_reached_is_counted() {
    let file = "User-agent: *\nDisallow: /\n\nUser-agent: GPTBot\nDisallow: /\n";
    let edited = Editor::new().every_group().allow("/blog/").unwrap().apply(file).unwrap();
    assert!(Robots::parse(&edited.file).for_agent("Googlebot").allows("/blog/a"));
    assert!(edited.notes[0].to_string().starts_with("/blog/ is still closed to GPTBot,"));
    let idle = Editor::new().remove("/blog/").unwrap().apply(file).unwrap();
    assert!(idle.notes[0].to_string().starts_with("no rule for /blog/ was removed"));

    let groups: String =
        (0..300).map(|number| format!("User-agent: Bot{number}x\nAllow: /\n")).collect();
    let edited = Editor::new()
        .disallow("/a")
        .unwrap()
        .apply(format!("{groups}User-agent: Googlebot\nAllow: /\n"));
    let note = edited.unwrap().notes[0].to_string();
    assert!(
        note.starts_with("/a is still open to Googlebot, Bot0x") && note.contains("and 295 more"),
        "{note}"
    );
}

#[test]
fn a_list_of_paths_is_never_written_as_one_rule_but_can_be_removed() {
    for list in ["/a,/b", "/a;/b", "/a，/b", "/a|/b", "/a, /b"] {
        assert!(Editor::new().disallow(list).unwrap_err().to_string().contains("several paths"));
    }
    assert!(["/a,b/c", "/*;jsessionid", "/*,/"].iter().all(|one| Editor::new().allow(one).is_ok()));
    let edited = Editor::new().remove("/a,/b").unwrap().apply("User-agent: *\nDisallow: /a,/b\n");
    assert!(!crate::text(edited.unwrap().file).contains("/a"));
}

use crate::{doorsign, doorsign_with};

#[test]
fn each_robot_gets_its_access_and_schedule() {
    let shown = &doorsign(&["show", "examples/robots.txt", "--format", "json"]).json()[0];
    let agent = |name: &str| {
        shown["agents"].as_array().unwrap().iter().find(|row| row["agent"] == name).unwrap()
    };
    assert_eq!(
        ["*", "GPTBot", "AdsBot-Google"].map(|name| &agent(name)["access"]),
        ["partial", "closed", "open"]
    );
    assert_eq!(agent("GPTBot")["purpose"], "ai-training");
    assert_eq!(agent("archive.org_bot")["visit_times"][0], "0100-0559");
    assert_eq!(
        (agent("bingbot")["crawl_delay"].as_f64(), agent("Googlebot")["crawl_delay"].as_f64()),
        (Some(2.0), None)
    );
}

#[test]
fn each_known_crawler_reads_in_its_own_dialect() {
    let ran = doorsign_with(
        &["show", "-"],
        "User-agnet: *\nDisallow: /\nUser-agent: Odd\u{7}Bot\nDisallow:\n",
    );
    let row = |start: &str| {
        ran.stdout
            .lines()
            .any(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").starts_with(start))
    };
    assert!(
        row("search nothing bingbot")
            && row("everything Googlebot")
            && row("also named everything Odd\\u{7}Bot"),
        "{ran:?}"
    );
}

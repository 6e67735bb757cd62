//! The training token is a use signal, and no robot.

use doorsign::{Dialect, Policy, Preference, Robots, Use};
use doorsign_testkit::{read_cases, shared};

#[test]
fn the_drafts_cases_hold() {
    let Some(path) = shared("cases/training-token.jsonl") else { return };
    for case in read_cases(&path) {
        let text = |field: &str| case[field].as_str().unwrap();
        let policy = Policy::parse(text("robots"), "ExampleBot");
        assert_eq!(
            policy.usage(text("url")).get(Use::TrainAi).as_str(),
            text("train_ai"),
            "{case}"
        );
        assert_eq!(
            policy.check(text("url")).verdict().as_str(),
            text("fetch_for_ExampleBot"),
            "{case}"
        );
    }
}

#[test]
fn it_binds_every_robot_in_every_dialect_and_only_an_allow_consents() {
    let file = "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nAllow: /\n\n\
        User-agent: __USAGE_ai-training\nDisallow: /a\nAllow: /a/open\n";
    for &dialect in Dialect::ALL.iter().filter(|&&dialect| dialect != Dialect::Original) {
        let robots = Robots::parse_as(file, dialect);
        assert_eq!(robots.agents().len(), 1, "{dialect}");
        for agent in ["GPTBot", "AdsBot-Google", "training", "Baiduspider", "YandexBot"] {
            let policy = robots.for_agent(agent);
            let said = ["/a", "/a/open", "/cart"].map(|path| {
                let usage = policy.usage(path);
                (usage.get(Use::TrainAi), usage.rule(Use::TrainAi).map(|rule| rule.line()))
            });
            let expected = [
                (Preference::Disallow, Some(8)),
                (Preference::Allow, Some(9)),
                (Preference::Unknown, None),
            ];
            assert_eq!(said, expected, "{agent} in {dialect}");
            assert!(policy.allows("/a"));
            assert_eq!(policy.usage("/a").get(Use::AiInput), Preference::Unknown);
        }
    }
}

#[test]
fn any_refusal_wins_over_consent_in_another_form() {
    for (signal, rule) in [("yes", "Disallow"), ("no", "Allow")] {
        let file = format!(
            "User-agent: *\nContent-Signal: ai-train={signal}\nAllow: /\n\nUser-agent: __usage_ai-training\n{rule}: /\n"
        );
        assert_eq!(Policy::parse(file, "Foo").usage("/").get(Use::TrainAi), Preference::Disallow);
    }
}

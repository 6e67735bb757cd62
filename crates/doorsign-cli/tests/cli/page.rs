use doorsign_testkit::{project, read_cases};
use serde_json::json;

use crate::{doorsign, doorsign_with};

#[test]
fn every_case_passes() {
    let cases = read_cases(&project("tests/cases/pages.jsonl"));
    assert_eq!(cases.len(), 29);
    for case in cases {
        let headers = case["headers"].as_array().unwrap().iter();
        let headers: Vec<String> = headers
            .map(|pair| {
                format!("--header={}: {}", pair[0].as_str().unwrap(), pair[1].as_str().unwrap())
            })
            .collect();
        let mut arguments =
            vec!["page", "-", "--format", "json", "--agent", case["agent"].as_str().unwrap()];
        arguments.extend(headers.iter().map(String::as_str));
        let answer = &doorsign_with(&arguments, case["html"].as_str().unwrap()).json()[0];
        for field in ["index", "follow", "archive", "usage"]
            .into_iter()
            .filter(|field| case.get(field).is_some())
        {
            assert_eq!(answer[field], case[field], "{case}");
        }
    }
}

#[test]
fn with_robots_txt_there_is_one_verdict_for_the_whole() {
    let ran = doorsign(&[
        "page",
        "examples/page.html",
        "--url",
        "example.com/cart",
        "--robots",
        "examples/robots.txt",
        "--format",
        "json",
    ]);
    let answer = &ran.json()[0];
    assert_eq!(
        ["fetch", "index", "follow", "train"].map(|field| &answer[field]),
        [false, false, true, false]
    );
    assert_eq!(
        answer["decided_by"]["fetch"],
        json!({"place": "robots.txt", "line": 4, "text": "Disallow: /cart"})
    );
    assert_eq!(answer["links"][0], json!({"url": "https://example.com/cart/help", "follow": true}));
    assert!(ran.status == 1 && ran.stderr.contains("can still be listed"));
}

#[test]
fn bad_input_is_refused() {
    doorsign(&["page", "examples/page.html", "--robots", "examples/robots.txt"])
        .assert_refused("add --url");
    doorsign(&["page", "examples/page.html", "--header", "noindex"]).assert_refused("Name: value");
    doorsign(&["page", "examples/page.html", "--url", "/a"]).assert_refused("absolute");
    doorsign_with(&["page", "-"], vec![b' '; doorsign_page::MAX_PAGE_BYTES + 1])
        .assert_refused("larger than 16 MiB");
}

#[test]
fn signals_appear_in_check_and_show() {
    let robots = "User-agent: *\nContent-Signal: search=yes, ai-train=no\n";
    let usage = json!({"train-ai": "disallow", "ai-input": "unknown", "search": "allow"});
    assert_eq!(
        doorsign_with(&["check", "/a", "--robots", "-", "--format", "json"], robots).json()[0]["usage"],
        usage
    );
    assert_eq!(
        doorsign_with(&["show", "-", "--format", "json"], robots).json()[0]["agents"][0]["signals"]
            [0]["usage"],
        usage
    );
    assert!(
        doorsign_with(&["show", "-"], robots)
            .stdout
            .contains("any robot: train-ai disallow, search allow (line 2)")
    );
}

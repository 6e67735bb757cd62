use std::process::Command;

use doorsign::{Crawler, Robots};
use doorsign_guard::Names;
use doorsign_testkit::python_tool;

const CHROME: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36";

fn name(names: &Names, header: &str) -> Option<String> {
    names.identify(&header.replace("CHROME", CHROME)).map(|robot| robot.name)
}

#[test]
fn robots_on_no_list_are_found_and_named() {
    let mut names = Names::default();
    names.learn(&Robots::parse("User-agent: Quince\nDisallow: /"));
    let cases = [
        ("-", "(no User-Agent)"),
        ("curl/8.5.0", "curl"),
        ("Mozilla/4.5 (compatible; HTTrack 3.0x; Windows 98)", "HTTrack"),
        ("Mozilla/5.0 (compatible; Medlar/2.0)", "Medlar"),
        ("CHROME Medlar", "Medlar"),
        ("CHROME Quince/1.0", "Quince"),
        ("CHROME (+https://medlar.example/about)", "medlar.example"),
        ("CHROME me@medlar.org", "medlar.org"),
        ("CHROME MedlarMonitor/3", "MedlarMonitor"),
        ("Medlar/1.0 (+https://medlar.example) Scrapy/2.11", "Medlar"),
    ];
    for (header, expected) in cases {
        assert_eq!(name(&names, header).as_deref(), Some(expected), "{header}");
    }
    for known in Crawler::all().iter().filter(|known| known.log_mark.is_some()) {
        let header = format!("Mozilla/5.0 (compatible; {}/1.0)", known.token);
        assert!(name(&names, &header).is_some(), "{header}");
    }
}

#[test]
fn people_are_no_robots_whatever_a_file_names() {
    let mut names = Names::default();
    let named = "Mozilla Chrome Safari Pinterest Titan Instagram Lynx Opera Edg Linux SpringBoard";
    names.learn(&Robots::parse(
        named.split(' ').map(|name| format!("User-agent: {name}\n")).collect::<String>(),
    ));
    for header in include_str!("people.txt").lines() {
        assert_eq!(name(&names, header), None, "{header}");
    }
}

/// Each header that a Python expression gives, from a package that is installed as test data.
fn public_headers(expression: &str) -> Option<Vec<String>> {
    let script = format!(
        "import crawleruseragents as c, fake_useragent.utils as f, json; print(json.dumps({expression}))"
    );
    let output = Command::new(python_tool("python")?).args(["-c", &script]).output().unwrap();
    Some(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

#[test]
fn public_lists_of_robots_and_browsers_are_told_apart() {
    let Some(robots) =
        public_headers("[h for e in c.CRAWLER_USER_AGENTS_DATA for h in e['instances']]")
    else {
        return;
    };
    let browsers = public_headers("sorted({e['useragent'] for e in f.load()})").unwrap();
    let names = Names::default();
    let missed: Vec<_> = robots.iter().filter(|header| names.identify(header).is_none()).collect();
    let accused: Vec<_> =
        browsers.iter().filter(|header| names.identify(header).is_some()).collect();
    println!(
        "missed {} of {}, accused {} of {}",
        missed.len(),
        robots.len(),
        accused.len(),
        browsers.len()
    );
    assert!(missed.len() * 100 <= robots.len() * 3, "{missed:#?}");
    assert!(accused.len() * 1000 < browsers.len(), "{accused:#?}");
}

//! Real pages, against the tree that html5lib builds.

use std::process::Command;

use doorsign_page::Page;
use doorsign_testkit::{json_lines, project, python_tool, shared};
use url::Url;

use crate::now;

#[test]
fn tags_and_links_equal_an_independent_parsers() {
    let (Some(python), Some(folder)) = (python_tool("python"), shared("data/pages")) else {
        return;
    };
    let output =
        Command::new(python).arg(project("tests/oracles/html5.py")).arg(folder).output().unwrap();
    let trees = json_lines(&output.stdout);
    assert_eq!(trees.len(), 125, "{}", String::from_utf8_lossy(&output.stderr));
    let url = Url::parse("https://example.com/folder/page").unwrap();
    let (mut tags_seen, mut links_seen, mut reordered) = (0, 0, 0);
    for tree in trees {
        let file = tree["file"].as_str().unwrap();
        let body = std::fs::read(file).unwrap();
        let page = Page::new(&body).url(url.as_str()).unwrap();
        let permissions = page.permissions("Googlebot", now()).unwrap();
        let tags = permissions
            .statements
            .iter()
            .map(|tag| tag.text.split_once("content=\"").unwrap().1.trim_end_matches("\">"));
        assert_eq!(tree["tags"], serde_json::json!(tags.collect::<Vec<_>>()), "{file}");

        let base = tree["base"][0].as_str().map_or(url.clone(), |href| url.join(href).unwrap());
        let expected = tree["links"].as_array().unwrap().iter().filter_map(|link| {
            let target = base
                .join(link["href"].as_str().unwrap())
                .ok()
                .filter(|target| target.scheme().starts_with("http"))?;
            Some((String::from(target), link["follow"] == true && permissions.follow.allowed))
        });
        let mut expected: Vec<_> = expected.collect();
        let mut found: Vec<_> =
            page.links(&permissions).unwrap().map(|link| (link.url, link.follow)).collect();
        (tags_seen, links_seen) =
            (tags_seen + permissions.statements.len(), links_seen + found.len());
        // A tree builder repeats an `a` that was left open, and moves one that is misplaced in a table.
        reordered += usize::from(found != expected);
        for links in [&mut found, &mut expected] {
            links.sort();
            links.dedup();
        }
        let only = |these: &[(String, bool)], those: &[(String, bool)]| {
            these.iter().filter(|link| !those.contains(link)).cloned().collect::<Vec<_>>()
        };
        assert_eq!((only(&found, &expected), only(&expected, &found)), (vec![], vec![]), "{file}");
    }
    println!(
        "{tags_seen} tags and {links_seen} links; the tree repeats or moves links on {reordered} pages"
    );
}

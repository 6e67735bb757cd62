//! Reading a page's directives, beside building its DOM with html5ever.

use std::time::SystemTime;

use doorsign_benches::{Job, race};
use doorsign_page::Page;
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::RcDom;

fn main() {
    let folder = std::env::args().nth(1).expect("pass a folder of pages");
    let files = std::fs::read_dir(folder).expect("the folder is readable");
    let pages: Vec<Vec<u8>> =
        files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let now = SystemTime::now();
    let each_page = |work: fn(&[u8], SystemTime) -> usize| {
        let pages = &pages;
        Job::new(pages.len(), move || pages.iter().map(|page| work(page, now)).sum::<usize>())
    };
    let [directives, links, dom] = race(
        9,
        [
            each_page(|body, now| {
                Page::new(body).permissions("Googlebot", now).unwrap().statements.len()
            }),
            each_page(|body, now| {
                let page = Page::new(body).url("https://example.com/").unwrap();
                page.links(&page.permissions("Googlebot", now).unwrap()).unwrap().count()
            }),
            each_page(|body, _| {
                let dom = html5ever::parse_document(RcDom::default(), Default::default())
                    .from_utf8()
                    .one(body);
                dom.document.children.borrow().len()
            }),
        ],
    );
    println!("{} pages\n\n| Job | µs a page | Lead over the DOM |\n|---|--:|--:|", pages.len());
    for (job, time) in [
        ("Directives", directives),
        ("Directives and resolved links", links),
        ("html5ever's DOM", dom),
    ] {
        println!("| {job} | {:.0} | {:.1}× |", time / 1000.0, dom / time);
    }
}

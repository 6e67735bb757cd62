//! A header's value on the first line, then a page. Restrictions only ever add up, and the page's
//! encoding changes no directive.

#![no_main]

use std::time::UNIX_EPOCH;

use doorsign_page::{Page, TdmRep};

fn allowed(page: &Page<'_>) -> [bool; 6] {
    let page = page.permissions("Googlebot", UNIX_EPOCH).unwrap();
    [page.index, page.follow, page.train, page.archive, page.snippet, page.translate]
        .map(|ruling| ruling.allowed)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (value, body) = input.split_at(input.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    let page = Page::new(body).url("https://example.com/a/b").unwrap();
    let alone = allowed(&page);
    for name in ["X-Robots-Tag", "Content-Usage", "Content-Signal", "Link"] {
        let with_header = allowed(&page.clone().header(name, value));
        assert!(alone.iter().zip(with_header).all(|(&before, after)| before || !after), "{name}");
    }
    let tdmrep = TdmRep::parse(value).ok();
    let described = tdmrep.iter().fold(page.header("Content-Type", value), Page::tdmrep);
    let described = described.header("TDM-Reservation", value).header("X-Robots-Tag", "nofollow");
    let permissions = described.permissions("a", UNIX_EPOCH).unwrap();
    for link in described.links(&permissions).unwrap() {
        assert!(!link.follow && link.url.starts_with("http") && link.url.is_ascii(), "{link:?}");
    }
    if let Ok(text) = str::from_utf8(body) {
        let wide: Vec<u8> =
            [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        assert_eq!(allowed(&Page::new(&wide)), allowed(&Page::from_text(text)));
    }
});

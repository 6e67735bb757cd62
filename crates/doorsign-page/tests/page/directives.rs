use std::time::{Duration, UNIX_EPOCH};

use doorsign_page::{ImagePreview, Page};

use crate::{header, meta, read};

#[test]
fn commas_or_spaces_separate_and_restrictions_add_up() {
    for list in [
        "noindex,nofollow",
        "NOINDEX NoFollow",
        " noindex ;\n nofollow,",
        "none",
        "all, none, index",
        "noindex，nofollow",
    ] {
        let page = meta(list);
        assert_eq!(
            (page.index.allowed, page.follow.allowed, page.warnings.len()),
            (false, false, 0),
            "{list}"
        );
    }
    let page = meta("nocache notranslate noimageindex max-snippet:0 indexifembedded noindex");
    assert_eq!(
        [&page.archive, &page.translate, &page.index_images, &page.snippet]
            .map(|ruling| ruling.allowed),
        [false; 4]
    );
    assert!(page.index_if_embedded && !meta("indexifembedded").index_if_embedded);
}

#[test]
fn the_tightest_limit_holds() {
    let page = meta(
        "max-snippet:-1, max-snippet: 80 max-snippet=120, max-image-preview:large, max-image-preview:none, max-video-preview : 5",
    );
    assert_eq!(
        (page.max_snippet, page.max_image_preview, page.max_video_preview),
        (Some(80), Some(ImagePreview::None), Some(5))
    );
    assert!(page.index.allowed && page.snippet.allowed && page.warnings.is_empty());
}

#[test]
fn dates_are_read_in_their_common_forms() {
    let midnight = UNIX_EPOCH + Duration::from_secs(1_277_424_000);
    for (date, hour) in [
        ("2010-06-25", 0),
        ("2010/06/25", 0),
        ("2010-06-25T15:00:00+02:00", 13),
        ("2010-06-25 15:00:00", 15),
        ("2010-06-25 15:00:00 UTC", 15),
        ("25 Jun 2010 15:00:00 PST", 23),
        ("Fri, 25 Jun 2010 15:00:00 GMT", 15),
        ("Friday, 25-Jun-10 15:00:00 GMT", 15),
        ("25-Jun-2010 9:00:00 EST", 14),
        ("Fri Jun 25 15:00:00 2010", 15),
        ("June 25th, 2010", 0),
        ("25 June 2010 15:00 +0100", 14),
    ] {
        for page in [
            meta(&format!("unavailable_after: {date}, nofollow")),
            header("X-Robots-Tag", &format!("unavailable_after:{date} nofollow, other: noarchive")),
        ] {
            assert_eq!(
                page.unavailable_after,
                Some(midnight + Duration::from_secs(hour * 3600)),
                "{date}"
            );
            assert_eq!(
                (
                    page.index.allowed,
                    page.follow.allowed,
                    page.archive.allowed,
                    page.warnings.len()
                ),
                (false, false, true, 0),
                "{date}"
            );
        }
    }
    assert!(meta("unavailable_after: 2020-01-02").index.allowed);
}

#[test]
fn what_makes_no_sense_is_reported_and_the_rest_applies() {
    for bad in [
        "nonsense",
        "max-snippet:many",
        "max-snippet:",
        "max-image-preview:huge",
        "unavailable_after: 01/02/2019",
        "unavailable_after: Fri, 31 Feb 2010",
        "unavailable_after: 25 Jun 2010 3:00 PM",
    ] {
        for page in
            [meta(&format!("{bad}, nofollow")), header("X-Robots-Tag", &format!("{bad}, nofollow"))]
        {
            assert_eq!(
                (page.index.allowed, page.follow.allowed, page.warnings.len()),
                (true, false, 1),
                "{bad}: {:?}",
                page.warnings
            );
        }
    }
    assert!(!header("X-Robots-Tag", "max-audio-preview: 5, noindex").index.allowed);
}

#[test]
fn a_name_in_a_header_covers_the_list_after_it() {
    for (value, index, follow) in [
        ("otherbot: noindex, nofollow", true, true),
        ("nofollow, otherbot: noindex", true, false),
        ("otherbot: noindex, GOOGLEBOT: nofollow", true, false),
        ("Sogou web spider: noindex", true, true),
        ("googlebot-news:none", false, false),
        ("max-snippet: 5, noindex", false, true),
    ] {
        let page = header("x-robots-tag", value);
        assert_eq!(
            (page.index.allowed, page.follow.allowed, page.warnings.len()),
            (index, follow, 0),
            "{value}"
        );
    }
    let page = Page::new("")
        .headers([("X-Robots-Tag", "otherbot: nofollow"), ("X-Robots-Tag", "noindex")]);
    assert_eq!(read(&page).index.source.unwrap().to_string(), "header X-Robots-Tag: noindex");
}

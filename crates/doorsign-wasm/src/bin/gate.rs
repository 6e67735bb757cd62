//! The module for the Gate, pages and sitemaps.

use std::net::IpAddr;

use doorsign_gate::FailureKind;
use doorsign_wasm::{Answered, Lines, Reply, fetching, pages, signing, turns};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Question {
    Prepare(String, Lines),
    PlainlyPrivate(String),
    HasPrivate(Vec<IpAddr>),
    Agree([u64; 2]),
    Refusal(turns::Refusal),
    Bears(turns::Wait),
    Download(fetching::Fetch),
    Follow(fetching::Chain),
    BrowserFailure(String),
    Sign(signing::Request),
    Key(signing::Key),
    Compile(turns::Compile),
    Turn(turns::Turn),
    End(turns::End),
    Page(pages::Page),
    Sitemap(Option<String>),
}

doorsign_wasm::export!(|question: Question, bytes: &[u8]| -> Answered {
    match question {
        Question::Prepare(url, headers) => fetching::prepare(&url, &headers),
        Question::PlainlyPrivate(url) => fetching::plainly_private(&url),
        Question::HasPrivate(addresses) => fetching::has_private(&addresses),
        Question::Agree(sites) => turns::agree(sites),
        Question::Refusal(refusal) => refusal.answer(),
        Question::Bears(wait) => wait.answer(),
        Question::Download(fetch) => fetch.advance(bytes),
        Question::Follow(chain) => chain.follow(),
        Question::BrowserFailure(code) => Reply::of(&FailureKind::of_browser(&code)),
        Question::Sign(request) => request.answer(bytes),
        Question::Key(key) => key.answer(bytes),
        Question::Compile(file) => file.answer(bytes),
        Question::Turn(turn) => turn.answer(),
        Question::End(end) => end.answer(),
        Question::Page(page) => page.answer(bytes),
        Question::Sitemap(url) => pages::sitemap(url.as_deref(), bytes),
    }
});

//! The tester page: its files, and the routes that only it uses, which may change in any release.

mod changes;
mod edits;
mod grid;
mod schedules;

use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use doorsign_json::Finding;
use doorsign_lint::Linter;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::body::Body;
use crate::problem::Problem;
use crate::service::Service;
use crate::{api, limits};

/// Only the page's own files may run or load, and no text can be turned into markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// The most findings, changes or named robots that the page is sent.
const MOST_SHOWN: usize = 200;

macro_rules! assets {
    ($($name:literal)+) => { [$((concat!("/assets/", $name), include_str!(concat!("../../assets/", $name)))),+] };
}

pub fn routes() -> Router<Arc<Service>> {
    let assets = assets!("style.css" "icon.svg" "example.txt" "main.js" "api.js" "dom.js" "editor.js"
        "history.js" "findings.js" "grid.js" "changes.js" "schedule.js" "text.js" "text-en.js" "text-zh.js");
    let files = assets.into_iter().chain([("/", include_str!("../../assets/index.html"))]);
    files
        .fold(Router::new(), |router, (path, text)| {
            router.route(path, get(move || async move { file(path, text) }))
        })
        .route("/tester/inspect", post(inspect))
        .route("/tester/load", post(edits::load))
        .route("/tester/open", post(edits::open))
        .route("/tester/fix", post(edits::fix))
        .route("/tester/preset", post(edits::preset))
}

fn file(path: &str, text: &'static str) -> impl IntoResponse + use<> {
    let media_type = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("txt") => "text/plain; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text)
}

fn within_limit(file: &[u8]) -> Result<&[u8], Problem> {
    if file.len() > limits::TESTER_FILE_BYTES {
        return Err(Problem::too_large("for the tester, the file", limits::TESTER_FILE_BYTES));
    }
    Ok(file)
}

/// The start of a text that may be as long as a file.
fn shortened(text: &str) -> String {
    const LONGEST: usize = 300;
    let end = text.floor_char_boundary(LONGEST);
    [&text[..end], if end < text.len() { "…" } else { "" }].concat()
}

#[derive(Deserialize)]
struct Inspection {
    robots: String,
    /// The file before the user's edits.
    loaded: String,
    urls: Vec<String>,
}

async fn inspect(
    State(service): State<Arc<Service>>,
    Body(request): Body<Inspection>,
) -> Result<Json<Value>, Problem> {
    api::batch("the list of URLs", &request.urls, limits::TESTER_URLS)?;
    let work = move || {
        let file = within_limit(request.robots.as_bytes())?;
        let mut findings = Linter::new().lint(file);
        let (finding_count, fixable) =
            (findings.len(), findings.iter().filter(|found| found.fix.is_some()).count());
        findings.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), finding.line));
        findings.truncate(MOST_SHOWN);
        let robots = grid::robots(file);
        Ok(Json(json!({
            "findings": findings.iter().map(Finding::from).collect::<Vec<_>>(),
            "finding_count": finding_count,
            "fixable": fixable,
            "grid": grid::sections(&robots, &request.urls, SystemTime::now()),
            "schedules": schedules::strips(&robots),
            "changes": changes::between(within_limit(request.loaded.as_bytes())?, file, &request.urls),
        })))
    };
    service.compute(work).await
}

//! The tester page: its files, and the routes that only it uses, which may change in any release.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use doorsign_gate::{Target, without_password};
use doorsign_json::tester::{self, Refusal};
use serde::Deserialize;
use serde_json::Value;

use crate::body::{Body, SmallBody};
use crate::problem::Problem;
use crate::service::Service;

/// Only the page's own files may run or load, and no text can be turned into markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Room for two of the largest files in Base64, and the longest URLs.
const QUESTION_BYTES: usize = 6 << 20;

macro_rules! assets {
    ($($name:literal)+) => { [$((concat!("/assets/", $name), include_str!(concat!("../assets/", $name)))),+] };
}

pub fn routes() -> Router<Arc<Service>> {
    let assets = assets!("style.css" "icon.svg" "example.txt" "phrases-zh.json" "answers.js" "api.js"
        "backend.js" "changes.js" "controls.js" "dom.js" "drafts.js" "editor.js" "encodings.js" "file.js"
        "findings.js" "grid.js" "keeping.js" "main.js" "menu.js" "notice.js" "rewriting.js" "schedule.js"
        "sources.js" "text.js" "text-en.js" "text-zh.js" "work.js");
    let files = assets.into_iter().chain([("/", include_str!("../assets/index.html"))]);
    files
        .fold(Router::new(), |router, (path, text)| {
            router.route(path, get(move || async move { file(path, text) }))
        })
        .route("/tester/load", post(load))
        .route("/tester/{question}", post(ask))
}

fn file(path: &str, text: &'static str) -> impl IntoResponse + use<> {
    let media_type = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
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

type Answered = Result<Response, Problem>;

fn respond(answer: Result<Value, Refusal>) -> Response {
    match answer {
        Ok(answer) => Json(answer).into_response(),
        Err(refusal) => (StatusCode::UNPROCESSABLE_ENTITY, Json(refusal.to_json())).into_response(),
    }
}

async fn ask(
    State(service): State<Arc<Service>>,
    Path(name): Path<String>,
    Body(question, bytes): Body<Value, QUESTION_BYTES>,
) -> Answered {
    service.lanes.run(bytes, move || Ok(respond(tester::answer(&name, question)))).await
}

#[derive(Deserialize)]
struct Load {
    site: String,
}

/// The site's file as it is now. An owner who has just changed it does not want a cached copy.
async fn load(State(service): State<Arc<Service>>, Body(request, _): SmallBody<Load>) -> Answered {
    let site = request.site.trim();
    let Ok(url) = Target::typed(site).and_then(|site| site.join("/robots.txt")) else {
        return Ok(respond(Err(Refusal::NotASite(without_password(site).into_owned()))));
    };
    let file =
        service.gate.fetch_as_robots_txt(&url.with_password()).await.map_err(Problem::invalid)?;
    Ok(respond(tester::loaded(&without_password(url.as_str()), &file)))
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use doorsign_lint::Template;

    use super::*;

    fn placeholders(text: &str) -> BTreeSet<&str> {
        text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0)).collect()
    }

    #[test]
    fn every_code_has_its_chinese_with_the_same_values() {
        let mut chinese: BTreeMap<String, String> =
            serde_json::from_str(include_str!("../assets/phrases-zh.json")).unwrap();
        let english: BTreeMap<_, _> = Template::all().map(|it| (it.code, it.text)).collect();
        let mut missing = Vec::new();
        for (code, text) in english {
            match chinese.remove(code) {
                Some(own) => assert_eq!(placeholders(&own), placeholders(text), "{code}"),
                None => missing.push(format!("{code}: {text}")),
            }
        }
        let refusals = Refusal::CODES.iter().map(|code| format!("refusal.{code}"));
        missing.extend(refusals.filter(|code| chinese.remove(code).is_none()));
        assert!(missing.is_empty(), "assets/phrases-zh.json lacks {missing:#?}");
        assert!(chinese.is_empty(), "no code is called {:?}", chinese.keys());
    }
}

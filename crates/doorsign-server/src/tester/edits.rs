//! Where the text in the editor comes from: a site, a fix or a preset.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use doorsign::Use;
use doorsign::internal::Text;
use doorsign_lint::{Editor, Error, Fixes, Linter};
use doorsign_net::internal::parse_url;
use serde::Deserialize;
use serde_json::{Value, json};

use super::within_limit;
use crate::api::completed;
use crate::body::{Body, SmallBody};
use crate::problem::Problem;
use crate::service::Service;

#[derive(Deserialize)]
pub struct Load {
    site: String,
}

/// The site's file as it is now. An owner who has just changed it does not want a cached copy.
pub async fn load(
    State(service): State<Arc<Service>>,
    Body(request): SmallBody<Load>,
) -> Result<Json<Value>, Problem> {
    let site = parse_url(&completed(&request.site)).map_err(Problem::invalid)?;
    let url = format!("{}/robots.txt", site.origin().ascii_serialization());
    let file = service.gate.fetch_as_robots_txt(&url).await.map_err(Problem::invalid)?;
    if let Some(failure) = file.failure() {
        return Err(Problem::cannot_fetch(&url, failure));
    }
    let mut loaded = as_text(file.body().unwrap_or_default())?;
    loaded["url"] = file.body().and(file.url()).into();
    Ok(Json(loaded))
}

#[derive(Deserialize)]
pub struct Open {
    bytes: Vec<u8>,
}

pub async fn open(Body(request): Body<Open>) -> Result<Json<Value>, Problem> {
    as_text(&request.bytes).map(Json)
}

/// Bytes that are not UTF-8 become escapes, which lose nothing and match the same URLs.
fn as_text(file: &[u8]) -> Result<Value, Problem> {
    let text = Text::new(within_limit(file)?);
    let mut robots = String::new();
    for chunk in text.bytes.utf8_chunks() {
        robots.push_str(chunk.valid());
        robots.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    let encoding = match text.bom {
        Some(encoding) if encoding.name() != "UTF-8" => Some("wasUtf16"),
        _ => (robots.len() != text.bytes.len()).then_some("wasNotUtf8"),
    };
    Ok(json!({"robots": robots, "encoding": encoding}))
}

#[derive(Deserialize)]
pub struct Fix {
    robots: String,
    /// A finding's code and line. Without it, everything is fixed.
    only: Option<(String, u32)>,
}

pub async fn fix(
    State(service): State<Arc<Service>>,
    Body(request): Body<Fix>,
) -> Result<Json<Value>, Problem> {
    let work = move || {
        let file = within_limit(request.robots.as_bytes())?;
        let fixed = match &request.only {
            Some((code, line)) => Linter::fix_one(file, code, *line)?,
            None => Linter::new().fix(file, Fixes::All)?,
        };
        Ok(Json(json!({"robots": String::from_utf8_lossy(&fixed)})))
    };
    service.compute(work).await
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Preset {
    Open,
    NoAiTraining,
    NoAi,
    NoSeo,
    Gentle,
    Closed,
}

impl Preset {
    fn editor(&self) -> Result<Editor, Error> {
        let no_training = || Editor::new().usage(Use::TrainAi, false).block("ai-training");
        match self {
            Self::Open => Ok(Editor::new()),
            Self::NoAiTraining => no_training(),
            Self::NoAi => {
                no_training()?.usage(Use::AiInput, false).block("ai-search")?.block("ai-user-fetch")
            }
            Self::NoSeo => Editor::new().block("seo"),
            Self::Gentle => Editor::new().crawl_delay("10"),
            Self::Closed => Editor::new().block("*"),
        }
    }
}

#[derive(Deserialize)]
pub struct PresetRequest {
    preset: Preset,
    /// The file to add it to. Without it, a new one is made.
    robots: Option<String>,
}

pub async fn preset(
    State(service): State<Arc<Service>>,
    Body(request): Body<PresetRequest>,
) -> Result<Json<Value>, Problem> {
    let work = move || {
        let editor = request.preset.editor()?;
        let edited = match &request.robots {
            Some(robots) => editor.apply(within_limit(robots.as_bytes())?)?,
            None => editor.create(),
        };
        Ok(Json(json!({"robots": String::from_utf8_lossy(&edited.file), "notes": edited.notes})))
    };
    service.compute(work).await
}

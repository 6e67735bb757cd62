//! POST /v1/lint and /v1/diff

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use doorsign::Dialect;
use doorsign_json::{Change, Finding};
use doorsign_lint::{Differ, Fixes, Linter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{self, AgentName, DialectName};
use crate::body::Body;
use crate::limits;
use crate::problem::Problem;
use crate::rows::Placeholder;
use crate::service::Service;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LintRequest {
    /// The text of a robots.txt.
    #[schema(example = "User-agent: *\nDisalow: /cart\n")]
    robots: String,
    /// The codes of rules to turn off.
    #[serde(default)]
    ignore: Vec<String>,
    /// Make the certain fixes first.
    #[serde(default)]
    fix: bool,
    /// Make the likely ones too.
    #[serde(default)]
    fix_all: bool,
}

#[derive(Serialize, ToSchema)]
pub struct LintAnswer {
    /// In the order of their lines. After fixes, those that are left.
    #[schema(value_type = Vec<Finding>)]
    findings: Placeholder,
    /// The text after the fixes, if any were asked for.
    fixed: Option<String>,
}

/// Find a robots.txt's mistakes, and fix them
#[utoipa::path(post, path = "/v1/lint", request_body = LintRequest, responses((status = OK, description = "The findings", body = LintAnswer)))]
pub async fn lint(
    State(service): State<Arc<Service>>,
    Body(request, bytes): Body<LintRequest>,
) -> Result<Response, Problem> {
    let rows = service.rows();
    let work = move || {
        let robots = fields::robots_txt("robots", &request.robots)?;
        fields::batch("ignore", &request.ignore, limits::BATCH)?;
        let linter =
            request.ignore.iter().try_fold(Linter::new(), |linter, code| linter.ignore(code))?;
        let fixes = request.fix_all.then_some(Fixes::All).or(request.fix.then_some(Fixes::Certain));
        let fixed = fixes.map(|fixes| linter.fix(robots, fixes)).transpose()?;
        let findings = linter.lint(fixed.as_deref().unwrap_or(robots.as_bytes()));
        let fixed = fixed.map(|fixed| String::from_utf8_lossy(&fixed).into_owned());
        let answer = LintAnswer { findings: Placeholder::default(), fixed };
        rows.with(findings.iter().map(Finding::from))?.within("findings", &answer)
    };
    service.lanes.run(bytes, work).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffRequest {
    /// The text of the robots.txt before.
    #[schema(example = "User-agent: *\nDisallow: /cart\n")]
    old: String,
    /// The text after.
    #[schema(example = "User-agent: *\nDisallow: /c\n")]
    new: String,
    /// Compare only for these robots.
    #[serde(default)]
    agents: Vec<AgentName>,
    /// Without it, each known crawler reads its own.
    dialect: Option<DialectName>,
    /// Also name those of these URLs or paths that change sides.
    #[serde(default)]
    urls: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct DiffAnswer {
    /// Empty if the two files have the same effect.
    #[schema(value_type = Vec<Change>)]
    changes: Placeholder,
}

/// What changes between two robots.txt files, by effect
#[utoipa::path(post, path = "/v1/diff", request_body = DiffRequest, responses((status = OK, description = "The changes", body = DiffAnswer)))]
pub async fn diff(
    State(service): State<Arc<Service>>,
    Body(request, bytes): Body<DiffRequest>,
) -> Result<Response, Problem> {
    fields::batch("agents", &request.agents, limits::BATCH)?;
    fields::batch("urls", &request.urls, limits::BATCH)?;
    let rows = service.rows();
    let work = move || {
        let diff = Differ::new()
            .dialect(request.dialect.map_or(Dialect::Auto, |name| name.0))
            .agents(&request.agents)
            .urls(request.urls.iter().map(|url| doorsign_gate::as_typed(url.trim())))
            .diff(
                fields::robots_txt("old", &request.old)?,
                fields::robots_txt("new", &request.new)?,
            );
        rows.with(Change::all(&diff))?
            .within("changes", &DiffAnswer { changes: Placeholder::default() })
    };
    service.lanes.run(bytes, work).await
}

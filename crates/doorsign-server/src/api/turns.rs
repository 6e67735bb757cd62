//! POST /v1/acquire and /v1/report

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use doorsign::Verdict;
use doorsign_gate::{Target, as_typed};
use doorsign_json::Checked;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{self, AgentName, DialectName};
use crate::body::{Body, SmallBody};
use crate::limits::HOLD_SECONDS;
use crate::problem::Problem;
use crate::service::Service;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AcquireRequest {
    url: String,
    agent: AgentName,
    /// The seconds for which the host counts as busy, unless a report comes first. Without it, only
    /// the start is paced.
    #[schema(minimum = 0, maximum = 3600)]
    hold: Option<f64>,
    dialect: Option<DialectName>,
}

#[derive(Serialize, ToSchema)]
pub struct AcquireAnswer<'a> {
    #[serde(flatten)]
    checked: Checked<'a>,
    /// The seconds after which to ask again. It is 0 unless the verdict is `wait`.
    wait: f64,
    /// For `allow`, the text that names this permit in a report.
    permit: Option<String>,
}

/// Take the host's next slot, if it is free
///
/// `allow` means go now: the slot is yours. `wait` means ask again in `wait` seconds.
#[utoipa::path(post, path = "/v1/acquire", request_body = AcquireRequest, responses((status = OK, description = "The answer", body = AcquireAnswer)))]
pub async fn acquire(
    State(service): State<Arc<Service>>,
    Body(request, _): SmallBody<AcquireRequest>,
) -> Result<Response, Problem> {
    let hold = Some(request.hold.unwrap_or(0.0)).filter(|hold| (0.0..=HOLD_SECONDS).contains(hold));
    let hold = hold.ok_or_else(|| {
        Problem::invalid(format!("hold: give seconds from 0 to the limit of {HOLD_SECONDS}"))
    })?;
    let gate = service.gate.for_agent(&request.agent, fields::dialect(request.dialect));
    let url = as_typed(&request.url);
    service.prepare(&gate, &url).await?;
    let (answer, permit) = match gate.try_acquire(&url, Duration::from_secs_f64(hold.abs())).await {
        Ok(permit) => (permit.answer().clone(), Some(permit.detach().to_string())),
        Err(answer) => (answer, None),
    };
    service.metrics.answered("acquire", &answer);
    // Rounded up, so that a client who sleeps for that long is not early.
    let wait =
        answer.opens_at().filter(|_| answer.verdict() == Verdict::Wait).map_or(0.0, |opens| {
            let left = opens.duration_since(SystemTime::now()).unwrap_or_default();
            (left.as_millis() + 1) as f64 / 1000.0
        });
    let checked = Checked::new(&request.url, url.as_bytes(), &request.agent.0, &answer);
    Ok(Json(AcquireAnswer { checked, wait, permit }).into_response())
}

/// A Retry-After header: seconds, or the header's text.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "give seconds, or the Retry-After header's text")]
enum RetryAfter {
    Seconds(f64),
    Header(String),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportRequest {
    url: String,
    /// Pace belongs to the host, so this changes nothing.
    #[serde(rename = "agent")]
    _agent: Option<AgentName>,
    /// The permit that `acquire` gave.
    permit: Option<String>,
    /// The response's status, or 599 if none came.
    #[schema(minimum = 100, maximum = 999)]
    status: u16,
    retry_after: Option<RetryAfter>,
    /// The Date header, against which a date in `retry_after` is measured.
    date: Option<String>,
}

/// An empty object.
#[derive(Serialize, ToSchema)]
pub struct ReportAnswer {}

/// Say how a request went
///
/// This ends the given permit, or else the oldest one for the URL. 429 and 503 slow the host down for everyone, and
/// `retry_after` is obeyed.
#[utoipa::path(post, path = "/v1/report", request_body = ReportRequest, responses((status = OK, description = "It was taken", body = ReportAnswer)))]
pub async fn report(
    State(service): State<Arc<Service>>,
    Body(request, _): SmallBody<ReportRequest>,
) -> Result<Json<ReportAnswer>, Problem> {
    let url = Target::typed(&request.url)?;
    if !(100..1000).contains(&request.status) {
        return Err(Problem::invalid(format!(
            "status: {} is no HTTP status; if none came, send 599",
            request.status
        )));
    }
    let permit = request.permit.map(|text| text.parse()).transpose();
    let permit = permit.map_err(|_| Problem::invalid("permit: give the text that acquire gave"))?;
    let retry_after = request.retry_after.map(|value| match value {
        RetryAfter::Seconds(seconds) => seconds.to_string(),
        RetryAfter::Header(text) => text,
    });
    let lines = [(header::RETRY_AFTER, retry_after), (header::DATE, request.date)];
    let headers = lines
        .into_iter()
        .filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?.trim()).ok()?)))
        .collect();
    // A client that does not stay for the answer has still reported.
    let reporting = async move {
        match permit {
            Some(number) => {
                service.gate.report_permit(&url, number, request.status, &headers).await
            }
            None => service.gate.report_headers(url.as_str(), request.status, &headers).await,
        }
    };
    tokio::spawn(reporting).await?;
    Ok(Json(ReportAnswer {}))
}

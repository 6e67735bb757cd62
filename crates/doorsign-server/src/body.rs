//! Requests' and answers' bodies, within the limits.

use std::time::Instant;

use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::limits;
use crate::problem::Problem;

/// A JSON body of at most `LIMIT` bytes.
pub struct Body<T, const LIMIT: usize = { limits::BODY_BYTES }>(pub T);

pub type SmallBody<T> = Body<T, { limits::SMALL_BODY_BYTES }>;

impl<S: Sync, T: DeserializeOwned, const LIMIT: usize> FromRequest<S> for Body<T, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        // No other origin's page can send this type without asking first, which is never granted.
        let media_type =
            request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let essence = media_type.and_then(|value| value.split(';').next()).unwrap_or_default();
        if !essence.trim().eq_ignore_ascii_case("application/json") {
            let detail = "send JSON, with the header Content-Type: application/json";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
        }
        let too_large = || Problem::too_large("the body", LIMIT);
        if request.body().size_hint().lower() > LIMIT as u64 {
            return Err(too_large());
        }
        let bytes = match Limited::new(request.into_body(), LIMIT).collect().await {
            Ok(collected) => collected.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
            Err(error) => return Err(Problem::new(StatusCode::BAD_REQUEST, error)),
        };
        let json = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        // serde would also fill a struct from an array, by position.
        if !json.starts_with(b"{") {
            return Err(Problem::new(StatusCode::BAD_REQUEST, "the body is not a JSON object"));
        }
        match axum::Json::from_bytes(json) {
            Ok(axum::Json(value)) => Ok(Self(value)),
            Err(refusal) => Err(Problem::new(refusal.status(), refusal.body_text())),
        }
    }
}

/// The rows of an answer. A small request can ask for a huge one, so they are counted as they come.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Rows {
    rows: Vec<Box<RawValue>>,
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    began: Instant,
}

impl Rows {
    pub fn new() -> Self {
        Self { rows: Vec::new(), bytes: 0, began: Instant::now() }
    }

    pub fn of(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self, Problem> {
        let mut all = Self::new();
        rows.into_iter().try_for_each(|row| all.push(&row))?;
        Ok(all)
    }

    pub fn push(&mut self, row: &impl Serialize) -> Result<(), Problem> {
        let row = serde_json::value::to_raw_value(row).expect("a row has only text for keys");
        self.bytes += row.get().len();
        self.rows.push(row);
        if self.bytes > limits::ANSWER_BYTES {
            return Err(Problem::too_large("the answer", limits::ANSWER_BYTES));
        }
        // Work on another thread is not stopped by the request's time-out, so it stops itself.
        if self.began.elapsed() > limits::REQUEST_TIME { Err(Problem::too_slow()) } else { Ok(()) }
    }
}

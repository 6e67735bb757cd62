//! What all routes share, and what happens around each request.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use doorsign_net::Gate;
use hyper::body::Body as _;
use tokio::sync::Semaphore;

use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::{Access, api, limits, tester};

pub struct Service {
    pub gate: Gate,
    pub metrics: Metrics,
    access: Access,
    cores: Arc<Semaphore>,
    fetches: Arc<Semaphore>,
    large_requests: Semaphore,
}

impl Service {
    pub fn new(gate: Gate, access: Access) -> Self {
        let metrics = Metrics::new();
        metrics.store_up.set(1);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            gate,
            metrics,
            access,
            cores: Arc::new(Semaphore::new(cores)),
            fetches: Arc::new(Semaphore::new(limits::FETCHES)),
            large_requests: Semaphore::new(limits::LARGE_REQUESTS),
        }
    }

    /// Runs work on a client's file apart from the threads that answer other requests.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.cores.clone().acquire_owned().await;
        tokio::task::spawn_blocking(move || (work(), turn).0).await?
    }

    /// Makes sure that the Gate has the robots.txt for `url`. The fetch goes on if the client leaves,
    /// or else impatient clients would make it start again and again.
    pub async fn prepare(&self, gate: &Gate, url: &str) -> Result<(), Problem> {
        if !gate.knows(url) {
            let (gate, url, turn) =
                (gate.clone(), url.to_owned(), self.fetches.clone().acquire_owned().await);
            tokio::spawn(async move { drop((gate.check(&url).await, turn)) }).await?;
        }
        Ok(())
    }

    async fn answer(&self, request: Request, next: Next) -> Result<Response, Problem> {
        self.access.admit(request.headers(), is_open(request.uri().path()))?;
        let is_small = request
            .body()
            .size_hint()
            .upper()
            .is_some_and(|size| size <= limits::SMALL_BODY_BYTES as u64);
        let answering = async {
            let _turn = if is_small { None } else { Some(self.large_requests.acquire().await) };
            next.run(request).await
        };
        tokio::time::timeout(limits::REQUEST_TIME, answering).await.map_err(|_| Problem::too_slow())
    }
}

/// Whether a path reveals nothing, and so needs no token.
pub fn is_open(path: &str) -> bool {
    matches!(path, "/" | "/healthz" | "/openapi.json") || path.starts_with("/assets/")
}

pub fn router(service: Arc<Service>) -> Router {
    let (routes, description) = api::routes();
    let description = Arc::new(description);
    routes
        .route("/openapi.json", get(move || async move { Json(&*description).into_response() }))
        .merge(tester::routes())
        .fallback(|| async {
            Problem::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
        })
        .method_not_allowed_fallback(|| async {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "the Allow header names this route's method",
            )
        })
        .layer(middleware::from_fn_with_state(service.clone(), around))
        .with_state(service)
}

async fn around(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let (began, method) = (Instant::now(), request.method().clone());
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let mut response = service.answer(request, next).await.into_response();
    response
        .headers_mut()
        .insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let (status, took) = (response.status().as_u16(), began.elapsed());
    service.metrics.served(route, status, took);
    tracing::debug!(%method, route, status, seconds = took.as_secs_f64(), "request");
    response
}

#[cfg(test)]
mod tests {
    use axum::body::{Body, Bytes};
    use hyper::service::Service as _;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_body_that_never_ends_meets_the_time_limit() {
        let service = Service::new(Gate::new("ExampleBot").unwrap(), Access::default());
        let endless = Body::from_stream(futures_util::stream::pending::<std::io::Result<Bytes>>());
        let request = Request::post("/v1/lint").header("content-type", "application/json");
        let app = hyper_util::service::TowerToHyperService::new(router(Arc::new(service)));
        let response = app.call(request.body(endless).unwrap()).await.unwrap();
        assert_eq!(response.status(), StatusCode::REQUEST_TIMEOUT);
        let body = axum::body::to_bytes(response.into_body(), 1000).await.unwrap();
        assert!(String::from_utf8_lossy(&body).contains("time limit of 60 s"));
    }
}

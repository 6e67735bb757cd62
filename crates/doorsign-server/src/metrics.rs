//! What Prometheus reads.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use doorsign_net::Answer;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::service::Service;

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Served {
    route: String,
    status: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    call: &'static str,
    verdict: &'static str,
    cause: &'static str,
}

/// No label holds a client's text, so the number of series is bounded.
pub struct Metrics {
    registry: Registry,
    durations: Family<Served, Histogram>,
    answers: Family<Answered, Counter>,
    pub store_up: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let durations: Family<Served, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 4.0, 10)));
        let (answers, store_up) = (Family::default(), Gauge::default());
        let mut registry = Registry::with_prefix("doorsign");
        registry.register(
            "request_duration_seconds",
            "Requests, by route and status",
            durations.clone(),
        );
        registry.register("answers", "Answers for URLs, by verdict and cause", answers.clone());
        registry.register(
            "store_up",
            "Whether the store answered when last asked",
            store_up.clone(),
        );
        Self { registry, durations, answers, store_up }
    }

    pub fn served(&self, route: &str, status: u16, took: Duration) {
        let labels = Served { route: route.to_owned(), status };
        self.durations.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub fn answered(&self, call: &'static str, answer: &Answer) {
        let labels =
            Answered { call, verdict: answer.verdict().as_str(), cause: answer.cause().as_str() };
        self.answers.get_or_create(&labels).inc();
    }
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = OK, description = "The metrics", body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &service.metrics.registry)
        .expect("a string can be written to");
    ([(header::CONTENT_TYPE, MEDIA_TYPE)], text)
}

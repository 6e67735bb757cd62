//! The service behind `doorsign guard`, which a web server asks about each request.

mod auth;
mod metrics;
mod pacer;
mod verifier;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{any, get};
use doorsign_gate::Store;
use doorsign_guard::{Change, Proofs, Robot, Rules, Settings};
use quick_cache::sync::Cache;
use tokio::net::TcpListener;

pub use self::verifier::LookUp;

use self::metrics::Metrics;
use self::pacer::Pacer;
use self::verifier::Verifier;
use crate::listen::Reading;
use crate::spool::{Output, Spool};

const MOST_HEADERS: usize = 10_000;

/// How a guard behaves.
pub struct GuardSettings {
    /// Whether it refuses, or only watches.
    pub enforce: bool,
    /// Who is bound, and which requests are exempt.
    pub settings: Settings,
    /// Where each robot's request is logged.
    pub log: Output,
    /// How many requests a robot may make at once.
    pub burst: u32,
    /// Where paces are shared with other guards.
    pub store: Option<Arc<dyn Store>>,
    /// What asks DNS.
    pub look_up: Option<LookUp>,
}

/// A site's rules, and a number that no other rules have had.
type Site = (u64, Arc<Rules>);

/// The guard's state.
pub struct Guard {
    enforce: bool,
    settings: Settings,
    /// By host. The empty one stands for any other. `None` until its file has been read.
    sites: RwLock<HashMap<String, Option<Site>>>,
    versions: AtomicU64,
    /// Clients' texts are kept only as their hashes, so their length costs nothing.
    hasher: RandomState,
    robots: Cache<u64, Option<Arc<Robot>>>,
    verifier: Verifier,
    pacer: Pacer,
    log: Spool,
    metrics: Metrics,
}

impl Guard {
    /// A guard that knows no site yet.
    pub fn new(settings: GuardSettings) -> Arc<Self> {
        let metrics = Metrics::new();
        Arc::new(Self {
            enforce: settings.enforce,
            settings: settings.settings,
            sites: RwLock::default(),
            versions: AtomicU64::new(0),
            hasher: RandomState::new(),
            robots: Cache::new(MOST_HEADERS),
            verifier: Verifier::new(settings.look_up),
            pacer: Pacer::new(settings.store, settings.burst),
            log: Spool::start(settings.log, metrics.faults("log")),
            metrics,
        })
    }

    /// Sets the rules of one host, or of any host that has none of its own. With none, that host's
    /// requests pass, and are counted as faults.
    pub fn set_rules(&self, host: Option<&str>, rules: Option<Rules>) {
        let site = rules.map(|rules| (self.versions.fetch_add(1, Ordering::Relaxed), rules.into()));
        let mut sites = self.sites.write().unwrap_or_else(PoisonError::into_inner);
        sites.insert(host.unwrap_or_default().to_owned(), site);
    }

    /// Sets what tells robots from impostors.
    pub fn set_proofs(&self, proofs: Proofs) {
        self.verifier.set_proofs(proofs);
    }

    /// Writes the log to another file from now on.
    pub fn set_log(&self, log: Output) {
        self.log.switch_to(log);
    }

    /// Counts and logs a fault of some `kind` that concerns the file or URL `source`.
    pub fn report_fault(&self, kind: &'static str, source: &str, problem: &str, effect: &str) {
        self.metrics.faults(kind).inc();
        tracing::warn!(source, problem, "{effect}");
    }

    /// Logs that a site's file is in use, and from when on robots are held to all of it.
    pub fn report_start(&self, source: &str, in_force: Option<&str>) {
        tracing::info!(source, in_force, "using the file");
    }

    /// Counts and logs that a site's file has changed.
    pub fn report_reload(&self, source: &str, change: &Change, in_force: Option<&str>) {
        self.metrics.reloads.inc();
        let Change { added, removed } = change;
        tracing::info!(
            source,
            added = added.count,
            removed = removed.count,
            added_lines = added.first.join("; "),
            removed_lines = removed.first.join("; "),
            in_force,
            "reloaded the file"
        );
    }

    /// Serves until `stop` ends.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, stop: impl Future<Output = ()>) {
        let auth = |State(guard): State<Arc<Self>>, request: Request| async move {
            guard.answer(&request.into_parts().0.headers).await
        };
        let elsewhere = |State(guard): State<Arc<Self>>| async move {
            guard.unjudged("route");
            StatusCode::NOT_FOUND
        };
        let metrics = |State(guard): State<Arc<Self>>| async move {
            let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
            ([(CONTENT_TYPE, kind)], guard.metrics.text())
        };
        let router = Router::new()
            .route("/auth", any(auth))
            .route("/healthz", get(|| async { "ok\n" }))
            .route("/metrics", get(metrics))
            .fallback(elsewhere)
            .with_state(self.clone());
        let reading = Reading { is_lenient: true, unparsed: self.metrics.faults("request") };
        crate::listen::run(listener, router, reading, stop).await;
        self.log.finish().await;
    }

    fn site(&self, host: &str) -> Option<Site> {
        let sites = self.sites.read().unwrap_or_else(PoisonError::into_inner);
        sites.get(host).or_else(|| sites.get(""))?.clone()
    }

    fn identify(&self, (version, rules): &Site, header: &str) -> Option<Arc<Robot>> {
        let key = self.hasher.hash_one((version, header));
        self.robots.get(&key).unwrap_or_else(|| {
            let robot = rules.names().identify(header).map(Arc::new);
            self.robots.insert(key, robot.clone());
            robot
        })
    }
}

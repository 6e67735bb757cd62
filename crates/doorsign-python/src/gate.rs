//! The Gate. `doorsign._gate` gives it its blocking and asyncio faces.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use doorsign_net::{Gate, GateBuilder, Permit, SitemapItem, Sitemaps};
use pyo3::prelude::*;
use pyo3_async_runtimes::tokio::future_into_py;

use crate::convert::{self, Object, bytes, seconds, text, value_error, wait};

/// The fields of `doorsign._gate.Settings`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    user_agent: Object<'py>,
    agent: Option<Object<'py>>,
    dialect: String,
    delay: Option<f64>,
    max_wait: f64,
    timeout: f64,
    concurrency: i64,
    hold: f64,
    cache_bytes: i64,
    store: Option<String>,
    public_only: bool,
    override_rules: HashMap<String, Object<'py>>,
    override_pace: HashMap<String, f64>,
}

impl Settings<'_> {
    pub fn builder(&self) -> PyResult<GateBuilder> {
        let positive = |number: i64, name| {
            usize::try_from(number)
                .ok()
                .filter(|&number| number > 0)
                .ok_or_else(|| value_error(format!("{name} must be at least 1")))
        };
        let mut builder = Gate::builder(&text(&self.user_agent, "user_agent")?)
            .dialect(convert::dialect(&self.dialect)?)
            .max_wait(seconds(self.max_wait.min(f64::from(u32::MAX)), "max_wait")?)
            .timeout(seconds(self.timeout, "timeout")?)
            .concurrency(positive(self.concurrency, "concurrency")?)
            .hold(seconds(self.hold, "hold")?)
            .cache_bytes(positive(self.cache_bytes, "cache_bytes")?)
            .public_only(self.public_only);
        if let Some(agent) = &self.agent {
            builder = builder.agent(convert::agent(agent, None)?);
        }
        if let Some(store) = &self.store {
            builder = builder.store(store);
        }
        if let Some(delay) = self.delay {
            builder = builder.delay(seconds(delay, "delay")?);
        }
        for (host, rules) in &self.override_rules {
            builder = builder.override_rules(host, bytes(rules, "a host's rules")?);
        }
        self.override_pace.iter().try_fold(builder, |builder, (host, interval)| {
            Ok(builder.override_pace(host, seconds(*interval, "a host's pace")?))
        })
    }
}

/// An HTTP status, and the Retry-After header.
fn answer_of(status: i64, retry_after: Option<&Object<'_>>) -> PyResult<(u16, Option<String>)> {
    let status = u16::try_from(status)
        .ok()
        .filter(|status| (100..1000).contains(status))
        .ok_or_else(|| value_error(format!("{status} is no HTTP status")))?;
    let header = |value: &Object<'_>| {
        value
            .extract::<f64>()
            .map(|seconds| seconds.to_string())
            .or_else(|_| text(value, "retry_after"))
    };
    Ok((status, retry_after.map(header).transpose()?))
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativeGate(Gate);

async fn checked(gate: Gate, url: String) -> PyResult<Py<PyAny>> {
    let answer = gate.check(&url).await;
    Python::attach(|py| convert::decision(py, &answer, url.as_bytes()))
}

async fn acquired(gate: Gate, url: String) -> PyResult<NativePermit> {
    let permit = gate
        .acquire(&url)
        .await
        .map_err(|answer| Python::attach(|py| convert::refusal(py, &answer, &url)))?;
    Ok(NativePermit::new(permit))
}

#[pymethods]
impl NativeGate {
    #[new]
    fn new(settings: Settings<'_>) -> PyResult<Self> {
        settings.builder()?.build().map(Self).map_err(value_error)
    }

    fn check(&self, url: &Object<'_>) -> PyResult<Py<PyAny>> {
        wait(url.py(), checked(self.0.clone(), text(url, "url")?))?
    }

    fn check_async<'py>(&self, url: &Object<'py>) -> PyResult<Object<'py>> {
        future_into_py(url.py(), checked(self.0.clone(), text(url, "url")?))
    }

    fn acquire(&self, url: &Object<'_>) -> PyResult<NativePermit> {
        wait(url.py(), acquired(self.0.clone(), text(url, "url")?))?
    }

    fn acquire_async<'py>(&self, url: &Object<'py>) -> PyResult<Object<'py>> {
        future_into_py(url.py(), acquired(self.0.clone(), text(url, "url")?))
    }

    fn report(
        &self,
        url: &Object<'_>,
        status: i64,
        retry_after: Option<&Object<'_>>,
    ) -> PyResult<()> {
        let (status, retry_after) = answer_of(status, retry_after)?;
        wait(url.py(), self.0.report(&text(url, "url")?, status, retry_after.as_deref()))
    }

    fn sitemaps(&self, url: &Object<'_>) -> PyResult<SitemapWalk> {
        let (mut sitemaps, source) = (Sitemaps::new(&self.0), text(url, "url")?);
        wait(url.py(), sitemaps.add(&source))?.map_err(value_error)?;
        Ok(SitemapWalk(tokio::sync::Mutex::new(sitemaps)))
    }
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativePermit(Mutex<Option<Permit>>);

impl NativePermit {
    pub fn new(permit: Permit) -> Self {
        Self(Mutex::new(Some(permit)))
    }

    fn take(&self) -> Option<Permit> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[pymethods]
impl NativePermit {
    #[pyo3(signature = (status, retry_after, started_ago = None))]
    fn report(
        &self,
        py: Python<'_>,
        status: i64,
        retry_after: Option<&Object<'_>>,
        started_ago: Option<f64>,
    ) -> PyResult<()> {
        let (status, retry_after) = answer_of(status, retry_after)?;
        let started_ago = started_ago.map(|ago| seconds(ago, "started_ago")).transpose()?;
        self.take().map_or(Ok(()), |permit| {
            wait(py, permit.report_late_start(status, retry_after.as_deref(), started_ago))
        })
    }

    fn release(&self, py: Python<'_>) -> PyResult<()> {
        self.take().map_or(Ok(()), |permit| wait(py, permit.release()))
    }
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct SitemapWalk(tokio::sync::Mutex<Sitemaps>);

#[pymethods]
impl SitemapWalk {
    /// The next page, or `None` at the end.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        while let Some(item) = wait(py, async { self.0.lock().await.next().await })? {
            if !matches!(item, SitemapItem::Sitemap(_))
                && let Some(entry) = crate::tools::sitemap_entry(py, item)?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

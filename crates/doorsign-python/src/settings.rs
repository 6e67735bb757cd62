//! A Gate's settings.

use std::collections::HashMap;

use doorsign_net::{Gate, GateBuilder};
use pyo3::prelude::*;

use crate::convert::{self, Object, bytes, seconds, text, value_error};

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
    proxy: Option<String>,
    override_rules: HashMap<String, Object<'py>>,
    override_pace: HashMap<String, f64>,
    override_concurrency: HashMap<String, i64>,
    max_retry_after: f64,
    signing_key: Option<std::ffi::OsString>,
    signature_agent: Option<String>,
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
            .max_retry_after(seconds(
                self.max_retry_after.min(f64::from(u32::MAX)),
                "max_retry_after",
            )?)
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
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(proxy);
        }
        builder = self.signing_key.iter().fold(builder, GateBuilder::signing_key);
        if let Some(agent) = &self.signature_agent {
            builder = builder.signature_agent(agent);
        }
        if let Some(delay) = self.delay {
            builder = builder.delay(seconds(delay, "delay")?);
        }
        for (host, rules) in &self.override_rules {
            builder = builder.override_rules(host, bytes(rules, "a host's rules")?);
        }
        for (host, permits) in &self.override_concurrency {
            builder =
                builder.override_concurrency(host, positive(*permits, "a host's concurrency")?);
        }
        self.override_pace.iter().try_fold(builder, |builder, (host, interval)| {
            Ok(builder.override_pace(host, seconds(*interval, "a host's pace")?))
        })
    }
}

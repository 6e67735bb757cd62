//! A Gate that never waits and never fetches, for a crawler with a downloader of its own.

use std::sync::Arc;
use std::time::Duration;

use doorsign_net::internal::{Internals, Request, Transport};
use doorsign_net::{Gate, Response};
use http::{HeaderName, HeaderValue};
use pyo3::prelude::*;

use crate::convert::{self, Object, value_error, wait};
use crate::gate::{NativePermit, Settings};

struct NoNetwork;

#[async_trait::async_trait]
impl Transport for NoNetwork {
    /// Only a copy that expires between two calls leads here, and the old one then stands in.
    async fn send(&self, _: Request) -> Result<Response, String> {
        Err("it expired a moment ago".to_owned())
    }
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct DrivenGate(Gate);

#[pymethods]
impl DrivenGate {
    #[new]
    fn new(settings: Settings<'_>) -> PyResult<Self> {
        let internals = Internals { transport: Some(Arc::new(NoNetwork)), ..Internals::default() };
        settings.builder()?.internals(internals).build().map(Self).map_err(value_error)
    }

    fn for_agent(&self, agent: &Object<'_>, dialect: &str) -> PyResult<Self> {
        Ok(Self(self.0.for_agent(convert::agent(agent, None)?, convert::dialect(dialect)?)))
    }

    /// The fetch of robots.txt that is due before `url` can be judged, if any.
    fn pending_download(&self, py: Python<'_>, url: &str) -> PyResult<Option<Download>> {
        Ok(wait(py, self.0.pending_download(url))?.map(Download))
    }

    fn check(&self, py: Python<'_>, url: &str) -> PyResult<Py<PyAny>> {
        convert::decision(py, &wait(py, self.0.check(url))?, url.as_bytes())
    }

    /// A permit, or else the seconds to wait before asking again. It raises `Refused` otherwise.
    fn try_acquire(
        &self,
        py: Python<'_>,
        url: &str,
        hold: f64,
    ) -> PyResult<(Option<NativePermit>, f64)> {
        let outcome = wait(py, self.0.try_acquire(url, convert::seconds(hold, "hold")?))?;
        match outcome.map_err(|answer| self.0.bearable_wait(answer)) {
            Ok(permit) => Ok((Some(NativePermit::new(permit)), 0.0)),
            Err(Ok(pause)) => Ok((None, Duration::as_secs_f64(&pause))),
            Err(Err(answer)) => Err(convert::refusal(py, &answer, url)),
        }
    }
}

#[pyclass(module = "doorsign._core")]
pub struct Download(doorsign_net::internal::Download);

/// Once the fetch has ended, the text that is in force.
type Ended = Option<Vec<u8>>;

impl Download {
    fn feed(
        &mut self,
        py: Python<'_>,
        result: Result<(Response, Option<std::net::IpAddr>), String>,
    ) -> PyResult<Ended> {
        Ok(wait(py, self.0.feed(result))?.map(|file| file.body().unwrap_or_default().to_vec()))
    }
}

#[pymethods]
impl Download {
    /// The URL to fetch next, and the headers that revalidate a copy.
    fn request(&self) -> (String, Vec<(String, Vec<u8>)>) {
        let Request { url, headers, .. } = self.0.request();
        let validators = headers.iter().filter(|(name, _)| *name != http::header::USER_AGENT);
        (
            url.into(),
            validators.map(|(name, value)| (name.to_string(), value.as_bytes().to_vec())).collect(),
        )
    }

    fn answered(
        &mut self,
        py: Python<'_>,
        status: u16,
        headers: Vec<(Vec<u8>, Vec<u8>)>,
        body: &[u8],
        peer: Option<&str>,
    ) -> PyResult<Ended> {
        let headers = headers.iter().filter_map(|(name, value)| {
            Some((HeaderName::from_bytes(name).ok()?, HeaderValue::from_bytes(value).ok()?))
        });
        let response =
            Response::new(self.0.request().url, status, headers.collect(), body.to_vec());
        self.feed(py, Ok((response, peer.and_then(|peer| peer.parse().ok()))))
    }

    fn failed(&mut self, py: Python<'_>, reason: String) -> PyResult<Ended> {
        self.feed(py, Err(reason))
    }
}

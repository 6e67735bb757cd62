//! A Gate that never waits and never fetches, for a crawler with a downloader of its own.

use std::sync::Arc;

use doorsign::Cause;
use doorsign_net::internal::{Internals, Lookup, Request, Transport};
use doorsign_net::{Gate, Response};
use http::{HeaderName, HeaderValue};
use pyo3::prelude::*;

use crate::convert::{self, Object, value_error, wait};
use crate::gate::{NativePermit, Settings};

struct NoNetwork;

#[async_trait::async_trait]
impl Transport for NoNetwork {
    fn can_send(&self) -> bool {
        false
    }

    async fn send(&self, _: Request) -> Result<Response, String> {
        Err("the crawler makes the requests".to_owned())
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

    fn knows(&self, url: &str) -> bool {
        self.0.knows(url)
    }

    /// The fetch of robots.txt that is due before `url` can be judged, if any. Or, while another
    /// process makes it, the seconds to wait before asking again.
    fn pending_download(&self, py: Python<'_>, url: &str) -> PyResult<(Option<Download>, f64)> {
        Ok(match wait(py, self.0.pending_download(url))? {
            Some(Lookup::Due(download)) => (Some(Download(*download)), 0.0),
            Some(Lookup::Elsewhere(pause)) => (None, pause.as_secs_f64()),
            Some(Lookup::Known(_)) | None => (None, 0.0),
        })
    }

    fn check(&self, py: Python<'_>, url: &str) -> PyResult<Py<PyAny>> {
        convert::decision(py, &wait(py, self.0.check(url))?, url.as_bytes())
    }

    /// A permit, or else the seconds to wait before asking again and any failure of the store. It raises `Refused` otherwise.
    fn try_acquire(
        &self,
        py: Python<'_>,
        url: &str,
        hold: f64,
    ) -> PyResult<(Option<NativePermit>, f64, Option<String>)> {
        let outcome = wait(py, self.0.try_acquire(url, convert::seconds(hold, "hold")?))?;
        let answer = match outcome {
            Ok(permit) => return Ok((Some(NativePermit::new(permit)), 0.0, None)),
            Err(answer) => answer,
        };
        // However long the store is down, to drop the requests would lose the whole crawl.
        if answer.cause() == Cause::StoreUnavailable {
            return Ok((None, f64::INFINITY, Some(answer.reason())));
        }
        let pause =
            self.0.bearable_wait(answer).map_err(|answer| convert::refusal(py, &answer, url))?;
        Ok((None, pause.as_secs_f64(), None))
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

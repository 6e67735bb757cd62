//! The Gate. `doorsign._gate` gives it its blocking and asyncio faces.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use doorsign_gate::{Download, Site, Target};
use doorsign_net::{
    Addresses, Answer, Failure, Gate, Permit, RobotsFile, SiteTerms, SitemapItem, Sitemaps,
};
use http::HeaderMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{self, Object, bytes, seconds, value_error};
use crate::exchange::{ByCaller, header_map};
use crate::process::{Local, lock};
use crate::settings::Settings;
use crate::task::{Message, Task, value};

type Lines<'py> = Vec<(Object<'py>, Object<'py>)>;

fn answer_of(status: i64, headers: &Lines<'_>) -> PyResult<(u16, HeaderMap)> {
    let valid = u16::try_from(status).ok().filter(|status| (100..1000).contains(status));
    Ok((
        valid.ok_or_else(|| value_error(format!("{status} is no HTTP status")))?,
        header_map(headers)?,
    ))
}

fn granted(outcome: Result<Permit, Answer>, url: String) -> Message {
    match outcome {
        Ok(permit) => value(NativePermit {
            interval: permit.interval().as_secs_f64(),
            permit: Local::new(Mutex::new(Some(permit))),
        }),
        Err(answer) => Box::new(move |py| Err(convert::refusal(py, &answer, &url))),
    }
}

fn failed(error: doorsign_net::Error) -> Message {
    Box::new(|_| Err(value_error(error)))
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativeGate {
    gate: Local<Gate>,
    addresses: Arc<Addresses>,
    /// Whether the caller makes the Gate's own requests.
    is_driven: bool,
}

impl NativeGate {
    fn start<F>(&self, url: &Object<'_>, work: impl FnOnce(Gate, String) -> F) -> PyResult<Task>
    where
        F: Future<Output = Message> + Send + 'static,
    {
        // Bytes that are not UTF-8 are no URL, and the empty text is none either.
        let (gate, text) =
            (self.gate.get()?, str::from_utf8(bytes(url, "url")?).unwrap_or_default().to_owned());
        Task::start(url.py(), |mailbox| match self.is_driven {
            true => {
                work(gate.with_transport(ByCaller(mailbox.clone(), self.addresses.clone())), text)
            }
            false => work(gate.clone(), text),
        })
    }

    fn like(&self, gate: Gate, is_driven: bool) -> Self {
        Self { gate: Local::new(gate), addresses: self.addresses.clone(), is_driven }
    }
}

#[pymethods]
impl NativeGate {
    #[new]
    fn new(py: Python<'_>, settings: Settings<'_>) -> PyResult<Self> {
        let builder = settings.builder()?;
        let gate = py.detach(|| builder.build()).map_err(value_error)?;
        Ok(Self {
            gate: Local::new(gate),
            addresses: Arc::new(Addresses::new(doorsign_gate::is_public)),
            is_driven: false,
        })
    }

    /// The same Gate, whose tasks yield their requests.
    fn driven(&self) -> PyResult<Self> {
        Ok(self.like(self.gate.get()?.clone(), true))
    }

    fn for_agent(&self, agent: &Object<'_>, dialect: &str) -> PyResult<Self> {
        Ok(self.like(
            self.gate.get()?.for_agent(convert::agent(agent, None)?, convert::dialect(dialect)?),
            self.is_driven,
        ))
    }

    /// The URL with the user and password of a request's Authorization header.
    #[staticmethod]
    fn signed_in(url: String, authorization: &Object<'_>) -> PyResult<String> {
        let header = http::HeaderValue::from_bytes(bytes(authorization, "a header's value")?).ok();
        Ok(Target::parse(&url)
            .map_or(url, |target| target.with_authorization(header).with_password()))
    }

    /// The decision, and whether a robots.txt that is unreachable may soon recover.
    fn check(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |gate, url| async move {
            let answer = gate.check(&url).await;
            let may_recover = answer.robots_file().is_some_and(RobotsFile::may_recover);
            Box::new(move |py: Python<'_>| {
                (convert::decision(py, &answer, url.as_bytes())?, may_recover).into_py_any(py)
            }) as Message
        })
    }

    /// The text that is in force, which is `None` while the file is unreachable.
    fn robots_txt(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |gate, url| async move {
            let file = gate.robots_file(&url).await.ok().filter(|file| !file.is_unreachable());
            value(file.map(|file| file.body().unwrap_or_default().to_vec()))
        })
    }

    /// `after` is the URL that redirected here. A public one may not lead to a private one.
    #[pyo3(signature = (url, after = None))]
    fn acquire(&self, url: &Object<'_>, after: Option<&str>) -> PyResult<Task> {
        let (addresses, after) =
            (self.addresses.clone(), after.and_then(|url| Target::parse(url).ok()));
        self.start(url, |gate, url| async move {
            if let (Some(from), Ok(to)) = (after, Target::parse(&url))
                && addresses.leads_to_private(to.url()).await
                && !addresses.leads_to_private(from.url()).await
            {
                let now = SystemTime::now();
                let site = Site::fetched(
                    Download::refused(Failure::private_address(), now),
                    gate.agent(),
                    doorsign::Dialect::Standard,
                );
                return granted(Err(site.judge(&to, now)), url);
            }
            granted(gate.acquire(&url).await, url)
        })
    }

    fn try_acquire(&self, url: &Object<'_>, hold: f64) -> PyResult<Task> {
        let hold = seconds(hold, "hold")?;
        self.start(url, |gate, url| async move { granted(gate.try_acquire(&url, hold).await, url) })
    }

    fn report(&self, url: &Object<'_>, status: i64, headers: Lines<'_>) -> PyResult<Task> {
        let (status, headers) = answer_of(status, &headers)?;
        self.start(url, |gate, url| async move {
            gate.report_headers(&url, status, &headers).await;
            value(())
        })
    }

    fn terms(&self, url: &Object<'_>, with_tdmrep: bool) -> PyResult<Task> {
        self.start(url, |gate, url| async move {
            let terms = if with_tdmrep {
                gate.terms(&url).await
            } else {
                gate.terms_without_tdmrep(&url).await
            };
            terms.map_or_else(failed, |terms| value(Terms(terms)))
        })
    }

    fn sitemaps(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |gate, url| async move {
            let mut sitemaps = Sitemaps::new(&gate);
            let added = sitemaps.add(&url).await;
            added
                .map_or_else(failed, |()| value(SitemapWalk(Local::new(Arc::new(sitemaps.into())))))
        })
    }
}

/// What a site says of its pages beyond the pages themselves.
#[pyclass(frozen, module = "doorsign._core")]
pub struct Terms(pub SiteTerms);

#[pymethods]
impl Terms {
    /// The same, where tdmrep.json could not be waited for.
    fn unread(&self, why: String) -> Self {
        Self(SiteTerms { tdmrep: Some(Err(why)), ..self.0.clone() })
    }
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativePermit {
    permit: Local<Mutex<Option<Permit>>>,
    #[pyo3(get)]
    interval: f64,
}

impl NativePermit {
    /// `None` if it has ended, or is the parent process's.
    fn take(&self) -> Option<Permit> {
        lock(self.permit.get().ok()?).take()
    }
}

#[pymethods]
impl NativePermit {
    #[pyo3(signature = (status, headers, started_ago = None))]
    fn report(
        &self,
        py: Python<'_>,
        status: i64,
        headers: Lines<'_>,
        started_ago: Option<f64>,
    ) -> PyResult<Option<Task>> {
        let (status, headers) = answer_of(status, &headers)?;
        let started_ago = started_ago.map(|ago| seconds(ago, "started_ago")).transpose()?;
        let permit =
            self.take().map(|permit| started_ago.into_iter().fold(permit, Permit::started_ago));
        permit
            .map(|permit| {
                Task::start(py, |_| async move {
                    permit.report_headers(status, &headers).await;
                    value(())
                })
            })
            .transpose()
    }

    fn release(&self, py: Python<'_>) -> PyResult<Option<Task>> {
        self.take()
            .map(|permit| {
                Task::start(py, |_| async move {
                    permit.release().await;
                    value(())
                })
            })
            .transpose()
    }
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct SitemapWalk(Local<Arc<tokio::sync::Mutex<Sitemaps>>>);

#[pymethods]
impl SitemapWalk {
    /// The next entry, `True` after a warning, or `None` at the end.
    fn next(&self, py: Python<'_>) -> PyResult<Task> {
        let sitemaps = self.0.get()?.clone();
        Task::start(py, |_| async move {
            let item = sitemaps.lock().await.next().await;
            Box::new(|py: Python<'_>| match item {
                None => Ok(py.None()),
                Some(SitemapItem::Sitemap(_)) => true.into_py_any(py),
                Some(item) => crate::tools::sitemap_entry(py, item)?
                    .map_or_else(|| true.into_py_any(py), |entry| Ok(entry.unbind())),
            }) as Message
        })
    }
}

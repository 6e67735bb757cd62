//! The Gate. `doorsign._gate` gives it its blocking and asyncio faces.

use std::sync::Arc;
use std::time::SystemTime;

use doorsign::Dialect;
use doorsign_gate::{Download, Patience, Site, Target, without_password};
use doorsign_net::{
    Answer, Failure, FetchError, Fetched, Gate, Permit, RobotsFile, SiteTerms, SitemapItem,
    Sitemaps,
};
use http::HeaderMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::convert::{self, Object, bytes, seconds, value_error};
use crate::exchange::{ByCaller, Lines, header_lines, header_map, leads_to_private};
use crate::permit::{NativePermit, answer_of};
use crate::process::Local;
use crate::settings::Settings;
use crate::task::{Mailbox, Message, Task, value};

fn granted(outcome: Result<Permit, Answer>, url: String) -> Message {
    match outcome {
        Ok(permit) => value(NativePermit::new(permit)),
        Err(answer) => Box::new(move |py| Err(convert::refusal(py, &answer, &url))),
    }
}

fn failed(error: doorsign_net::Error) -> Message {
    Box::new(|_| Err(value_error(error)))
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativeGate {
    gate: Local<Gate>,
    /// Who makes the Gate's own requests, if it does not.
    caller: Option<Arc<Caller>>,
}

/// The request for whose sake the Gate is asked.
struct Caller {
    headers: HeaderMap,
    signer: Option<String>,
    /// The URL that redirected here.
    after: Option<Target>,
    is_proxied: bool,
}

/// A question's URL, with what the caller would send for it.
struct Asked {
    gate: Gate,
    url: String,
    caller: Option<Arc<Caller>>,
}

impl Asked {
    /// The URL with its credentials, unless it is invalid or a public site led to a private one.
    async fn target(&self) -> Result<Target, Answer> {
        let target = Target::parse(&self.url)?;
        let Some(caller) = &self.caller else { return Ok(target) };
        let is_private = async |site: &Target| {
            leads_to_private(self.gate.addresses(), site.url(), caller.is_proxied).await
        };
        if let Some(from) = caller.after.as_ref().filter(|from| from.host() != target.host())
            && is_private(&target).await
            && !is_private(from).await
        {
            let now = self.gate.now();
            let file = Download::refused(Failure::private_address(), now);
            return Err(
                Site::fetched(file, self.gate.agent(), Dialect::Standard).judge(&target, now)
            );
        }
        Ok(target.signed_in_by(&caller.headers, caller.signer.as_deref()))
    }

    async fn check(&self) -> Answer {
        match self.caller {
            None => self.gate.check(&self.url).await,
            Some(_) => match self.target().await {
                Ok(target) => self.gate.check_target(&target).await,
                Err(answer) => answer,
            },
        }
    }
}

impl NativeGate {
    fn start<F>(&self, url: &Object<'_>, work: impl FnOnce(Asked) -> F) -> PyResult<Task>
    where
        F: Future<Output = Message> + Send + 'static,
    {
        // Bytes that are not UTF-8 are no URL, and the empty text is none either.
        let (gate, text) =
            (self.gate.get()?, str::from_utf8(bytes(url, "url")?).unwrap_or_default().to_owned());
        Task::start(url.py(), |mailbox| {
            work(Asked {
                gate: self.for_task(gate, mailbox),
                url: text,
                caller: self.caller.clone(),
            })
        })
    }

    fn for_task(&self, gate: &Gate, mailbox: &Arc<Mailbox>) -> Gate {
        self.caller.as_ref().map_or_else(
            || gate.clone(),
            |caller| {
                let (mailbox, addresses) = (mailbox.clone(), gate.addresses().clone());
                gate.with_transport(ByCaller { mailbox, addresses, is_proxied: caller.is_proxied })
            },
        )
    }
}

#[pymethods]
impl NativeGate {
    #[new]
    fn new(py: Python<'_>, settings: Settings<'_>) -> PyResult<Self> {
        let builder = settings.builder()?;
        let gate = py.detach(|| builder.build()).map_err(value_error)?;
        Ok(Self { gate: Local::new(gate), caller: None })
    }

    /// The same Gate for a request with these headers. Its tasks yield their own requests.
    #[pyo3(signature = (headers, *, signer = None, after = None, is_proxied = false))]
    fn driven(
        &self,
        headers: Lines<'_>,
        signer: Option<String>,
        after: Option<&str>,
        is_proxied: bool,
    ) -> PyResult<Self> {
        let (headers, after) =
            (header_map(&headers)?, after.and_then(|url| Target::parse(url).ok()));
        let caller = Some(Arc::new(Caller { headers, signer, after, is_proxied }));
        Ok(Self { gate: Local::new(self.gate.get()?.clone()), caller })
    }

    fn for_agent(&self, agent: &Object<'_>, dialect: &str) -> PyResult<Self> {
        let gate =
            self.gate.get()?.for_agent(convert::agent(agent, None)?, convert::dialect(dialect)?);
        Ok(Self { gate: Local::new(gate), caller: self.caller.clone() })
    }

    /// The decision, and whether a robots.txt that is unreachable may soon recover.
    fn check(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |asked| async move {
            let answer = asked.check().await;
            let may_recover = answer.robots_file().is_some_and(RobotsFile::may_recover);
            Box::new(move |py: Python<'_>| {
                (convert::decision(py, &answer, asked.url.as_bytes())?, may_recover).into_py_any(py)
            }) as Message
        })
    }

    /// The decision if it allows the URL, and else a `Refused`.
    fn require(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |asked| async move {
            let answer = asked.check().await;
            Box::new(move |py: Python<'_>| match answer.allowed() {
                true => convert::decision(py, &answer, asked.url.as_bytes())?.into_py_any(py),
                false => Err(convert::refusal(py, &answer, &asked.url)),
            }) as Message
        })
    }

    /// The text that is in force, which is `None` while the file is unreachable.
    fn robots_txt(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |asked| async move {
            let answer = asked.check().await;
            let file = answer.robots_file().filter(|file| !file.is_unreachable());
            value(file.map(|file| file.body().unwrap_or_default().to_vec()))
        })
    }

    fn acquire(&self, url: &Object<'_>) -> PyResult<Task> {
        self.start(url, |asked| async move {
            let acquiring = async { asked.gate.acquire_target(&asked.target().await?).await };
            granted(acquiring.await, asked.url)
        })
    }

    fn try_acquire(&self, url: &Object<'_>, hold: f64) -> PyResult<Task> {
        let hold = seconds(hold, "hold")?;
        self.start(url, |asked| async move {
            let trying =
                async { asked.gate.try_acquire_target(&asked.target().await?, hold).await };
            granted(trying.await, asked.url)
        })
    }

    fn report(&self, url: &Object<'_>, status: i64, headers: Lines<'_>) -> PyResult<Task> {
        let (status, headers) = answer_of(status, &headers)?;
        self.start(url, |Asked { gate, url, .. }| async move {
            gate.report_headers(&url, status, &headers).await;
            value(())
        })
    }

    fn terms(&self, url: &Object<'_>, with_tdmrep: bool) -> PyResult<Task> {
        self.start(url, |asked| async move {
            match asked.target().await {
                Ok(target) => value(Terms(asked.gate.terms_of(&target, with_tdmrep).await)),
                Err(_) => {
                    failed(doorsign_net::Error::Url(without_password(&asked.url).into_owned()))
                }
            }
        })
    }

    /// The Web Bot Auth headers for a request that is sent now.
    fn signature(&self, url: &Object<'_>) -> PyResult<Vec<(String, String)>> {
        let Ok(url) = convert::text(url, "url")?.parse() else { return Ok(Vec::new()) };
        Ok(header_lines(&self.gate.get()?.signature_headers(&url)))
    }

    /// The last URL, and the status, headers, body and terms, or a `Refused`, or a failure's text.
    fn fetch_within(
        &self,
        url: &Object<'_>,
        limit: f64,
        allow_private: bool,
        with_tdmrep: bool,
    ) -> PyResult<Task> {
        let limit = seconds(limit, "timeout")?;
        self.start(url, |Asked { gate, url, .. }| async move {
            let gate = if allow_private { gate } else { gate.public_only() };
            let Fetched { url, result, .. } = gate.fetch_within(&url, limit, with_tdmrep).await;
            Box::new(move |py: Python<'_>| {
                let outcome = match result {
                    Ok((response, terms)) => {
                        let headers = header_lines(&response.headers);
                        (response.status, headers, response.body, Terms(terms)).into_py_any(py)
                    }
                    Err(FetchError::Refused(answer)) => {
                        convert::refusal(py, &answer, &url).into_py_any(py)
                    }
                    Err(failure) => failure.to_string().into_py_any(py),
                };
                (url, outcome?).into_py_any(py)
            }) as Message
        })
    }

    /// A task that yields, for each step that is asked of the walk, a page or `True`; at last `None`.
    fn sitemaps(&self, url: &Object<'_>) -> PyResult<(Task, SitemapWalk)> {
        let wanted = Arc::new(Semaphore::new(0));
        let walk = SitemapWalk(wanted.clone());
        let (gate, text) = (self.gate.get()?, convert::text(url, "url")?.to_string());
        let task = Task::start(url.py(), |mailbox| {
            let (mut sitemaps, mailbox) =
                (Sitemaps::new(&self.for_task(gate, mailbox)), mailbox.clone());
            async move {
                if let Err(error) = sitemaps.add(&text).await {
                    return failed(error);
                }
                while wanted.acquire().await.map(SemaphorePermit::forget).is_ok()
                    && let Some(item) = sitemaps.next().await
                {
                    mailbox.post(Box::new(|py| match item {
                        SitemapItem::Sitemap(_) => true.into_py_any(py),
                        item => crate::tools::sitemap_entry(py, item)?
                            .map_or_else(|| true.into_py_any(py), |entry| Ok(entry.unbind())),
                    }));
                }
                Box::new(|py| Ok(py.None()))
            }
        })?;
        Ok((task, walk))
    }
}

/// Whether a caller who has met an obstacle for `waited` seconds sits out this wait.
#[pyfunction]
pub fn bears(
    cause: &str,
    wait: f64,
    waited: f64,
    max_wait: f64,
    may_recover: bool,
) -> PyResult<bool> {
    let span = |span: f64| seconds(span.min(f64::from(u32::MAX)), "a wait");
    let patience = Patience { max_wait: span(max_wait)?, waited: span(waited)?, may_recover };
    Ok(patience.bears(cause.parse().map_err(value_error)?, span(wait)?))
}

/// Whether a `signing_key` is a key itself, and not the path of one.
#[pyfunction]
pub fn is_key_text(key: &str) -> bool {
    doorsign_net::SigningKey::is_text(key)
}

/// The kind of failure that a browser's error code stands for.
#[pyfunction]
pub fn browser_failure<'py>(py: Python<'py>, code: &str) -> PyResult<Object<'py>> {
    Ok(pythonize::pythonize(py, &doorsign_gate::FailureKind::of_browser(code))?)
}

/// What to tell a caller who is refused.
#[pyfunction]
pub fn refusal(
    cause: &str,
    reason: &str,
    group: Option<&str>,
    opens_at: Option<SystemTime>,
) -> PyResult<String> {
    Ok(doorsign_gate::refusal(cause.parse().map_err(value_error)?, reason, group, opens_at))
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
pub struct SitemapWalk(Arc<Semaphore>);

#[pymethods]
impl SitemapWalk {
    /// Lets the walk's task take one more step.
    fn advance(&self) {
        self.0.add_permits(1);
    }
}

impl Drop for SitemapWalk {
    fn drop(&mut self) {
        self.0.close();
    }
}

//! The Gate's own requests, made by the caller's HTTP client with its proxy and TLS settings.

use std::sync::{Arc, Mutex};

use doorsign_gate::{Step, Target, Url};
use doorsign_net::{
    Addresses, Ending, Failure, FailureKind, Request, Response, Transport, async_trait,
};
use http::{HeaderMap, HeaderName, HeaderValue};
use pyo3::prelude::*;
use tokio::sync::oneshot;

use crate::convert::{Object, bytes, value_error};
use crate::process::lock;
use crate::task::{Mailbox, value};

type Reply = oneshot::Sender<Result<Response, Failure>>;

pub type Lines<'py> = Vec<(Object<'py>, Object<'py>)>;

pub struct ByCaller {
    pub mailbox: Arc<Mailbox>,
    pub addresses: Arc<Addresses>,
    pub is_proxied: bool,
}

/// Behind a proxy no name is looked up, since that would tell the site's DNS who we are.
pub async fn leads_to_private(addresses: &Addresses, url: &Url, is_proxied: bool) -> bool {
    addresses.is_plainly_private(url) || (!is_proxied && addresses.leads_to_private(url).await)
}

#[async_trait]
impl Transport for ByCaller {
    async fn send(&self, request: Request) -> Result<Response, Failure> {
        if request.public_only && self.leads_to_private(&request.url).await {
            return Err(Failure::private_address());
        }
        let (reply, replied) = oneshot::channel();
        self.mailbox.post(value(Exchange { request, reply: Mutex::new(Some(reply)) }));
        let mut response = replied.await.unwrap_or_else(|_| {
            Err(Failure::new(FailureKind::Local, "the request was not made"))
        })?;
        response.from_public = !self.leads_to_private(&response.url).await;
        Ok(response)
    }

    async fn leads_to_private(&self, url: &Url) -> bool {
        leads_to_private(&self.addresses, url, self.is_proxied).await
    }
}

/// A line that HTTP does not allow is passed over, as browsers do.
pub fn header_map(lines: &[(Object<'_>, Object<'_>)]) -> PyResult<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in lines {
        let name = HeaderName::from_bytes(bytes(name, "a header's name")?.trim_ascii());
        if let (Ok(name), Ok(value)) =
            (name, HeaderValue::from_bytes(bytes(value, "a header's value")?.trim_ascii()))
        {
            headers.try_append(name, value).map_err(value_error)?;
        }
    }
    Ok(headers)
}

/// As Latin-1, which is how Python's clients take bytes in a header.
pub fn header_lines(headers: &HeaderMap) -> Vec<(String, String)> {
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}

fn response(url: Url, status: u16, headers: HeaderMap, body: &[u8], limit: usize) -> Response {
    let mut response =
        Response::new(url, status, headers, body[..body.len().min(limit + 1)].to_vec());
    if body.len() > limit {
        response.ending = Ending::PastLimit;
    }
    response
}

/// One GET that the caller is to make, following no redirect.
#[pyclass(frozen, module = "doorsign._core")]
pub struct Exchange {
    request: Request,
    reply: Mutex<Option<Reply>>,
}

impl Exchange {
    fn finish(&self, result: Result<Response, Failure>) {
        if let Some(reply) = lock(&self.reply).take() {
            // The task may have been cancelled meanwhile.
            let _ = reply.send(result);
        }
    }
}

#[pymethods]
impl Exchange {
    #[getter]
    fn url(&self) -> &str {
        self.request.url.as_str()
    }

    #[getter]
    fn headers(&self) -> Vec<(String, String)> {
        header_lines(&self.request.headers)
    }

    /// Reading may stop once the body is longer than this.
    #[getter]
    fn limit(&self) -> usize {
        self.request.limit
    }

    /// The body is still in the coding that the headers name.
    fn answer(
        &self,
        status: u16,
        headers: Vec<(Object<'_>, Object<'_>)>,
        body: &[u8],
    ) -> PyResult<()> {
        self.finish(Ok(response(
            self.request.url.clone(),
            status,
            header_map(&headers)?,
            body,
            self.request.limit,
        )));
        Ok(())
    }

    fn fail(&self, kind: &Object<'_>, reason: String) -> PyResult<()> {
        self.finish(Err(Failure::new(pythonize::depythonize(kind)?, reason)));
        Ok(())
    }
}

/// What the last answer to a request for robots.txt means: the text that is in force, which is
/// `None` if there is no file, and whether the file is unreachable.
#[pyfunction]
pub fn read_answer(
    status: u16,
    headers: Vec<(Object<'_>, Object<'_>)>,
    body: &[u8],
) -> PyResult<(Option<Vec<u8>>, bool)> {
    let asked = Target::parse("http://example.com/robots.txt").map_err(value_error)?;
    let mut response = response(
        asked.url().clone(),
        status,
        header_map(&headers)?,
        body,
        doorsign::MAX_ROBOTS_BYTES,
    );
    Ok(match Step::of(&asked, &mut response) {
        Step::Obey => (Some(response.body), false),
        step => (None, step != Step::Absent),
    })
}

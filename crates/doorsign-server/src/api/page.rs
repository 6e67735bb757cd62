//! POST /v1/page

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response as Reply};
use doorsign::{Agent, Policy};
use doorsign_gate::{Site, SiteTerms, Target, as_typed};
use doorsign_json::{Link, RefusedPage};
use doorsign_net::{FetchError, Response};
use doorsign_page::{MAX_PAGE_BYTES, Page, TdmRep};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{self, AgentName, DialectName};
use crate::body::Body;
use crate::problem::Problem;
use crate::rows::{Placeholder, Rows};
use crate::service::Service;

/// A header's value, or its values if it was sent several times.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "give a header's value, or a list of its values")]
enum HeaderValues {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PageRequest {
    /// The page's text. Without it and `headers`, `url` is fetched, in the host's turn.
    #[schema(example = "<meta name=robots content=noindex>")]
    body: Option<String>,
    /// The response's headers, by name.
    headers: Option<IndexMap<String, HeaderValues>>,
    /// The page's own URL, against which its links are resolved.
    url: Option<String>,
    /// Without it, the answer is for a robot that the page does not name.
    agent: Option<AgentName>,
    /// The text of the site's robots.txt, for one verdict on the whole. It needs `url`. Without it, the
    /// site of a whole `url` is asked for its robots.txt and tdmrep.json.
    robots: Option<String>,
    /// The text of the site's tdmrep.json. It needs `url`.
    tdmrep: Option<String>,
    dialect: Option<DialectName>,
    /// Answer for this moment, in RFC 3339, instead of now.
    at: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ReadPage {
    #[serde(flatten)]
    page: doorsign_json::Page,
    #[schema(value_type = Vec<Link>)]
    links: Placeholder,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum PageAnswer {
    Read(Box<ReadPage>),
    Refused(RefusedPage),
}

/// What may this robot do with this page?
#[utoipa::path(post, path = "/v1/page", request_body = PageRequest, responses((status = OK, description = "The answer", body = PageAnswer)))]
pub async fn page(
    State(service): State<Arc<Service>>,
    Body(request, bytes): Body<PageRequest>,
) -> Result<Reply, Problem> {
    let agent = request.agent.as_ref().map_or_else(Agent::unnamed, Agent::from);
    let gate = service.gate.for_agent(&agent, fields::dialect(request.dialect));
    let mut url = request.url.as_deref().map(|url| as_typed(url).into_owned());
    let mut fetched = None;
    if request.body.is_none() && request.headers.is_none() {
        let url = url.as_mut().ok_or_else(|| {
            Problem::invalid("give the page as body or headers, or a url to fetch")
        })?;
        service.prepare(&gate, url).await?;
        let response = match gate.fetch(url, MAX_PAGE_BYTES).await {
            Ok(response) => response,
            Err(FetchError::Refused(answer)) => {
                return Ok(Json(PageAnswer::Refused((&answer).into())).into_response());
            }
            Err(error) => return Err(Problem::cannot_fetch(url, error)),
        };
        *url = Target::parse(&url)?.join(response.url.as_str())?.with_password();
        fetched = Some(response);
    }
    // A client that gives the page and its robots.txt wants nothing fetched.
    let terms = match url.as_ref().filter(|_| fetched.is_some() || request.robots.is_none()) {
        Some(url) => gate.terms(url).await.unwrap_or_default(),
        None => SiteTerms::default(),
    };
    let (bytes, rows) =
        (bytes + fetched.as_ref().map_or(0, |page| page.body.len()), service.rows());
    let work = move || request.read(&agent, url.as_deref(), fetched.as_ref(), terms, rows);
    service.lanes.run(bytes, work).await
}

impl PageRequest {
    fn read(
        &self,
        agent: &Agent,
        url: Option<&str>,
        fetched: Option<&Response>,
        mut terms: SiteTerms,
        rows: Rows,
    ) -> Result<Reply, Problem> {
        if let Some(text) = &self.robots {
            let policy = Policy::parse_as(
                fields::robots_txt("robots", text)?,
                agent,
                fields::dialect(self.dialect),
            );
            terms.site = Some(Site::local(policy));
        }
        if let Some(text) = &self.tdmrep {
            terms.tdmrep = Some(Ok(TdmRep::parse(text)?));
        }
        let mut page = fetched.map_or_else(
            || Page::from_text(self.body.as_deref().unwrap_or_default()),
            Response::page,
        );
        for (name, values) in self.headers.iter().flatten() {
            page = match values {
                HeaderValues::One(value) => page.header(name, value),
                HeaderValues::Several(values) => {
                    page.headers(values.iter().map(|value| (name, value)))
                }
            };
        }
        let answer = doorsign_gate::PageAnswer::new(
            page,
            url,
            &terms,
            agent,
            fields::time(self.at.as_deref())?,
        )?;
        let read = ReadPage { page: (&answer.permissions).into(), links: Placeholder::default() };
        rows.with(answer.links().map(Link::from))?
            .within("links", &PageAnswer::Read(Box::new(read)))
    }
}

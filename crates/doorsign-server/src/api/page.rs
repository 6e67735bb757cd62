//! POST /v1/page

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use doorsign::{Agent, Policy};
use doorsign_json::{Link, RefusedPage};
use doorsign_net::{FetchError, Response};
use doorsign_page::{MAX_PAGE_BYTES, Page, TdmRep};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{self, AgentName, DialectName, completed};
use crate::body::{Body, Rows};
use crate::problem::Problem;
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
    #[serde(alias = "html")]
    #[schema(example = "<meta name=robots content=noindex>")]
    body: Option<String>,
    /// The response's headers, by name.
    headers: Option<IndexMap<String, HeaderValues>>,
    /// The page's own URL, against which its links are resolved.
    url: Option<String>,
    /// Without it, the answer is for a robot that the page does not name.
    agent: Option<AgentName>,
    /// The text of the site's robots.txt, for one verdict on the whole. It needs `url`.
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
    links: Rows,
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
    Body(request): Body<PageRequest>,
) -> Result<Json<PageAnswer>, Problem> {
    let agent = request.agent.as_ref().map_or_else(Agent::unnamed, Agent::from);
    let fetched = match request.url.as_deref().map(completed) {
        _ if request.body.is_some() || request.headers.is_some() => None,
        None => {
            return Err(Problem::invalid("give the page as body or headers, or a url to fetch"));
        }
        Some(url) => {
            let gate = service.gate.for_agent(&agent, fields::dialect(request.dialect));
            service.prepare(&gate, &url).await?;
            match gate.fetch_page(&url, MAX_PAGE_BYTES).await {
                Ok(fetched) => Some(fetched),
                Err(FetchError::Refused(answer)) => {
                    return Ok(Json(PageAnswer::Refused((&answer).into())));
                }
                Err(error) => return Err(Problem::cannot_fetch(&url, error)),
            }
        }
    };
    let work = move || {
        request.read(&agent, fetched.as_ref().map(|(response, answer)| (response, answer.policy())))
    };
    Ok(Json(PageAnswer::Read(Box::new(service.compute(work).await?))))
}

impl PageRequest {
    fn read(
        &self,
        agent: &Agent,
        fetched: Option<(&Response, &Policy)>,
    ) -> Result<ReadPage, Problem> {
        let robots =
            self.robots.as_deref().map(|text| fields::robots_txt("robots", text)).transpose()?;
        let policy =
            robots.map(|robots| Policy::parse_as(robots, agent, fields::dialect(self.dialect)));
        let tdmrep = self.tdmrep.as_ref().map(TdmRep::parse).transpose()?;
        let mut page = match (fetched, &self.url) {
            (Some((response, policy)), _) => Page::new(&response.body)
                .headers(&response.headers)
                .url(response.url.as_str())?
                .policy(policy),
            (None, url) => {
                let page = Page::from_text(self.body.as_deref().unwrap_or_default());
                url.iter().try_fold(page, |page, url| page.url(&completed(url)))?
            }
        };
        for (name, values) in self.headers.iter().flatten() {
            page = match values {
                HeaderValues::One(value) => page.header(name, value),
                HeaderValues::Several(values) => {
                    page.headers(values.iter().map(|value| (name, value)))
                }
            };
        }
        page = policy.iter().fold(page, Page::policy);
        page = tdmrep.iter().fold(page, Page::tdmrep);
        let permissions = page.permissions(agent, fields::time(self.at.as_deref())?)?;
        let links = Rows::of(page.links(&permissions)?.map(Link::from))?;
        Ok(ReadPage { page: (&permissions).into(), links })
    }
}

//! POST /v1/check

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use axum::extract::State;
use axum::response::Response;
use doorsign::Robots;
use doorsign_gate::{Site, Target, as_typed};
use doorsign_json::Checked;
use doorsign_net::{Answer, Gate};
use futures_util::{StreamExt, TryStreamExt, stream};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::fields::{self, AgentName, DialectName};
use crate::body::Body;
use crate::limits;
use crate::problem::Problem;
use crate::rows::{Placeholder, Rows};
use crate::service::Service;

/// So little is judged where the request is read, which is quicker than handing it to another thread.
const INLINE_BYTES: usize = 2048;
/// After this long a batch lets others have its thread, and ends if its client has left.
const SLICE: Duration = Duration::from_millis(20);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// URLs, or with `robots` also paths.
    #[schema(max_items = 10_000, example = json!(["/cart"]))]
    urls: Vec<String>,
    agent: AgentName,
    /// The text of a robots.txt. With it, nothing is fetched.
    #[schema(example = "User-agent: *\nDisallow: /cart\n")]
    robots: Option<String>,
    dialect: Option<DialectName>,
    /// Answer for this moment, in RFC 3339, instead of now.
    at: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct CheckAnswer {
    /// One for each URL, in their order.
    #[schema(value_type = Vec<Checked>)]
    results: Placeholder,
    /// The first lines of `robots` that concern the robot and were not understood.
    warnings: Vec<String>,
}

/// May this robot fetch these URLs?
///
/// It goes by each site's robots.txt, which it fetches once and keeps. It takes no slot.
#[utoipa::path(post, path = "/v1/check", request_body = CheckRequest, responses((status = OK, description = "The answers", body = CheckAnswer)))]
pub async fn check(
    State(service): State<Arc<Service>>,
    Body(mut request, bytes): Body<CheckRequest>,
) -> Result<Response, Problem> {
    fields::batch("urls", &request.urls, limits::BATCH)?;
    let (time, robots) = (fields::time(request.at.as_deref())?, request.robots.take());
    let batch = Arc::new(Batch { rows: Mutex::new(service.rows()), service, request, time, bytes });
    let warnings = match robots {
        Some(robots) => Box::pin(batch.by_file(robots)).await?,
        None => batch.by_sites().await.map(|()| Vec::new())?,
    };
    let rows = std::mem::replace(&mut *batch.rows(), batch.service.rows());
    rows.within("results", &CheckAnswer { results: Placeholder::default(), warnings })
}

struct Batch {
    service: Arc<Service>,
    request: CheckRequest,
    time: SystemTime,
    bytes: usize,
    rows: Mutex<Rows>,
}

impl Batch {
    fn rows(&self) -> std::sync::MutexGuard<'_, Rows> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, place: usize, url: &str, answer: &Answer) -> Result<(), Problem> {
        self.service.metrics.answered("check", answer);
        let CheckRequest { urls, agent, .. } = &self.request;
        self.rows().set(place, &Checked::new(&urls[place], url.as_bytes(), &agent.0, answer))
    }

    /// Judges the URLs at these places, a slice of time at a time.
    async fn judge(
        self: &Arc<Self>,
        places: Vec<usize>,
        answer: impl Fn(&str, SystemTime) -> Answer + Send + 'static,
    ) -> Result<(), Problem> {
        let bytes = places.iter().map(|&place| self.request.urls[place].len()).sum();
        let mut job = (self.clone(), places.into_iter(), answer);
        while job.1.len() > 0 {
            let slice = move || {
                let ((batch, places, answer), began) = (&mut job, Instant::now());
                for place in places {
                    let url = as_typed(&batch.request.urls[place]);
                    batch.write(place, &url, &answer(&url, batch.time))?;
                    if began.elapsed() > SLICE {
                        break;
                    }
                }
                Ok(job)
            };
            job = self.service.lanes.run(bytes, slice).await?;
        }
        Ok(())
    }

    /// Gives the warnings.
    async fn by_file(self: &Arc<Self>, robots: String) -> Result<Vec<String>, Problem> {
        let batch = self.clone();
        let read = move || {
            let CheckRequest { agent, dialect, .. } = &batch.request;
            let robots =
                Robots::parse_as(fields::robots_txt("robots", &robots)?, fields::dialect(*dialect));
            let warnings = robots.notices(agent).iter().take(10).map(ToString::to_string).collect();
            Ok((Site::local(robots.for_agent(agent)), warnings))
        };
        let (site, warnings) = self.service.lanes.run(self.bytes, read).await?;
        let answer = move |url: &str, time| site.clone().judge_as_written(url.as_bytes(), time);
        self.judge((0..self.request.urls.len()).collect(), answer).await?;
        Ok(warnings)
    }

    async fn by_sites(self: &Arc<Self>) -> Result<(), Problem> {
        let CheckRequest { urls, agent, dialect, .. } = &self.request;
        let gate = self.service.gate.for_agent(agent, fields::dialect(*dialect));
        if self.bytes > INLINE_BYTES || !urls.iter().all(|url| gate.knows(&as_typed(url))) {
            return Box::pin(self.site_by_site(&gate)).await;
        }
        self.service.metrics.cache_hits.inc_by(urls.len() as u64);
        for (place, url) in urls.iter().map(|url| as_typed(url)).enumerate() {
            self.write(place, &url, &gate.check_at(&url, self.time).await)?;
        }
        Ok(())
    }

    /// A site's URLs are judged as soon as its file is there, since the cache may not hold all of a
    /// batch's files at once.
    async fn site_by_site(self: &Arc<Self>, gate: &Gate) -> Result<(), Problem> {
        let batch = self.clone();
        let sort = move || {
            let mut sites = IndexMap::<_, Vec<usize>>::new();
            for (place, url) in batch.request.urls.iter().enumerate() {
                let site =
                    Target::parse(&*as_typed(url)).ok().map(|url| url.site_key().into_owned());
                sites.entry(site).or_default().push(place);
            }
            Ok(sites.into_values())
        };
        let judge_site = |places: Vec<usize>| async move {
            let first = as_typed(&self.request.urls[places[0]]);
            if gate.knows(&first) {
                self.service.metrics.cache_hits.inc_by(places.len() as u64 - 1);
            }
            let rules = self.service.prepare(gate, &first).await?;
            self.judge(places, move |url, time| rules.check_at(url, time)).await
        };
        let sites = stream::iter(self.service.lanes.run(self.bytes, sort).await?);
        sites.map(Ok).try_for_each_concurrent(limits::FETCHES_OF_REQUEST, judge_site).await
    }
}

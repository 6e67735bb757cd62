//! The answer to a web server's question about one request.

use std::time::SystemTime;

use axum::body::Body;
use axum::http::header::USER_AGENT;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::response::Response;
use doorsign_guard::{Paces, Request, Treatment, Verdict, escaped, host_name};

use super::Guard;
use super::verifier::Standing;

const URI: HeaderName = HeaderName::from_static("x-forwarded-uri");
const HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const METHOD: HeaderName = HeaderName::from_static("x-forwarded-method");

impl Guard {
    pub(super) async fn answer(&self, headers: &HeaderMap) -> Response {
        let verdict = self.judge(headers).await;
        self.metrics.answered(verdict.name());
        let mut response =
            Response::builder().status(if self.enforce { verdict.status() } else { 200 });
        for (name, value) in verdict.headers(self.enforce) {
            response = response.header(HeaderName::from_static(name), &*value);
        }
        response.body(Body::empty()).expect("the headers are words and numbers")
    }

    async fn judge(&self, headers: &HeaderMap) -> Verdict {
        let bytes = |name| headers.get(name).map_or(&b""[..], HeaderValue::as_bytes);
        let hosts = escaped(bytes(HOST));
        let host = host_name(hosts.rsplit(',').next().unwrap_or_default().trim());
        let Some(site) = self.site(&host) else { return self.unjudged("host") };
        if !headers.contains_key(URI) {
            return self.unjudged("uri");
        }
        let user_agent = String::from_utf8_lossy(bytes(USER_AGENT));
        let Some(robot) = self.identify(&site, &user_agent) else { return Verdict::Allow };

        let hops: Vec<_> = headers.get_all(FOR).iter().map(|hop| escaped(hop.as_bytes())).collect();
        let hops = hops.join(",");
        let (address, standing) =
            self.verifier.check(&robot, &host, hops.trim_start_matches([',', ' ']));
        if standing == Standing::Doubtful {
            self.unjudged("address");
        }
        let method = headers.get(METHOD).and_then(|method| method.to_str().ok()).unwrap_or("GET");
        let (target, now) = (escaped(bytes(URI)), SystemTime::now());
        let request = Request { method, target: &target, user_agent: &user_agent, address };
        let is_impostor = standing == Standing::Impostor;
        let treatment = site.1.treat(&robot, &request, is_impostor, now, &self.settings);
        let mut wait = None;
        if let Treatment::Pace(interval) = treatment {
            let key = Paces::key(&host, &robot, standing == Standing::Verified);
            match self.pacer.admit(&key, interval).await {
                Ok(until_turn) => wait = until_turn,
                Err(_) => _ = self.unjudged("store"),
            }
        }
        let verdict = Verdict::of(treatment, wait);
        self.log.add((verdict.log_line(&robot, &host, &request, now) + "\n").as_bytes());
        verdict
    }

    /// A fault on the owner's side must not take the site down, but it must be seen.
    pub(super) fn unjudged(&self, kind: &'static str) -> Verdict {
        if (self.metrics.faults(kind).inc() + 1).is_power_of_two() {
            let problem = match kind {
                "host" => "no robots.txt has been read for its X-Forwarded-Host",
                "uri" => "the web server sent no X-Forwarded-Uri",
                "address" => {
                    "its address is not its robot's, but may be a proxy's; name your CDN with --trust-proxy"
                }
                "route" => {
                    "it did not ask /auth. If nginx asks with auth_request, remove that now: it can open \
                     pages that need a password. Use doorsign export nginx"
                }
                _ => "the store did not answer",
            };
            tracing::warn!(problem, "a request was not fully judged");
        }
        Verdict::Allow
    }
}

//! The answer to a web server's question about one request.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, RETRY_AFTER, USER_AGENT};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use doorsign_guard::{Request, Treatment, clipped, host_name};
use percent_encoding::{CONTROLS, percent_encode};

use super::Guard;
use super::line::Line;
use super::verifier::Standing;

const URI: HeaderName = HeaderName::from_static("x-forwarded-uri");
const HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const METHOD: HeaderName = HeaderName::from_static("x-forwarded-method");
const VERDICT: HeaderName = HeaderName::from_static("doorsign-verdict");
const LINE: HeaderName = HeaderName::from_static("doorsign-line");
/// Of each text in the log, so that a few long requests cannot crowd out the other lines.
const LOGGED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Allow,
    Disallow(Option<u32>),
    Wait(Duration),
    Impostor,
}

impl Verdict {
    fn describe(self) -> (&'static str, StatusCode) {
        match self {
            Self::Allow => ("allow", StatusCode::OK),
            Self::Disallow(_) => ("disallow", StatusCode::FORBIDDEN),
            Self::Wait(_) => ("wait", StatusCode::TOO_MANY_REQUESTS),
            Self::Impostor => ("impostor", StatusCode::FORBIDDEN),
        }
    }

    fn line(self) -> Option<u32> {
        if let Self::Disallow(line) = self { line } else { None }
    }
}

/// A header's bytes as ASCII, with the others escaped as in a URL.
fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    percent_encode(bytes, CONTROLS).into()
}

impl Guard {
    pub(super) async fn answer(&self, headers: &HeaderMap) -> Response {
        let verdict = self.judge(headers).await;
        let (name, status) = verdict.describe();
        self.metrics.answered(name);
        let mut response = Response::new(Body::empty());
        *response.status_mut() = if self.enforce { status } else { StatusCode::OK };
        let headers = response.headers_mut();
        headers.insert(VERDICT, HeaderValue::from_static(name));
        headers.extend(verdict.line().map(|line| (LINE, line.into())));
        if verdict != Verdict::Allow {
            // A CDN would show a robot's refusal to people.
            headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        if let (Verdict::Wait(wait), true) = (verdict, self.enforce) {
            headers.insert(RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).max(1).into());
        }
        response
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
        let verdict = match site.1.treat(&robot, &request, is_impostor, now, &self.settings) {
            Treatment::Pass => Verdict::Allow,
            Treatment::Impostor => Verdict::Impostor,
            Treatment::Disallow(line) => Verdict::Disallow(line),
            Treatment::Closed(wait) => Verdict::Wait(wait),
            Treatment::Pace(interval) => {
                // Until an address is proven, its requests cannot use up the real robot's turns.
                let standing =
                    if standing == Standing::Verified { "verified" } else { "unverified" };
                let key = format!("guard/{host}/{}/{standing}", robot.name.to_ascii_lowercase());
                match self.pacer.admit(&key, interval).await {
                    Ok(wait) => wait.map_or(Verdict::Allow, Verdict::Wait),
                    Err(_) => self.unjudged("store"),
                }
            }
        };
        let (name, status) = verdict.describe();
        let line = Line {
            version: 1,
            time: doorsign_gate::time::rfc3339(now),
            verdict: name,
            robot: &robot.name,
            kind: robot.kind.as_str(),
            host: &host,
            method: clipped(method, 20),
            request_uri: clipped(&target, LOGGED_BYTES),
            status: status.as_u16(),
            line: verdict.line(),
            client_ip: address,
            user_agent: &escaped(clipped(&user_agent, LOGGED_BYTES).as_bytes()),
        };
        let mut line = serde_json::to_vec(&line).expect("a line has only text and numbers");
        line.push(b'\n');
        self.log.add(&line);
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

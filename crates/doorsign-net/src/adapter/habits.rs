//! What a caller has set on a `ClientBuilder`. reqwest shows that only through `Debug`.

use doorsign_gate::{MOST_REDIRECTS, is_credential};
use http::{HeaderMap, HeaderName, HeaderValue};

pub(super) struct Habits {
    /// `None` if it leaves redirects to the caller.
    pub most_redirects: Option<usize>,
    pub sends_referer: bool,
    pub has_user_agent: bool,
    /// Its default headers that may be credentials.
    pub secrets: Vec<HeaderName>,
    /// If it signs in by itself, a name that no other client has.
    pub signer: Option<String>,
}

impl Habits {
    pub fn of(builder: &reqwest::ClientBuilder) -> Self {
        let shown = format!("{builder:#?}");
        let field = |name: &str| {
            let start = format!("    {name}: ");
            let mut lines = shown.lines().skip_while(move |line| !line.starts_with(&start));
            lines.next().into_iter().chain(lines.take_while(|line| line.starts_with("     ")))
        };
        let policy: String = field("redirect_policy").map(str::trim).collect();
        let limit =
            policy.split_once("Limit(").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
        let names: Vec<HeaderName> = field("default_headers")
            .filter_map(|line| line.split('"').nth(1)?.parse().ok())
            .collect();
        let secrets: Vec<_> = names.iter().filter(|name| is_credential(name)).cloned().collect();
        let signs_in = !secrets.is_empty() || field("cookie_store").next().is_some();
        Self {
            most_redirects: (!policy.contains("None")).then_some(limit.unwrap_or(MOST_REDIRECTS)),
            sends_referer: field("referer").next().is_some(),
            has_user_agent: names.contains(&http::header::USER_AGENT),
            signer: signs_in.then(|| uuid::Uuid::new_v4().to_string()),
            secrets,
        }
    }
}

/// reqwest adds a default header to each request that lacks it. An empty one keeps it out.
pub(super) fn blank(headers: &mut HeaderMap, names: &[HeaderName]) {
    for name in names {
        headers.entry(name).or_insert(HeaderValue::from_static(""));
    }
}

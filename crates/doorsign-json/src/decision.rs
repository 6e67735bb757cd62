//! The answer for one URL.

use std::borrow::Cow;

use doorsign::{Preference, Use};
use doorsign_gate::{Answer, time, without_password};
use serde::Serialize;

/// What is said about each use of the content: `allow`, `disallow` or `unknown`.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub struct Usage {
    train_ai: &'static str,
    ai_input: &'static str,
    search: &'static str,
}

impl Usage {
    /// What `preference` says of each.
    pub fn new(preference: impl Fn(Use) -> Preference) -> Self {
        let [train_ai, ai_input, search] =
            [Use::TrainAi, Use::AiInput, Use::Search].map(|purpose| preference(purpose).as_str());
        Self { train_ai, ai_input, search }
    }
}

/// For each use, the line of robots.txt that speaks of it.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
struct UsageLines {
    train_ai: Option<u32>,
    ai_input: Option<u32>,
    search: Option<u32>,
}

/// May the robot fetch the URL, and why.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Decision {
    /// `allow`, `disallow`, `wait`, `unreachable` or `invalid`.
    verdict: &'static str,
    /// Why, as a stable code such as `disallow-rule` or `too-soon`.
    cause: &'static str,
    /// Why, for people.
    pub reason: String,
    /// The line of robots.txt that decided, from 1.
    line: Option<u32>,
    /// That line's rule.
    rule: Option<String>,
    /// For a robots.txt that was fetched, the name of the robot's group: `*` or a robot's.
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    /// The seconds that the site asks for between requests.
    pub interval: Option<f64>,
    /// For `wait` and `unreachable`, when to ask again, in RFC 3339.
    opens_at: Option<String>,
    /// Whose reading of robots.txt was followed.
    dialect: &'static str,
    usage: Usage,
    usage_lines: UsageLines,
}

impl Decision {
    /// `answer`, which is about `url`.
    pub fn new(answer: &Answer, url: &[u8]) -> Self {
        let signals = answer.policy().usage(url);
        let [train_ai, ai_input, search] = [Use::TrainAi, Use::AiInput, Use::Search]
            .map(|purpose| signals.rule(purpose).map(|rule| rule.line()));
        Self {
            verdict: answer.verdict().as_str(),
            cause: answer.cause().as_str(),
            reason: answer.reason(),
            line: answer.line(),
            rule: answer.rule().map(|rule| rule.to_string()),
            group: answer.group().map(str::to_owned),
            interval: answer.interval().map(|interval| interval.as_secs_f64()),
            opens_at: answer.opens_at().map(time::rfc3339),
            dialect: answer.policy().dialect().as_str(),
            usage: Usage::new(|purpose| signals.get(purpose)),
            usage_lines: UsageLines { train_ai, ai_input, search },
        }
    }
}

/// A question and its answer.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Checked<'a> {
    /// The URL as it was given, but for any password.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub url: Cow<'a, str>,
    /// The robot as it was given.
    pub agent: &'a str,
    /// The answer.
    #[serde(flatten)]
    pub decision: Decision,
}

impl<'a> Checked<'a> {
    /// `answer`, for a URL that was given as `given` and stands for `url`.
    pub fn new(given: &'a str, url: &[u8], agent: &'a str, answer: &Answer) -> Self {
        Self { url: without_password(given), agent, decision: Decision::new(answer, url) }
    }
}

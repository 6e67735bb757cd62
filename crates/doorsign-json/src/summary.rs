//! What a whole robots.txt does.

use doorsign::{Access, Dialect, Effect, Robots, Signal, Window};
use doorsign_gate::RobotsFile;
use serde_json::{Value, json};

/// What a robots.txt does to each robot that matters.
pub struct Summary<'a> {
    /// The file.
    pub robots: Robots,
    /// For any robot, each known crawler, and each other robot that it names.
    pub effects: Vec<Effect>,
    /// Where it was asked for and what came, unless it is a local file.
    pub fetched: Option<(&'a str, &'a RobotsFile)>,
}

impl<'a> Summary<'a> {
    /// Of `text`. While a site's file is unreachable, the site is closed to everyone.
    pub fn new(text: &[u8], dialect: Dialect, fetched: Option<(&'a str, &'a RobotsFile)>) -> Self {
        let robots = Robots::parse_as(text, dialect);
        let mut effects = robots.effects();
        if fetched.is_some_and(|(_, file)| file.is_unreachable()) {
            effects.iter_mut().for_each(|effect| effect.access = Access::Closed);
        }
        Self { robots, effects, fetched }
    }

    /// As `doorsign show` prints it.
    pub fn to_json(&self) -> Value {
        let Self { robots, effects, fetched } = self;
        let clean_params = robots
            .clean_params()
            .iter()
            .map(|rule| json!({"parameters": rule.parameters(), "path": rule.path()}));
        let unknown = robots
            .unknown_records()
            .into_iter()
            .map(|record| json!({"line": record.line, "key": record.key, "value": record.value}));
        json!({
            "sitemaps": robots.sitemaps(),
            "version": robots.version(),
            "host": robots.host(),
            "licenses": robots.licenses(),
            "comments": robots.comments(),
            "clean_params": clean_params.collect::<Value>(),
            "unknown_records": unknown.collect::<Value>(),
            "html": robots.is_html(),
            "truncated": robots.is_truncated(),
            "agents": effects.iter().map(effect_to_json).collect::<Value>(),
            "fetch": fetched.map(|(url, file)| fetch_to_json(url, file)),
        })
    }
}

fn fetch_to_json(url: &str, file: &RobotsFile) -> Value {
    json!({
        "url": url,
        "status": file.status(),
        "redirects": file.redirects(),
        "content_type": file.content_type(),
        "unreachable": file.is_unreachable(),
        "failure": file.failure(),
    })
}

fn effect_to_json(effect: &Effect) -> Value {
    let crawler = effect.agent.crawler();
    let rates = effect.schedule().request_rates().iter().map(|rate| {
        let window = rate.window.as_ref().map(Window::to_string);
        json!({"requests": rate.requests, "seconds": rate.period.as_secs_f64(), "window": window})
    });
    json!({
        "agent": effect.agent.name(),
        "access": effect.access.as_str(),
        "line": effect.group_line,
        "dialect": effect.dialect.as_str(),
        "purpose": crawler.map(|crawler| crawler.purpose.as_str()),
        "operator": crawler.map(|crawler| crawler.operator),
        "verified": crawler.map(|crawler| crawler.verified),
        "may_ignore": crawler.map(|crawler| crawler.may_ignore),
        "crawl_delay": effect.schedule().crawl_delay().map(|delay| delay.as_secs_f64()),
        "signals": effect.signals().map(signal_to_json).collect::<Value>(),
        "request_rates": rates.collect::<Value>(),
        "visit_times": effect.schedule().visit_times().iter().map(Window::to_string).collect::<Value>(),
    })
}

fn signal_to_json(signal: &Signal) -> Value {
    json!({"line": signal.rule().line(), "path": signal.path(), "usage": crate::Usage::new(|purpose| signal.get(purpose))})
}

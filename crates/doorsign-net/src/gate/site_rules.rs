//! A site's rules, taken out of the Gate.

use std::sync::Arc;
use std::time::SystemTime;

use doorsign_gate::{Answer, InvalidUrl, Site, Target};

use super::Gate;

/// Answers for one site's URLs on any thread, even once the Gate's cache has dropped the site.
pub struct SiteRules {
    gate: Gate,
    site: Result<Arc<Site>, InvalidUrl>,
}

impl SiteRules {
    /// The rules of `url`'s site, fetched if no fresh copy is at hand.
    pub async fn of(gate: &Gate, url: &str) -> Self {
        let site = match Target::parse(url) {
            Ok(target) => Ok(gate.site(&target).await),
            Err(fault) => Err(fault),
        };
        Self { gate: gate.clone(), site }
    }

    /// As [`Gate::check_at`], for an invalid URL or one with the same [`Target::site_key`].
    pub fn check_at(&self, url: &str, time: SystemTime) -> Answer {
        let judged = Target::parse(url)
            .and_then(|target| Ok(self.gate.manners().judge(self.site.clone()?, &target, time)));
        judged.unwrap_or_else(Answer::from)
    }
}

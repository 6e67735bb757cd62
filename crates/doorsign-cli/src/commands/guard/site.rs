//! One site's robots.txt, as the guard learns of it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use doorsign_gate::time::{from_seconds, rfc3339, seconds};
use doorsign_guard::Versions;
use doorsign_server::Guard;

use super::memory::Memory;
use crate::source::{SiteSource, Source};

pub struct Site {
    pub host: Option<String>,
    pub source: Source,
    guard: Arc<Guard>,
    grace: Duration,
    versions: Versions,
    memory: Option<Memory>,
    is_announced: bool,
    last_problem: Option<String>,
}

impl Site {
    /// Gives the guard what an earlier run knew of the site.
    pub fn new(
        SiteSource { host, source }: SiteSource,
        grace: Duration,
        guard: Arc<Guard>,
    ) -> Self {
        let key = match &source {
            Source::File(path) if !grace.is_zero() => {
                std::path::absolute(path).ok().map(|path| path.display().to_string())
            }
            Source::Url(url) => Some(url.to_string()),
            _ => None,
        };
        let memory = key.map(|key| Memory::of(&format!("{key} {}", grace.as_secs())));
        let earlier =
            memory.as_ref().map_or(Ok(Vec::new()), Memory::read).unwrap_or_else(|error| {
                guard.report_fault(
                    "state",
                    &source.to_string(),
                    &format!("{error:#}"),
                    "earlier versions of the file are not known",
                );
                Vec::new()
            });
        let versions = Versions::new(grace, earlier);
        guard.set_rules(host.as_deref(), versions.rules());
        Self {
            host,
            source,
            guard,
            grace,
            versions,
            memory,
            is_announced: false,
            last_problem: None,
        }
    }

    pub fn has_file(&self) -> bool {
        !self.versions.list().is_empty()
    }

    pub fn is_current(&self, text: &[u8]) -> bool {
        self.versions.list().last().is_some_and(|(_, last)| last == text)
    }

    /// Takes in the file's text, which has been so since `changed`.
    pub fn take(&mut self, text: &[u8], changed: SystemTime) -> Result<()> {
        let (had_file, now) = (self.has_file(), seconds(SystemTime::now()));
        let change = self.versions.offer(text, seconds(changed).min(now), now);
        let change = change.with_context(|| format!("cannot use {}", self.source))?;
        let source = self.source.to_string();
        if change.is_some() {
            self.guard.set_rules(self.host.as_deref(), self.versions.rules());
            if let Some(Err(error)) =
                self.memory.as_ref().map(|memory| memory.write(self.versions.list()))
            {
                self.guard.report_fault(
                    "state",
                    &source,
                    &format!("{error:#}"),
                    "a restart will forget this version",
                );
            }
        }
        let newest = self.versions.list().last().map_or(now, |(since, _)| *since);
        let in_force = from_seconds(newest)
            .checked_add(self.grace)
            .filter(|time| seconds(*time) > now)
            .map(rfc3339);
        let was_troubled = self.last_problem.take().is_some();
        match change {
            Some(change) if had_file => {
                self.guard.report_reload(&source, &change, in_force.as_deref())
            }
            _ if was_troubled || !self.is_announced => {
                self.guard.report_start(&source, in_force.as_deref())
            }
            _ => {}
        }
        self.is_announced = true;
        Ok(())
    }

    /// Says once why the file could not be read or used.
    pub fn report(&mut self, error: &anyhow::Error) {
        let problem = format!("{error:#}");
        if self.last_problem.as_ref() != Some(&problem) {
            let effect = match self.has_file() {
                true => "keeping the last good file",
                false => "every request passes until the file can be read",
            };
            self.guard.report_fault("file", &self.source.to_string(), &problem, effect);
            self.last_problem = Some(problem);
        }
    }
}

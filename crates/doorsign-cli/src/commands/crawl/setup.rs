//! From the flags to a crawl: its start URLs, scope, state and archive.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use doorsign_archive::Recorder;
use doorsign_gate::{Target, as_typed};
use doorsign_net::{Crawl, Gate, GateBuilder};

use super::Args;
use crate::{archive, terminal};

pub(super) struct Setup {
    pub gate: Gate,
    pub crawl: Crawl,
    pub archive: Option<Recorder>,
    /// The hosts that are sent a password or the user's headers.
    pub signed_in: Vec<String>,
    pub is_resumed: bool,
}

/// A list of URLs or sites, or a table with a column `url`.
fn read_starts(path: &Path) -> Result<Vec<String>> {
    let mut urls = Vec::new();
    doorsign_bulk::read_column(path, "url", &mut |cell| {
        urls.push(String::from_utf8_lossy(crate::url_list::trim(cell)).into_owned());
    })?;
    urls.retain(|url| !url.starts_with('#'));
    Ok(urls)
}

impl Args {
    fn builder(&self) -> GateBuilder {
        self.pacing.builder(&self.agent).concurrency(self.concurrency.get())
    }

    fn crawl(&self, gate: &Gate, starts: &[String]) -> Result<Crawl> {
        let crawl = self
            .extent
            .bound(Crawl::new(gate, starts)?)
            .sitemaps(!self.no_sitemaps)
            .headers(&self.headers.parse()?);
        let crawl = self.include.iter().try_fold(crawl, |crawl, pattern| crawl.include(pattern))?;
        Ok(self.exclude.iter().try_fold(crawl, |crawl, pattern| crawl.exclude(pattern))?)
    }

    pub(super) fn set_up(&self) -> Result<Setup> {
        let listed = self.list.as_deref().map(read_starts).transpose()?.unwrap_or_default();
        let starts: Vec<String> =
            self.urls.iter().chain(&listed).map(|url| as_typed(url).into_owned()).collect();
        ensure!(!starts.is_empty(), "there is no URL to start from");
        // Every argument is checked before a file is made.
        let trial = self.crawl(&self.builder().build()?, &starts)?;

        let (mut builder, mut is_resumed) = (self.builder(), false);
        let frontier = self.state.as_ref().map(|folder| folder.join("frontier.jsonl"));
        if let Some((folder, frontier)) = self.state.as_ref().zip(frontier.as_ref()) {
            ensure!(
                !folder.is_file(),
                "{} is a file, and --state takes a folder",
                folder.display()
            );
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
            is_resumed = frontier.exists();
            trial.state(frontier)?;
            // So that a Retry-After outlasts the run too.
            if cfg!(feature = "sqlite") && self.pacing.fetching.store().is_none() {
                builder =
                    builder.store(&format!("sqlite:{}", folder.join("store.sqlite").display()));
                // Nobody else uses it, so a permit that a killed run left must not hold the next up.
                builder = builder.hold(std::time::Duration::from_secs(5));
            }
        }
        let mut archive = None;
        if let Some(path) = &self.warc {
            let is_new = !path.metadata().is_ok_and(|file| file.len() > 0);
            ensure!(
                is_new || is_resumed,
                "{} exists; remove it or choose another name",
                path.display()
            );
            let recorder;
            (recorder, builder) = archive::record(path, &self.agent, builder)?;
            archive = Some(recorder);
        }
        let gate = builder.build()?;
        let crawl = frontier
            .iter()
            .try_fold(self.crawl(&gate, &starts)?, |crawl, path| crawl.state(path))?;
        if is_resumed {
            terminal::note(format_args!(
                "going on with {} from an earlier run",
                terminal::count(crawl.waiting(), "URL")
            ));
        }
        let targets = starts.iter().filter_map(|url| Target::parse(url).ok());
        let signed_in =
            targets.filter(|start| start.credentials().is_some() || !self.headers.lines.is_empty());
        Ok(Setup {
            gate,
            crawl,
            archive,
            is_resumed,
            signed_in: signed_in.map(|start| start.host().to_owned()).collect(),
        })
    }
}

//! Following the sites' files: one thread for all that are on disk, and a task for each URL.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use doorsign::{Dialect, Robots};
use doorsign_gate::Target;
use doorsign_net::Gate;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, sleep, timeout_at};

use super::site::Site;
use crate::network::{Fetching, RobotsText, robots_url};
use crate::source::Source;

const FILE_PAUSE: Duration = Duration::from_millis(400);
const SITE_PAUSE: Duration = Duration::from_secs(60);
/// While a site has given no file yet. It may well start just after the guard.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
/// How long the guard waits for the first fetches before it listens.
const START_TIME: Duration = Duration::from_secs(3);
const MOST_FETCHES: usize = 64;

/// A file on disk.
struct Local {
    site: Site,
    /// Its time and size at the last poll.
    stamp: Option<(SystemTime, u64)>,
    /// Its text at the last poll, unless that is settled.
    draft: Option<Vec<u8>>,
    polls: u32,
}

fn stamp(source: &Source) -> Option<(SystemTime, u64)> {
    let Source::File(path) = source else { return None };
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn read(source: &Source) -> Result<Vec<u8>> {
    source.read(doorsign::MAX_ROBOTS_BYTES, "robots.txt")
}

fn warn_of_notices(source: &Source, text: &[u8]) {
    crate::commands::warn_once(source, &Robots::parse_as(text, Dialect::Auto).notices_for_anyone());
}

impl Local {
    fn poll(&mut self) -> Result<()> {
        let stamp = stamp(&self.site.source);
        self.polls = self.polls.wrapping_add(1);
        // Some builds give every file one time, so now and then it is read whatever its stamp.
        if stamp.is_some()
            && stamp == self.stamp
            && self.draft.is_none()
            && !self.polls.is_multiple_of(3)
        {
            return Ok(());
        }
        self.stamp = stamp;
        let text = read(&self.site.source)?;
        // A file that is being written is taken once it holds still.
        if self.site.is_current(&text) || self.draft.as_ref() == Some(&text) {
            self.draft = None;
            return self.site.take(&text, SystemTime::now());
        }
        self.draft = Some(text);
        Ok(())
    }
}

/// `first` is sent an error if the site first answers with something that cannot be used.
async fn follow(
    mut site: Site,
    url: Target,
    gate: Gate,
    turns: Arc<Semaphore>,
    first: mpsc::UnboundedSender<anyhow::Error>,
) {
    let (mut first, mut pause) = (Some(first), FIRST_PAUSE);
    loop {
        let turn = turns.acquire().await;
        let file = gate.fetch_as_robots_txt(&url.with_password()).await;
        drop(turn);
        let is_down = file.as_ref().is_ok_and(|file| file.is_unreachable());
        let outcome = tokio::task::block_in_place(|| {
            let text = RobotsText::fetched(url.clone(), file?.into())?;
            site.take(text.served_bytes()?, SystemTime::now())?;
            first.iter().for_each(|_| warn_of_notices(&site.source, text.bytes()));
            anyhow::Ok(())
        });
        outcome.as_ref().err().into_iter().for_each(|error| site.report(error));
        if let (Some(first), Err(error), false) =
            (first.take(), outcome, is_down || site.has_file())
        {
            drop(first.send(error));
        }
        pause = if site.has_file() { SITE_PAUSE } else { (pause * 5 / 4).min(SITE_PAUSE) };
        sleep(pause).await;
    }
}

/// Reads each file for the first time, and then goes on reading them.
///
/// A file on disk that cannot be used is an error. A site that cannot be used is one only if it
/// answers, and if every site is like it: then the flags are wrong.
pub async fn start(sites: Vec<Site>, fetching: &Fetching) -> Result<()> {
    let (count, mut locals) = (sites.len(), Vec::new());
    let gate = fetching.without_store().builder_for(None).build()?;
    let turns = Arc::new(Semaphore::new(MOST_FETCHES));
    let (first, mut starts) = mpsc::unbounded_channel();
    for mut site in sites {
        if let Source::Url(url) = &site.source {
            let url = robots_url(url)?;
            tokio::spawn(follow(site, url, gate.clone(), turns.clone(), first.clone()));
            continue;
        }
        let stamp = stamp(&site.source);
        let outcome = read(&site.source).and_then(|text| {
            warn_of_notices(&site.source, &text);
            site.take(&text, stamp.map_or_else(SystemTime::now, |(changed, _)| changed))
        });
        match outcome {
            Err(error) if !site.has_file() => return Err(error),
            Err(error) => site.report(&error),
            Ok(()) => {}
        }
        if site.source != Source::Stdin {
            locals.push(Local { site, stamp, draft: None, polls: 0 });
        }
    }
    std::thread::spawn(move || {
        while !locals.is_empty() {
            std::thread::sleep(FILE_PAUSE);
            for local in &mut locals {
                local.poll().unwrap_or_else(|error| local.site.report(&error));
            }
        }
    });

    drop(first);
    let (deadline, mut errors) = (Instant::now() + START_TIME, Vec::new());
    while let Ok(Some(error)) = timeout_at(deadline, starts.recv()).await {
        errors.push(error);
    }
    if errors.len() == count { Err(errors.swap_remove(0)) } else { Ok(()) }
}

//! One fetch of a robots.txt, hop by hop, for whichever HTTP client makes the requests.

use std::net::IpAddr;
use std::sync::Arc;

use doorsign::MAX_ROBOTS_BYTES;
use url::Url;

use super::Gate;
use crate::address::{is_plainly_private, is_public};
use crate::http_client::PRIVATE_ADDRESS;
use crate::robots_file::{Step, next_step};
use crate::store::Claim;
use crate::transport::{Ending, Request, origin_of, parse_url};
use crate::{Error, Response, RobotsFile};

/// A fetch of a robots.txt that is under way.
pub struct Download {
    gate: Gate,
    origin: String,
    url: Url,
    previous: Option<Arc<RobotsFile>>,
    redirects: Vec<String>,
    public_only: bool,
    claim: Option<Claim>,
}

impl Download {
    pub(super) fn new(
        gate: &Gate,
        url: Url,
        previous: Option<Arc<RobotsFile>>,
        claim: Claim,
    ) -> Self {
        Self {
            gate: gate.clone(),
            origin: origin_of(&url),
            url,
            previous,
            redirects: Vec::new(),
            public_only: false,
            claim: Some(claim),
        }
    }

    /// The request to make next.
    pub fn request(&self) -> Request {
        let mut request = self.gate.request(self.url.clone(), MAX_ROBOTS_BYTES, self.public_only);
        request
            .headers
            .extend(self.previous.iter().flat_map(|previous| previous.validators(&self.url)));
        request
    }

    /// Takes that request's result. Gives the file, unless another request is due.
    fn advance(&mut self, result: Result<Response, String>) -> Option<RobotsFile> {
        let (step, last) = match result {
            Ok(mut response) => (next_step(&mut response, self.redirects.len()), Some(response)),
            Err(reason) if self.redirects.is_empty() => (Step::Unreachable(reason), None),
            Err(reason) => {
                (Step::Unreachable(format!("it redirects to {}, and {reason}", self.url)), None)
            }
        };
        if let Step::Follow(target) = step {
            self.redirects.push(target.to_string());
            self.public_only |= last.is_some_and(|response| response.from_public);
            self.url = target;
            return None;
        }
        Some(RobotsFile::after(
            self.previous.as_deref(),
            step,
            last,
            std::mem::take(&mut self.redirects),
            self.gate.now(),
        ))
    }

    /// Makes the requests with the Gate's own transport.
    async fn run(&mut self) -> RobotsFile {
        loop {
            let result = self.gate.shared.transport.send(self.request()).await;
            if let Some(observe) = &self.gate.shared.observer {
                observe(&self.url, result.as_ref().map_err(String::as_str));
            }
            if let Some(file) = self.advance(result) {
                return file;
            }
        }
    }

    pub(super) async fn run_and_save(mut self) -> Arc<RobotsFile> {
        let file = self.run().await;
        self.save(file).await
    }

    async fn save(&mut self, file: RobotsFile) -> Arc<RobotsFile> {
        let file = Arc::new(file);
        self.gate.shared.store.save(&self.origin, file.clone()).await;
        drop(self.claim.take());
        file
    }

    /// Takes the result from another client, with the address that answered. Once the file is known,
    /// it is saved for the Gate and returned.
    pub async fn feed(
        &mut self,
        result: Result<(Response, Option<IpAddr>), String>,
    ) -> Option<Arc<RobotsFile>> {
        let result = result.and_then(|(mut response, peer)| {
            response.from_public = peer.is_some_and(is_public);
            if response.body.len() > MAX_ROBOTS_BYTES {
                response.body.truncate(MAX_ROBOTS_BYTES + 1);
                response.ending = Ending::PastLimit;
            }
            // That client resolves names itself, so a private one is known only once it has answered.
            let is_refused = self.public_only && peer.is_some() && !response.from_public;
            if is_refused { Err(PRIVATE_ADDRESS.to_owned()) } else { Ok(response) }
        });
        let file = self.advance(result).or_else(|| {
            let is_refused = self.public_only && is_plainly_private(&self.url, is_public);
            is_refused.then(|| self.advance(Err(PRIVATE_ADDRESS.to_owned())))?
        });
        let file = self.save(file?).await;
        self.gate.compile(self.origin.clone(), file.clone());
        Some(file)
    }
}

pub(super) fn robots_url(url: &Url) -> Url {
    Url::parse(&format!("{}/robots.txt", origin_of(url))).expect("an origin and a path make a URL")
}

impl Gate {
    /// Fetches `url` as a robots.txt, wherever on its site it is, without using or filling the cache.
    #[doc(hidden)]
    pub async fn fetch_as_robots_txt(&self, url: &str) -> Result<RobotsFile, Error> {
        Ok(Download::new(self, parse_url(url)?, None, Claim::default()).run().await)
    }
}

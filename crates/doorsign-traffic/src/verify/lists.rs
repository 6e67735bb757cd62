//! Fetches operators' address lists, and keeps them on disk for a day.

use std::path::{Path, PathBuf};
use std::time::Duration;

use doorsign_net::Gate;
use futures_util::future::join_all;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use doorsign_guard::{Error, Fleet, Networks, Proofs};

const FRESH: Duration = Duration::from_secs(24 * 3600);

/// Where the lists come from.
pub struct Lists {
    /// Whose lists to get.
    pub fleets: Vec<Fleet>,
    /// What fetches them.
    pub gate: Gate,
    /// The folder for copies, if there is one.
    pub cache: Option<PathBuf>,
}

impl Lists {
    /// Adds every fleet to `proofs`, and gives what went wrong. An old copy of a list that cannot
    /// be fetched still vouches for its addresses, but rules none out.
    pub async fn load_into(&self, proofs: &mut Proofs) -> Vec<Error> {
        let of_fleet =
            |fleet: &'_ Fleet| join_all(fleet.lists.clone().into_iter().map(|url| self.load(url)));
        let loaded = join_all(self.fleets.iter().map(of_fleet)).await;
        let mut problems = Vec::new();
        for (fleet, lists) in self.fleets.iter().zip(loaded) {
            let is_whole = !lists.is_empty() && lists.iter().all(|(_, problem)| problem.is_none());
            let mut all = Networks::default();
            for (networks, problem) in lists {
                all.add(&networks);
                problems.extend(problem);
            }
            proofs.publish(fleet.clone(), all, is_whole);
        }
        problems
    }

    async fn load(&self, url: String) -> (Networks, Option<Error>) {
        let shown = doorsign_gate::without_password(&url);
        let name = utf8_percent_encode(&shown, NON_ALPHANUMERIC).to_string();
        let path = self.cache.as_ref().map(|folder| folder.join(name));
        let copy = path.as_deref().and_then(read_copy);
        if let Some((networks, true)) = copy {
            return (networks, None);
        }
        match self.fetch(&url, path.as_deref()).await {
            Ok(networks) => (networks, None),
            Err(error) => {
                (copy.unwrap_or_default().0, Some(Error::new(format_args!("{shown}: {error}"))))
            }
        }
    }

    async fn fetch(&self, url: &str, path: Option<&Path>) -> Result<Networks, Error> {
        // Like a robots.txt, a list is published for programs, and redirects are followed.
        let file = self.gate.fetch_as_robots_txt(url).await.map_err(Error::new)?;
        let body = file.body().ok_or_else(|| Error::new(file.failure().unwrap_or("it is gone")))?;
        let networks = crate::read_networks(body)?;
        // Without a copy, the list is only fetched again.
        let _ = path.map(|path| write_copy(path, body));
        Ok(networks)
    }
}

/// The copy, and whether it is fresh.
fn read_copy(path: &Path) -> Option<(Networks, bool)> {
    let age = path.metadata().ok()?.modified().ok()?.elapsed();
    Some((crate::read_networks(&std::fs::read(path).ok()?).ok()?, age.is_ok_and(|age| age < FRESH)))
}

fn write_copy(path: &Path, body: &[u8]) -> Result<(), doorsign_io::Error> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    doorsign_io::write_whole(path, body)
}

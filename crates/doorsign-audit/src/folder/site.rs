//! A folder that answers as a static host would.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use doorsign_gate::{Ending, Failure, FailureKind, Response, Target};
use http::{HeaderMap, HeaderValue, header};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::config::{Headers, Redirects, decoded};

const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b'\\').add(b' ');
const MOST_CONFIG_BYTES: usize = 8 << 20;

/// What a URL gets.
pub(super) struct Served {
    pub status: u16,
    pub headers: HeaderMap,
    /// Its name within the folder.
    pub file: Option<String>,
}

pub(super) struct Site {
    /// Where the folder is served. It ends in a slash.
    pub root: Target,
    /// By their exact names, so that letter case counts and no URL can lead out of the folder.
    files: BTreeMap<String, PathBuf>,
    pub headers: Headers,
    redirects: Redirects,
    /// What of the folder could not be read, as clauses.
    pub gaps: Vec<String>,
}

fn content_type(name: &str) -> Option<&'static str> {
    let extension = Path::new(name).extension()?.to_ascii_lowercase();
    Some(match extension.to_str() {
        Some("html" | "htm" | "xhtml") => "text/html",
        Some("txt") => "text/plain",
        _ => "application/octet-stream",
    })
}

pub(super) fn is_html(name: &str) -> bool {
    content_type(name) == Some("text/html")
}

fn unseen(why: impl ToString) -> Failure {
    Failure::new(FailureKind::Local, why.to_string())
}

impl Site {
    pub fn open(folder: &Path, root: Target) -> Self {
        let (paths, passed_over) = doorsign_io::files_within(folder);
        let name_of = |path: &Path| {
            let parts = path.strip_prefix(folder).unwrap_or(path).iter();
            parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
        };
        let mut site = Self {
            root,
            files: paths.into_iter().map(|path| (name_of(&path), path)).collect(),
            headers: Headers::default(),
            redirects: Redirects::default(),
            gaps: Vec::new(),
        };
        if let Some(first) = passed_over.first() {
            let more = if passed_over.len() > 1 {
                format!(" and {} more", passed_over.len() - 1)
            } else {
                String::new()
            };
            site.gaps
                .push(format!("{}{more} could not be read within the folder", first.display()));
        }
        site.headers = Headers::parse(&site.take_config("_headers"));
        site.redirects = Redirects::parse(&site.take_config("_redirects"));
        for (name, unread) in
            [("_headers", &site.headers.unread), ("_redirects", &site.redirects.unread)]
        {
            site.gaps.extend(
                unread.first().map(|line| format!("line {line} of {name} was not understood")),
            );
        }
        site
    }

    /// Hosts do not serve these.
    fn take_config(&mut self, name: &str) -> String {
        if !self.has(name) {
            return String::new();
        }
        let read = self.read(name, MOST_CONFIG_BYTES);
        self.files.remove(name);
        match read {
            Ok(bytes) if bytes.len() <= MOST_CONFIG_BYTES => {
                return encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            }
            Ok(_) => self.gaps.push(format!("{name} is larger than the limit of 8 MiB")),
            Err(why) => self.gaps.push(format!("{name} could not be read: {why}")),
        }
        String::new()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// A file that has this name only if letter case is ignored.
    pub fn miscased(&self, name: &str) -> Option<&str> {
        let other = self.files.keys().find(|other| other.eq_ignore_ascii_case(name));
        other.filter(|_| !self.has(name)).map(String::as_str)
    }

    pub fn pages(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str).filter(|name| is_html(name))
    }

    /// The one URL at which every host serves the file.
    pub fn url_of(&self, name: &str) -> Option<Target> {
        let name = name
            .strip_suffix("index.html")
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            .unwrap_or(name);
        self.root.join(&format!("./{}", utf8_percent_encode(name, NOT_IN_PATH))).ok()
    }

    /// From the folder's root, if the URL is below it.
    pub fn path_of(&self, url: &Target) -> Option<String> {
        let (root, path) = (decoded(self.root.url().path()), decoded(url.url().path()));
        let below = path.strip_prefix(root.trim_end_matches('/'))?;
        let is_here = (url.host(), url.url().port()) == (self.root.host(), self.root.url().port());
        let path = if below.is_empty() { "/" } else { below };
        (is_here && path.starts_with('/')).then(|| path.to_owned())
    }

    /// Hosts differ in which of these they serve at once, so none counts as a redirect.
    fn file_at(&self, path: &str) -> Option<String> {
        let name = path.trim_start_matches('/');
        let tried = match name.strip_suffix('/') {
            _ if name.is_empty() => vec!["index.html".to_owned()],
            Some(bare) => vec![format!("{name}index.html"), format!("{bare}.html")],
            None => vec![name.to_owned(), format!("{name}.html"), format!("{name}/index.html")],
        };
        tried.into_iter().find(|name| self.has(name))
    }

    /// It fails for a URL that something else than the folder serves.
    pub fn serve(&self, url: &Target) -> Result<Served, Failure> {
        let path = self.path_of(url).ok_or_else(|| unseen("it is not in the folder"))?;
        let (mut file, mut headers) = (self.file_at(&path), self.headers.of(url, &path));
        let status = match self.redirects.of(url, &path, file.is_some()) {
            Some((200, target)) if target.starts_with('/') => {
                file = self.file_at(&decoded(target.split('?').next().unwrap_or_default()));
                if file.is_some() { 200 } else { return Err(unseen("a function serves it")) }
            }
            Some((200, _)) => return Err(unseen("another server answers for it")),
            Some((status, target)) => {
                file = None;
                let onward = url.join(&target).map_or(target, |onward| onward.to_string());
                headers
                    .extend(HeaderValue::try_from(onward).map(|value| (header::LOCATION, value)));
                status
            }
            None if file.is_some() => 200,
            None => 404,
        };
        if let Some(kind) = file.as_deref().and_then(content_type) {
            headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static(kind));
        }
        Ok(Served { status, headers, file })
    }

    /// At most one byte more than `limit`.
    fn read(&self, name: &str, limit: usize) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(&self.files[name])?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn response(
        &self,
        url: &Target,
        served: &Served,
        limit: usize,
    ) -> Result<Response, Failure> {
        let body =
            served.file.as_ref().map(|name| self.read(name, limit)).transpose().map_err(unseen)?;
        let mut response = Response::new(
            url.url().clone(),
            served.status,
            served.headers.clone(),
            body.unwrap_or_default(),
        );
        if response.body.len() > limit {
            response.ending = Ending::PastLimit;
        }
        Ok(response)
    }
}

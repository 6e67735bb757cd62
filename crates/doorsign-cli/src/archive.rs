//! The WARC file that a command writes.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use doorsign_net::internal::{Internals, WarcWriter};
use doorsign_net::{GateBuilder, Response};

#[derive(Clone)]
pub struct Archive {
    path: PathBuf,
    /// The first failure takes the writer's place, so nothing is written after a broken record.
    writer: Arc<Mutex<io::Result<WarcWriter<File>>>>,
}

impl Archive {
    pub fn create(path: &Path, user_agent: &str) -> Result<Self> {
        let is_new = !path.metadata().is_ok_and(|file| file.len() > 0);
        ensure!(is_new, "{} exists; remove it or choose another name", path.display());
        Self::append(path, user_agent)
    }

    pub fn append(path: &Path, user_agent: &str) -> Result<Self> {
        let gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let file = OpenOptions::new().append(true).create(true).open(path);
        let writer =
            file.and_then(|file| WarcWriter::new(file, gzip, user_agent, SystemTime::now()));
        let archive = Self { path: path.to_owned(), writer: Arc::new(Mutex::new(writer)) };
        archive.check().map(|()| archive)
    }

    /// Makes the Gate's every exchange for a robots.txt go into this archive.
    pub fn record_robots(&self, builder: GateBuilder) -> GateBuilder {
        let archive = self.clone();
        let observer = move |url: &url::Url, result: Result<&Response, &str>| {
            archive.write(|writer| match result {
                Ok(response) => writer.response(response, true, SystemTime::now()),
                Err(reason) => writer.failure(url, reason, SystemTime::now()),
            });
        };
        builder.internals(Internals { observer: Some(Box::new(observer)), ..Internals::default() })
    }

    pub fn record(&self, response: &Response, with_body: bool) -> Result<()> {
        self.write(|writer| writer.response(response, with_body, SystemTime::now()));
        self.check()
    }

    fn write(&self, record: impl FnOnce(&mut WarcWriter<File>) -> io::Result<()>) {
        let mut writer = self.writer.lock().expect("no writer panics");
        if let Ok(Err(error)) = writer.as_mut().map(record) {
            *writer = Err(error);
        }
    }

    /// Fails if any record could not be written.
    pub fn check(&self) -> Result<()> {
        let writer = self.writer.lock().expect("no writer panics");
        let failure = writer.as_ref().map(drop).map_err(|error| anyhow::anyhow!("{error}"));
        failure.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

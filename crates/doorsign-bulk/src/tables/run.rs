//! From inputs to outputs: one file, a pipe, or a folder of shards.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use super::journal::{self, Journal};
use super::shards::{self, Shard};
use super::{Format, Job, Pass, Progress, text};
use crate::filter::Hosts;
use crate::{Error, Filter, Summary, lock};
use doorsign_archive::would_overwrite;
use doorsign_io::{Draft, STANDARD};

pub(super) struct Run<'a> {
    pub job: &'a Job,
    pub filter: &'a Filter,
    pub progress: Progress<'a>,
    pub output: &'a Path,
}

/// Remembers a failure to write, which libraries pass on in their own words.
struct Watched<W> {
    out: W,
    failure: Option<Error>,
}

impl<W> Watched<W> {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| {
            let is_closed_pipe = error.kind() == io::ErrorKind::BrokenPipe;
            self.failure = Some(Error { is_closed_pipe, ..cannot_write(error) });
        })
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes);
        self.watch(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.out.flush();
        self.watch(flushed)
    }
}

fn cannot_write(error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot write it: {error}"))
}

impl Run<'_> {
    pub fn all(&self, inputs: &[&Path]) -> Result<Summary, Error> {
        let refuse = |problem| Err(Error::new(problem).at(self.output));
        let is_stdout = self.output == Path::new(STANDARD);
        let target = self.output.canonicalize().or_else(|_| doorsign_io::resolved(self.output));
        let target = target.map_err(|error| cannot_write(error).at(self.output))?;
        let is_stream =
            is_stdout || self.output.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        for input in inputs.iter().filter(|input| **input != Path::new(STANDARD)) {
            input.metadata().map_err(|error| Error::new(error).at(input))?;
            let source = input.canonicalize().ok().filter(|_| !is_stream);
            if source.is_some_and(|source| {
                target.starts_with(&source) || (self.job.resume && source.starts_with(&target))
            }) {
                return refuse("the output would overwrite the input, or lie inside it");
            }
        }
        if !is_stream && would_overwrite(&self.filter.capture_paths, self.output) {
            return refuse("the output would overwrite the captures");
        }
        let resumes_folder = self.job.resume && Format::of(self.output).is_none() && !is_stream;
        match *inputs {
            [] => Err(Error::new("there is no input")),
            [input] if !input.is_dir() && !resumes_folder => {
                if self.job.resume {
                    return refuse(
                        "only a folder of shards can be resumed; name a folder as the output",
                    );
                }
                let (summary, hosts) = self.one_file(input, is_stream)?;
                lock(&self.filter.refused).merge(hosts);
                Ok(summary)
            }
            _ if is_stream
                || target.is_file()
                || (inputs.len() > 1 && !target.exists() && Format::of(self.output).is_some()) =>
            {
                refuse(
                    "the output must be a file for a file, and a folder for a folder or for several inputs",
                )
            }
            _ => {
                let (shards, passed_over) = shards::find(self.job, inputs)?;
                let summary = if self.job.resume {
                    self.shard_by_shard(&shards)
                } else {
                    self.all_or_nothing(&shards)
                };
                let mut summary = summary.map_err(|error| error.at(self.output))?;
                summary.passed_over = passed_over;
                Ok(summary)
            }
        }
    }

    fn one_file(&self, input: &Path, is_stream: bool) -> Result<(Summary, Hosts), Error> {
        let unwritable = |error| cannot_write(error).at(self.output);
        if self.output == Path::new(STANDARD) {
            return self.copy(input, self.output, io::stdout());
        }
        if is_stream {
            return self.copy(input, self.output, File::create(self.output).map_err(unwritable)?);
        }
        let (draft, file) = Draft::file(self.output).map_err(unwritable)?;
        let done = self.copy(input, self.output, &file)?;
        file.sync_all().and_then(|()| draft.publish()).map_err(unwritable)?;
        Ok(done)
    }

    fn all_or_nothing(&self, shards: &[Shard]) -> Result<Summary, Error> {
        if self.output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::new(
                "the output must be a new or empty folder, unless --resume goes on with a job in it",
            ));
        }
        let (draft, mut summary) =
            (Draft::beside(self.output).map_err(cannot_write)?, Summary::default());
        for shard in shards {
            let file = draft.create(&draft.path().join(&shard.name)).map_err(cannot_write)?;
            let (done, hosts) = self.copy(&shard.path, &self.output.join(&shard.name), &file)?;
            file.sync_all().map_err(cannot_write)?;
            summary.merge(done);
            lock(&self.filter.refused).merge(hosts);
        }
        draft.publish().map_err(cannot_write).map(|()| summary)
    }

    fn shard_by_shard(&self, shards: &[Shard]) -> Result<Summary, Error> {
        let mut journal = Journal::open(self.output, self.job.settings(self.filter))?;
        let mut summary = Summary::default();
        summary.removed =
            journal.remove_others(&shards.iter().map(|shard| &*shard.name).collect::<Vec<_>>())?;
        for shard in shards {
            let (stamp, target) = (journal::stamp(&shard.path), self.output.join(&shard.name));
            let earlier = stamp.as_ref().and_then(|stamp| journal.done(&shard.name, stamp));
            summary.resumed += u64::from(earlier.is_some());
            let (done, hosts) = match earlier {
                Some(done) => done,
                None => match self.one_shard(&shard.path, &target) {
                    Ok(done) => journal.record(&shard.name, stamp, &done).map(|()| done)?,
                    // A full disk or a damaged index is no fault of the shard's, and ends the job.
                    Err(error) if error.path.as_ref() != Some(&shard.path) => return Err(error),
                    Err(error) => {
                        // What was made of an earlier version of it is no result of this job.
                        if target.exists() {
                            std::fs::remove_file(&target)?;
                        }
                        summary.failed.push(error);
                        continue;
                    }
                },
            };
            summary.merge(done);
            lock(&self.filter.refused).merge(hosts);
        }
        journal.close().map(|()| summary)
    }

    fn one_shard(&self, input: &Path, target: &Path) -> Result<(Summary, Hosts), Error> {
        let draft = Draft::new(target.to_owned(), self.output).map_err(cannot_write)?;
        let file = draft.create(&draft.path()).map_err(cannot_write)?;
        let done = self.copy(input, target, &file)?;
        if done.0.invalid.count > 0 && done.0.invalid.count == done.0.kept + done.0.dropped {
            return Err(Error::new("no row could be judged").at(input));
        }
        file.sync_all().and_then(|()| draft.publish()).map_err(cannot_write)?;
        Ok(done)
    }

    /// Filters one table into `out`, which is to be called `name`.
    fn copy(
        &self,
        input: &Path,
        name: &Path,
        out: impl Write + Send,
    ) -> Result<(Summary, Hosts), Error> {
        let (mut out, hosts) = (Watched { out, failure: None }, Mutex::default());
        let pass =
            Pass { job: self.job, filter: self.filter, hosts: &hosts, progress: self.progress };
        let copied =
            Format::of_input(input).and_then(|format| match (format, format.written_as(name)?) {
                #[cfg(feature = "parquet")]
                (Format::Parquet, _) => {
                    super::parquet::guarded(|| super::parquet::filter(pass, input, &mut out))
                }
                (_, written) => text::filter(pass, (input, format), (name, written), &mut out),
            });
        let mut summary = copied.map_err(|error| match out.failure {
            Some(failure) => failure.at(name),
            None => error.at(input),
        })?;
        summary.invalid.first =
            summary.invalid.first.map(|place| format!("{}, {place}", input.display()));
        Ok((summary, std::mem::take(&mut lock(&hosts))))
    }
}

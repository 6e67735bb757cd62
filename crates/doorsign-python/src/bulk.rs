//! `filter` over Arrow, through the Arrow C stream interface. No row becomes a Python object.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockWriteGuard};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    ArrayRef, Int64Array, LargeBinaryArray, RecordBatch, RecordBatchIterator, StringArray,
};
use doorsign::{Agent, Purpose, Use};
use doorsign_archive::{Outcome, Record, read_warc};
use doorsign_bulk::arrow::{BatchFilter, column_at, each_text, times};
use doorsign_bulk::{Captures, Filter, Job, RowVerdict, Summary, When};
use doorsign_gate::{Response, Target};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::convert::{self, Object, texts, type_error, value_error};
use crate::process::lock;

const STREAM: &std::ffi::CStr = c"arrow_array_stream";

/// Filters work under this lock, so that a fork finds none of their own locks taken.
static AT_WORK: RwLock<()> = RwLock::new(());

pub fn pause() -> RwLockWriteGuard<'static, ()> {
    AT_WORK.write().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` without the GIL, on this process's own threads: a forked child has none of its
/// parent's. They are looked up under the GIL, which a fork holds too.
fn on_threads<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    static THREADS: Mutex<Option<(u32, &rayon::ThreadPool)>> = Mutex::new(None);
    let (mut known, id) = (lock(&THREADS), std::process::id());
    let (_, threads) = match known.filter(|&(owner, _)| owner == id) {
        Some(own) => own,
        None => {
            let threads = rayon::ThreadPoolBuilder::new().build().map_err(value_error)?;
            *known.insert((id, Box::leak(Box::new(threads))))
        }
    };
    drop(known);
    Ok(py.detach(|| {
        let _at_work = AT_WORK.read().unwrap_or_else(PoisonError::into_inner);
        threads.install(work)
    }))
}

fn import(data: &Object<'_>) -> PyResult<RecordBatchStreamReader> {
    let export = data
        .getattr("__arrow_c_stream__")
        .map_err(|_| type_error("data", "an Arrow table", data))?;
    let capsule = export.call0()?;
    let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
    // SAFETY: by the Arrow PyCapsule interface, a capsule of this name holds a valid stream, which
    // its consumer may move out. `capsule` lives until then.
    #[expect(unsafe_code)]
    unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(value_error)
}

/// Record batches, which any Arrow library can take, once.
#[pyclass(frozen, module = "doorsign._core")]
pub struct Batches(Mutex<Vec<RecordBatch>>, arrow_schema::SchemaRef);

impl Batches {
    fn of(columns: Vec<(&str, ArrayRef)>) -> PyResult<Self> {
        let batch = RecordBatch::try_from_iter_with_nullable(
            columns.into_iter().map(|(name, column)| (name, column, true)),
        );
        let batch = batch.map_err(value_error)?;
        let schema = batch.schema();
        Ok(Self(Mutex::new(vec![batch]), schema))
    }
}

#[pymethods]
impl Batches {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Object<'py>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), self.1.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }
}

/// The values of a column of text or bytes.
fn cells(batch: &RecordBatch, name: &str) -> PyResult<Vec<Option<Vec<u8>>>> {
    let Some(column) = batch.column_by_name(name) else { return Ok(vec![None; batch.num_rows()]) };
    each_text(column, |texts| texts.into_iter().map(|text| text.map(<[u8]>::to_vec)).collect())
        .map_err(value_error)
}

fn time_cells(batch: &RecordBatch) -> PyResult<Vec<Option<i64>>> {
    batch
        .column_by_name("time")
        .map_or(Ok(vec![None; batch.num_rows()]), times)
        .map_err(value_error)
}

/// Records as a table that can be shuffled between machines, and read by `NativeFilter` again.
fn export_records(records: &[Record]) -> PyResult<Batches> {
    let parts = records.iter().map(|record| match &record.outcome {
        Outcome::Unreachable => ("unreachable", None, None),
        Outcome::Unchanged => ("unchanged", None, None),
        Outcome::Absent => ("absent", None, None),
        Outcome::Redirect(target) => ("redirect", Some(target.as_str()), None),
        Outcome::RedirectWithCookie(target) => ("cookie", Some(target.as_str()), None),
        Outcome::Rules(body) => ("rules", None, Some(&**body)),
    });
    let (kinds, targets, bodies): (Vec<_>, Vec<_>, Vec<_>) = parts.collect();
    Batches::of(vec![
        ("url", Arc::new(StringArray::from_iter_values(records.iter().map(|record| &record.url)))),
        ("seconds", Arc::new(records.iter().map(|record| record.time).collect::<Int64Array>())),
        ("outcome", Arc::new(StringArray::from(kinds))),
        ("target", Arc::new(StringArray::from(targets))),
        ("body", Arc::new(LargeBinaryArray::from(bodies))),
        (
            "digest",
            Arc::new(records.iter().map(|record| record.digest.as_ref()).collect::<StringArray>()),
        ),
        ("id", Arc::new(records.iter().map(|record| record.id).collect::<LargeBinaryArray>())),
        (
            "status",
            Arc::new(
                records.iter().map(|record| record.status.map(i64::from)).collect::<Int64Array>(),
            ),
        ),
    ])
}

fn import_records(data: &Object<'_>) -> PyResult<Captures> {
    let mut captures = Captures::new();
    for batch in import(data)? {
        let batch = batch.map_err(value_error)?;
        let numbers = |name| batch.column_by_name(name)?.as_any().downcast_ref::<Int64Array>();
        let numbers = numbers("seconds").zip(numbers("status"));
        let (seconds, statuses) = numbers.ok_or_else(|| value_error("these are not records"))?;
        let [urls, kinds, targets, bodies] =
            ["url", "outcome", "target", "body"].map(|name| cells(&batch, name));
        let text =
            |cell: Option<Vec<u8>>| String::from_utf8_lossy(&cell.unwrap_or_default()).into_owned();
        let mut ids = cells(&batch, "id")?.into_iter();
        for ((((url, kind), target), body), (time, status)) in urls?
            .into_iter()
            .zip(kinds?)
            .zip(targets?)
            .zip(bodies?)
            .zip(seconds.iter().zip(statuses))
        {
            let outcome = match text(kind).as_str() {
                "rules" => Outcome::Rules(body.unwrap_or_default().into()),
                "redirect" => Outcome::Redirect(text(target)),
                "cookie" => Outcome::RedirectWithCookie(text(target)),
                "absent" => Outcome::Absent,
                "unchanged" => Outcome::Unchanged,
                _ => Outcome::Unreachable,
            };
            let status = status.and_then(|status| status.try_into().ok());
            let id = ids.next().flatten().and_then(|id| id.try_into().ok());
            captures.add(&Record { status, id, ..Record::bare(text(url), time, outcome) });
        }
    }
    Ok(captures)
}

#[pyfunction]
pub fn is_warc(path: PathBuf) -> bool {
    doorsign_archive::is_warc(&path)
}

#[pyfunction]
pub fn is_index(path: PathBuf) -> bool {
    doorsign_bulk::is_index(&path)
}

/// The records of a WARC file, and where it is damaged, if it is.
#[pyfunction]
pub fn records_of_warc(py: Python<'_>, path: PathBuf) -> PyResult<(Batches, Option<String>)> {
    let mut records = Vec::new();
    let damaged = on_threads(py, || read_warc(&path, &mut |record| records.push(record)))?
        .map_err(value_error)?
        .records;
    Ok((
        export_records(&records)?,
        damaged.first.map(|first| format!("{} damaged; the first is at {first}", damaged.count)),
    ))
}

/// The records of a table with the columns `url`, `status` (as text) and `body`, and perhaps `location` and `time`.
#[pyfunction]
pub fn records_of_table(data: &Object<'_>) -> PyResult<Batches> {
    let mut records = Vec::new();
    for batch in import(data)? {
        let batch = batch.map_err(value_error)?;
        let [urls, statuses, bodies, locations] =
            ["url", "status", "body", "location"].map(|name| cells(&batch, name));
        for ((((url, status), body), location), time) in
            urls?.into_iter().zip(statuses?).zip(bodies?).zip(locations?).zip(time_cells(&batch)?)
        {
            let written = String::from_utf8_lossy(url.as_deref().unwrap_or_default());
            let url = Target::parse(&*written).map_err(|fault| {
                value_error(format_args!(
                    "{:?}: {fault}",
                    doorsign_gate::without_password(&written)
                ))
            })?;
            // A request that got no answer has no status.
            let status = status.and_then(|status| String::from_utf8(status).ok()?.parse().ok());
            let location =
                location.and_then(|location| http::HeaderValue::from_bytes(&location).ok());
            let headers =
                location.map(|location| (http::header::LOCATION, location)).into_iter().collect();
            let response = Response::new(
                url.url().clone(),
                status.unwrap_or(599),
                headers,
                body.unwrap_or_default(),
            );
            let record = Record { status, ..Record::new(&url, response, time) };
            records.extend(record.terms().into_iter().chain([record]));
        }
    }
    export_records(&records)
}

/// The origin by which each URL of a table's column is joined.
#[pyfunction]
pub fn origins(data: &Object<'_>, column: &str) -> PyResult<Batches> {
    let mut origins = Vec::new();
    for batch in import(data)? {
        let batch = batch.map_err(value_error)?;
        let column = column_at(&batch, column).map_err(value_error)?;
        each_text(&column, |urls| origins.extend(urls.into_iter().map(|url| Filter::origin(url?))))
            .map_err(value_error)?;
    }
    Batches::of(vec![("origin", Arc::new(StringArray::from(origins)))])
}

type Counts = Vec<(&'static str, u64)>;

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativeFilter {
    filter: Filter,
    /// Where the captures are damaged, if they are.
    #[pyo3(get)]
    damage: Option<String>,
}

#[pymethods]
impl NativeFilter {
    /// `captures` is a list of paths, or a table of records.
    #[new]
    #[pyo3(signature = (captures, agents, purpose, uses, dialect, at, ever, max_age = None))]
    #[expect(clippy::too_many_arguments, reason = "they are the settings that a pickle holds")]
    fn new(
        captures: &Object<'_>,
        agents: &Object<'_>,
        purpose: Option<&str>,
        uses: &Object<'_>,
        dialect: &str,
        at: Option<&Object<'_>>,
        ever: bool,
        max_age: Option<std::time::Duration>,
    ) -> PyResult<Self> {
        let names = texts(agents, "agents")?;
        convert::warn_of_names(agents.py(), &names, &[])?;
        let mut agents: Vec<Agent> = names.into_iter().map(Agent::from).collect();
        let mut uses: Vec<Use> = texts(uses, "uses")?
            .iter()
            .map(|name| name.parse())
            .collect::<Result<_, _>>()
            .map_err(value_error)?;
        if let Some(purpose) = purpose {
            let purpose: Purpose = purpose.parse().map_err(value_error)?;
            agents.extend(purpose.crawlers().map(|crawler| Agent::new(crawler.token)));
            uses.extend(purpose.implied_use());
        }
        let when = match (at, ever) {
            _ if agents.is_empty() => return Err(value_error("give agents or a purpose")),
            (Some(_), true) => return Err(value_error("give at or ever, not both")),
            (Some(_), false) => When::At(convert::time(at)?),
            (None, true) => When::Ever,
            (None, false) => When::Latest,
        };
        let (py, dialect) = (captures.py(), convert::dialect(dialect)?);
        let has_paths = captures.cast::<pyo3::types::PyList>().is_ok_and(|paths| !paths.is_empty());
        let captures = match captures.cast::<pyo3::types::PyList>() {
            Ok(paths) => paths.extract::<Vec<PathBuf>>().and_then(|paths| {
                on_threads(py, || Captures::read(&paths))?.map_err(value_error)
            })?,
            Err(_) => import_records(captures)?,
        };
        if captures.is_empty() && has_paths {
            return Err(value_error("there is no capture of any robots.txt in these files"));
        }
        let damage =
            captures.damaged().first.as_ref().map(|first| {
                format!("{} damaged; the first is at {first}", captures.damaged().count)
            });
        Ok(Self {
            filter: py.detach(|| {
                max_age.into_iter().fold(
                    Filter::new(captures, agents).dialect(dialect).uses(uses).when(when),
                    Filter::max_age,
                )
            }),
            damage,
        })
    }

    /// Names the captures and the settings.
    #[getter]
    fn fingerprint(&self) -> String {
        self.filter.settings().to_string()
    }

    /// The rows that stay, how many had each verdict, and why if most are unknown. To annotate,
    /// `added` says whether with the evidence, and under which prefix.
    fn apply(
        &self,
        data: &Object<'_>,
        column: String,
        time_column: Option<String>,
        keep_unknown: bool,
        added: Option<(bool, String)>,
    ) -> PyResult<(Batches, Counts, Option<String>)> {
        use arrow_array::RecordBatchReader;
        let (py, mut reader, mut job) = (data.py(), import(data)?, Job::default());
        (job.column, job.time_column, job.keep_unknown, job.annotate) =
            (column, time_column, keep_unknown, added.is_some());
        (job.evidence, job.prefix) = added.unwrap_or_default();
        let filter = BatchFilter::new(&job, &self.filter, &reader.schema()).map_err(value_error)?;
        let (mut kept, mut summary) = (Vec::new(), Summary::default());
        while let Some(batch) = py.detach(|| reader.next()) {
            let batch = on_threads(py, || filter.apply(&batch?, 0, &mut summary))?;
            kept.push(batch.map_err(value_error)?);
            py.check_signals()?;
        }
        let counts =
            RowVerdict::ALL.iter().map(|&verdict| (verdict.as_str(), summary.count(verdict)));
        Ok((Batches(Mutex::new(kept), filter.schema), counts.collect(), summary.why_unknown()))
    }
}

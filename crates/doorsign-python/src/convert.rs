//! Arguments in, results and errors out.

use std::ffi::CString;
use std::fmt::Display;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use doorsign::{Agent, Dialect, Purpose, Robots};
use doorsign_net::Answer;
use pyo3::exceptions::{PyTypeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

pub type Object<'py> = Bound<'py, PyAny>;

pub fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn type_error(name: &str, wanted: &str, given: &Object<'_>) -> PyErr {
    let given = given.get_type().name().map_or_else(|_| "that".to_owned(), |name| name.to_string());
    PyTypeError::new_err(format!("{name} must be {wanted}, not {given}"))
}

/// The bytes of a `str` or `bytes`, without a copy.
#[inline]
pub fn bytes<'a>(object: &'a Object<'_>, name: &str) -> PyResult<&'a [u8]> {
    // Testing for the exact type needs no call into the interpreter.
    if let Ok(text) =
        object.cast_exact::<PyString>().or_else(|_| object.cast::<PyString>().map_err(drop))
    {
        return text.to_str().map(str::as_bytes);
    }
    object
        .cast::<PyBytes>()
        .map(|bytes| bytes.as_bytes())
        .map_err(|_| type_error(name, "str or bytes", object))
}

pub fn text(object: &Object<'_>, name: &str) -> PyResult<String> {
    Ok(String::from_utf8_lossy(bytes(object, name)?).into_owned())
}

/// The items of an iterable. A lone string is refused, since its items would be its letters.
pub fn items<'py>(object: &Object<'py>, name: &str) -> PyResult<Vec<Object<'py>>> {
    if object.is_instance_of::<PyString>() || object.is_instance_of::<PyBytes>() {
        return Err(type_error(name, "a list or another iterable", object));
    }
    if let Ok(list) = object.cast_exact::<PyList>() {
        return Ok(list.iter().collect());
    }
    object.try_iter()?.collect()
}

pub fn texts(object: &Object<'_>, name: &str) -> PyResult<Vec<String>> {
    items(object, name)?.iter().map(|item| text(item, name)).collect()
}

pub fn agent(name: &Object<'_>, fallbacks: Option<&Object<'_>>) -> PyResult<Agent> {
    let agent = Agent::new(&String::from_utf8_lossy(bytes(name, "agent")?));
    Ok(match fallbacks {
        Some(names) => agent.with_fallbacks(texts(names, "fallbacks")?),
        None => agent,
    })
}

pub fn dialect(name: &str) -> PyResult<Dialect> {
    name.parse().map_err(value_error)
}

pub fn seconds(seconds: f64, name: &str) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| value_error(format!("{name} must be a number of seconds, not {seconds}")))
}

/// An aware `datetime`, or else now.
pub fn time(at: Option<&Object<'_>>) -> PyResult<SystemTime> {
    let Some(at) = at else { return Ok(SystemTime::now()) };
    if !at.is_instance(&at.py().import("datetime")?.getattr("datetime")?)? {
        return Err(type_error("at", "a datetime", at));
    }
    if at.call_method0("utcoffset")?.is_none() {
        return Err(value_error("at has no time zone; give it a tzinfo, such as timezone.utc"));
    }
    let stamp: f64 = at.call_method0("timestamp")?.extract()?;
    let span = seconds(stamp.abs(), "at")?;
    Ok(if stamp < 0.0 { UNIX_EPOCH - span } else { UNIX_EPOCH + span })
}

/// Makes one of the result classes of `doorsign._results` from its JSON form.
pub fn result<'py>(
    py: Python<'py>,
    class: &str,
    json: &impl serde::Serialize,
) -> PyResult<Object<'py>> {
    let class = py.import("doorsign._results")?.getattr(class)?;
    class.call_method1("_from_json", (pythonize::pythonize(py, json)?,))
}

pub fn decision(py: Python<'_>, answer: &Answer, url: &[u8]) -> PyResult<Py<PyAny>> {
    result(py, "Decision", &doorsign_json::Decision::new(answer, url)).map(Bound::unbind)
}

/// The `Refused` exception for an answer.
pub fn refusal(py: Python<'_>, answer: &Answer, url: &str) -> PyErr {
    let raise = || {
        let failure = answer
            .robots_file()
            .filter(|file| file.is_unreachable())
            .and_then(doorsign_net::RobotsFile::failure_kind);
        py.import("doorsign._results")?.getattr("Refused")?.call1((
            doorsign_gate::without_password(url),
            decision(py, answer, url.as_bytes())?,
            pythonize::pythonize(py, &failure)?,
        ))
    };
    raise().map_or_else(|error| error, PyErr::from_value)
}

/// Runs `work`, letting other threads run if `size` bytes make that worth its cost.
pub fn detached_if_large<T: Send>(
    py: Python<'_>,
    size: usize,
    work: impl FnOnce() -> T + Send,
) -> T {
    if size > 64 * 1024 { py.detach(work) } else { work() }
}

pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    let message = CString::new(message.replace('\0', " ")).map_err(value_error)?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &message, 1)
}

/// Warns of each name that is most likely no robot's, and so would get the `*` group's rules.
pub fn warn_of_names(py: Python<'_>, names: &[String], files: &[&Robots]) -> PyResult<()> {
    names.iter().try_for_each(|name| {
        let doubt = if name.parse::<Purpose>().is_ok() {
            "is a purpose and no robot's name".to_owned()
        } else if doorsign_lint::is_list_of_names(name) {
            "is taken for one robot; give a list with an item for each".to_owned()
        } else if let Some(meant) = doorsign_lint::crawler_meant_by(name, files) {
            format!("is no known crawler, but {} is", meant.token)
        } else {
            return Ok(());
        };
        warn(py, &format!("{} {doubt}", doorsign::excerpt(name.as_bytes())))
    })
}

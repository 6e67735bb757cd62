//! The guard inside an application. `doorsign.asgi` and `doorsign.wsgi` hand it requests.

use std::sync::Mutex;
use std::time::SystemTime;

use doorsign_guard::{Middleware, Outcome, Sent};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{Object, bytes, value_error};
use crate::process::lock;

#[pyfunction]
pub fn is_browser(user_agent: &[u8]) -> bool {
    Middleware::is_browser(user_agent)
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativeGuard(Mutex<Middleware>);

#[pymethods]
impl NativeGuard {
    #[new]
    fn new(options: &Object<'_>) -> PyResult<Self> {
        Ok(Self(Mutex::new(
            Middleware::new(&pythonize::depythonize(options)?).map_err(value_error)?,
        )))
    }

    fn offer(&self, text: &Object<'_>) -> PyResult<()> {
        let text = bytes(text, "the robots.txt")?;
        lock(&self.0).offer(text, SystemTime::now()).map_err(value_error)
    }

    /// For a robot, the line to log, and the status and headers of any refusal.
    fn judge(
        &self,
        py: Python<'_>,
        method: &str,
        host: &[u8],
        target: &[u8],
        user_agent: &[u8],
        address: &str,
    ) -> PyResult<Py<PyAny>> {
        let sent = Sent { method, host, target, user_agent, address };
        let outcome = lock(&self.0).judge(&sent, SystemTime::now());
        outcome.map(|Outcome { line, refusal }| (line, refusal)).into_py_any(py)
    }
}

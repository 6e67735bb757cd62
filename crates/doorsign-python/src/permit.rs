//! A permit, from its grant to the end of its response's body.

use std::sync::{Arc, Mutex};

use doorsign_net::{Permit, Transfer};
use http::HeaderMap;
use pyo3::prelude::*;

use crate::convert::{seconds, value_error};
use crate::exchange::{Lines, header_map};
use crate::process::{Local, lock};
use crate::task::{Task, value};

pub fn answer_of(status: i64, headers: &Lines<'_>) -> PyResult<(u16, HeaderMap)> {
    let valid = u16::try_from(status).ok().filter(|status| (100..1000).contains(status));
    Ok((
        valid.ok_or_else(|| value_error(format!("{status} is no HTTP status")))?,
        header_map(headers)?,
    ))
}

#[derive(Default)]
struct Held {
    permit: Option<Permit>,
    transfer: Option<Transfer>,
}

#[pyclass(frozen, module = "doorsign._core")]
pub struct NativePermit {
    held: Local<Arc<Mutex<Held>>>,
    #[pyo3(get)]
    interval: f64,
}

impl NativePermit {
    pub fn new(permit: Permit) -> Self {
        let interval = permit.interval().as_secs_f64();
        let held = Held { permit: Some(permit), transfer: None };
        Self { held: Local::new(Arc::new(Mutex::new(held))), interval }
    }

    /// The permit, unless it has been reported.
    fn take_started(&self, ago: Option<f64>) -> PyResult<Option<Permit>> {
        let ago = ago.map(|ago| seconds(ago, "started_ago")).transpose()?;
        Ok(self.take().permit.map(|permit| ago.into_iter().fold(permit, Permit::started_ago)))
    }

    /// Nothing if it has ended, or is the parent process's.
    fn take(&self) -> Held {
        self.held.get().map(|held| std::mem::take(&mut *lock(held))).unwrap_or_default()
    }
}

fn start(
    py: Python<'_>,
    work: impl Future<Output = ()> + Send + 'static,
) -> PyResult<Option<Task>> {
    Task::start(py, |_| async {
        work.await;
        value(())
    })
    .map(Some)
}

#[pymethods]
impl NativePermit {
    #[pyo3(signature = (status, headers, started_ago = None))]
    fn report(
        &self,
        py: Python<'_>,
        status: i64,
        headers: Lines<'_>,
        started_ago: Option<f64>,
    ) -> PyResult<Option<Task>> {
        let (status, headers) = answer_of(status, &headers)?;
        let Some(permit) = self.take_started(started_ago)? else { return Ok(None) };
        start(py, async move { permit.report_headers(status, &headers).await })
    }

    /// Takes a response's head. If a page follows, the permit lasts until it is released.
    #[pyo3(signature = (status, headers, started_ago = None))]
    fn report_head(
        &self,
        py: Python<'_>,
        status: i64,
        headers: Lines<'_>,
        started_ago: Option<f64>,
    ) -> PyResult<Option<Task>> {
        let (status, headers) = answer_of(status, &headers)?;
        let Some(permit) = self.take_started(started_ago)? else { return Ok(None) };
        let held = self.held.get()?.clone();
        start(py, async move {
            let transfer = permit.report_head(status, &headers).await;
            lock(&held).transfer = transfer;
        })
    }

    fn set_reading(&self, is_reading: bool) {
        if let Ok(held) = self.held.get() {
            lock(held).transfer.iter().for_each(|transfer| transfer.set_reading(is_reading));
        }
    }

    fn release(&self, py: Python<'_>) -> PyResult<Option<Task>> {
        match self.take() {
            Held { permit: Some(permit), .. } => start(py, permit.release()),
            Held { transfer: Some(transfer), .. } => start(py, transfer.end()),
            _ => Ok(None),
        }
    }
}

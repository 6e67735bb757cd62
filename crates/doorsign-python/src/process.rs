//! What belongs to one process. A forked child has none of its parent's threads, so it starts anew.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::runtime::Runtime;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Process {
    id: u32,
    pub runtime: Runtime,
    /// The tokens of the tasks that have something for Python.
    ready: Mutex<VecDeque<u64>>,
    arrived: Condvar,
}

impl Process {
    /// It takes `py` because a fork holds the GIL too, and so cannot find the lock taken.
    pub fn current(_py: Python<'_>) -> PyResult<&'static Self> {
        static CURRENT: Mutex<Option<&Process>> = Mutex::new(None);
        let (mut current, id) = (lock(&CURRENT), std::process::id());
        if let Some(process) = current.filter(|process| process.id == id) {
            return Ok(process);
        }
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let process = Self { id, runtime, ready: Mutex::default(), arrived: Condvar::new() };
        Ok(*current.insert(Box::leak(Box::new(process))))
    }

    pub fn announce(&self, token: u64) {
        lock(&self.ready).push_back(token);
        self.arrived.notify_one();
    }
}

/// Waits for the next token that `Task.is_ready` was given. One Python thread calls this and runs
/// the callbacks, since a thread of ours that is inside Python at its exit would abort the process.
#[pyfunction]
pub fn next_token(py: Python<'_>) -> PyResult<Option<u64>> {
    let process = Process::current(py)?;
    Ok(py.detach(|| {
        let ready = process.arrived.wait_while(lock(&process.ready), |ready| ready.is_empty());
        ready.unwrap_or_else(PoisonError::into_inner).pop_front()
    }))
}

/// A value that a forked child must neither use nor drop: its locks may be held for good, and its
/// permits are the parent's to end.
pub struct Local<T> {
    process: u32,
    value: Option<T>,
}

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self { process: std::process::id(), value: Some(value) }
    }

    pub fn get(&self) -> PyResult<&T> {
        let own = self.value.as_ref().filter(|_| self.process == std::process::id());
        own.ok_or_else(|| PyRuntimeError::new_err("this belongs to the parent process"))
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

/// Closes the stores' files once the interpreter has finished. `atexit` would be too early, since
/// other handlers and finalizers may still use a Gate.
pub fn close_stores_at_exit() {
    extern "C" fn close() {
        doorsign_net::store::close_files_at_exit();
    }
    // SAFETY: `close` calls nothing of Python's, and an extension module is never unloaded.
    #[expect(unsafe_code)]
    unsafe {
        pyo3::ffi::Py_AtExit(Some(close));
    }
}

thread_local!(static CLOSED_FILES: RefCell<Option<Box<dyn Any>>> = RefCell::default());

#[pyfunction]
pub fn before_fork() {
    let paused = crate::bulk::pause();
    CLOSED_FILES.set(Some(Box::new((paused, doorsign_net::store::close_files()))));
}

#[pyfunction]
pub fn after_fork() {
    CLOSED_FILES.take();
}

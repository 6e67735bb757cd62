//! The Parquet library panics on some damaged files, where users are owed an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Error;

thread_local! {
    static IS_READING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn damaged(detail: &str) -> Error {
    Error::new(format!("this Parquet file is damaged: {detail}"))
}

/// Runs `read`, and turns its panic into an error. Other panics are reported as before.
pub(crate) fn guarded<T>(read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                report(panic);
            }
        }));
    });
    let was_reading = IS_READING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(was_reading);
    outcome.unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        Err(damaged(formatted.or(panic.downcast_ref().copied()).unwrap_or("it cannot be decoded")))
    })
}

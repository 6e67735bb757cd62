//! From a client's error to a [`Failure`], by the types in its chain of causes.

use std::error::Error;
use std::io;
use std::time::Duration;

use rustls::InvalidMessage::InvalidContentType;

use super::sockets;
use crate::{Failure, FailureKind};

pub(super) fn explain(error: reqwest::Error, timeout: Duration) -> Failure {
    let has = |test: &dyn Fn(&(dyn Error + 'static)) -> bool| causes(&error).any(test);
    let tls = causes(&error).find_map(|cause| cause.downcast_ref::<rustls::Error>());
    if let Some(failure) = causes(&error).find_map(|cause| cause.downcast_ref::<Failure>()) {
        return failure.clone();
    }
    let kind = match tls {
        _ if has(&|cause| cause.downcast_ref().is_some_and(sockets::is_shortage)) => {
            FailureKind::Local
        }
        _ if error.is_timeout() => {
            return Failure::new(
                FailureKind::Timeout,
                format!("it timed out after {} s", timeout.as_secs_f64()),
            );
        }
        // The answer was in plain text.
        Some(rustls::Error::InvalidMessage(InvalidContentType)) => {
            return Failure::new(FailureKind::Tls, "the server does not speak https; try http://");
        }
        Some(_) => FailureKind::Tls,
        // A resolver that cannot open a socket may say that the name does not exist.
        None if error.is_connect() => match sockets::shortage() {
            Some(shortage) => return Failure::new(FailureKind::Local, shortage.to_string()),
            // hyper-util has no type for it.
            None if has(&|cause| cause.to_string() == "dns error") => FailureKind::Dns,
            None => FailureKind::Connect,
        },
        None if has(&|cause| cause.downcast_ref().is_some_and(hyper::Error::is_parse)) => {
            FailureKind::Other
        }
        None => FailureKind::CutOff,
    };
    Failure::new(kind, describe(&error))
}

/// An `io::Error` does not give the error that it wraps as its source.
pub(super) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as &dyn Error),
        None => error.source(),
    })
}

/// An error with its causes, of which the last most often say the most.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    let mut parts: Vec<String> = causes(error).map(ToString::to_string).collect();
    parts.dedup();
    parts.split_off(parts.len().saturating_sub(2)).join(": ")
}

//! Which of a request's headers may change what a site shows, and so belong on its robots.txt too.

use http::{HeaderName, HeaderValue, header};

/// Headers that say nothing of who asks. A `-` at the end stands for any ending.
const ORDINARY: &str = "accept accept- baggage cache-control connection content- date dnt expect from \
    host idempotency-key if- keep-alive origin pragma priority proxy- range referer sec- \
    sentry-trace te traceparent tracestate transfer-encoding upgrade upgrade- user-agent \
    x-request-id x-requested-with";

/// Whether the header may be a credential. Sites invent their own, so any unusual one may.
pub fn is_credential(name: &HeaderName) -> bool {
    !ORDINARY.split(' ').any(|ordinary| match ordinary.ends_with('-') {
        true => name.as_str().starts_with(ordinary),
        false => name == ordinary,
    })
}

/// Whether its value names one user for long, as a token does. A cookie or a signature may change
/// with each request.
pub(crate) fn is_lasting(name: &HeaderName, value: &HeaderValue) -> bool {
    let says = |word| name.as_str().contains(word);
    match *name {
        header::AUTHORIZATION => !value.as_bytes().contains(&b','),
        _ => ["auth", "key", "password", "secret", "token"].into_iter().any(says) && !says("srf"),
    }
}

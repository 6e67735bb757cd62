//! A response whose permit ends with its body.

use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::body::{Body, Bytes, Frame, SizeHint};
use reqwest::{Response, ResponseBuilderExt};

use crate::Transfer;

pub(super) fn watched(response: Response, transfer: Transfer) -> Response {
    let mut with_url = http::Response::builder().url(response.url().clone());
    let (mut head, body) = http::Response::from(response).into_parts();
    head.extensions.extend(with_url.extensions_mut().map(std::mem::take).unwrap_or_default());
    let transfer = Some(transfer).filter(|_| !body.is_end_stream());
    http::Response::from_parts(head, reqwest::Body::wrap(Watched { body, transfer })).into()
}

struct Watched {
    body: reqwest::Body,
    transfer: Option<Transfer>,
}

impl Body for Watched {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        let poll = Pin::new(&mut self.body).poll_frame(context);
        if matches!(poll, Poll::Ready(None | Some(Err(_)))) {
            self.transfer = None;
        }
        self.transfer.iter().for_each(|transfer| transfer.set_reading(poll.is_pending()));
        poll
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

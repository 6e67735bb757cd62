//! The long list in an answer. A small request can ask for a huge one, and then never read it, so its
//! memory is counted from its first row until it is sent.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits;
use crate::problem::Problem;

const CHUNK: usize = 64 << 10;

/// Stands in an answer where its [`Rows`] go.
#[derive(Default, Serialize)]
pub struct Placeholder([u8; 0]);

pub struct Rows {
    rows: Vec<Box<[u8]>>,
    bytes: usize,
    /// The bytes that are free for all answers, and this one's share.
    memory: Arc<Semaphore>,
    share: Option<OwnedSemaphorePermit>,
}

impl Rows {
    pub fn new(memory: Arc<Semaphore>) -> Self {
        Self { rows: Vec::new(), bytes: 0, memory, share: None }
    }

    pub fn with(mut self, rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self, Problem> {
        rows.into_iter().enumerate().try_for_each(|(place, row)| self.set(place, &row))?;
        Ok(self)
    }

    /// Rows may come in any order, but each must come once.
    pub fn set(&mut self, place: usize, row: &impl Serialize) -> Result<(), Problem> {
        let mut text = Vec::with_capacity(512);
        text.extend((place > 0).then_some(b','));
        serde_json::to_writer(&mut text, row).expect("a row has only text for keys");
        self.count(text.len())?;
        if self.rows.len() <= place {
            self.rows.resize(place + 1, Box::default());
        }
        self.rows[place] = text[..].into();
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<(), Problem> {
        self.bytes += bytes;
        if self.bytes > limits::ANSWER_BYTES {
            return Err(Problem::too_large("the answer", limits::ANSWER_BYTES));
        }
        if self.bytes <= limits::SMALL_ANSWER_BYTES {
            return Ok(());
        }
        let is_crowding = self.bytes > limits::USUAL_ANSWER_BYTES
            && self.memory.available_permits() < limits::KEPT_FOR_USUAL_BYTES;
        let more = self.memory.clone().try_acquire_many_owned(bytes as u32).ok();
        let more = more.filter(|_| !is_crowding).ok_or_else(Problem::too_busy)?;
        match &mut self.share {
            Some(share) => share.merge(more),
            None => self.share = Some(more),
        }
        Ok(())
    }

    /// `answer`, with these rows at its [`Placeholder`], which is its field `name`.
    pub fn within(mut self, name: &str, answer: &impl Serialize) -> Result<Response, Problem> {
        let mut head = serde_json::to_vec(answer).expect("an answer has only text for keys");
        // Inside a string, the quotes would be escaped.
        let mark = format!("\"{name}\":[]");
        let at = memchr::memmem::find(&head, mark.as_bytes()).expect("the answer has that field");
        self.count(head.len())?;
        let tail = head.split_off(at + mark.len() - 1);

        let Self { rows, bytes, share, .. } = self;
        let mut pieces = [head.into()].into_iter().chain(rows).chain([tail.into()]);
        let mut next_chunk = move || {
            let (_held_until_sent, mut chunk) = (&share, Vec::with_capacity(bytes.min(CHUNK)));
            while chunk.len() < CHUNK
                && let Some::<Box<[u8]>>(piece) = pieces.next()
            {
                chunk.extend_from_slice(&piece);
            }
            (!chunk.is_empty()).then_some(chunk)
        };
        let body = if bytes <= CHUNK {
            Body::from(next_chunk().unwrap_or_default())
        } else {
            let chunks = std::iter::from_fn(next_chunk).map(Ok::<_, Infallible>);
            Body::from_stream(futures_util::stream::iter(chunks))
        };
        let headers = [
            (header::CONTENT_TYPE, header::HeaderValue::from_static("application/json")),
            (header::CONTENT_LENGTH, bytes.into()),
        ];
        Ok((headers, body).into_response())
    }
}

//! Counts the bytes of request bodies as they are read, whatever length their headers declare.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower_http::timeout::{DeadlineBody, TimeoutError};

use crate::problem::Problem;

/// The memory budget for the bodies of all requests in progress. The first `UNBUDGETED_BYTES` of
/// each body do not count.
pub(crate) const BUDGET_BYTES: usize = 256 << 20;
/// Bytes of each body that need no budget, so that large uploads cannot cause an ordinary request
/// to be rejected.
const UNBUDGETED_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// The byte count of one request's body. Clones share it, and dropping the last clone returns the
/// bytes to the budget.
#[derive(Clone, Default)]
pub(crate) struct BodyMeter(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    byte_count: usize,
    permit: Option<OwnedSemaphorePermit>,
    /// Whether the unread part of the body may be large. If so, the connection is closed.
    has_large_remainder: bool,
    failure: Option<Problem>,
}

impl BodyMeter {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wraps `body` so that reading it fails after `max_bytes`, after `BODY_TIMEOUT`, or when
    /// `budget` has no permits left.
    pub(crate) fn wrap_body(&self, body: Body, budget: Arc<Semaphore>, max_bytes: usize) -> Body {
        if body.is_end_stream() {
            return body;
        }
        self.lock().has_large_remainder =
            body.size_hint().upper().is_none_or(|length| length > UNBUDGETED_BYTES as u64);
        let (meter, body) = (self.clone(), Body::new(DeadlineBody::new(BODY_TIMEOUT, body)));
        let chunks = stream::try_unfold(body.into_data_stream(), move |mut chunks| {
            let (meter, budget) = (meter.clone(), budget.clone());
            async move {
                let chunk = match chunks.next().await {
                    Some(Ok(chunk)) => meter.count_chunk(chunk, budget, max_bytes),
                    Some(Err(error)) => Err(convert_read_error(error)),
                    None => {
                        meter.lock().has_large_remainder = false;
                        return Ok(None);
                    }
                };
                chunk.map(|chunk| Some((chunk, chunks))).map_err(|problem| {
                    meter.lock().failure = Some(problem);
                    io::Error::other("the request body was rejected")
                })
            }
        });
        Body::from_stream(chunks.fuse())
    }

    fn count_chunk(
        &self,
        chunk: Bytes,
        budget: Arc<Semaphore>,
        max_bytes: usize,
    ) -> Result<Bytes, Problem> {
        let mut state = self.lock();
        state.byte_count += chunk.len();
        if state.byte_count > max_bytes {
            return Err(reject_as_too_large(max_bytes));
        }
        let budgeted_bytes = chunk.len().min(state.byte_count.saturating_sub(UNBUDGETED_BYTES));
        if budgeted_bytes > 0 {
            let permit = budget
                .try_acquire_many_owned(budgeted_bytes.try_into().unwrap_or(u32::MAX))
                .map_err(|_| Problem::retry_later("this node has no memory left for uploads"))?;
            match &mut state.permit {
                Some(held) => held.merge(permit),
                None => state.permit = Some(permit),
            }
        }
        Ok(chunk)
    }

    /// Returns the handler's `response`, or the body's error if reading the body failed.
    pub(crate) fn finish_response(self, response: Response) -> Response {
        let mut state = self.lock();
        let mut response = state.failure.take().map_or(response, Problem::into_response);
        if state.has_large_remainder {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        // A streamed response reports an import's progress. The import still holds the file in
        // memory, so the meter must live until the stream ends.
        let is_streamed = response.body().size_hint().exact().is_none();
        drop(state);
        if !is_streamed {
            return response;
        }
        response.map(|body| {
            Body::from_stream(body.into_data_stream().inspect(move |_| {
                let _keep_alive = &self;
            }))
        })
    }
}

fn convert_read_error(error: axum::Error) -> Problem {
    if error.into_inner().is::<TimeoutError>() {
        Problem::malformed("the body took too long to arrive")
    } else {
        Problem::malformed("the body was cut short")
    }
}

pub(crate) fn reject_as_too_large(max_bytes: usize) -> Problem {
    let limit = match max_bytes >> 20 {
        0 => format!("{} KiB", max_bytes >> 10),
        mebibytes => format!("{mebibytes} MiB"),
    };
    let detail = format!("the body may be at most {limit}");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", detail)
}

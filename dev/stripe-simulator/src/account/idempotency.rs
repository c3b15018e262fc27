//! Idempotency keys: their saved replies, and the keys of requests in progress.

use std::collections::{HashMap, HashSet};
use std::io;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::journal::Span;
use super::table::hash_key;
use super::{Account, Change};
use crate::error::ApiError;

const MAX_KEY_CHARS: usize = 255;
const KEY_TTL_SECONDS: i64 = 24 * 60 * 60;

/// An idempotency key, with a hash of the request that carried it.
#[derive(Serialize, Deserialize)]
pub struct IdempotencyKey {
    pub text: String,
    pub fingerprint: String,
}

pub struct Reply {
    pub status: u16,
    pub body: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedReply {
    key: IdempotencyKey,
    status: u16,
    body: Span,
    /// When the key expires, in simulated time.
    expires: i64,
}

#[derive(Default)]
pub(super) struct IdempotencyKeys {
    saved: HashMap<u64, Span>,
    in_use: HashSet<String>,
}

impl IdempotencyKeys {
    pub(super) fn save(&mut self, reply: &SavedReply, span: Span) {
        self.saved.insert(hash_key(&reply.key.text), span);
    }
}

impl Account {
    pub fn is_key_known(&self, key: &IdempotencyKey) -> bool {
        self.keys.in_use.contains(&key.text) || matches!(self.find_saved_reply(key), Ok(Some(_)))
    }

    /// Returns the reply saved under `key`. If there is none, locks `key` until
    /// [`release_key`](Self::release_key) is called.
    pub fn claim_key(&mut self, key: &IdempotencyKey) -> Result<Option<Reply>, ApiError> {
        if key.text.chars().count() > MAX_KEY_CHARS {
            return Err(ApiError::invalid_request("The idempotency key is too long."));
        }
        match self.find_saved_reply(key)? {
            Some(saved) if saved.key.fingerprint == key.fingerprint => {
                Ok(Some(Reply { status: saved.status, body: self.journal.read(saved.body)? }))
            }
            Some(_) => Err(ApiError::new(
                StatusCode::BAD_REQUEST,
                "idempotency_error",
                "This idempotency key was first used with other parameters.",
            )),
            None if self.keys.in_use.insert(key.text.clone()) => Ok(None),
            None => {
                Err(ApiError::invalid_request("A request with this idempotency key is running.")
                    .with_code("idempotency_key_in_use")
                    .with_status(StatusCode::CONFLICT))
            }
        }
    }

    /// Unlocks `key` and saves `reply` under it. `reply` is `None` if the call did not execute.
    pub fn release_key(&mut self, key: IdempotencyKey, reply: Option<&Reply>) -> io::Result<()> {
        self.keys.in_use.remove(&key.text);
        let Some(Reply { status, body }) = reply else { return Ok(()) };
        let body = match self.journal.find_uncommitted(body.get()) {
            Some(span) => span,
            None => self.record_change(Change::Body(body.clone()))?,
        };
        let expires = self.get_simulated_time() + KEY_TTL_SECONDS;
        self.record_change(Change::Reply(SavedReply { key, status: *status, body, expires }))
            .map(drop)
    }

    fn find_saved_reply(&self, key: &IdempotencyKey) -> io::Result<Option<SavedReply>> {
        let Some(span) = self.keys.saved.get(&hash_key(&key.text)) else { return Ok(None) };
        let saved: SavedReply = self.journal.read(*span)?;
        Ok(Some(saved).filter(|saved| saved.expires > self.get_simulated_time()))
    }
}

//! An API client that repeats a request under the same idempotency key, alternating between the
//! nodes, until it gets a definitive response.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use futures::future::join_all;
use roomnight_testkit::{Client, Reply, Request};
use serde_json::Value;
use tokio::time::sleep;

use super::client_log::ClientLog;

pub const RETRY_DELAY: Duration = Duration::from_millis(300);
/// The `key` for a request that takes no idempotency key.
pub const NO_KEY: &str = "";

pub struct RetryingClient<'a> {
    nodes: &'a [Client; 2],
    next_node: Cell<usize>,
    sends_duplicates: bool,
    pub client_log: RefCell<ClientLog>,
}

pub enum Outcome {
    Completed(Value),
    /// The booking, whose operation is waiting for 3-D Secure.
    RequiresAction(Value),
    Rejected,
}

impl Outcome {
    pub fn into_completed(self) -> Option<Value> {
        match self {
            Self::Completed(body) => Some(body),
            Self::RequiresAction(_) | Self::Rejected => None,
        }
    }
}

impl<'a> RetryingClient<'a> {
    pub fn new(nodes: &'a [Client; 2], first_node: usize, sends_duplicates: bool) -> Self {
        Self {
            nodes,
            next_node: first_node.into(),
            sends_duplicates,
            client_log: RefCell::default(),
        }
    }

    /// Sends `request` until the response is definitive. `allowed_codes` are the error codes that
    /// the API's contract allows for it.
    pub async fn send_request(
        &self,
        key: &str,
        allowed_codes: &[&str],
        request: impl Fn(&Client) -> Request,
    ) -> Outcome {
        // A rejection does not consume its idempotency key. It is therefore not definitive while
        // another attempt of the same request may still reach the database.
        let mut is_in_doubt = false;
        loop {
            let attempts = (0..=usize::from(self.sends_duplicates)).map(|_| {
                let node = &self.nodes[self.next_node.replace(self.next_node.get() + 1) % 2];
                if key == NO_KEY { request(node) } else { request(node).idempotency_key(key) }
                    .try_send()
            });
            let replies = join_all(attempts)
                .await
                .into_iter()
                .map(|reply| self.record_reply(key, reply.ok()?));
            let replies: Vec<_> = replies.collect();
            let is_unanswered = replies.iter().any(Option::is_none);
            match replies.into_iter().flatten().min_by_key(|reply| reply.status) {
                Some(Reply { status: 200 | 201, body, .. }) => return Outcome::Completed(body),
                Some(Reply { body, .. }) if body["operation"]["next_action"].is_object() => {
                    return Outcome::RequiresAction(body);
                }
                Some(Reply { status: 202, .. }) => {}
                Some(Reply { body, .. }) if !is_unanswered && !is_in_doubt => {
                    let (code, mut log) =
                        (body["code"].as_str().unwrap_or_default(), self.client_log.borrow_mut());
                    log.rejection_codes.push(code.into());
                    log.unexpected_responses
                        .extend((!allowed_codes.contains(&code)).then(|| format!("{key}: {body}")));
                    return Outcome::Rejected;
                }
                _ => {}
            }
            is_in_doubt = is_unanswered;
            sleep(RETRY_DELAY).await;
        }
    }

    /// Records `reply` in the client log. Returns `None` if its status is 429 or 5xx.
    fn record_reply(&self, key: &str, reply: Reply) -> Option<Reply> {
        let (body, mut log) = (&reply.body, self.client_log.borrow_mut());
        let is_busy = matches!(reply.status, 429 | 503);
        if is_busy || reply.status >= 500 {
            log.unexpected_responses.extend((!is_busy).then(|| format!("{key}: {body}")));
            return None;
        }
        if key != NO_KEY {
            let object_id = body["operation"]["id"].as_str().or(body["id"].as_str());
            log.keys.extend(object_id.map(|id| (key.into(), id.into())));
        }
        Some(reply)
    }
}

//! Per-principal limits on the requests per second that this process accepts.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, Mutex, PoisonError},
};

use axum::http::StatusCode;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use roomnight_domain::types::{Principal, PrincipalId};

use crate::problem::Problem;

/// A search does not query the database, so this many searches count as one request.
const SEARCHES_PER_REQUEST: NonZeroU32 = NonZeroU32::new(10).unwrap();

/// The rate limiters of all principals. Clones share their state.
#[derive(Clone)]
pub struct RateLimits {
    default: NonZeroU32,
    /// Each principal's limiter, which counts in searches, and the limit that it was created for.
    limiters: Arc<Mutex<HashMap<PrincipalId, (NonZeroU32, DefaultDirectRateLimiter)>>>,
}

impl RateLimits {
    pub const DEFAULT: NonZeroU32 = NonZeroU32::new(5000).unwrap();

    /// `default` applies to principals that have no limit of their own.
    pub fn new(default: NonZeroU32) -> Self {
        Self { default, limiters: Arc::default() }
    }

    pub(crate) fn check_request(
        &self,
        principal: &Principal,
        is_search: bool,
    ) -> Result<(), Problem> {
        let limit = principal.requests_per_second.unwrap_or(self.default);
        let create_limiter = || {
            (
                limit,
                RateLimiter::direct(Quota::per_second(limit.saturating_mul(SEARCHES_PER_REQUEST))),
            )
        };
        let mut limiters = self.limiters.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = limiters.entry(principal.id).or_insert_with(create_limiter);
        if entry.0 != limit {
            *entry = create_limiter();
        }
        match entry.1.check_n(if is_search { NonZeroU32::MIN } else { SEARCHES_PER_REQUEST }) {
            Ok(Ok(())) => Ok(()),
            _ => Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "RATE_LIMITED",
                format!("this key's principal may send {limit} requests a second"),
            )),
        }
    }
}

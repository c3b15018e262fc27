//! Faults that are queued through `/sim/faults` and injected into matching API calls.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// Creating a payment intent, a setup intent or a customer.
    Create,
    Confirm,
    Capture,
    /// Cancelling an intent, or deleting a customer.
    Cancel,
    Refund,
    /// Every read, lists included.
    Retrieve,
    Any,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The call is applied after the delay, even if the client has disconnected.
    Slow,
    /// The call is applied immediately, and the response is sent after the delay.
    SlowReply,
    /// The call is applied, and the connection closes without a response.
    DropReply,
    /// Returns 503. The call is not applied, and the idempotency key stays unused.
    Unavailable,
    /// Returns 429. The call is not applied, and the idempotency key stays unused.
    RateLimit,
    /// Returns 400 for a problem with the Stripe account. The call is not applied, and the
    /// idempotency key stays unused.
    AccountError,
    /// Returns 500 and saves it under the idempotency key. The call is not applied.
    ErrorSaved,
    /// Returns 500 and saves it under the idempotency key. The call is applied.
    ErrorApplied,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    call: Call,
    effect: Effect,
    #[serde(default)]
    ms: u32,
    #[serde(default = "default_times")]
    times: NonZeroU32,
    booking_id: Option<String>,
}

fn default_times() -> NonZeroU32 {
    NonZeroU32::MIN
}

/// One queue per booking id, and one under `None` for faults that apply to any booking.
#[derive(Default)]
pub struct FaultQueues(HashMap<Option<String>, VecDeque<Fault>>);

impl FaultQueues {
    pub fn add(&mut self, fault: Fault) {
        let queue = self.0.entry(fault.booking_id.clone()).or_default();
        queue.push_back(fault);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Consumes one repetition of the oldest matching fault, and returns its effect and delay.
    /// Faults for `booking_id` take precedence over general faults.
    ///
    /// A call that is answered from its idempotency key does not execute, so it cannot fail with a
    /// 500. Those faults stay queued unless `will_execute` is true.
    pub fn take_matching(
        &mut self,
        call: Call,
        booking_id: Option<&str>,
        will_execute: bool,
    ) -> Option<(Effect, Duration)> {
        let is_match = |fault: &Fault| {
            (fault.call == call || fault.call == Call::Any)
                && (will_execute
                    || !matches!(fault.effect, Effect::ErrorSaved | Effect::ErrorApplied))
        };
        [booking_id.map(str::to_owned), None].iter().find_map(|key| {
            let queue = self.0.get_mut(key)?;
            let position = queue.iter().position(is_match)?;
            let fault = &mut queue[position];
            let injection = (fault.effect, Duration::from_millis(fault.ms.into()));
            match NonZeroU32::new(fault.times.get() - 1) {
                Some(times) => fault.times = times,
                None => drop(queue.remove(position)),
            }
            Some(injection)
        })
    }
}

//! Tests of the scheduler's queue, on a virtual clock.

use std::{num::NonZeroU32, time::Duration};

use roomnight_domain::types::Timestamp;
use tokio::time::Instant;

use super::{Endpoint, Feedback, Limits, Priority, Queue};

const CREATE: Endpoint = Endpoint { name: "payment_intents", is_write: true };
const CAPTURE: Endpoint = Endpoint { name: "capture", is_write: true };
const CREATION: Priority = Priority::Creation { requested_at: Timestamp::UNIX_EPOCH };
const TICK: Duration = Duration::from_millis(10);

/// A queue on a virtual clock.
struct Fixture {
    queue: Queue<usize>,
    now: Instant,
}

impl Fixture {
    fn new(secret_key: &str, requests_per_second: Option<u32>) -> Self {
        let limits = Limits::for_key(secret_key, requests_per_second.and_then(NonZeroU32::new));
        let now = Instant::now();
        Self { queue: Queue::new(limits, now), now }
    }

    fn push_calls(&mut self, endpoint: Endpoint, priority: Priority, count: usize) {
        (0..count).for_each(|index| self.queue.push(endpoint, priority, index, self.now));
    }

    /// Starts calls for one second, ends each with `respond`, and returns how many there were.
    fn run_second(&mut self, mut respond: impl FnMut(Endpoint) -> Feedback) -> usize {
        let mut call_count = 0;
        for _ in 0..100 {
            while let Some((endpoint, _)) = self.queue.pop(self.now, |_| false) {
                self.queue.finish(endpoint, Some(respond(endpoint)), self.now);
                call_count += 1;
            }
            self.now += TICK;
        }
        call_count
    }
}

#[test]
fn a_test_key_gets_the_limits_of_a_sandbox() {
    for (secret_key, configured, expected) in [
        ("sk_live_1", None, (80, 20, 40)),
        ("sk_live_1", NonZeroU32::new(40), (40, 10, 20)),
        ("sk_test_1", None, (20, 20, 40)),
        ("rk_test_1", NonZeroU32::new(10), (10, 10, 40)),
        ("sk_test_1", NonZeroU32::new(80), (80, 20, 40)),
    ] {
        let limits = Limits::for_key(secret_key, configured);

        assert_eq!((limits.requests_per_second, limits.per_endpoint, limits.concurrency), expected);
    }
}

#[test]
fn calls_start_in_order_of_priority_and_then_of_arrival() {
    let authorization =
        |second| Priority::Authorization { due_at: Timestamp::from_second(second).unwrap() };
    let mut fixture = Fixture::new("sk_live_1", Some(1000));
    for (index, (endpoint, priority)) in [
        (CAPTURE, Priority::Background),
        (CREATE, Priority::Refund),
        (CREATE, CREATION),
        (CREATE, CREATION),
        (CAPTURE, authorization(20)),
        (CREATE, authorization(10)),
        (CAPTURE, Priority::Settlement),
    ]
    .into_iter()
    .enumerate()
    {
        fixture.queue.push(endpoint, priority, index, fixture.now);
    }

    let started = std::iter::from_fn(|| fixture.queue.pop(fixture.now, |_| false));

    assert_eq!(Vec::from_iter(started.map(|(_, index)| index)), [6, 5, 4, 2, 3, 1, 0]);
}

#[test]
fn no_second_has_more_calls_than_stripe_allows() {
    for (secret_key, endpoints, stripe_limit) in
        [("sk_live_1", &[CREATE][..], 25), ("sk_test_1", &[CREATE, CAPTURE], 25)]
    {
        let mut fixture = Fixture::new(secret_key, None);
        endpoints.iter().for_each(|it| fixture.push_calls(*it, CREATION, 100));

        let call_counts = [(); 3].map(|()| fixture.run_second(|_| Feedback::Responded));

        assert!(call_counts.iter().all(|it| (20..=stripe_limit).contains(it)), "{call_counts:?}");
    }
}

#[test]
fn a_call_waits_while_the_concurrency_limit_is_reached() {
    let mut fixture = Fixture::new("sk_live_1", None);
    fixture.push_calls(CREATE, CREATION, 50);
    let mut pop_later = || {
        fixture.now += Duration::from_secs(1);
        fixture.queue.pop(fixture.now, |_| false)
    };

    assert_eq!(std::iter::from_fn(&mut pop_later).count(), 40);

    fixture.queue.finish(CREATE, None, fixture.now);
    assert_eq!(fixture.queue.pop(fixture.now, |index| *index == 40), Some((CREATE, 41)));
    assert_eq!(fixture.queue.count_waiting_payments(), 8);
}

#[test]
fn the_rate_adapts_to_a_lower_limit_and_recovers() {
    let mut fixture = Fixture::new("sk_live_1", None);
    fixture.push_calls(CREATE, CREATION, 1000);

    fixture.run_second(|_| Feedback::RateLimited);
    assert!(fixture.queue.get_payment_rate() < 8.0);

    let call_counts = [(); 8].map(|()| fixture.run_second(|_| Feedback::Responded));
    assert!(call_counts[0] < 10 && call_counts[7] == 20, "{call_counts:?}");
}

#[test]
fn a_failing_endpoint_is_only_probed_and_delays_no_other() {
    let mut fixture = Fixture::new("sk_live_1", None);
    fixture.push_calls(CAPTURE, Priority::Settlement, 100);
    fixture.push_calls(CREATE, CREATION, 40);
    let fail_captures =
        |endpoint| if endpoint == CAPTURE { Feedback::Failed } else { Feedback::Responded };
    fixture.run_second(fail_captures);
    fixture.run_second(fail_captures);
    assert_eq!(fixture.queue.count_waiting_payments(), 0);

    assert_eq!(fixture.run_second(fail_captures), 2);
    assert!(fixture.run_second(|_| Feedback::Responded) >= 20);
}

#[test]
fn new_payments_wait_while_started_ones_are_queued_unless_that_endpoint_is_failing() {
    for (capture_feedback, expects_creates) in
        [(Feedback::Responded, false), (Feedback::Failed, true)]
    {
        let mut fixture = Fixture::new("sk_live_1", None);
        fixture.push_calls(CREATE, CREATION, 100);
        fixture.push_calls(CAPTURE, Priority::Settlement, 100);
        assert_eq!(fixture.queue.count_waiting_payments(), 200);

        let mut has_created = false;
        fixture.run_second(|endpoint| {
            has_created |= endpoint == CREATE;
            if endpoint == CAPTURE { capture_feedback } else { Feedback::Responded }
        });

        assert_eq!(has_created, expects_creates);
    }
}

#[test]
fn an_older_payment_goes_first_unless_a_deadline_is_near() {
    let at = |second| Timestamp::from_second(second).unwrap();
    let authorization =
        |requested, deadline| Priority::for_authorization(at(requested), Some(at(deadline)));

    assert!(authorization(1, 3) < authorization(0, 600));
    assert!(authorization(0, 600) < authorization(6, 8));
    assert!(Priority::for_authorization(at(0), None) < authorization(1, 60));
    assert!(CREATION < Priority::Creation { requested_at: at(1) });
}

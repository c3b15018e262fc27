//! Measures how long a hold takes to appear in search, under continuous searches, quotes and
//! payments.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use futures::join;
use roomnight_testkit::{Client, WAIT_TIMEOUT, date_from_today};
use serde_json::{Value, json};

use crate::chain::{Chain, Hotel};
use crate::load::{Timings, time_requests};

const BUYERS: usize = 32;
const OBSERVERS: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub async fn run(client: &Client, chain: &Chain, duration: Duration) {
    // The two sets of hotels are disjoint, so that an observer sees only its own changes.
    let (busy, watched) = chain.hotels.split_at(chain.hotels.len() / 2);
    let (start, lags, sales) = (Instant::now(), RefCell::new(Vec::new()), RefCell::new(0));
    let iterations = || (0..).take_while(|_| start.elapsed() < duration);
    let buy = async |iteration| {
        let Some((_, quote)) = StayRequest::new(client, busy, iteration).create_quote().await
        else {
            return;
        };
        client.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
        *sales.borrow_mut() += 1;
    };
    let watch = async |iteration| {
        let stay = StayRequest::new(client, watched, iteration);
        let Some((before, quote)) = stay.create_quote().await else { return };
        let sent = Instant::now();
        client.hold_quote(&quote).await.expect_status(201);
        while stay.find_offer().await == before {
            assert!(
                sent.elapsed() < WAIT_TIMEOUT,
                "timed out waiting for a hold to appear in search"
            );
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        lags.borrow_mut().push(sent.elapsed());
    };
    join!(time_requests(BUYERS, iterations(), buy), time_requests(OBSERVERS, iterations(), watch));

    let rate = f64::from(sales.take()) / start.elapsed().as_secs_f64();
    let lags = lags.take();
    let (count, lags) = (lags.len(), Timings::from_sequential(lags));
    let (median, p99) = (lags.median_ms(), lags.percentile_ms(99));
    println!(
        "from sending a hold to seeing it, {count} times under {rate:.0} bookings a second: \
        median {median:.0} ms, p99 {p99:.0} ms"
    );
}

struct StayRequest<'a> {
    client: &'a Client,
    hotel: &'a Hotel,
    dates: [String; 2],
}

impl<'a> StayRequest<'a> {
    /// Each `iteration` gets a distinct hotel or distinct nights.
    fn new(client: &'a Client, hotels: &'a [Hotel], iteration: usize) -> Self {
        let arrival = 1 + 3 * (iteration / hotels.len() % 240) as i64;
        Self {
            client,
            hotel: &hotels[iteration % hotels.len()],
            dates: [date_from_today(arrival), date_from_today(arrival + 3)],
        }
    }

    /// Returns the hotel's best offer in search, or `null` if the hotel is sold out.
    async fn find_offer(&self) -> Value {
        let (Hotel { latitude, longitude, .. }, [check_in, check_out]) = (self.hotel, &self.dates);
        let location = format!("latitude={latitude}&longitude={longitude}&radius_km=0.001");
        let path = format!("/search?{location}&check_in={check_in}&check_out={check_out}&adults=2");
        self.client.get(&path).await.expect_status(200)["items"][0]["offer"].clone()
    }

    /// Returns search's offer and a quote for it.
    async fn create_quote(&self) -> Option<(Value, Value)> {
        let (offer, [check_in, check_out]) = (self.find_offer().await, &self.dates);
        let room = json!({"room_type": offer["room_type"].as_str()?, "rate_plan": offer["rate_plan"], "adults": 2});
        let request = json!({"hotel": self.hotel.code, "check_in": check_in, "check_out": check_out, "rooms": [room]});
        let quote = self.client.post("/quotes", request).await.expect_status(201);
        assert_eq!(quote["total"], offer["total"]);
        Some((offer, quote))
    }
}

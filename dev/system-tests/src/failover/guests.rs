//! The load for the failover tests: guests who book continuously, and retry as the API's docs say.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use futures::future::try_join_all;
use roomnight_testkit::{Client, Hotel, Request, get_id};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

pub const PRICE: i64 = 10_000;
const GUEST_COUNT: usize = 8;
/// Longer than any scenario's outage, and shorter than a hold.
const PROGRESS_TIMEOUT: Duration = Duration::from_mins(5);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Guests {
    nodes: [Client; 2],
    pub hotel: Hotel,
    confirmed: RefCell<Vec<String>>,
    retries: Cell<usize>,
    is_finished: Cell<bool>,
}

impl Guests {
    pub async fn create(nodes: &[Client; 2]) -> Self {
        let hotel = nodes[0].build_hotel().rooms(10_000).price(PRICE);
        let hotel = hotel.setting("max_holds_per_principal", 10_000).create().await;
        let (confirmed, retries, is_finished) = Default::default();
        Self { nodes: nodes.clone(), hotel, confirmed, retries, is_finished }
    }

    /// Books until `scenario` finishes. Returns the ids of the bookings that the API confirmed.
    pub async fn book_during(
        &self,
        scenario: impl Future<Output = Result<()>>,
    ) -> Result<Vec<String>> {
        let scenario = async { scenario.await.map(|()| self.is_finished.set(true)) };
        tokio::try_join!(
            scenario,
            try_join_all((0..GUEST_COUNT).map(|guest| self.run_booking_loop(guest)))
        )?;
        let confirmed = self.confirmed.take();
        println!("{} bookings, with {} requests retried", confirmed.len(), self.retries.get());
        Ok(confirmed)
    }

    /// Waits until more bookings are confirmed than could have been in flight at the call.
    pub async fn wait_for_new_bookings(&self) -> Result<()> {
        let target_count = self.confirmed.borrow().len() + 3 * GUEST_COUNT;
        let wait = async {
            while self.confirmed.borrow().len() < target_count {
                sleep(POLL_INTERVAL).await;
            }
        };
        timeout(PROGRESS_TIMEOUT, wait)
            .await
            .with_context(|| format!("timed out waiting for {target_count} confirmed bookings"))
    }

    async fn run_booking_loop(&self, guest: usize) -> Result<()> {
        let night = 1 + guest as i64;
        while !self.is_finished.get() {
            let request_quote = |node: &Client| {
                self.hotel.with_client(node).request_quote(night..night + 1, json!({}))
            };
            let quote = self.send_with_retry(guest, request_quote).await?;
            let hold = self
                .send_with_retry(guest, |node| {
                    node.hold_quote(&quote).idempotency_key(get_id(&quote))
                })
                .await?;
            let pay = |node: &Client| {
                node.pay(&hold, "visa").idempotency_key(get_id(&hold)).prefer_wait(2)
            };
            let booking = self.send_with_retry(guest, pay).await?;
            ensure!(
                booking["status"] == "confirmed",
                "expected a confirmed booking, got {booking}"
            );
            self.confirmed.borrow_mut().push(get_id(&booking).into());
        }
        Ok(())
    }

    /// Retries `request` until it succeeds, alternating between the nodes as a load balancer would.
    async fn send_with_retry(
        &self,
        guest: usize,
        request: impl Fn(&Client) -> Request,
    ) -> Result<Value> {
        let attempts = async {
            for node in self.nodes.iter().cycle().skip(guest) {
                match request(node).try_send().await {
                    Ok(reply) if reply.status == 201 => return Ok(reply.body),
                    Ok(reply) if !matches!(reply.status, 202 | 429 | 503) => {
                        bail!("non-retryable status {}: {}", reply.status, reply.body)
                    }
                    _ => self.retries.update(|count| count + 1),
                }
                sleep(POLL_INTERVAL).await;
            }
            bail!("the node list is empty")
        };
        timeout(PROGRESS_TIMEOUT, attempts).await.context("timed out retrying a request")?
    }
}

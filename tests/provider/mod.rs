//! The payment provider's limits and faults.

mod declines;
mod disputes;
mod read_limits;
mod scheduling;

use futures::future::join_all;

use crate::changes::fixture::*;

/// Pays for every hold at once, without waiting for the outcomes.
async fn start_payments(client: &Client, holds: &[Value]) {
    join_all(
        holds
            .iter()
            .map(async |hold| client.pay(hold, "visa").prefer_wait(0).await.expect_status(202)),
    )
    .await;
}

async fn create_holds(hotel: &Hotel, count: usize) -> Vec<Value> {
    join_all((0..count).map(|_| hotel.hold(5..6))).await
}

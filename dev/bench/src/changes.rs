//! The latency of modify, refund and cancel with one client, relative to that of a booking.

use std::cell::RefCell;

use futures::{StreamExt, stream};
use roomnight_testkit::{Hotel, Stack};
use serde_json::json;

use crate::load::{HotelFixture, assert_audit_passes, time_requests};

const COUNT: usize = 500;

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let market = HotelFixture::create(stack).await;
    let client = &market.client;
    let _warm_up = market.create_bookings(COUNT).await;

    let bookings = RefCell::new(Vec::new());
    let book = time_requests(1, market.create_quotes(COUNT).await, async |quote| {
        let booking = market.check_out(&quote).await;
        bookings.borrow_mut().push(booking);
    })
    .await;
    let bookings = bookings.into_inner();

    // The new stay is four different nights, so there is an extra amount to pay.
    let quotes: Vec<_> = stream::iter(&bookings)
        .then(async |booking| {
            client.quote_change(booking, Hotel::build_dates(104..108)).await.expect_status(201)
        })
        .collect()
        .await;
    let modify = time_requests(1, bookings.iter().zip(&quotes), async |(booking, quote)| {
        client.modify(booking, quote, "visa").await.expect_status(200);
    })
    .await;
    let refund = time_requests(1, &bookings, async |booking| {
        let goodwill = json!({"amount": 3000, "reason": "noise"});
        client.post_command(booking, "refunds", goodwill).await.expect_status(201);
    })
    .await;
    let cancel = time_requests(1, &bookings, async |booking| {
        drop(client.cancel(booking).await.expect_status(200))
    })
    .await;

    for (name, timings) in
        [("hold and pay", &book), ("modify", &modify), ("refund", &refund), ("cancel", &cancel)]
    {
        let (median, ratio) = (timings.median_ms(), timings.median_ms() / book.median_ms());
        println!("{name:<14}median {median:>5.1} ms, {ratio:.2} of a booking's");
    }
    assert_audit_passes(stack).await;
}

//! The latency of each stay command relative to a booking's, and of the query for due bookings.

use std::cell::RefCell;

use futures::{StreamExt, stream};
use roomnight_ledger::Ledger;
use roomnight_testkit::{Hotel, Stack};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::{
    grow,
    load::{HotelFixture, assert_audit_passes, time_requests},
};

const COUNT: usize = 200;
const DUE: usize = 100;

pub async fn run(stack: &Stack) {
    let server = stack.spawn_server(&[]).await;
    let market = HotelFixture::create(stack).await;
    let client = &market.client;
    let _warm_up = market.create_bookings(COUNT).await;
    let booking = market.time_checkouts(1, COUNT).await.median_ms();
    let report = |name: &str, median: f64| {
        println!("{name:<38}median {median:>5.1} ms, {:.2} of a booking's", median / booking);
    };
    report("hold and pay", booking);
    client.put("/exchange-rates/EUR/USD", json!({"rate": "1.085"})).await.expect_status(201);

    let open = async |payment: Value| {
        let hotel =
            client.build_hotel().rooms(5000).plan_setting("payment", payment).create().await;
        for number in 0..COUNT {
            hotel
                .put(&format!("rooms/{number}"), json!({"room_types": ["std"]}))
                .await
                .expect_status(201);
        }
        hotel
    };
    let book = async |name: Option<&str>, hotel: &Hotel| {
        let quotes: Vec<_> = stream::iter(0..COUNT).then(|_| hotel.quote(0..3)).collect().await;
        let bookings = RefCell::new(Vec::new());
        let timings = time_requests(1, quotes, async |quote| {
            let booking = market.check_out(&quote).await;
            bookings.borrow_mut().push(booking);
        });
        let median = timings.await.median_ms();
        name.into_iter().for_each(|name| report(name, median));
        wait_until_idle(stack).await;
        bookings.into_inner()
    };
    let command = async |name: &str, bookings: &[Value], path: &str, body: Value| {
        let timings = time_requests(1, bookings, async |booking| {
            let reply = client.post_command(booking, path, body.clone()).await;
            assert!(matches!(reply.status, 200 | 201), "{reply:?}");
        });
        report(name, timings.await.median_ms());
        wait_until_idle(stack).await;
    };

    let deposit = open(json!({"type": "deposit", "percent": "30"})).await;
    let guests = book(Some("book with a deposit"), &deposit).await;
    command("pay by the saved card", &guests, "payments", json!({"amount": 7000})).await;
    command("pay in dollars", &guests, "payments", json!({"amount": 7000, "pay_currency": "USD"}))
        .await;
    let cash = json!({"amount": 7000, "external": true, "reference": "till"});
    command("pay in cash", &guests, "payments", cash).await;
    command("assign a room", &guests, "assignments", json!({})).await;
    command("check in", &guests, "check-in", json!({})).await;
    command("leave early, with a refund", &guests, "check-out", json!({})).await;

    let at_desk = open(json!({"type": "pay_at_hotel"})).await;
    let guests = book(Some("book to pay at the hotel"), &at_desk).await;
    command("no-show, with its fee", &guests, "no-show", json!({})).await;
    command("erase", &guests, "erasure", json!({})).await;
    let walk = json!({"by": "hotel", "walk": {"to": "Another hotel"}});
    command("walk", &book(None, &at_desk).await, "cancellation", walk).await;

    let at_check_in = open(json!({"type": "pay_at_hotel", "balance": "check_in"})).await;
    command(
        "check in, with a room and a capture",
        &book(None, &at_check_in).await,
        "check-in",
        json!({}),
    )
    .await;
    assert_audit_passes(stack).await;
    drop(server);
    measure_due_query(stack).await;
}

async fn connect_database(stack: &Stack) -> PgConnection {
    PgConnection::connect(&stack.env["DATABASE_URL"]).await.unwrap()
}

/// Waits until no operation is unfinished, so that one command's background work does not slow the
/// next.
async fn wait_until_idle(stack: &Stack) {
    let unfinished = async || {
        let count =
            sqlx::query_scalar("SELECT count(*) FROM operations WHERE check_at IS NOT NULL");
        count.fetch_one(&mut connect_database(stack).await).await.unwrap()
    };
    roomnight_testkit::wait_until(unfinished, |count: &i64| *count == 0).await;
}

async fn measure_due_query(stack: &Stack) {
    let ledger = Ledger::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    // Makes each copy a future booking with a due time.
    let all_future =
        sqlx::query("UPDATE bookings SET due_at = now() + (1 + random() * 700) * interval '1 day'");
    all_future.execute(&mut connect_database(stack).await).await.unwrap();
    let mut medians = Vec::new();
    for size in [10_000, 1_000_000] {
        grow::grow_tables(stack, &["bookings"], size).await;
        let make_due = sqlx::query(
            "UPDATE bookings SET due_at = now() WHERE id IN (SELECT id FROM bookings WHERE substr(id, 11, 2) = '00' ORDER BY created_at LIMIT $1)",
        );
        make_due.bind(DUE as i64).execute(&mut connect_database(stack).await).await.unwrap();
        let timings = time_requests(1, 0..2000, async |_| {
            assert_eq!(ledger.list_due_bookings().await.unwrap().len(), DUE)
        });
        let median = *medians.push_mut(timings.await.median_ms());
        println!("{size:>7} future bookings: {median:.3} ms to find the {DUE} that are due");
    }
    println!("the large ledger takes {:.2} times as long", medians[1] / medians[0]);
}

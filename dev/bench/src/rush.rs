//! Concurrent holds by far more guests than there are rooms.

use std::{cell::RefCell, collections::BTreeMap};

use futures::{StreamExt, stream};
use roomnight_testkit::{Hotel, Stack};

use crate::load::{assert_audit_passes, time_requests};

const GUESTS: usize = 20_000;
const ROOMS: usize = 500;
const CLIENTS: usize = 32;

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let client = stack.create_client();
    let hotel =
        client.build_hotel().rooms(ROOMS as u32).setting("quote_seconds", 3600).create().await;
    let quotes: Vec<_> =
        stream::iter(0..GUESTS).map(|_| hotel.quote(5..8)).buffered(8).collect().await;

    let (statuses, holds) = (RefCell::new(BTreeMap::<_, usize>::new()), RefCell::new(Vec::new()));
    let hold = async |quote| {
        let reply = client.hold_quote(quote).await;
        *statuses.borrow_mut().entry(reply.status).or_default() += 1;
        if reply.status == 201 {
            holds.borrow_mut().push(reply.body);
        }
    };
    // The last rooms sell in the second part, in which successful and rejected holds race.
    let (early, late) = quotes.split_at(ROOMS - CLIENTS);
    let (early, late) =
        (time_requests(CLIENTS, early, &hold).await, time_requests(CLIENTS, late, &hold).await);
    time_requests(CLIENTS, holds.take(), async |hold| {
        drop(client.pay(&hold, "visa").await.expect_status(201))
    })
    .await;

    assert_eq!(statuses.take(), BTreeMap::from([(201, ROOMS), (409, GUESTS - ROOMS)]));
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..8, 0, ROOMS as i64));
    println!(
        "{ROOMS} rooms sold to {GUESTS} guests: {:.0} holds/s, {:.0} refusals/s; a refusal costs {:.2} of a hold",
        early.per_second(),
        late.per_second(),
        early.per_second() / late.per_second()
    );
    assert_audit_passes(stack).await;
}

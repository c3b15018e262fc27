//! The outbox's entries, pruning and cursors.

use std::time::Duration;

use roomnight_domain::pricing::OfferRunStep;
use roomnight_ledger::{InventoryChange, OutboxCursor};

use super::*;

/// Describes the changes in the outbox after `cursor`, and advances `cursor`.
async fn read_changes(app: &TestApi, cursor: &mut OutboxCursor) -> Vec<String> {
    let batch = app.ledger().outbox().read_entries(cursor, 99).await.unwrap().unwrap();
    *cursor = batch.next;
    let describe = |changed| match changed {
        InventoryChange::Config => "setup".into(),
        InventoryChange::Nights(span) => {
            format!("nights {} {}", span.dates.from, span.dates.through)
        }
        InventoryChange::Rates(span) => format!("rates {} {}", span.dates.from, span.dates.through),
    };
    batch.entries.into_iter().filter_map(|entry| entry.changed).map(describe).collect()
}

#[tokio::test]
async fn the_outbox_records_every_change_that_affects_a_quote() {
    let app = TestApi::start().await;
    let (ledger, span) = (app.ledger(), |what, from, to| {
        format!("{what} {} {}", date_from_today(from), date_from_today(to))
    });
    let cursor = &mut ledger.outbox().get_end_cursor().await.unwrap();

    let hotel = app.build_hotel().days(9).create().await;
    let expected = ["setup", "setup", "setup", &span("nights", 0, 8), &span("rates", 0, 8)];
    assert_eq!(read_changes(&app, cursor).await, expected);

    let hold = hotel.hold(5..7).await;
    let entry = hotel.join_waitlist(5..7).await.expect_status(201);
    app.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);
    assert_eq!(read_changes(&app, cursor).await, [span("nights", 5, 6), span("nights", 5, 6)]);

    app.delete(&hotel.path(&format!("/waitlist/{}", get_id(&entry)))).await.expect_status(200);
    let hotel_id = ledger.lease_offer_runs().await.unwrap()[0].0.hotel_id;
    let OfferRunStep::NobodyFits(turn) = ledger.offer_to_next_entry(hotel_id).await.unwrap() else {
        panic!()
    };
    ledger.end_offer_run(hotel_id, turn).await.unwrap();
    assert_eq!(read_changes(&app, cursor).await, [span("nights", 5, 6)]);

    app.update_rows(&hotel.code, "UPDATE hotels SET rolls_at = now() WHERE code = $1").await;
    ledger.hotel_config().roll_sale_window().await.unwrap();
    assert_eq!(read_changes(&app, cursor).await, ["setup"]);
    app.audit().await;
}

#[tokio::test]
async fn nothing_is_lost_to_pruning_or_to_a_restore_and_a_stale_cursor_is_told_so() {
    let app = TestApi::start().await;
    let (ledger, hotel) = (app.ledger(), app.build_hotel().rooms(9).create().await);
    app.post("/webhook-endpoints", json!({"url": "https://hooks.invalid/"}))
        .await
        .expect_status(201);
    let (_, stale) = read_feed(&app, None, 9).await;
    hotel.hold(5..6).await;

    ledger.outbox().prune_entries(Duration::ZERO).await.unwrap();
    assert_eq!(read_feed(&app, Some(&stale), 9).await.0.len(), 1, "it was not yet relayed");
    let relay_and_prune = async |keep| {
        ledger.outbox().relay_entries().await.unwrap();
        ledger.outbox().prune_entries(keep).await.unwrap();
        count_rows(&app, "outbox").await
    };
    assert_eq!(relay_and_prune(Duration::from_hours(1)).await, 6);
    wait_until(async || relay_and_prune(Duration::ZERO).await, |left| *left == 0).await;
    app.get(&format!("/events?after={stale}")).await.expect_problem(410, "CURSOR_EXPIRED");

    let relayed = hotel.hold(5..6).await;
    ledger.outbox().relay_entries().await.unwrap();
    let waiting = hotel.hold(5..6).await;
    let simulate_restore = "UPDATE outbox SET transaction_id = transaction_id + 1e9;
        UPDATE outbox_marks SET next = next + 1e9, pending = '{}', pruned_through = pruned_through + 1e9";
    execute_sql(&mut app.connect_database().await, simulate_restore).await;
    let queued = async || {
        ledger.outbox().relay_entries().await.unwrap();
        count_rows(&app, "webhook_deliveries").await
    };
    wait_until(queued, |queued| *queued == 3).await;
    assert_eq!(
        get_text_column(&read_feed(&app, None, 9).await.0, "booking_id"),
        [get_id(&relayed), get_id(&waiting)]
    );

    ledger.outbox().prune_deliveries(Duration::from_hours(1)).await.unwrap();
    assert_eq!(count_rows(&app, "webhook_deliveries").await, 3);
    ledger.outbox().prune_deliveries(Duration::ZERO).await.unwrap();
    assert_eq!(count_rows(&app, "webhook_deliveries").await, 0);
    app.audit().await;
}

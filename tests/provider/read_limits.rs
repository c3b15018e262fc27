//! Reconciliation reads payments in rotation, and within Stripe's read limits.

use super::*;

#[tokio::test]
async fn a_run_resumes_where_the_last_one_stopped_and_its_lag_shows() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let bookings = join_all((0..3).map(|_| fixture.book(5..6, "pendingRefund"))).await;
    join_all(bookings.iter().map(async |it| fixture.refund(it, 3000).await.expect_status(201)))
        .await;
    fixture.reconcile().await;
    fixture.provider.advance_clock(DAY_SECONDS).await;
    fixture
        .execute_sql("UPDATE watched_intents SET read_due_at = now() - interval '2 hours'")
        .await;
    fixture.execute_sql("UPDATE reconciliation_cursor SET last_intent_id = (SELECT min(intent_id) FROM watched_intents)")
        .await;
    let get_lag =
        async || fixture.ledger().reports().load_metrics().await.unwrap().reconciliation_lag;
    assert!(get_lag().await >= 7200.0);

    let report = fixture.get_reconciliation_report().await;

    let mut expected: Vec<_> = bookings.iter().map(get_intent_id).collect();
    expected.sort_unstable();
    expected.rotate_left(1);
    assert_eq!(get_column(&report["findings"], "intent_id"), expected);
    assert_eq!(report["is_complete"], true);
    assert!(get_lag().await < 3600.0);
    fixture.audit().await;
}

#[tokio::test]
async fn an_open_dispute_is_read_ever_less_often() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "createDispute").await;
    let count_reads = async || fixture.get_reconciliation_report().await["intents_read"].take();
    let pass_an_hour = "UPDATE watched_intents
        SET noticed_at = noticed_at - interval '1 hour', read_due_at = read_due_at - interval '1 hour'";
    assert_eq!([count_reads().await, count_reads().await], [1, 0]);

    let mut read_counts = Vec::new();
    for _ in 0..6 {
        fixture.execute_sql(pass_an_hour).await;
        // The extra five minutes keep the test's own duration from affecting the result.
        fixture
            .execute_sql(
                "UPDATE watched_intents SET read_due_at = read_due_at - interval '5 minutes'",
            )
            .await;
        read_counts.push(count_reads().await);
    }
    assert_eq!(read_counts, [1, 1, 0, 1, 0, 0]);

    fixture.close_dispute(&booking, "won").await;
    assert_eq!(get_column(&fixture.reconcile().await, "event"), ["dispute.won"]);
    fixture.audit().await;
}

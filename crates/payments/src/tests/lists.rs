//! Tests of listing refunds, disputes, events and intents.

use std::assert_matches;

use roomnight_domain::payment::{DisputeStatus, ProviderEvent, ProviderRefundStatus};

use super::*;

fn list_response(data: &[Value], has_more: bool) -> ResponseTemplate {
    ok_response(json!({"object": "list", "data": data, "has_more": has_more}))
}

#[tokio::test]
async fn refunds_are_read_to_the_last_page_and_returned_oldest_first() {
    use ProviderRefundStatus::*;
    let mut without_intent = build_refund_json("re_3", "succeeded");
    without_intent["payment_intent"] = Value::Null;
    let fixture = Fixture::with_responses([
        list_response(
            &[
                build_refund_json("re_5", "something_new"),
                build_refund_json("re_4", "canceled"),
                without_intent,
            ],
            true,
        ),
        list_response(
            &[build_refund_json("re_2", "failed"), build_refund_json("re_1", "succeeded")],
            false,
        ),
    ])
    .await;

    let refunds = fixture.stripe.list_refunds(Some(&get_intent_id())).await.unwrap();

    let statuses: Vec<_> = refunds.iter().map(|refund| refund.status).collect();
    assert_eq!(statuses, [Succeeded, Failed, Failed, Pending]);
    let first = "GET /v1/refunds payment_intent=pi_1 limit=100";
    assert_eq!(fixture.format_requests().await, [first, &format!("{first} starting_after=re_3")]);
}

#[tokio::test]
async fn a_dispute_is_open_until_it_has_a_final_status() {
    use DisputeStatus::*;
    let statuses = ["something_new", "under_review", "lost", "warning_closed", "won"];
    let fixture = Fixture::with_responses([list_response(
        &statuses.map(|s| build_refund_json("dp_1", s)),
        false,
    )])
    .await;

    let disputes = fixture.stripe.list_disputes(None).await.unwrap();

    let statuses: Vec<_> = disputes.iter().map(|dispute| dispute.status).collect();
    assert_eq!(statuses, [Won, Won, Lost, Open, Open]);
}

#[tokio::test]
async fn a_closed_disputes_lost_amount_follows_its_balance_transactions() {
    use DisputeStatus::*;
    for (status, case_type, transactions, expected) in [
        ("prevented", "block", &[][..], (Won, 100)),
        ("prevented", "resolution", &[-100], (Lost, 100)),
        ("lost", "chargeback", &[-100], (Lost, 100)),
        ("won", "chargeback", &[-100], (Won, 100)),
        ("lost", "chargeback", &[-100, 100], (Won, 100)),
        // In the currency of the account's balance.
        ("lost", "chargeback", &[-200, 60], (Lost, 70)),
        ("won", "chargeback", &[-200, 60], (Lost, 70)),
    ] {
        let mut dispute = build_refund_json("dp_1", status);
        dispute["payment_method_details"] = json!({"card": {"case_type": case_type}});
        dispute["balance_transactions"] =
            transactions.iter().map(|it| json!({"amount": it})).collect();
        let fixture = Fixture::with_responses([list_response(&[dispute], false)]).await;

        let dispute = fixture.stripe.list_disputes(None).await.unwrap().remove(0);

        assert_eq!((dispute.status, dispute.amount.0), expected, "{status} {transactions:?}");
    }
}

#[tokio::test]
async fn irrelevant_events_are_skipped_and_still_advance_the_cursor() {
    let event = |id, kind, object| json!({"id": id, "type": kind, "data": {"object": object}});
    let events = [
        event("evt_3", "refund.failed", build_refund_json("re_1", "failed")),
        event("evt_2", "payment_intent.succeeded", json!({"id": "pi_1"})),
        event("evt_1", "customer.created", json!({})),
    ];
    let fixture = Fixture::with_responses([list_response(&events, true)]).await;

    let page = fixture.stripe.list_events(Timestamp::from_second(77).ok(), None).await.unwrap();

    assert_matches!(page.items[..], [ProviderEvent::Refund(_)]);
    assert_eq!(page.next.unwrap().as_str(), "evt_1");
    let sent = &fixture.format_requests().await[0];
    assert!(sent.contains(" types[]=refund.failed ") && sent.contains(" created[gte]=77 "));
}

#[tokio::test]
async fn only_roomnights_own_metadata_is_parsed() {
    let OperationRef { booking_id, operation_id } = Fixture::new().await.operation_ref;
    let roomnight_metadata = json!({"booking_id": booking_id, "operation_id": operation_id});
    let intents =
        [roomnight_metadata, json!({"booking_id": "1234"}), Value::Null].map(|metadata| {
            let mut intent = build_intent_json("succeeded");
            intent["metadata"] = metadata;
            intent
        });
    let fixture = Fixture::with_responses([list_response(&intents, false)]).await;

    let page = fixture.stripe.list_intents(None).await.unwrap();

    let tagged = page.items.iter().map(|intent| intent.metadata.map(|tag| tag.operation_id));
    assert_eq!(tagged.collect::<Vec<_>>(), [Some(Some(operation_id)), None, None]);
}

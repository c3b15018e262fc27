//! Tests of cancellation penalties, waivers and concurrent operations.

use serde_json::json;

use super::booking_fixture::*;
use crate::{
    booking::BookingStatus,
    fixtures::{from_json, parse_timestamp},
    inventory::InventoryUsage,
    payment::{Failure, ProviderRefundStatus},
    pricing::{Penalty, Price},
    types::{Amount, DomainError},
};

#[test]
fn the_latest_tier_reached_sets_the_penalty() {
    for (plan, nights, instant, penalty) in [
        ("flex", 3, "2027-07-03T17:59:59.999Z", 0),
        ("flex", 3, WEEK_BEFORE, 12000),
        ("flex", 3, "2027-07-09T17:59:59Z", 12000),
        ("flex", 3, DAY_BEFORE, 36000),
        ("free", 3, DAY_BEFORE, 0),
        ("third", 3, DEFAULT_NOW, 11999),
        ("fee", 3, DEFAULT_NOW, 15000),
        ("fee", 1, DEFAULT_NOW, 12000),
    ] {
        let mut fixture = BookingFixture::create_confirmed(&[plan], 0..nights).with_time(instant);
        let refund = i64::from(nights) * 12000 - penalty;

        let preview =
            fixture.booking.preview_cancellation(&from_json(json!({})), fixture.now).unwrap();
        fixture.cancel_booking(json!({}));

        let account = fixture.booking.get_account();
        assert_eq!((preview.penalty.0, preview.refund.0), (penalty, refund), "{plan} {instant}");
        assert_eq!((account.penalty, account.refund_due), (preview.penalty, preview.refund));
        fixture.assert_account_equation();
    }
}

#[test]
fn a_cancellation_is_priced_at_request_time_and_is_idempotent() {
    let mut fixture =
        BookingFixture::create_confirmed(&["flex"], 0..3).with_time("2027-07-03T17:59:59Z");
    let id = fixture.request_cancellation(json!({})).unwrap().unwrap();

    fixture.booking.apply_cancellation(id, parse_timestamp(DAY_BEFORE));
    let cancelled = fixture.booking.clone();
    fixture.booking.apply_cancellation(id, parse_timestamp(DAY_BEFORE));

    assert_eq!(fixture.request_cancellation(json!({"by": "hotel"})), Ok(None));
    assert_eq!(fixture.booking, cancelled);
    fixture.assert_account(json!({"paid": 36000, "refund_due": 36000}));
}

#[test]
fn a_waiver_covers_its_own_rooms_and_the_hotel_waives_every_penalty() {
    for (request, penalty) in
        [(json!({}), 72000), (json!({"waive_penalty": true}), 36000), (json!({"by": "hotel"}), 0)]
    {
        let mut fixture =
            BookingFixture::create_confirmed(&["flex", "flex"], 0..3).with_time(DAY_BEFORE);
        fixture.cancel_booking(json!({"room_ids": [fixture.get_room_id(0)]}));
        assert_eq!(
            (fixture.booking.status, fixture.booking.version),
            (BookingStatus::Confirmed, 2)
        );

        fixture.cancel_booking(request);

        let account = fixture.booking.get_account();
        assert_eq!((account.penalty.0, account.refund_due.0), (penalty, 72000 - penalty));
        assert_eq!(fixture.booking.get_inventory_usage(), InventoryUsage::default());
    }
}

#[test]
fn max_penalty_rejects_only_a_higher_penalty() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(WEEK_BEFORE);

    let error = fixture.request_cancellation(json!({"max_penalty": 11999}));
    fixture.cancel_booking(json!({"max_penalty": 12000}));

    assert_eq!(error, Err(DomainError::PenaltyChanged { penalty: Amount(12000) }));
    fixture.assert_account(json!({"penalty": 12000, "paid": 36000, "refund_due": 24000}));
}

#[test]
fn a_cancellation_abandons_an_open_payment_without_a_penalty() {
    let mut fixture = BookingFixture::create_pending(&["fee"], 0..3);

    fixture.cancel_booking(json!({}));
    fixture.complete_payment(fixture.booking.operations[0].id);

    assert_eq!(fixture.booking.status, BookingStatus::Released);
    assert_eq!(fixture.booking.operations[0].failure, Some(Failure::OperationAbandoned));
    assert_eq!(fixture.booking.entries, []);
}

#[test]
fn a_cancellation_waits_for_a_pinned_payment_and_is_priced_after_it() {
    use BookingStatus::*;
    for (max_penalty, status, refund) in [(15000, Cancelled, 21000), (0, Confirmed, 0)] {
        let mut fixture = BookingFixture::create_pending(&["fee"], 0..3);
        let payment = fixture.booking.operations[0].id;
        fixture.pin_operation(payment);
        let id =
            fixture.request_cancellation(json!({"max_penalty": max_penalty})).unwrap().unwrap();
        fixture.booking.apply_cancellation(id, fixture.now);
        assert_eq!(fixture.booking.status, PendingPayment);

        fixture.complete_payment(payment);
        fixture.booking.apply_cancellation(id, fixture.now);

        assert_eq!(
            (fixture.booking.status, fixture.booking.get_account().refund_due.0),
            (status, refund)
        );
        assert!(fixture.booking.find_operation(id).unwrap().is_finished());
    }
}

#[test]
fn a_pending_cancellation_blocks_other_commands() {
    let mut fixture = BookingFixture::create_confirmed(&["free", "free"], 0..3);
    fixture.request_refund(100).unwrap();
    fixture.send_refunds(ProviderRefundStatus::Failed);
    let quote = fixture.quote_change(build_stay_json(0..4)).unwrap();

    fixture.request_cancellation(json!({"room_ids": [fixture.get_room_id(0)]})).unwrap();

    for error in [
        fixture.request_cancellation(json!({})).err(),
        fixture.request_modification(&quote).err(),
        fixture.request_refund(1).err(),
        fixture.apply_credit(1).err(),
        fixture.retry_refund(0).err(),
        fixture.settle_refund(0).err(),
    ] {
        assert_eq!(error, Some(DomainError::OperationInProgress));
    }
}

#[test]
fn penalties_exclude_taxes_collected_at_the_hotel() {
    let BookingFixture { booking, .. } = BookingFixture::create_confirmed(&["flex"], 0..3);
    let mut room = booking.rooms[0].clone();
    room.taxes =
        from_json(json!([{"code": "city", "amount": 2400, "included": true, "collect": "hotel"}]));

    assert_eq!(
        Penalty::Nights(1).compute_amount(room.get_base_price(), &room.nights, booking.currency),
        Amount(11200)
    );
    assert_eq!(Price::from_rooms(&[room]).base(), Amount(33600));
}

#[test]
fn a_hotel_cancellation_with_room_ids_waives_earlier_penalties() {
    let mut fixture =
        BookingFixture::create_confirmed(&["flex", "flex"], 0..3).with_time(DAY_BEFORE);
    fixture.cancel_booking(json!({"room_ids": [fixture.get_room_id(0)]}));

    fixture.cancel_booking(json!({"room_ids": [fixture.get_room_id(1)], "by": "hotel"}));

    fixture.assert_account(json!({"paid": 72000, "refund_due": 72000}));
}

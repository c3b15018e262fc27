//! Applies the model's actions to the real ledger. It makes the transitions that the activities
//! make, with fabricated provider replies.

use jiff::{ToSpan, civil::Date};
use roomnight_domain::{
    booking::Booking,
    payment::{
        Failure, Intent, IntentMetadata, IntentStatus, ProviderRefund, ProviderRefundStatus,
    },
    pricing::Quote,
    types::{Amount, BookingId, Caller, DomainError, OperationId, Timestamp},
};
use roomnight_ledger::{CommandResult, Error, Ledger, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    commands::*,
    rules::{Nights, Rejection, Summary},
};
use crate::support::*;

const EXPIRE_SQL: &str = "
    WITH late AS (UPDATE operations SET deadline = now() WHERE booking_id = $1 AND deadline IS NOT NULL)
    UPDATE bookings SET hold_expires_at = now(), payment_deadline = now(),
        lapses_at = CASE WHEN lapses_at IS NOT NULL THEN now() END
    WHERE id = $1";

pub struct LedgerDriver<'a> {
    app: &'a TestApi,
    ledger: &'a Ledger,
    caller: Caller,
    hotel: String,
    first_night: Date,
    bookings: Vec<BookingId>,
}

fn from_json<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

impl<'a> LedgerDriver<'a> {
    pub async fn new(app: &'a TestApi) -> Self {
        let [(_, price), (suite, suite_price)] = ROOM_TYPES;
        let hotel = app.build_hotel().rooms(ROOMS as u32).price(price).days(NIGHTS as i64 + 5);
        let hotel =
            hotel.plan_setting("cancellation", json!([{"penalty": {"amount": PENALTY_PER_ROOM}}]));
        let hotel = hotel.create().await;
        hotel.add_room_type(suite, ROOMS as u32, suite_price).await;
        let (ledger, first_night) = (app.ledger(), date_from_today(2).parse().unwrap());
        let caller = app.authenticate_client(app).await;
        Self { app, ledger, caller, hotel: hotel.code, first_night, bookings: Vec::new() }
    }

    pub async fn apply(&mut self, action: Action) -> Result<(), Rejection> {
        self.try_apply(action).await.map_err(|error| match error {
            Error::Refused(DomainError::InventoryUnavailable { .. }) => Rejection::SoldOut,
            Error::Refused(DomainError::CapacityBelowSold { .. }) => Rejection::BelowSold,
            Error::Refused(DomainError::InvalidState(_)) => Rejection::WrongState,
            Error::Refused(DomainError::OperationInProgress) => Rejection::InProgress,
            Error::Refused(DomainError::HoldExpired) => Rejection::HoldExpired,
            Error::Refused(DomainError::RefundExceedsPaid { .. }) => Rejection::ExceedsPaid,
            error => panic!("{action:?}: {error}"),
        })
    }

    async fn try_apply(&mut self, action: Action) -> Result<()> {
        let (ledger, caller) = (self.ledger, &self.caller);
        let key = &from_json(json!(uuid::Uuid::new_v4()));
        let (id, booking_action) = match action {
            Action::On(index, booking_action) => (self.bookings[index], booking_action),
            Action::Hold { stay, rooms, guest } => {
                let rooms = vec![Hotel::build_room(ROOM_TYPES[stay.room_type].0); rooms as usize];
                let guest = guest.map(|guest| format!("guest-{guest}"));
                let quote =
                    self.create_quote(stay, json!({"guest_ref": guest, "rooms": rooms})).await?;
                let id = send_twice(async || ledger.hold(caller, key, quote.id).await).await?;
                self.bookings.push(id);
                return Ok(());
            }
            Action::Capacity { stay: Stay { room_type, first_night, nights }, rooms } => {
                let update = json!({
                    "room_type": ROOM_TYPES[room_type].0, "rooms": rooms,
                    "from": self.get_date(first_night), "through": self.get_date(first_night + nights - 1),
                });
                let updates = from_json(json!({"updates": [update]}));
                return ledger
                    .hotel_config()
                    .update_inventory(caller, &from_json(json!(self.hotel)), &updates)
                    .await
                    .map(drop);
            }
        };
        match booking_action {
            BookingAction::Release => drop(ledger.release(caller, id).await?),
            BookingAction::Expire => self.app.update_rows(&id.to_string(), EXPIRE_SQL).await,
            BookingAction::Step(operation, step) => self.apply_step(id, operation, step).await?,
            BookingAction::Pay => {
                let guest = json!({"name": "Test Guest", "email": "guest@example.com"});
                let request = from_json(
                    json!({"hold_id": id, "guest": guest, "payment_method": "pm_card_visa"}),
                );
                send_twice(async || ledger.book(caller, key, &request).await).await?;
            }
            BookingAction::Change(stay) => {
                let (booking, room_type) =
                    (ledger.load_booking(id).await?.booking, ROOM_TYPES[stay.room_type].0);
                let rooms =
                    booking.rooms.iter().map(|room| json!({"id": room.id, "room_type": room_type}));
                let quote = self
                    .create_quote(stay, json!({"booking_id": id, "rooms": Vec::from_iter(rooms)}))
                    .await?;
                let request =
                    from_json(json!({"quote_id": quote.id, "payment_method": "pm_card_visa"}));
                send_twice(async || ledger.modify(caller, key, id, &request).await).await?;
            }
            BookingAction::Cancel => {
                send_twice(async || ledger.cancel(caller, key, id, &from_json(json!({}))).await)
                    .await?;
            }
            BookingAction::Refund(amount) => {
                let goodwill = from_json(json!({"amount": amount, "reason": "a gesture"}));
                send_twice(async || ledger.refund(caller, key, id, &goodwill).await).await?;
            }
        }
        Ok(())
    }

    async fn apply_step(&self, id: BookingId, operation: usize, step: Step) -> Result<()> {
        let take = |step| {
            self.ledger.apply_activity_transition(id, move |booking, now| {
                take_step(booking, booking.operations[operation].id, step, now);
            })
        };
        match take(step).await {
            Err(Error::Refused(DomainError::InventoryUnavailable { .. })) if step == Step::Pin => {
                take(Step::TimeOut).await
            }
            taken => taken,
        }
        .map(drop)
    }

    async fn create_quote(&self, stay: Stay, mut request: Value) -> Result<Quote> {
        request["hotel"] = json!(self.hotel);
        request["check_in"] = json!(self.get_date(stay.first_night));
        request["check_out"] = json!(self.get_date(stay.first_night + stay.nights));
        self.ledger.quote(&self.caller, &from_json(request)).await
    }

    fn get_date(&self, night: usize) -> Date {
        self.first_night + (night as i64).days()
    }

    pub async fn get_nights(&self) -> Nights {
        let range =
            from_json(json!({"from": self.get_date(0), "through": self.get_date(NIGHTS - 1)}));
        let nights = self
            .ledger
            .hotel_config()
            .list_nights(&self.caller, &from_json(json!(self.hotel)), range)
            .await
            .unwrap();
        nights.iter().map(|night| (night.sellable, night.held, night.confirmed)).collect()
    }

    pub async fn get_summary(&self, index: usize) -> Summary {
        let booking = self.ledger.get_booking(&self.caller, self.bookings[index]).await.unwrap();
        assert_eq!(roomnight_audit::check_booking_invariants(&booking), []);
        let account = booking.get_account();
        Summary {
            status: booking.status,
            operations: booking.operations.iter().map(|operation| operation.state).collect(),
            paid: account.paid.0,
            refunded: account.refunded.0,
            refund_due: account.refund_due.0,
        }
    }
}

/// Sends an accepted request again under its key, which the model expects to change nothing.
async fn send_twice(request: impl AsyncFn() -> Result<CommandResult>) -> Result<BookingId> {
    let (first, again) = (request().await?, request().await.unwrap());
    assert_eq!((again.is_replay, again.operation_id), (true, first.operation_id));
    Ok(again.snapshot.booking.id)
}

fn take_step(booking: &mut Booking, id: OperationId, step: Step, now: Timestamp) {
    let amount = booking.find_payment(id).map_or(Amount::ZERO, |payment| payment.amount);
    if matches!(step, Step::Prompt | Step::Pin | Step::Decline) {
        let (status, currency) = (IntentStatus::Unconfirmed, booking.currency);
        let intent = Intent {
            id: from_json(json!(format!("pi_{id}"))),
            status,
            currency,
            amount,
            last4: None,
            saved_card: None,
            metadata: None,
        };
        booking.attach_intent(id, &intent, now);
    }
    let unsent: Vec<_> = booking.list_unsent_refunds(id).cloned().collect();
    match step {
        Step::Prompt => booking.mark_waiting(id, Some("http://127.0.0.1/prompt"), now),
        Step::Pin => booking.pin_operation(id, now),
        Step::Decline => booking.abandon_and_update_status(
            id,
            Failure::PaymentDeclined { decline_code: "no".into() },
            now,
        ),
        Step::TimeOut => booking.abandon_and_update_status(id, Failure::HoldExpired, now),
        Step::Capture => booking.complete_capture(id, amount, now),
        Step::FailCapture => booking.fail_capture(id, now),
        Step::Void => booking.complete_void(id, Amount::ZERO, now),
        Step::FreeRooms => booking.apply_cancellation(id, now),
        Step::FailRefund => {
            unsent
                .iter()
                .for_each(|refund| booking.record_refund_rejection(id, refund.id, "no", now));
            booking.finish_refund_operation(id);
        }
        Step::SendRefund => {
            for refund in unsent {
                let payment =
                    booking.payments.iter().find(|payment| payment.id == refund.payment_id);
                let sent = ProviderRefund {
                    id: from_json(json!(format!("re_{}", refund.id))),
                    intent_id: payment.unwrap().provider_id.clone().unwrap(),
                    amount: refund.amount,
                    status: ProviderRefundStatus::Succeeded,
                    failure_reason: None,
                    metadata: Some(IntentMetadata {
                        booking_id: Some(booking.id),
                        operation_id: Some(id),
                        refund_id: Some(refund.id),
                    }),
                };
                booking.reconcile_refunds(&[sent], now);
            }
            booking.finish_refund_operation(id);
        }
    }
}

//! A test fixture: one booking at one hotel, with a manual clock and a fake payment provider.

use std::{ops::Range, sync::LazyLock};

use serde_json::{Value, json};

pub use crate::fixtures::{DEFAULT_NOW, build_room_json, build_stay_json, get_night_date};
use crate::{
    booking::{Account, Booking, CaseKind, ChangePrice, Goodwill, Payment, Refund, RefundStatus},
    fixtures::{build_catalogue, build_principal, from_json, parse_timestamp},
    payment::{
        Dispute, DisputeStatus, Intent, IntentDetails, IntentMetadata, IntentStatus, OperationKind,
        ProviderRefund, ProviderRefundStatus,
    },
    pricing::{Catalogue, Price, Quote},
    types::{Actor, Amount, DomainError, OperationId, RoomId, Timestamp},
};

/// The cancellation deadlines of the `flex` plan for a stay from night 0. The penalty is one night
/// from `WEEK_BEFORE`, and the full price from `DAY_BEFORE`.
pub const WEEK_BEFORE: &str = "2027-07-03T18:00:00Z";
pub const DAY_BEFORE: &str = "2027-07-09T18:00:00Z";

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let plans = json!({
        "flex": {"name": "Flex", "cancellation": [
            {"days_before": 7, "at": "18:00", "penalty": {"nights": 1}},
            {"days_before": 1, "at": "18:00", "penalty": {"percent": "100"}},
        ]},
        "free": {"name": "Free"},
        "third": {"name": "Third", "cancellation": [{"penalty": {"percent": "33.33"}}]},
        "fee": {"name": "Fee", "cancellation": [{"penalty": {"amount": 15000}}]},
        "fixed": {"name": "Fixed", "modifiable": false},
        "deposit": {"name": "Deposit", "payment": {"type": "deposit", "percent": "30"}},
        "week": {"name": "Week", "payment": {"type": "deposit", "percent": "30", "balance": {"days_before": 7}}},
        "arrival": {"name": "Arrival", "payment": {"type": "pay_at_hotel", "balance": "check_in"}},
    });
    build_catalogue(plans, json!({}))
});

pub fn build_staff_actor() -> Actor {
    from_json(json!({"actor": "desk"}))
}

#[derive(Clone)]
pub struct BookingFixture {
    pub catalogue: Catalogue,
    pub booking: Booking,
    pub now: Timestamp,
    /// Every refund that the fake provider has made, in its current status.
    pub provider_refunds: Vec<ProviderRefund>,
    pub disputes: Vec<Dispute>,
}

impl BookingFixture {
    /// Creates a booking with one `std` room on each of `plans`, whose payment is still `Open`.
    pub fn create_pending(plans: &[&str], nights: Range<i32>) -> Self {
        Self::create_pending_from(CATALOGUE.clone(), plans, nights)
    }

    fn create_pending_from(catalogue: Catalogue, plans: &[&str], nights: Range<i32>) -> Self {
        let now = parse_timestamp(DEFAULT_NOW);
        let mut request = build_stay_json(nights);
        request["rooms"] = plans.iter().map(|plan| build_room_json("std", plan)).collect();
        let quote = catalogue.quote(&build_principal(), &from_json(request), None).unwrap();
        let mut booking = Booking::create_hold(&quote, &build_staff_actor(), now).unwrap();
        let guest = json!({"name": "Test Guest", "email": "guest@example.com"});
        let payment = from_json(json!({"guest": guest, "payment_method": "pm_card_visa"}));
        booking.pay_for_hold(&payment, &build_staff_actor(), now).unwrap();
        Self { catalogue, booking, now, provider_refunds: Vec::new(), disputes: Vec::new() }
    }

    pub fn create_confirmed(plans: &[&str], nights: Range<i32>) -> Self {
        Self::create_confirmed_at_rate(None, plans, nights)
    }

    /// Creates a confirmed booking. If `rate` is set, it is the price of every night.
    pub fn create_confirmed_at_rate(rate: Option<i64>, plans: &[&str], nights: Range<i32>) -> Self {
        let mut catalogue = CATALOGUE.clone();
        rate.into_iter().for_each(|rate| set_rates(&mut catalogue, rate));
        let mut fixture = Self::create_pending_from(catalogue, plans, nights);
        fixture.complete_payment(fixture.booking.operations[0].id);
        fixture
    }

    pub fn with_time(mut self, instant: &str) -> Self {
        self.now = parse_timestamp(instant);
        self
    }

    pub fn set_rates(&mut self, amount: i64) {
        set_rates(&mut self.catalogue, amount);
    }

    pub fn pin_operation(&mut self, id: OperationId) {
        if let Some(payment) = self.booking.find_payment(id) {
            let intent =
                self.build_intent(format!("pi_{}", self.booking.payments.len()), payment.amount);
            self.booking.attach_intent(id, &intent, self.now);
        }
        self.booking.pin_operation(id, self.now);
    }

    pub fn complete_payment(&mut self, id: OperationId) {
        self.pin_operation(id);
        let amount = self
            .booking
            .find_payment(id)
            .map_or(Amount::ZERO, |it| it.get_provider_amount(self.booking.currency).0);
        self.booking.complete_capture(id, amount, self.now);
    }

    pub fn request_cancellation(
        &mut self,
        request: Value,
    ) -> Result<Option<OperationId>, DomainError> {
        self.apply_transition(|booking, now| {
            booking.request_cancellation(&from_json(request), &build_staff_actor(), now)
        })
    }

    pub fn cancel_booking(&mut self, request: Value) {
        if let Some(id) = self.request_cancellation(request).unwrap() {
            self.booking.apply_cancellation(id, self.now);
        }
    }

    pub fn quote_change(&self, change: Value) -> Result<Quote, DomainError> {
        let catalogue = Catalogue { now: self.now, ..self.catalogue.clone() };
        catalogue.quote_change(&build_principal(), &from_json(change), &self.booking)
    }

    pub fn request_modification(&mut self, quote: &Quote) -> Result<OperationId, DomainError> {
        let request = from_json(json!({"quote_id": quote.id, "payment_method": "pm_card_visa"}));
        self.apply_transition(|booking, now| {
            booking.request_modification(quote, &request, &build_staff_actor(), now)
        })
    }

    /// Quotes and completes a modification. Returns the quoted `[amount_due, refund, penalty]`.
    pub fn modify_booking(&mut self, change: Value) -> [i64; 3] {
        let quote = self.quote_change(change).unwrap();
        let id = self.request_modification(&quote).unwrap();
        self.complete_payment(id);
        let ChangePrice { amount_due, refund, penalty } = quote.change.unwrap().price;
        [amount_due.0, refund.0, penalty.0]
    }

    pub fn request_refund(&mut self, amount: i64) -> Result<OperationId, DomainError> {
        self.apply_transition(|booking, now| {
            booking.request_goodwill_refund(&build_goodwill(amount), &build_staff_actor(), now)
        })
    }

    pub fn apply_credit(&mut self, amount: i64) -> Result<(), DomainError> {
        self.apply_transition(|booking, now| {
            booking.apply_goodwill_credit(&build_goodwill(amount), &build_staff_actor(), now)
        })
    }

    pub fn retry_refund(&mut self, refund_index: usize) -> Result<OperationId, DomainError> {
        let id = self.booking.refunds[refund_index].id;
        self.apply_transition(|booking, now| booking.retry_refund(id, &build_staff_actor(), now))
    }

    pub fn settle_refund(&mut self, refund_index: usize) -> Result<(), DomainError> {
        let (id, settlement) =
            (self.booking.refunds[refund_index].id, json!({"reference": "wire 7"}));
        self.apply_transition(|booking, now| {
            booking.settle_refund(id, &from_json(settlement), &build_staff_actor(), now)
        })
    }

    /// Applies `transition`, and discards its changes if it returns an error, as the ledger does.
    pub fn apply_transition<T>(
        &mut self,
        transition: impl FnOnce(&mut Booking, Timestamp) -> Result<T, DomainError>,
    ) -> Result<T, DomainError> {
        let mut booking = self.booking.clone();
        transition(&mut booking, self.now).inspect(|_| self.booking = booking)
    }

    /// Runs every refund operation to completion. The fake provider rejects a refund of a disputed
    /// payment, and one that exceeds the payment's refundable amount.
    pub fn send_refunds(&mut self, status: ProviderRefundStatus) {
        for refund in self.booking.refunds.clone().into_iter().filter(Refund::is_unsent) {
            let operation_id = refund.operation_id.unwrap();
            let payment = self.booking.payments.iter().position(|it| it.id == refund.payment_id);
            let payment = payment.unwrap();
            if refund.amount > self.get_refundable_amount(payment) {
                self.booking.record_refund_rejection(operation_id, refund.id, "refused", self.now);
                continue;
            }
            let (booking_id, refund_id) = (Some(self.booking.id), Some(refund.id));
            let metadata =
                IntentMetadata { booking_id, operation_id: Some(operation_id), refund_id };
            let report =
                self.create_provider_refund(payment, refund.amount, status, Some(metadata));
            self.booking.reconcile_refunds(&[report], self.now);
        }
        for operation in self.booking.operations.clone() {
            if operation.get_kind() == OperationKind::Refund {
                self.booking.finish_refund_operation(operation.id);
            }
        }
    }

    pub fn get_refundable_amount(&self, payment_index: usize) -> Amount {
        let details = self.get_intent_details(payment_index);
        let is_undisputed = details.disputes.iter().all(|it| it.status == DisputeStatus::Won);
        if is_undisputed { details.get_outstanding_amount() } else { Amount::ZERO }
    }

    /// Creates a refund at the fake provider. Without `refund_metadata`, it is a dashboard refund.
    pub fn create_provider_refund(
        &mut self,
        payment_index: usize,
        amount: Amount,
        status: ProviderRefundStatus,
        refund_metadata: Option<IntentMetadata>,
    ) -> ProviderRefund {
        let id = format!("re_{}", self.provider_refunds.len()).parse().unwrap();
        let intent_id = self.get_intent_details(payment_index).intent.id;
        let refund = ProviderRefund {
            id,
            intent_id,
            amount,
            status,
            failure_reason: None,
            metadata: refund_metadata,
        };
        self.provider_refunds.push_mut(refund).clone()
    }

    pub fn refund_in_dashboard(&mut self, payment_index: usize, amount: i64) {
        self.create_provider_refund(
            payment_index,
            Amount(amount),
            ProviderRefundStatus::Succeeded,
            None,
        );
        self.reconcile_payments();
    }

    pub fn report_dispute(&mut self, payment_index: usize, amount: i64, status: DisputeStatus) {
        let id = format!("dp_{payment_index}").parse().unwrap();
        let intent_id = self.get_intent_details(payment_index).intent.id;
        self.disputes.retain(|dispute| dispute.id != id);
        self.disputes.push(Dispute { id, intent_id, amount: Amount(amount), status });
        self.reconcile_payments();
    }

    pub fn build_intent(&self, id: String, amount: Amount) -> Intent {
        let (status, currency) = (IntentStatus::Captured(amount), self.booking.currency);
        let saved_as = Some(from_json(json!({"customer": "cus_1", "method": "pm_1"})));
        Intent {
            id: id.parse().unwrap(),
            status,
            currency,
            amount,
            last4: None,
            saved_card: saved_as,
            metadata: None,
        }
    }

    pub fn get_intent_details(&self, payment_index: usize) -> IntentDetails {
        let Payment { provider_id, amount, .. } = &self.booking.payments[payment_index];
        let id = provider_id.as_ref().unwrap();
        IntentDetails {
            intent: self.build_intent(id.to_string(), *amount),
            refunds: self
                .provider_refunds
                .iter()
                .filter(|it| it.intent_id == *id)
                .cloned()
                .collect(),
            disputes: self.disputes.iter().filter(|it| it.intent_id == *id).cloned().collect(),
        }
    }

    pub fn reconcile_payments(&mut self) {
        for payment_index in 0..self.booking.payments.len() {
            assert!(self.booking.reconcile(&self.get_intent_details(payment_index), self.now));
        }
    }

    pub fn get_room_id(&self, room_index: usize) -> RoomId {
        self.booking.rooms[room_index].id
    }

    /// Asserts the account equation, and that the totals equal `expected`. Omitted totals must be
    /// zero.
    #[track_caller]
    pub fn assert_account(&self, expected: Value) {
        self.assert_account_equation();
        let mut account = json!(self.booking.get_account());
        account.as_object_mut().unwrap().retain(|_, amount| amount != 0);
        assert_eq!(account, expected);
    }

    #[track_caller]
    pub fn assert_account_equation(&self) {
        let account @ Account { penalty, credited, paid, refunded, refund_due, balance_due } =
            self.booking.get_account();
        let Price { total, due_at_hotel } = Price::from_rooms(&self.booking.rooms);
        assert_eq!(
            (total.0 - due_at_hotel.0 + penalty.0 - credited.0).max(0),
            paid.0 - refunded.0 - refund_due.0 + balance_due.0,
            "{account:?}"
        );
        assert!(refund_due.min(balance_due) >= Amount::ZERO, "{account:?}");
    }

    /// Returns each refund's payment index, amount and status.
    pub fn list_refunds(&self) -> Vec<(usize, i64, RefundStatus)> {
        let payment = |id| self.booking.payments.iter().position(|it| it.id == id).unwrap();
        let refunds = self.booking.refunds.iter();
        refunds.map(|it| (payment(it.payment_id), it.amount.0, it.status)).collect()
    }

    pub fn list_case_kinds(&self) -> Vec<CaseKind> {
        self.booking.list_problems().iter().map(|problem| problem.kind).collect()
    }
}

fn set_rates(catalogue: &mut Catalogue, amount: i64) {
    catalogue.edit_config(|config| {
        let prices = config.room_types.values_mut().flat_map(|it| it.base_prices.values_mut());
        prices.for_each(|price| *price = Amount(amount));
    });
}

fn build_goodwill(amount: i64) -> Goodwill {
    from_json(json!({"amount": amount, "reason": "noise"}))
}

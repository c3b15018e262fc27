//! The `Payment` and `Card` types, and the creation of an operation's payment.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, Room};
use crate::{
    hotel::PaymentTerms,
    payment::{Dispute, Exchange},
    pricing::require_field,
    types::{
        Amount, Currency, DomainError, OperationId, PaymentId, PaymentMethod, ProviderId,
        ReturnUrl, ShortText,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    Pending,
    Authorized,
    Captured,
    Voided,
    Failed,
}

/// One attempt to take money. A payment with an `amount` of zero only saves a card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payment {
    pub id: PaymentId,
    /// The operation that is processing it, or processed it last. `None` for an external payment.
    pub operation_id: Option<OperationId>,
    pub status: PaymentStatus,
    pub amount: Amount,
    pub exchange: Option<Exchange>,
    pub created_at: Timestamp,
    /// The id of the only intent that may be confirmed for this payment.
    pub provider_id: Option<ProviderId>,
    pub last4: Option<String>,
    /// How an external payment was made, such as a receipt number.
    pub reference: Option<ShortText>,
    /// Cleared when the payment leaves `Pending`.
    pub card: Option<Card>,
    /// Dispute amounts are in the booking's currency.
    pub disputes: Vec<Dispute>,
}

/// The parameters for charging a guest's card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub method: PaymentMethod,
    pub usage: CardUsage,
    pub return_url: Option<ReturnUrl>,
    /// The URL at which the guest completes 3-D Secure.
    pub redirect_url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CardUsage {
    Once,
    /// The card becomes the booking's saved card once it is authorized. The value holds the
    /// provider's ids for it, and is set when the intent is attached.
    ToSave(Option<SavedCard>),
    Saved {
        customer: ProviderId,
    },
}

/// A card that the provider stores for off-session charges.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedCard {
    pub customer: ProviderId,
    pub method: PaymentMethod,
    pub last4: Option<String>,
}

impl SavedCard {
    pub(super) fn to_card(&self, return_url: Option<ReturnUrl>) -> Card {
        let usage = CardUsage::Saved { customer: self.customer.clone() };
        Card { method: self.method.clone(), usage, return_url, redirect_url: None }
    }
}

impl Card {
    /// Whether the card is charged while the guest is not present to authenticate.
    pub fn is_off_session(&self) -> bool {
        matches!(self.usage, CardUsage::Saved { .. }) && self.return_url.is_none()
    }
}

impl Payment {
    pub fn is_card_setup(&self) -> bool {
        self.amount == Amount::ZERO
    }

    /// Whether the payment was taken outside the provider, which therefore cannot refund it.
    pub fn is_external(&self) -> bool {
        self.operation_id.is_none()
    }

    /// Returns the amount and the currency in which the provider charges this payment.
    pub fn get_provider_amount(&self, booking_currency: Currency) -> (Amount, Currency) {
        self.exchange.map_or((self.amount, booking_currency), |it| {
            (it.provider_amount, it.provider_currency)
        })
    }

    /// Converts `provider_amount`, a part of this payment in the provider's currency, to the
    /// booking's currency.
    pub fn convert_to_booking_currency(&self, provider_amount: Amount) -> Amount {
        self.exchange.map_or(provider_amount, |exchange| {
            self.amount.prorate(provider_amount, exchange.provider_amount)
        })
    }

    /// Sets `status` and clears `card`, which is needed only while the payment is pending.
    pub(super) fn set_result(&mut self, status: PaymentStatus) {
        self.status = status;
        self.card = None;
    }
}

/// The fields of a request that choose the card.
pub(super) struct PaymentOptions<'a> {
    pub method: &'a Option<PaymentMethod>,
    pub return_url: &'a Option<ReturnUrl>,
    pub saves_card: bool,
}

impl Booking {
    /// Returns the payment of operation `id`, if it has one.
    pub fn find_payment(&self, id: OperationId) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.operation_id == Some(id))
    }

    pub(super) fn find_payment_mut(&mut self, id: OperationId) -> Option<&mut Payment> {
        self.payments.iter_mut().find(|payment| payment.operation_id == Some(id))
    }

    /// Whether `rooms` have payment terms that require a saved card, and the booking has none.
    pub fn needs_saved_card(&self, rooms: &[Room]) -> bool {
        let needs_card = |room: &Room| {
            room.is_active()
                && room.get_base_price().is_positive()
                && room.terms.payment != PaymentTerms::Prepaid {}
        };
        self.saved_card.is_none() && rooms.iter().any(needs_card)
    }

    /// Adds a payment to the operation, unless there is no amount to charge and no card to save. It
    /// uses `method`, or the saved card if `method` is `None`.
    pub(super) fn create_payment(
        &mut self,
        operation_id: OperationId,
        amount: Amount,
        PaymentOptions { method, return_url, saves_card }: PaymentOptions,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        if !amount.is_positive() && !saves_card {
            return Ok(());
        }
        self.require_below_decline_limit(now)?;
        let usage = if saves_card { CardUsage::ToSave(None) } else { CardUsage::Once };
        let requested_card = method.clone().map(|method| Card {
            method,
            usage,
            return_url: return_url.clone(),
            redirect_url: None,
        });
        let saved = self.saved_card.as_ref().filter(|_| !saves_card);
        let card = requested_card.or_else(|| saved.map(|saved| saved.to_card(return_url.clone())));
        let card = require_field("payment_method", card)?;
        self.add_payment(Some(operation_id), amount, now).card = Some(card);
        Ok(())
    }

    pub(super) fn add_payment(
        &mut self,
        operation_id: Option<OperationId>,
        amount: Amount,
        now: Timestamp,
    ) -> &mut Payment {
        self.payments.push_mut(Payment {
            id: PaymentId::new(self.id.hotel(), now),
            operation_id,
            status: PaymentStatus::Pending,
            amount,
            exchange: None,
            created_at: now,
            provider_id: None,
            last4: None,
            reference: None,
            card: None,
            disputes: Vec::new(),
        })
    }
}

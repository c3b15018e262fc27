//! Creates refunds.

use roomnight_domain::{
    booking::Refund,
    payment::{OperationRef, ProviderRefund},
    types::{Currency, ProviderId},
};

use crate::{
    Error, Stripe,
    objects::{RefundObject, StripeObject},
    units::to_stripe,
};

impl Stripe {
    /// Creates a refund under an idempotency key that never changes, since two keys would refund
    /// twice. Stripe expires keys after a day, so check [`Stripe::list_refunds`] for the refund
    /// first.
    pub async fn create_refund(
        &self,
        operation_ref: OperationRef,
        refund: &Refund,
        intent_id: &ProviderId,
        currency: Currency,
    ) -> Result<ProviderRefund, Error> {
        let currency = refund.exchange.map_or(currency, |exchange| exchange.provider_currency);
        let form = [
            ("payment_intent", intent_id.as_str()),
            ("amount", &to_stripe(refund.get_provider_amount(), currency)?.to_string()),
            ("metadata[booking_id]", &operation_ref.booking_id.to_string()),
            ("metadata[operation_id]", &operation_ref.operation_id.to_string()),
            ("metadata[refund_id]", &refund.id.to_string()),
        ];
        let key = format!("refund:{}:{}", refund.id, operation_ref.operation_id);
        self.post::<RefundObject>("refund", "refunds", &key, &form).await.result?.try_into_domain()
    }
}

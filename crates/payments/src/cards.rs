//! Saves cards: creates customers, and setup intents, which save a card without charging it.

use roomnight_domain::{
    payment::{Intent, OperationRef},
    types::ProviderId,
};
use serde::Deserialize;

use crate::{
    Error, Stripe,
    objects::{IntentObject, StripeObject},
    transport::Form,
};

/// Whether `id` is a setup intent's. Setup intents are confirmed, read and cancelled like payment
/// intents, so the same code handles both.
pub(crate) fn is_setup_intent(id: &ProviderId) -> bool {
    id.as_str().starts_with("seti_")
}

#[derive(Deserialize)]
struct Customer {
    id: ProviderId,
}

impl Stripe {
    /// Creates a customer for one card. It contains none of the guest's data.
    pub(crate) async fn create_customer(
        &self,
        operation_ref: OperationRef,
    ) -> Result<ProviderId, Error> {
        let form = [
            ("metadata[booking_id]", &*operation_ref.booking_id.to_string()),
            ("metadata[operation_id]", &operation_ref.operation_id.to_string()),
        ];
        let key = format!("customer:{}", operation_ref.operation_id);
        Ok(self.create_object::<Customer>("customers", &key, &form).await?.id)
    }

    pub(crate) async fn create_setup_intent(
        &self,
        key: &str,
        form: &Form<'_>,
    ) -> Result<Intent, Error> {
        let form = [form, &[("usage", "off_session")]].concat();
        self.create_object::<IntentObject>("setup_intents", key, &form).await?.try_into_domain()
    }
}

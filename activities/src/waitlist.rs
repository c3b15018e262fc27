//! The activities of a waitlist's offer run.

use std::sync::Arc;

use roomnight_domain::{
    pricing::{OfferRunStep, WaitlistGeneration},
    types::HotelId,
};
use roomnight_ledger::Ledger;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::to_activity_error;

pub struct WaitlistActivities {
    pub ledger: Ledger,
}

#[activities]
impl WaitlistActivities {
    #[activity(name = "offer_to_next")]
    pub async fn offer_to_next_guest(
        self: Arc<Self>,
        _: ActivityContext,
        hotel: HotelId,
    ) -> Result<OfferRunStep, ActivityError> {
        self.ledger.offer_to_next_entry(hotel).await.map_err(to_activity_error)
    }

    #[activity(name = "end_round")]
    pub async fn end_offer_run(
        self: Arc<Self>,
        _: ActivityContext,
        input: (HotelId, WaitlistGeneration),
    ) -> Result<bool, ActivityError> {
        self.ledger.end_offer_run(input.0, input.1).await.map_err(to_activity_error)
    }
}

//! The waitlist workflow. It offers released rooms to the waiting guests in order, then puts the
//! remaining rooms on sale.
//!
//! An offer is an ordinary hold. When it expires, its rooms are released and that starts the next
//! offer run, so no workflow waits for a guest.

use std::time::Duration;

use roomnight_activities::WaitlistActivities;
use roomnight_domain::{
    pricing::OfferRunStep,
    types::{BookingId, HotelId},
};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use crate::activity_runner::unlimited_retry_options;

/// Limits the size of the history. An offer run that has not finished by then is started again.
const MAX_ITERATIONS: usize = 500;
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);

#[workflow]
#[derive(Default)]
pub struct WaitlistWorkflow;

#[workflow_methods]
impl WaitlistWorkflow {
    /// Returns the holds that it offered.
    #[run(name = "waitlist")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        hotel: HotelId,
    ) -> WorkflowResult<Vec<BookingId>> {
        let (mut offers, options) = (Vec::new(), || unlimited_retry_options(HEARTBEAT_TIMEOUT));
        for _ in 0..MAX_ITERATIONS {
            match ctx
                .execute_activity(WaitlistActivities::offer_to_next_guest, hotel, options())
                .await?
            {
                OfferRunStep::Offered(hold) => offers.push(hold),
                OfferRunStep::NobodyFits(generation) => {
                    if ctx
                        .execute_activity(
                            WaitlistActivities::end_offer_run,
                            (hotel, generation),
                            options(),
                        )
                        .await?
                    {
                        break;
                    }
                }
                OfferRunStep::Over => break,
            }
        }
        Ok(offers)
    }
}

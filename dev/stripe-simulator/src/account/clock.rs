//! The passage of time: authorizations expire and refunds settle.
//!
//! `/sim/advance` moves deadlines earlier instead of moving the clock, so that `created` timestamps
//! stay comparable with the client's clock.

use std::io;

use jiff::Timestamp;

use super::{Account, Change};
use crate::error::ApiError;
use crate::objects::{CancellationReason, Charge, Payment};

impl Account {
    /// Reads the clock, and cancels the intents whose authorizations have expired.
    pub fn apply_elapsed_time(&mut self) -> Result<(), ApiError> {
        self.now = self.now.max(Timestamp::now().as_second());
        while let Some((capture_before, charge)) = self.open_authorizations.first()
            && *capture_before <= self.now
        {
            let intent = self.charges().get(charge)?.payment_intent;
            self.cancel_intent::<Payment>(&intent, Some(CancellationReason::Expired))?;
        }
        Ok(())
    }

    /// Simulates the passage of `seconds`. Refunds settle only here, whatever `seconds` is.
    pub fn advance_time(&mut self, seconds: i64) -> Result<(), ApiError> {
        self.record_change(Change::Aged { seconds })?;
        for (capture_before, id) in self.open_authorizations.clone() {
            let mut charge = self.charges().get(&id)?;
            charge.payment_method_details.card.capture_before = Some(capture_before - seconds);
            self.record_change(Change::Charge(charge))?;
        }
        self.settle_refunds()?;
        self.apply_elapsed_time()
    }

    pub(super) fn get_simulated_time(&self) -> i64 {
        self.now + self.advanced_seconds
    }

    /// Updates `open_authorizations`. Call it before `charge` replaces its previous version.
    pub(super) fn track_authorization(&mut self, charge: &Charge) -> io::Result<()> {
        if let Some(previous) =
            self.charges().find(&charge.id)?.as_ref().and_then(get_open_authorization_key)
        {
            self.open_authorizations.remove(&previous);
        }
        self.open_authorizations.extend(get_open_authorization_key(charge));
        Ok(())
    }
}

fn get_open_authorization_key(charge: &Charge) -> Option<(i64, String)> {
    let capture_before = charge.payment_method_details.card.capture_before?;
    (!charge.captured).then(|| (capture_before, charge.id.clone()))
}

//! Guest reviews and ratings.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{Booking, BookingStatus},
    types::{BookingId, DomainError, LongText},
};

/// A guest's review of one completed stay.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    #[schema(minimum = 1, maximum = 5)]
    pub rating: u8,
    pub text: Option<LongText>,
}

/// A review as it is shown. It never names the guest.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Review {
    /// In a hotel's list of reviews, only staff receive this field.
    pub booking_id: Option<BookingId>,
    pub rating: u8,
    pub text: Option<LongText>,
    pub created_at: Timestamp,
}

impl ReviewRequest {
    pub fn check(&self, booking: &Booking) -> Result<(), DomainError> {
        if booking.status != BookingStatus::Completed {
            return Err(DomainError::invalid_status(booking.status, "reviewed"));
        }
        booking.require_not_erased()?;
        DomainError::require_in_range("rating", self.rating, 1..=5)
    }
}

/// The count and sum of a hotel's ratings.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Ratings {
    pub count: u32,
    pub sum: u32,
}

impl Ratings {
    /// The mean rating in hundredths, rounded half up. `None` if there are no ratings.
    pub fn mean(self) -> Option<i64> {
        let (count, sum) = (i64::from(self.count), i64::from(self.sum));
        (200 * sum + count).checked_div(2 * count)
    }

    /// The mean with a prior of five ratings of 3, so that one top rating does not outrank many
    /// good ones.
    pub fn bayesian_mean(self) -> i64 {
        Self { count: self.count + 5, sum: self.sum + 5 * 3 }.mean().unwrap_or_default()
    }
}

//! The selection of a room type, a rate plan and a party, and its validation.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    hotel::RoomType,
    types::{Code, DomainError},
};

/// The room type, rate plan and party of one room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Selection {
    pub room_type: Code,
    pub rate_plan: Code,
    pub adults: u16,
    /// The children's ages, youngest first.
    pub child_ages: Vec<u8>,
}

/// The guests in one room.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Guests<'a> {
    pub adults: u16,
    pub child_ages: &'a [u8],
}

impl Guests<'_> {
    /// The number of guests, excluding children under 2.
    pub(crate) fn person_count(self) -> usize {
        usize::from(self.adults) + self.child_ages.iter().filter(|age| **age >= 2).count()
    }
}

impl Selection {
    pub(crate) fn guests(&self) -> Guests<'_> {
        Guests { adults: self.adults, child_ages: &self.child_ages }
    }

    /// Validates a party. `prefix` is prepended to the field name in an error.
    pub(crate) fn check_guests(
        prefix: &str,
        adults: u16,
        child_ages: &[u8],
    ) -> Result<(), DomainError> {
        if adults == 0 {
            return Err(DomainError::invalid(
                format_args!("{prefix}adults"),
                "a room needs at least one adult",
            ));
        }
        let field = format_args!("{prefix}child_ages");
        DomainError::require_count_in_range(field, child_ages.len(), 0..=100)?;
        DomainError::require_in_range(field, child_ages.iter().copied().max().unwrap_or(0), 0..=17)
    }

    pub(crate) fn check(&self, field: &str, room_type: &RoomType) -> Result<(), DomainError> {
        self.check_with_prefix(&format!("{field}."), room_type)
    }

    pub(crate) fn check_with_prefix(
        &self,
        prefix: &str,
        room_type: &RoomType,
    ) -> Result<(), DomainError> {
        Self::check_guests(prefix, self.adults, &self.child_ages)?;
        let guests = self.guests().person_count();
        if guests > room_type.max_guests.into() {
            let message =
                format!("{} sleeps {}, not {guests}", self.room_type, room_type.max_guests);
            return Err(DomainError::invalid(format_args!("{prefix}adults"), message));
        }
        Ok(())
    }
}

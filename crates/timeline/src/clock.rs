//! Formats timestamps in a hotel's time zone.

use jiff::tz::TimeZone;
use roomnight_domain::{booking::Booking, types::Timestamp};

#[derive(Debug, Clone)]
pub struct HotelClock(TimeZone);

impl HotelClock {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// Uses the time zone in which `booking` was sold, which is also the zone of its deadlines.
    pub fn for_booking(booking: &Booking) -> Self {
        let name = booking.rooms.first().map(|room| room.terms.time_zone.to_string());
        name.and_then(|name| TimeZone::get(&name).ok()).map_or(Self::UTC, Self)
    }

    /// `format` is a `strftime` format string.
    pub fn format(&self, instant: Timestamp, format: &str) -> String {
        instant.to_zoned(self.0.clone()).strftime(format).to_string()
    }

    /// Formats `instant` like `3 Jul 2027, 18:00`.
    pub fn format_to_minute(&self, instant: Timestamp) -> String {
        self.format(instant, "%-d %b %Y, %H:%M")
    }
}

//! Hotels and their room types.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ConfigEntity, DateRange, Extra, HotelConfig, MAX_ROOM_COUNT, Tax, check_list};
use crate::types::{
    Amount, ClockTime, Code, Country, Currency, Date, DomainError, LongText, PhotoUrl, ShortText,
    Zone,
};

const NIGHT_RETENTION_DAYS: i32 = 730;
const SECONDS_PER_DAY: u32 = 86_400;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Hotel {
    pub name: ShortText,
    pub city: ShortText,
    pub country: Country,
    pub time_zone: Zone,
    /// The currency cannot change once the hotel has rates.
    pub currency: Currency,
    #[schema(minimum = -90, maximum = 90)]
    pub latitude: Option<f64>,
    #[schema(minimum = -180, maximum = 180)]
    pub longitude: Option<f64>,
    #[schema(maximum = 5)]
    pub stars: Option<u8>,
    pub description: Option<LongText>,
    #[serde(default)]
    #[schema(max_items = 200)]
    pub amenities: Vec<ShortText>,
    /// Search results show the first photo.
    #[serde(default)]
    #[schema(max_items = 50)]
    pub photos: Vec<PhotoUrl>,
    /// Stops all further sales. Existing bookings are unaffected.
    #[serde(default)]
    pub retired: bool,
    #[serde(default = "default_time::<15>")]
    #[schema(default = "15:00")]
    pub check_in_time: ClockTime,
    #[serde(default = "default_time::<11>")]
    #[schema(default = "11:00")]
    pub check_out_time: ClockTime,
    /// How long an unpaid hold keeps its rooms.
    #[serde(default = "default_number::<600>")]
    #[schema(default = 600, minimum = 1, maximum = 604800)]
    pub hold_seconds: u32,
    /// How long a payment in flight keeps the rooms after the hold expires.
    #[serde(default = "default_number::<60>")]
    #[schema(default = 60, maximum = 86400)]
    pub payment_grace_seconds: u32,
    /// How long a quote's price and terms are valid.
    #[serde(default = "default_number::<600>")]
    #[schema(default = 600, minimum = 1, maximum = 604800)]
    pub quote_seconds: u32,
    /// How many days from today the last night of a stay may be.
    #[serde(default = "default_number::<730>")]
    #[schema(default = 730, minimum = 1, maximum = 1825)]
    pub sale_window_days: u32,
    #[serde(default)]
    pub taxes: Vec<Tax>,
    #[serde(default)]
    pub extras: Vec<Extra>,
    /// How many unexpired holds one principal with the `booking` role may have at the hotel.
    #[serde(default = "default_number::<1000>")]
    #[schema(default = 1000, minimum = 1, maximum = 1000000)]
    pub max_holds_per_principal: u32,
    pub scarce_hold: Option<ScarceHold>,
    /// How long a hold that is offered to a guest on the waitlist lasts.
    #[serde(default = "default_number::<3600>")]
    #[schema(default = 3600, minimum = 1, maximum = 604800)]
    pub waitlist_offer_seconds: u32,
    /// How many days after its check-out a booking's personal data is erased.
    #[serde(default = "default_number::<730>")]
    #[schema(default = 730, minimum = 1, maximum = 36500)]
    pub retention_days: u32,
}

/// A shorter duration for a hold that leaves at most `rooms_left` rooms on any of its nights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScarceHold {
    pub rooms_left: u16,
    pub seconds: u32,
}

fn default_time<const HOUR: i8>() -> ClockTime {
    ClockTime::from_hour(HOUR)
}

fn default_number<const N: u32>() -> u32 {
    N
}

fn check_content(amenities: &[ShortText], photos: &[PhotoUrl]) -> Result<(), DomainError> {
    DomainError::require_count_in_range("amenities", amenities.len(), 0..=200)?;
    DomainError::require_count_in_range("photos", photos.len(), 0..=50)
}

impl Hotel {
    pub fn check(&self) -> Result<(), DomainError> {
        if self.latitude.is_some() != self.longitude.is_some() {
            return Err(DomainError::invalid("latitude", "must be given together with longitude"));
        }
        DomainError::require_in_range("latitude", self.latitude.unwrap_or(0.0), -90.0..=90.0)?;
        DomainError::require_in_range("longitude", self.longitude.unwrap_or(0.0), -180.0..=180.0)?;
        DomainError::require_in_range("stars", self.stars.unwrap_or(0), 0..=5)?;
        check_content(&self.amenities, &self.photos)?;
        DomainError::require_in_range("hold_seconds", self.hold_seconds, 1..=7 * SECONDS_PER_DAY)?;
        DomainError::require_in_range(
            "payment_grace_seconds",
            self.payment_grace_seconds,
            0..=SECONDS_PER_DAY,
        )?;
        DomainError::require_in_range(
            "quote_seconds",
            self.quote_seconds,
            1..=7 * SECONDS_PER_DAY,
        )?;
        DomainError::require_in_range("sale_window_days", self.sale_window_days, 1..=1825)?;
        DomainError::require_in_range(
            "max_holds_per_principal",
            self.max_holds_per_principal,
            1..=1_000_000,
        )?;
        if let Some(ScarceHold { seconds, .. }) = self.scarce_hold {
            DomainError::require_in_range("scarce_hold.seconds", seconds, 1..=self.hold_seconds)?;
        }
        DomainError::require_in_range(
            "waitlist_offer_seconds",
            self.waitlist_offer_seconds,
            1..=7 * SECONDS_PER_DAY,
        )?;
        DomainError::require_in_range("retention_days", self.retention_days, 1..=36_500)?;
        check_list("taxes", &self.taxes, |tax| &tax.code, Tax::check)?;
        check_list("extras", &self.extras, |extra| &extra.code, Extra::check)
    }

    pub(crate) fn last_night_on_sale(&self, today: Date) -> Date {
        today.plus_days(self.sale_window_days.cast_signed())
    }

    /// The nights from the hotel's current date to the end of its sale window.
    pub fn nights_on_sale(&self, now: Timestamp) -> DateRange {
        let today = self.today(now);
        DateRange { from: today, through: self.last_night_on_sale(today) }
    }

    /// The first night whose inventory row is retained. For earlier nights, only the final counts
    /// are kept.
    pub fn first_retained_night(&self, now: Timestamp) -> Date {
        self.today(now).plus_days(-NIGHT_RETENTION_DAYS).first_of_month()
    }

    /// When the hotel's next day begins.
    pub fn next_midnight(&self, now: Timestamp) -> Timestamp {
        self.time_zone.timestamp_at(self.today(now).plus_days(1), ClockTime::MIDNIGHT)
    }

    pub fn today(&self, now: Timestamp) -> Date {
        self.time_zone.date_at(now)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomType {
    pub name: ShortText,
    /// The maximum number of guests in one room. Children under 2 do not count.
    #[schema(minimum = 1, maximum = 100)]
    pub max_guests: u16,
    /// The default room count, for each night of the sale window whose inventory sets no count.
    pub rooms: Option<i32>,
    /// The default nightly price on each rate plan, for nights whose rates set no price.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, Amount>)]
    pub base_prices: BTreeMap<Code, Amount>,
    pub description: Option<LongText>,
    #[serde(default)]
    #[schema(max_items = 200)]
    pub amenities: Vec<ShortText>,
    #[serde(default)]
    #[schema(max_items = 50)]
    pub photos: Vec<PhotoUrl>,
    /// Stops all further sales. Existing bookings are unaffected.
    #[serde(default)]
    pub retired: bool,
}

impl ConfigEntity for RoomType {
    const KIND: &str = "room type";

    fn check(&self, _: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        DomainError::require_in_range("max_guests", self.max_guests, 1..=100)?;
        DomainError::require_in_range("rooms", self.rooms.unwrap_or(0), 0..=MAX_ROOM_COUNT)?;
        check_content(&self.amenities, &self.photos)?;
        self.base_prices.iter().try_for_each(|(plan, amount)| {
            let field = format!("base_prices.{plan}");
            config.require_own_prices(&field, plan)?;
            amount.check_price(field)
        })
    }

    fn entities_mut(config: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>> {
        Some(&mut config.room_types)
    }

    fn into_public_view(self, _: &Code) -> Option<Self> {
        Some(Self { base_prices: BTreeMap::new(), ..self })
    }
}

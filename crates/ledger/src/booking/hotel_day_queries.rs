//! Queries for a hotel's daily views: its calendar, its guests and its room rack.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, BookingStatus},
    hotel::{DateRange, HotelConfig},
    pricing::Catalogue,
    types::{BookingId, Caller, Code, Date, Permission, Stay},
};
use serde::Deserialize;
use sqlx::types::Json;

use crate::{Ledger, Result, db::Decoded};

/// The part of a booking that the room rack shows.
#[derive(Debug, Clone, Deserialize)]
pub struct RackBooking {
    pub id: BookingId,
    /// The guest's name, or else the booking's reference.
    pub name: String,
    pub status: BookingStatus,
    #[serde(flatten)]
    pub stay: Stay,
    /// Whether any future night has no physical room assigned.
    pub lacks_a_room: bool,
}

impl Ledger {
    /// Loads the catalogue of `room_types` on every rate plan, regardless of channel.
    pub async fn load_staff_catalogue(
        &self,
        caller: &Caller,
        hotel: &Code,
        room_types: &[Code],
        stay: Stay,
    ) -> Result<Catalogue> {
        caller.require_permission(Permission::Support)?;
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        self.expire_hotel_holds(hotel_id).await?;
        let scope = |config: &HotelConfig| {
            Ok(config.build_scope(room_types, config.rate_plans.keys(), stay))
        };
        Ok(self.load_catalogue(hotel, None, &scope).await?.catalogue)
    }

    /// Lists the bookings that arrive or leave on `day`, followed by those that stay through it.
    pub async fn list_bookings_for_day(
        &self,
        caller: &Caller,
        hotel: &Code,
        day: Date,
        limit: u16,
    ) -> Result<Vec<Booking>> {
        caller.require_permission(Permission::Support)?;
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        let bookings = sqlx::query_scalar!(
            r#"SELECT (SELECT to_json(b) FROM booking_documents b WHERE (hotel_id, id) = ($1, found.id)) AS "booking!: Json<Decoded<Booking>>"
            FROM (
                SELECT id FROM sales
                WHERE hotel_id = $1 AND check_out BETWEEN $2 AND $2::date + 365 AND check_in <= $2 AND status <> 'cancelled'
                ORDER BY $2 NOT IN (check_in, check_out), id LIMIT $3
            ) found"#,
            hotel_id.0,
            day.civil().to_sqlx() as _,
            i64::from(limit)
        );
        Ok(self.skip_unreadable(bookings.fetch_all(&self.pool).await?).await)
    }

    /// Lists the bookings that overlap `nights`, in order of arrival.
    pub async fn list_rack_bookings(
        &self,
        caller: &Caller,
        hotel: &Code,
        nights: DateRange,
    ) -> Result<Vec<RackBooking>> {
        caller.require_permission(Permission::Support)?;
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        let lodgers = sqlx::query_scalar!(
            r#"SELECT json_build_object(
                'id', id, 'name', coalesce(guest ->> 'name', jsonb_path_query_first(rooms, '$[*].guest_name ? (@ != null)') #>> '{}', reference),
                'status', status, 'check_in', check_in, 'check_out', check_out,
                'lacks_a_room', status <> 'completed' AND EXISTS (
                    SELECT FROM jsonb_path_query(rooms, '$[*] ? (@.status == "active" && !exists(@.checked_out_at))') room,
                        jsonb_path_query(room, '$.nights[*]') night
                    WHERE (night ->> 'date')::date >= (SELECT rolled_on FROM hotels WHERE id = $1)
                      AND NOT jsonb_path_exists(room, '$.assignments[*] ? (@.from <= $date && @.through >= $date)', night)
                )
            ) AS "booking!: Json<Decoded<RackBooking>>"
            FROM sales
            WHERE hotel_id = $1 AND check_out > $2 AND check_out <= $3::date + 365 AND check_in <= $3
              AND status <> ALL ('{cancelled,no_show}')
            ORDER BY check_in, id"#,
            hotel_id.0,
            nights.from.civil().to_sqlx() as _,
            nights.through.civil().to_sqlx() as _,
        );
        Ok(self.skip_unreadable(lodgers.fetch_all(&self.pool).await?).await)
    }
}

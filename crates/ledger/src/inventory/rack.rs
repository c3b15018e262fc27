//! Loading a hotel's physical rooms with their assignments and outages.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::DateRange,
    inventory::{MAX_PHYSICAL_ROOMS, Rack, RackRoom},
    types::{Date, HotelId},
};
use sqlx::{PgExecutor, types::Json};

use crate::Result;

/// Selects the rooms that match `codes` or `room_types`, or all rooms if both are empty.
pub(crate) struct RackQuery<'a> {
    pub hotel: HotelId,
    pub dates: DateRange,
    pub codes: Vec<&'a str>,
    pub room_types: Vec<&'a str>,
    pub after: String,
    pub limit: i64,
}

impl RackQuery<'_> {
    pub(crate) fn new(hotel: HotelId, from: Date, through: Date) -> Self {
        let (dates, limit) = (DateRange { from, through }, MAX_PHYSICAL_ROOMS);
        Self {
            hotel,
            dates,
            codes: Vec::new(),
            room_types: Vec::new(),
            after: String::new(),
            limit,
        }
    }

    pub(crate) async fn load_rack(&self, database: impl PgExecutor<'_>) -> Result<Rack> {
        let rooms = sqlx::query_file_scalar!(
            "queries/rack.sql",
            self.hotel.0,
            self.dates.from.civil().to_sqlx() as _,
            self.dates.through.civil().to_sqlx() as _,
            &self.codes as _,
            &self.room_types as _,
            self.after,
            self.limit
        );
        Ok(Rack(rooms.fetch_all(database).await?.into_iter().map(|Json(room)| room).collect()))
    }
}

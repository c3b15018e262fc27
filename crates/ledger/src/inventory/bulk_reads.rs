//! Reading many hotels at once, in a compact form, for the search index.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::{HotelConfig, Ratings, Restrictions},
    inventory::Night,
    types::{Code, HotelId},
};
use sqlx::types::Json;

use super::changes::InventoryRange;
use crate::{Ledger, Result, db::ACQUIRE_TIMEOUT};

/// Two for concurrent statements, and two spares in case connections hang.
const POOL_SIZE: u32 = 4;
/// Forces index scans, whatever the sizes of the tables were when the query was planned.
const BEGIN_STATEMENT: &str = "BEGIN READ ONLY; SET LOCAL jit = off; \
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off";

/// A hotel's configuration and ratings, without its calendar.
#[derive(Debug)]
pub struct HotelListing {
    pub config: HotelConfig,
    pub ratings: Ratings,
}

/// The nights of one room type. `days` are offsets from the start of the requested range.
#[derive(Debug)]
pub struct RoomTypeCounts {
    pub room_type: Code,
    pub days: Vec<i32>,
    /// A count is negative if rooms that were sold have gone out of order.
    pub unsold: Vec<i32>,
    /// The nights whose unsold rooms have limits or are reserved for the waitlist.
    pub limited: Vec<Night>,
}

/// The rates of one room type and plan that have the same restrictions.
#[derive(Debug)]
pub struct RateSeries {
    pub room_type: Code,
    pub rate_plan: Code,
    pub restrictions: Option<Restrictions>,
    pub days: Vec<i32>,
    pub amounts: Vec<Option<i64>>,
}

/// Ranges as query parameters: one array per column, with a row for each room type.
#[derive(Default)]
struct RangeColumns<'a> {
    span_indexes: Vec<i32>,
    hotels: Vec<i32>,
    room_types: Vec<&'a str>,
    from: Vec<jiff_sqlx::Date>,
    through: Vec<jiff_sqlx::Date>,
}

impl<'a> RangeColumns<'a> {
    fn new(spans: &'a [(HotelId, InventoryRange)]) -> Self {
        let mut columns = Self::default();
        for (index, (hotel, span)) in (0..).zip(spans) {
            for room_type in &span.room_types {
                columns.span_indexes.push(index);
                columns.hotels.push(hotel.0);
                columns.room_types.push(room_type.as_str());
                columns.from.push(span.dates.from.civil().to_sqlx());
                columns.through.push(span.dates.through.civil().to_sqlx());
            }
        }
        columns
    }
}

impl Ledger {
    /// Returns a handle with its own pool, so that search takes no connection from bookings.
    pub fn with_search_pool(&self) -> Self {
        let pool = self.pool.server().create_pool("roomnight search", POOL_SIZE, ACQUIRE_TIMEOUT);
        Self { pool, ..self.clone() }
    }

    pub async fn list_hotel_ids(&self) -> Result<Vec<HotelId>> {
        let ids = sqlx::query_scalar!("SELECT id FROM hotels ORDER BY id");
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(HotelId).collect())
    }

    pub async fn load_listings(&self, hotels: &[HotelId]) -> Result<Vec<HotelListing>> {
        let rows = sqlx::query!(
            r#"SELECT setup AS "setup!: Json<HotelConfig>", (
                SELECT json_build_object('count', count(*), 'sum', coalesce(sum(rating), 0))
                FROM reviews WHERE hotel_id = setups.id
            ) AS "ratings!: Json<Ratings>" FROM setups WHERE id = ANY ($1)"#,
            &hotels.iter().map(|hotel| hotel.0).collect::<Vec<_>>()
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| HotelListing { config: row.setup.0, ratings: row.ratings.0 }).collect())
    }

    /// Returns one list for each of `spans`, in the same order.
    pub async fn load_room_counts(
        &self,
        spans: &[(HotelId, InventoryRange)],
    ) -> Result<Vec<Vec<RoomTypeCounts>>> {
        let RangeColumns { span_indexes, hotels, room_types, from, through } =
            RangeColumns::new(spans);
        let rows = sqlx::query_file!(
            "queries/counts_in_bulk.sql",
            &span_indexes,
            &hotels,
            room_types as _,
            from as _,
            through as _
        );
        let mut transaction = self.pool.begin_with(BEGIN_STATEMENT).await?;
        let rows = rows.fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        let counts = rows.into_iter().map(|row| {
            let (room_type, days, unsold) = (row.room_type.0, row.days, row.unsold);
            (
                row.number,
                RoomTypeCounts {
                    room_type,
                    days,
                    unsold,
                    limited: row.limited.unwrap_or_default().0,
                },
            )
        });
        Ok(group_by_range(spans.len(), counts))
    }

    /// Returns one list for each of `spans`, in the same order.
    pub async fn load_rate_series(
        &self,
        spans: &[(HotelId, InventoryRange)],
    ) -> Result<Vec<Vec<RateSeries>>> {
        let RangeColumns { span_indexes, hotels, room_types, from, through } =
            RangeColumns::new(spans);
        let rows = sqlx::query_file!(
            "queries/rates_in_bulk.sql",
            &span_indexes,
            &hotels,
            room_types as _,
            from as _,
            through as _
        );
        let mut transaction = self.pool.begin_with(BEGIN_STATEMENT).await?;
        let rows = rows.fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        let runs = rows.into_iter().map(|row| {
            let run = RateSeries {
                room_type: row.room_type.0,
                rate_plan: row.rate_plan.0,
                restrictions: row.restrictions.map(|Json(restrictions)| restrictions),
                days: row.days,
                amounts: row.amounts,
            };
            (row.number, run)
        });
        Ok(group_by_range(spans.len(), runs))
    }
}

fn group_by_range<T>(spans: usize, rows: impl Iterator<Item = (i32, T)>) -> Vec<Vec<T>> {
    let mut groups: Vec<_> = (0..spans).map(|_| Vec::new()).collect();
    for (index, row) in rows {
        if let Some(span) = usize::try_from(index).ok().and_then(|index| groups.get_mut(index)) {
            span.push(row);
        }
    }
    groups
}

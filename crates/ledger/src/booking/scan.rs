//! Reading all bookings, one page at a time.

use roomnight_domain::{
    booking::Booking,
    types::{BookingId, HotelId},
};
use sqlx::types::Json;

use crate::{Ledger, Result, UnreadableBooking, db::Decoded};

#[derive(Debug, Default)]
pub struct BookingPage {
    pub readable: Vec<Booking>,
    pub unreadable: Vec<UnreadableBooking>,
    /// `None` if the page is empty.
    pub last_id: Option<BookingId>,
}

impl Ledger {
    /// Returns the page of all bookings that follows the id `after`.
    pub async fn list_all_bookings(&self, after: Option<BookingId>) -> Result<BookingPage> {
        let hotel = after.map_or(HotelId(0), BookingId::hotel);
        self.load_booking_page(hotel, &after.map(|id| id.to_string()).unwrap_or_default()).await
    }

    /// Returns the readable bookings of the page that follows the id `after`.
    pub async fn list_readable_bookings(&self, after: Option<BookingId>) -> Result<Vec<Booking>> {
        Ok(self.list_all_bookings(after).await?.readable)
    }

    /// The page starts in `hotel`, and may continue into hotels with higher ids.
    async fn load_booking_page(&self, hotel: HotelId, after_id: &str) -> Result<BookingPage> {
        let rows = sqlx::query_scalar!(
            r#"SELECT to_json(b) AS "booking!: Json<Decoded<Booking>>" FROM booking_documents b
            WHERE (hotel_id, id) > ($1, $2) ORDER BY hotel_id, id LIMIT 1000"#,
            hotel.0,
            after_id
        );
        let mut page = BookingPage::default();
        for Json(row) in rows.fetch_all(&self.pool).await? {
            page.last_id = Some(match self.report_if_unreadable(row).await {
                Ok(booking) => page.readable.push_mut(booking).id,
                Err(booking) => page.unreadable.push_mut(booking).id,
            });
        }
        Ok(page)
    }

    /// Reads every booking of `hotel`, and returns the ids of the unreadable ones.
    pub(crate) async fn find_unreadable_ids(&self, hotel: HotelId) -> Result<Vec<String>> {
        let (mut ids, mut after) = (Vec::new(), String::new());
        loop {
            let page = self.load_booking_page(hotel, &after).await?;
            ids.extend(page.unreadable.iter().map(|booking| booking.id.to_string()));
            match page.last_id.filter(|id| id.hotel() == hotel) {
                Some(id) => after = id.to_string(),
                None => return Ok(ids),
            }
        }
    }
}

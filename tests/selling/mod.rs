//! Prices, restrictions, channels, overbooking and the waitlist, through the API.

mod calendar;
mod changes;
mod channels;
mod hold_limits;
mod offers;
mod overbooking;
mod prices;
mod restrictions;
mod sale_window;
mod statement_counts;
mod waitlist;

use std::ops::Range;

use serde_json::Value;

use crate::support::*;

/// Creates `count` quotes concurrently, and holds none of them.
async fn create_quotes(hotel: &Hotel, count: usize, fields: Value) -> Vec<Value> {
    let replies =
        send_concurrently((0..count).map(|_| hotel.request_quote(5..7, fields.clone()))).await;
    replies.into_iter().map(|reply| reply.expect_status(201)).collect()
}

async fn get_inventory(app: &Client, hotel: &Hotel, nights: Range<i64>) -> Value {
    let path = format!(
        "/inventory?from={}&through={}",
        date_from_today(nights.start),
        date_from_today(nights.end - 1)
    );
    app.get(&hotel.path(&path)).await.expect_status(200)["nights"].take()
}

async fn expect_sold_out(hotel: &Hotel, nights: Range<i64>) -> Value {
    hotel.request_quote(nights, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE")
}

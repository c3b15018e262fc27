//! File imports and PMS synchronization.

mod bookings;
mod calendar;
mod ota;
mod reports;
mod sync;

use reqwest::Method;
use serde_json::Value;

use crate::support::*;

/// Posts a file, in which `{N}` is the date N days from today.
fn upload_file(client: &Client, hotel: &Hotel, subpath: &str, file: &str) -> Request {
    client.request(Method::POST, &hotel.path(subpath)).body(expand_dates(file))
}

pub fn expand_dates(file: &str) -> String {
    let mut pieces = file.split(['{', '}']);
    let mut text = String::new();
    while let Some(plain) = pieces.next() {
        text += plain;
        text.extend(pieces.next().map(|days| date_from_today(days.parse().unwrap())));
    }
    text
}

/// Returns `fields` of the `std` inventory on the night `days` days from today.
async fn get_night_fields<const N: usize>(
    app: &Client,
    hotel: &Hotel,
    days: i64,
    fields: [&str; N],
) -> Value {
    let path = hotel.path(&format!("/inventory?from={0}&through={0}", date_from_today(days)));
    let nights = app.get(&path).await.expect_status(200);
    fields.iter().map(|field| nights["nights"][0][field].clone()).collect()
}

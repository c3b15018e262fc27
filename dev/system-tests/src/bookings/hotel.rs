//! Creates a hotel that matches the file: each row's price, and only as many rooms as the rows
//! need.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use roomnight_testkit::{Client, demand::Row};
use serde_json::{Value, json};

use super::{Event, MAX_IN_FLIGHT};
use crate::records::SALE_WINDOW_DAYS;

pub const CODE: &str = "city";
const MAX_GUESTS: u8 = 6;
const RATES_PER_REQUEST: usize = 20_000;

/// Returns each row's rate plan code. A night has one price per plan, so a row gets the first plan
/// with its cancellation policy in which none of its nights has a different price.
pub fn assign_rate_plans(rows: &[Row]) -> Vec<String> {
    let (mut prices, mut plans) = (BTreeMap::<_, i64>::new(), Vec::new());
    for row in rows {
        let nights: Vec<_> = row.iter_room_nights().collect();
        let cells = |number| nights.iter().map(move |night| (row.is_refundable, number, *night));
        let has_conflict =
            |cell| prices.get(&cell).is_some_and(|price| *price != row.nightly_price_cents);
        let number = (0usize..).take_while(|number| cells(*number).any(has_conflict)).count();
        prices.extend(cells(number).map(|cell| (cell, row.nightly_price_cents)));
        plans.push(format!("{}-{number}", if row.is_refundable { "flex" } else { "firm" }));
    }
    plans
}

pub async fn create_hotel(client: &Client, rows: &[Row], plans: &[String], events: &[Event]) {
    let put = async |subpath: &str, body| {
        client.put(&format!("/hotels/{CODE}{subpath}"), body).await.expect_status(201)
    };
    let patch = async |resource: &str, updates: Vec<Value>| {
        client
            .patch(&format!("/hotels/{CODE}/{resource}"), json!({"updates": updates}))
            .await
            .expect_status(200)
    };
    let hotel = json!({
        "name": "City Hotel", "city": "Lisboa", "country": "PT", "time_zone": "Europe/Lisbon",
        "currency": "EUR", "sale_window_days": SALE_WINDOW_DAYS,
    });
    put("", hotel).await;
    for code in BTreeSet::from_iter(rows.iter().map(|row| &row.room_type)) {
        put(&format!("/room-types/{code}"), json!({"name": code, "max_guests": MAX_GUESTS})).await;
    }
    for (code, is_refundable) in
        BTreeSet::from_iter(plans.iter().zip(rows.iter().map(|row| row.is_refundable)))
    {
        let tiers =
            if is_refundable { json!([]) } else { json!([{"penalty": {"percent": "100"}}]) };
        put(&format!("/rate-plans/{code}"), json!({"name": code, "cancellation": tiers})).await;
    }

    let prices = rows.iter().zip(plans).flat_map(|(row, plan)| {
        row.iter_room_nights().map(move |night| (night, plan, row.nightly_price_cents))
    });
    let rates = BTreeSet::from_iter(prices).into_iter().map(|((room_type, date), plan, amount)| {
        json!({
            "room_type": room_type, "rate_plan": plan,
            "from": date, "through": date, "amount": amount,
        })
    });
    for rates in Vec::from_iter(rates).chunks(RATES_PER_REQUEST) {
        patch("rates", rates.to_vec()).await;
    }
    let inventory = compute_peak_demand(rows, events).into_iter().map(|((room_type, date), rooms)| {
        json!({"room_type": room_type, "from": date, "through": date, "rooms": rooms})
    });
    patch("inventory", inventory.collect()).await;
}

/// Returns the maximum number of rooms that each night can need at once, given that a cancellation
/// finishes before [`MAX_IN_FLIGHT`] more events have started. With only these rooms on sale, a
/// leaked room makes a later booking fail.
fn compute_peak_demand<'a>(rows: &'a [Row], events: &[Event]) -> BTreeMap<(&'a str, Date), i64> {
    let (mut occupied, mut peaks) = (BTreeMap::<_, i64>::new(), BTreeMap::new());
    for (index, event) in events.iter().enumerate() {
        let finished = index.checked_sub(MAX_IN_FLIGHT).map(|index| &events[index]);
        let freed = finished.filter(|event| event.is_cancellation).map(|event| (event, -1));
        for (event, rooms) in
            freed.into_iter().chain((!event.is_cancellation).then_some((event, 1)))
        {
            let row = &rows[event.row];
            for night in row.iter_room_nights().filter(|_| row.find_invalid_field().is_none()) {
                let (occupied, peak) =
                    (occupied.entry(night).or_default(), peaks.entry(night).or_default());
                *occupied += rooms;
                *peak = (*occupied).max(*peak);
            }
        }
    }
    peaks
}

//! Creates test hotels. By default a hotel has one room of type `std`, on sale for the next 60 days
//! at 10000 EUR cents a night, on the prepaid plan `flex` with free cancellation.

use std::{collections::BTreeMap, ops::Range};

use serde_json::{Value, json};

use crate::{Client, Request, date_from_today};

#[must_use]
pub struct HotelBuilder {
    client: Client,
    settings: Value,
    plan: Value,
    rooms: u32,
    price: i64,
    days: i64,
}

#[derive(Clone)]
pub struct Hotel {
    client: Client,
    pub code: String,
    days: i64,
}

impl HotelBuilder {
    pub(crate) fn new(client: Client) -> Self {
        // The time zone is UTC, so that the hotel's today is `date_from_today(0)`.
        let settings = json!({"name": "Test Hotel", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR"});
        Self { client, settings, plan: json!({"name": "Flex"}), rooms: 1, price: 10_000, days: 60 }
    }

    pub fn rooms(self, rooms: u32) -> Self {
        Self { rooms, ..self }
    }

    pub fn price(self, price: i64) -> Self {
        Self { price, ..self }
    }

    /// Sets how many days ahead the hotel has inventory and rates.
    pub fn days(self, days: i64) -> Self {
        Self { days, ..self }
    }

    /// Sets a field of the hotel, such as `hold_seconds`.
    pub fn setting(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.settings[field] = value.into();
        self
    }

    /// Sets a field of the plan, such as `cancellation`.
    pub fn plan_setting(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.plan[field] = value.into();
        self
    }

    pub async fn create(self) -> Hotel {
        let code = format!("h{}", &uuid::Uuid::new_v4().simple().to_string()[..10]);
        let hotel = Hotel { client: self.client, code, days: self.days };
        hotel.client.put(&hotel.path(""), self.settings).await.expect_status(201);
        hotel.client.put(&hotel.path("/rate-plans/flex"), self.plan).await.expect_status(201);
        hotel.add_room_type("std", self.rooms, self.price).await;
        hotel
    }
}

/// Each `nights` range counts days from today, and excludes its end.
impl Hotel {
    pub fn path(&self, subpath: &str) -> String {
        format!("/hotels/{}{subpath}", self.code)
    }

    /// Creates or replaces a configuration entity of the hotel, such as `allotments/ota`.
    pub fn put(&self, part: &str, settings: Value) -> Request {
        self.client.put(&self.path(&format!("/{part}")), settings)
    }

    /// Returns a handle to the same hotel that sends its requests through `client`.
    pub fn with_client(&self, client: &Client) -> Self {
        Self { client: client.clone(), ..self.clone() }
    }

    pub async fn add_room_type(&self, code: &str, rooms: u32, price: i64) {
        self.client
            .put(&self.path(&format!("/room-types/{code}")), json!({"name": code, "max_guests": 4}))
            .await
            .expect_status(201);
        self.update_calendar("inventory", 0..self.days, json!({"room_type": code, "rooms": rooms}))
            .await
            .expect_status(200);
        self.update_calendar(
            "rates",
            0..self.days,
            json!({"room_type": code, "rate_plan": "flex", "amount": price}),
        )
        .await
        .expect_status(200);
    }

    /// Sends one update to `calendar`, which is `inventory` or `rates`. The room type is `std`
    /// unless `fields` names another.
    pub fn update_calendar(&self, calendar: &str, nights: Range<i64>, fields: Value) -> Request {
        let update = merge_objects(
            json!({"room_type": "std", "from": date_from_today(nights.start), "through": date_from_today(nights.end - 1)}),
            fields,
        );
        self.client.patch(&self.path(&format!("/{calendar}")), json!({"updates": [update]}))
    }

    /// Returns a room request for two adults on the plan `flex`.
    pub fn build_room(room_type: &str) -> Value {
        json!({"room_type": room_type, "rate_plan": "flex", "adults": 2})
    }

    pub fn build_dates(nights: Range<i64>) -> Value {
        json!({"check_in": date_from_today(nights.start), "check_out": date_from_today(nights.end)})
    }

    /// Requests a quote for one `std` room. `fields` overrides fields of the request.
    pub fn request_quote(&self, nights: Range<i64>, fields: Value) -> Request {
        let request = merge_objects(
            json!({"hotel": self.code, "rooms": [Self::build_room("std")]}),
            Self::build_dates(nights),
        );
        self.client.post("/quotes", merge_objects(request, fields))
    }

    pub async fn quote(&self, nights: Range<i64>) -> Value {
        self.request_quote(nights, json!({})).await.expect_status(201)
    }

    pub async fn hold(&self, nights: Range<i64>) -> Value {
        self.client.hold_quote(&self.quote(nights).await).await.expect_status(201)
    }

    pub async fn book(&self, nights: Range<i64>) -> Value {
        self.client.pay(&self.hold(nights).await, "visa").prefer_wait(60).await.expect_status(201)
    }

    /// Joins the waitlist for one `std` room.
    pub fn join_waitlist(&self, nights: Range<i64>) -> Request {
        let waitlist_request =
            merge_objects(Self::build_dates(nights), json!({"rooms": [Self::build_room("std")]}));
        self.client.post(&self.path("/waitlist"), waitlist_request)
    }

    pub async fn list_waitlist_statuses(&self) -> Vec<Value> {
        let entries = self.client.get(&self.path("/waitlist")).await.expect_status(200);
        entries["items"].as_array().unwrap().iter().map(|entry| entry["status"].clone()).collect()
    }

    /// Returns `(held, confirmed)` by date for `room_type`, without the nights on which both are 0.
    pub async fn get_counts(&self, room_type: &str) -> BTreeMap<String, (i64, i64)> {
        let path = self.path(&format!(
            "/inventory?from={}&through={}",
            date_from_today(-1),
            date_from_today(self.days)
        ));
        let inventory = self.client.get(&path).await.expect_status(200);
        let nights = inventory["nights"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|night| night["room_type"] == room_type);
        let count = |night: &Value, field: &str| night[field].as_i64().unwrap();
        nights
            .map(|night| {
                (
                    night["date"].as_str().unwrap().into(),
                    (count(night, "held"), count(night, "confirmed")),
                )
            })
            .filter(|(_, counts)| *counts != (0, 0))
            .collect()
    }

    /// Builds the value that [`Hotel::get_counts`] returns if all of `nights` have the same counts.
    pub fn build_counts(
        nights: Range<i64>,
        held: i64,
        confirmed: i64,
    ) -> BTreeMap<String, (i64, i64)> {
        nights.map(|night| (date_from_today(night), (held, confirmed))).collect()
    }
}

fn merge_objects(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

//! A hotel with one of each resource that a route can name. One web tier owns all of them.

use roomnight_domain::types::Role;

use super::*;

pub struct AccessFixture {
    pub hotel: Hotel,
    pub other_hotel: Hotel,
    pub owner: Client,
    pub quote: Value,
    /// A completed stay with a refund.
    pub booking: Value,
    pub case: Value,
    pub waitlist_entry: Value,
}

impl AccessFixture {
    pub async fn create(app: &TestApp) -> Self {
        let (hotel, other_hotel) =
            tokio::join!(app.build_hotel().create(), app.build_hotel().create());
        hotel.add_room_type("suite", 1, 20_000).await;
        hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
        let owner = app.create_client("owner", Role::Booking, None).await;
        let site = hotel.with_client(&owner);
        let quote = site.quote(0..1).await;
        let booking = owner.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
        for step in ["check-in", "check-out"] {
            app.post_command(&booking, step, json!({})).await.expect_status(200);
        }
        let goodwill = json!({"amount": 100, "reason": "noise"});
        let booking = app
            .post_command(&booking, "refunds", goodwill)
            .prefer_wait(60)
            .await
            .expect_status(201);

        let intent = get_intent_id(&booking);
        let dashboard_refund = [("payment_intent", intent), ("amount", "100")];
        app.provider.post("/refunds", &dashboard_refund).await.expect_status(200);
        let case = async || app.get("/cases").await.expect_status(200)["items"][0].clone();
        let case = wait_until(case, Value::is_object).await;
        hotel.hold(5..6).await;
        let waiting = site.join_waitlist(5..6).await.expect_status(201);
        Self { hotel, other_hotel, owner, quote, booking, case, waitlist_entry: waiting }
    }

    /// Fills in the parameters of `route`. `other_id` is used for ids that the fixture does not
    /// have.
    pub fn fill_route(&self, route: &str, other_id: &str) -> String {
        let mut previous_segment = "";
        let filled = route.split('/').map(|part| {
            let value = match (previous_segment, part) {
                (_, "{hotel}") => &self.hotel.code,
                ("bookings" | "holds", "{id}") => get_id(&self.booking),
                ("operations", "{id}") => get_id(&self.booking["operation"]),
                ("cases", "{id}") => get_id(&self.case),
                ("waitlist", "{id}") => get_id(&self.waitlist_entry),
                (_, "{id}" | "{run_id}") => other_id,
                (_, "{refund_id}") => get_id(&self.booking["refunds"][0]),
                ("room-types" | "{subject}", "{code}") => "std",
                ("rate-plans", "{code}") => "flex",
                ("rooms", "{code}") | (_, "{room}") => "101",
                (_, "{code}") => "extra",
                (_, "{subject}") => "room-types",
                (_, "{report}") => "occupancy",
                (_, "{from}") => "EUR",
                (_, "{to}") => "USD",
                _ => part,
            };
            previous_segment = part;
            value
        });
        filled.collect::<Vec<_>>().join("/")
    }

    #[track_caller]
    pub fn assert_hidden_from(&self, response: &str, request_description: &str) {
        let private = [&self.booking, &self.case, &self.waitlist_entry].map(get_id);
        for private in private.into_iter().chain(["guest@example.com", "\"extra\"", "\"EXTRA\""]) {
            assert!(!response.contains(private), "{request_description} shows {private}");
        }
    }
}

//! The cost of the selling rules: a hotel that uses all of them, compared with one that uses none.

use std::{ops::Range, time::Instant};

use roomnight_testkit::{Client, Hotel, HotelBuilder, Stack, date_from_today, get_id};
use serde_json::{Value, json};

use crate::load::{Timings, assert_audit_passes, time_requests};

const ROUNDS: usize = 600;

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let admin = stack.create_client();
    let key =
        stack.run_command(&["keys", "create", "--role", "booking", "--name", "site"]).await.stdout;
    let site = Client { api_key: String::from_utf8(key).unwrap().trim().into(), ..admin.clone() };
    let hotel = || admin.build_hotel().rooms(10_000).setting("max_holds_per_principal", 10_000);
    let (plain, with_rules) = (hotel().create().await, hotel());
    let with_rules = create_hotel_with_every_rule(with_rules).await;
    let room = json!({"room_type": "std", "rate_plan": "saver", "adults": 3, "child_ages": [7]});
    let request_fields = json!({"rooms": [room], "member": true, "promo_code": "SUN", "extras": [{"code": "breakfast"}]});
    let variants =
        [(plain.with_client(&site), json!({})), (with_rules.with_client(&site), request_fields)];

    println!("nights    plain quote   with rules   ratio     plain hold   with rules   ratio");
    for nights in [1, 3, 30] {
        let [plain, with_rules] = measure_medians(&site, &variants, 5..5 + nights).await;
        print!("{nights:>6}");
        for (plain, with_rules) in plain.into_iter().zip(with_rules) {
            print!("{plain:>12.2} ms{with_rules:>10.2} ms{:>8.2}", with_rules / plain);
        }
        println!();
    }
    measure_reads(&site, &with_rules).await;
    measure_bulk_prices(&admin).await;
    assert_audit_passes(stack).await;
}

async fn create_hotel_with_every_rule(hotel: HotelBuilder) -> Hotel {
    let taxes = json!([
        {"code": "vat", "percent": "6", "included": true},
        {"code": "city", "amount": 400, "per": "adult_night", "max_nights": 7, "collect": "hotel"},
    ]);
    let extras =
        json!([{"code": "breakfast", "name": "Breakfast", "amount": 1500, "per": "person_night"}]);
    let occupancy = json!({"included_adults": 2, "extra_adult": 3000, "children": [{"max_age": 11, "amount": 1500}]});
    let hotel = hotel
        .setting("taxes", taxes)
        .setting("extras", extras)
        .plan_setting("occupancy", occupancy);
    let hotel =
        hotel.setting("scarce_hold", json!({"rooms_left": 2, "seconds": 120})).create().await;
    hotel.add_room_type("twin", 100, 10_000).await;
    let saver = json!({
        "name": "Saver", "derived": {"from": "flex", "percent": "-10"}, "channels": ["direct"], "members_only": true,
        "discounts": [{"code": "early", "percent": "5", "min_days_ahead": 3}, {"code": "week", "percent": "10", "min_nights": 7}],
    });
    for (part, settings) in [
        ("rate-plans/saver", saver),
        ("promo-codes/SUN", json!({"amount": 1000, "max_uses": 100_000})),
        (
            "allotments/own",
            json!({"channel": "direct", "room_type": "std", "rooms": 9000, "type": "cap"}),
        ),
        (
            "allotments/ota",
            json!({"channel": "ota", "room_type": "std", "rooms": 50, "type": "partition", "release_days": 2}),
        ),
        ("room-groups/all", json!({"room_types": ["std", "twin"], "overbook_percent": "2"})),
    ] {
        hotel.put(part, settings).await.expect_status(201);
    }
    let restrictions =
        json!({"rate_plan": "flex", "min_stay_through": 1, "max_stay": 40, "max_days_ahead": 300});
    hotel.update_calendar("rates", 0..60, restrictions).await.expect_status(200);
    hotel
}

/// Returns each variant's median quote and hold latency. The variants alternate, so that variation
/// in the machine's speed affects both equally.
async fn measure_medians(
    site: &Client,
    variants: &[(Hotel, Value); 2],
    nights: Range<i64>,
) -> [[f64; 2]; 2] {
    let mut times: [[Vec<_>; 2]; 2] = Default::default();
    for _ in 0..ROUNDS {
        for ((hotel, request_fields), [quotes, holds]) in variants.iter().zip(&mut times) {
            let (request, start) =
                (hotel.request_quote(nights.clone(), request_fields.clone()), Instant::now());
            let quote = request.await.expect_status(201);
            quotes.push(start.elapsed());
            let start = Instant::now();
            let hold = site.hold_quote(&quote).await.expect_status(201);
            holds.push(start.elapsed());
            site.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);
        }
    }
    times.map(|times| times.map(|each| Timings::from_sequential(each).median_ms()))
}

async fn measure_reads(site: &Client, hotel: &Hotel) {
    for (name, path) in [
        (
            "offers for 3 nights",
            format!(
                "/offers?check_in={}&check_out={}&adults=2&member=true",
                date_from_today(5),
                date_from_today(8)
            ),
        ),
        (
            "a calendar of 60 days",
            format!(
                "/calendar?from={}&through={}&member=true",
                date_from_today(0),
                date_from_today(59)
            ),
        ),
    ] {
        let read = async |_| drop(site.get(&hotel.path(&path)).await.expect_status(200));
        println!("{name}: {:.2} ms", time_requests(1, 0..200, read).await.median_ms());
    }
}

async fn measure_bulk_prices(admin: &Client) {
    let hotel = admin.build_hotel().create().await;
    for room_types in [2, 20] {
        let mut updates = Vec::new();
        for code in (0..room_types).map(|number| format!("type-{room_types}-{number}")) {
            hotel
                .put(&format!("room-types/{code}"), json!({"name": code, "max_guests": 2}))
                .await
                .expect_status(201);
            let rate = |night| json!({"room_type": code, "rate_plan": "flex", "from": date_from_today(night), "through": date_from_today(night), "amount": 9000 + night});
            updates.extend((0..730).map(rate));
        }
        let (request, start) =
            (admin.patch(&hotel.path("/rates"), json!({"updates": updates})), Instant::now());
        request.await.expect_status(200);
        println!(
            "two years of prices for {room_types} room types: {} ms",
            start.elapsed().as_millis()
        );
    }
}

//! Authorization of every operation in the OpenAPI document, for every kind of API key. A new
//! operation fails this test until it is listed in `RULES`.

use reqwest::Method;
use roomnight_domain::types::Role;

use super::{access_fixture::AccessFixture, *};

/// `rival` is another web tier, and `elsewhere` an admin of another hotel.
const KEYS: [&str; 6] = ["owner", "rival", "support", "hotel", "admin", "elsewhere"];

/// The keys that may call each group of operations.
const RULES: [(&[&str], &str); 9] = [
    (
        &KEYS,
        "search list_hotels find_bookings list_events erase_guest list_exchange_rates
        get_exchange_rate list_endpoints create_endpoint put_mail_settings",
    ),
    (
        &["owner", "rival", "support", "hotel", "admin"],
        "get_hotel list_offers get_calendar quote get_inventory get_rates list_room_types
        get_room_type list_rate_plans get_rate_plan list_reviews list_waitlist join_waitlist
        list_allotments list_room_groups list_promo_codes",
    ),
    (
        &["owner", "support", "hotel", "admin"],
        "hold release book get_booking edit_guests get_history get_operation preview_cancellation
        cancel modify pay_balance erase_booking get_waitlist_entry leave_waitlist get_forecast
        verify_token",
    ),
    (&["owner", "support", "admin"], "put_review delete_review"),
    (
        &["owner", "admin"],
        "get_endpoint replace_endpoint delete_endpoint list_deliveries replay_deliveries
        rotate_secret",
    ),
    (&["support", "hotel", "admin", "elsewhere"], "list_cases"),
    (
        &["support", "hotel", "admin"],
        "refund retry_refund settle_refund credit check_in check_out no_show assign_rooms
        swap_rooms unassign_rooms resolve_case list_rooms get_room set_housekeeping get_shortages get_report
        get_allotment get_room_group get_promo_code export_calendar",
    ),
    (
        &["hotel", "admin"],
        "put_hotel put_room_type put_rate_plan put_allotment delete_allotment put_room_group
        delete_room_group put_promo_code delete_promo_code put_room delete_room set_outages
        update_inventory update_rates import_calendar import_bookings
        get_connector put_connector delete_connector sync_batch sync_ota pull_bookings
        acknowledge_bookings",
    ),
    (&["admin"], "put_exchange_rate"),
];

/// Returns a body that is valid enough to reach the authorization check.
fn build_body(operation: &str, fixture: &AccessFixture) -> Value {
    let (quote, booking) = (get_id(&fixture.quote), get_id(&fixture.booking));
    let (check_in, check_out, rooms) =
        (date_from_today(5), date_from_today(6), [Hotel::build_room("std")]);
    match operation {
        "quote" => {
            json!({"hotel": fixture.hotel.code, "check_in": check_in, "check_out": check_out, "rooms": rooms})
        }
        "join_waitlist" => json!({"check_in": check_in, "check_out": check_out, "rooms": rooms}),
        "hold" | "modify" => json!({"quote_id": quote}),
        "book" => json!({"hold_id": booking, "guest": {"name": "Guest", "email": "a@example.com"}}),
        "refund" | "credit" => json!({"amount": 100, "reason": "noise"}),
        "pay_balance" => json!({"amount": 100}),
        "settle_refund" => json!({"reference": "cash"}),
        "verify_token" => json!({"token": "invalid"}),
        "put_review" => json!({"rating": 4}),
        "erase_guest" => json!({"email": "nobody@example.com"}),
        "put_exchange_rate" => json!({"rate": "1.1"}),
        "put_hotel" => {
            json!({"name": "Inn", "city": "Porto", "country": "PT", "time_zone": "UTC", "currency": "EUR"})
        }
        "put_room_type" => json!({"name": "Std", "max_guests": 4}),
        "put_rate_plan" => json!({"name": "Flex"}),
        "put_allotment" => {
            json!({"channel": "ota", "room_type": "suite", "rooms": 1, "type": "cap"})
        }
        "put_room_group" => json!({"room_types": ["std", "suite"]}),
        "put_promo_code" => json!({"percent": "10"}),
        "swap_rooms" => json!({"id": fixture.booking["rooms"][0]["id"], "room": "101"}),
        "put_room" => json!({"room_types": ["std"]}),
        "set_housekeeping" => json!({"status": "clean"}),
        "set_outages" => json!({"periods": []}),
        "update_inventory" | "update_rates" => json!({"updates": []}),
        "put_connector" => json!({"counts": "total"}),
        "sync_batch" => json!({"cursor": 1}),
        "acknowledge_bookings" => json!({"acknowledged": [{"booking_id": booking, "revision": 1}]}),
        // The endpoint is disabled, so nothing is sent to it.
        "create_endpoint" | "replace_endpoint" => {
            json!({"url": "https://hooks.example.com", "enabled": false})
        }
        "replay_deliveries" => json!({"status": "failed"}),
        _ => json!({}),
    }
}

fn build_request(
    client: &Client,
    method: &str,
    path: &str,
    operation: &Value,
    fixture: &AccessFixture,
) -> Request {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let needed = parameters.filter(|it| it["in"] == "query" && it["required"] == true);
    let query = needed.map(|parameter| match parameter["name"].as_str().unwrap() {
        "adults" => "adults=2".into(),
        name @ ("from" | "check_in") => format!("{name}={}", date_from_today(7)),
        name => format!("{name}={}", date_from_today(8)),
    });
    let path = format!("{}?{}", &path["/v1".len()..], query.collect::<Vec<_>>().join("&"));
    let request = client.request(method.to_uppercase().parse::<Method>().unwrap(), &path);
    match operation["operationId"].as_str().unwrap() {
        "sync_ota" => request.body("<OTA_HotelInvCountNotifRQ/>"),
        name if operation["requestBody"].is_object() => request.json(&build_body(name, fixture)),
        _ => request,
    }
}

#[tokio::test]
async fn each_operation_is_open_to_just_the_keys_that_it_should_be() {
    let app = TestApp::start().await;
    let fixture = AccessFixture::create(&app).await;
    let clients = [
        fixture.owner.clone(),
        app.create_client("rival", Role::Booking, None).await,
        app.create_client("support", Role::Support, None).await,
        app.create_client("hotel", Role::Hotel, Some(&fixture.hotel.code)).await,
        Client::clone(&app),
        app.create_client("elsewhere", Role::Admin, Some(&fixture.other_hotel.code)).await,
    ];
    let document =
        Request::new(app.http.get(format!("{}/openapi.json", app.url))).await.expect_status(200);
    let routes = document["paths"].as_object().unwrap();
    let mut failures = Vec::new();

    // Requests that create resources come first, and those that delete or erase them come last.
    let methods = ["put", "get", "patch", "post", "delete"].into_iter();
    let mut all: Vec<_> =
        methods.flat_map(|it| routes.keys().map(move |route| (it, route))).collect();
    all.sort_by_key(|(_, route)| route.ends_with("/erasure"));
    for (method, route) in all {
        let (operation, put) = (&routes[route][method], &routes[route]["put"]);
        let Some(name) = operation["operationId"].as_str() else { continue };
        let send = async |client: &Client| {
            let mut path = fixture.fill_route(route, "");
            if route.starts_with("/v1/webhook-endpoints/") {
                path = fixture.fill_route(route, &get_or_create_endpoint(&fixture).await);
            } else if method == "delete" && put.is_object() {
                build_request(&app, "put", &path, put, &fixture).await;
            }
            build_request(client, method, &path, operation, &fixture).await
        };
        let without_key = send(&Client { api_key: String::new(), ..Client::clone(&app) }).await;
        if name == "take_webhook" {
            without_key.expect_problem(400, "INVALID_SIGNATURE");
            continue;
        }
        without_key.expect_problem(401, "UNAUTHENTICATED");

        let rule = RULES.iter().find(|(_, all)| all.split_whitespace().any(|it| it == name));
        let (allowed, _) = rule.unwrap_or_else(|| panic!("no rule says who may {name}"));
        for (key, client) in KEYS.iter().zip(&clients) {
            let Reply { status, body, .. } = send(client).await;
            let is_refused = matches!(status, 403 | 404);
            if is_refused == allowed.contains(key) || status >= 500 {
                failures.push(format!("{name} as {key}: {status} {}", body["detail"]));
            }
            if ["rival", "elsewhere"].contains(key) {
                fixture.assert_hidden_from(&body.to_string(), &format!("{name} as {key}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    app.audit().await;
}

async fn get_or_create_endpoint(fixture: &AccessFixture) -> String {
    let known =
        fixture.owner.get("/webhook-endpoints").await.expect_status(200)["items"][0].clone();
    if known.is_object() {
        return get_id(&known).into();
    }
    let create = fixture.owner.post("/webhook-endpoints", build_body("create_endpoint", fixture));
    get_id(&create.await.expect_status(201)).into()
}

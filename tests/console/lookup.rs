//! Booking lookup, through the API and the console's search box.

use serde_json::Value;

use super::client::*;
use crate::support::*;

async fn find_bookings(app: &TestApp, query: &[(&str, &str)]) -> (Vec<String>, Value) {
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
    let page = app.get(&format!("/bookings?{query}")).await.expect_status(200);
    (
        page["items"].as_array().unwrap().iter().map(|booking| get_id(booking).into()).collect(),
        page["next"].clone(),
    )
}

#[tokio::test]
async fn a_booking_is_found_by_id_reference_name_email_or_card_digits() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let booking =
        book_as_guest(&app, &hotel, "Tést Plâce-Holder O'Guest", "Test.Guest@example.com").await;
    let declined = app
        .pay(&hotel.quote(5..6).await, "visa_chargeDeclined")
        .prefer_wait(60)
        .idempotency_key("one two")
        .await;
    let declined = declined.expect_problem(402, "PAYMENT_DECLINED");
    let reference = booking["reference"].as_str().unwrap();

    for q in [
        get_id(&booking),
        &get_id(&booking).to_uppercase(),
        get_id(&booking["operation"]),
        &reference.to_lowercase(),
        &format!(" {} {} ", &reference[..4], &reference[4..]),
        &reference.replace('0', "O").replace('1', "l"),
        "HOLDER",
        "oguest,  test",
        "place-holder test o'guest",
        "hold tes",
        "holder 4242",
        "test.guest@EXAMPLE.com",
        "test.guest @example.com",
        "test.gu",
        "4242",
        "**** 4242",
        "xxxx-xxxx-xxxx-4242",
        "••••4242",
        "holdre",
        "hoelder 4242",
        "tesst plase 4242",
        get_id(&booking["payments"][0]),
        get_intent_id(&booking),
    ] {
        assert_eq!(find_bookings(&app, &[("q", q)]).await.0, [get_id(&booking)], "{q}");
    }
    for q in ["0002", "one two"] {
        assert_eq!(
            find_bookings(&app, &[("q", q)]).await.0,
            [declined["booking_id"].as_str().unwrap()],
            "{q}"
        );
    }
    for q in ["%", "_", ",", "holder 0002", "holder nobody", "holdre 0002", "****", "hxxder"] {
        assert_eq!(find_bookings(&app, &[("q", q)]).await.0, [""; 0], "{q}");
    }
    app.audit().await;
}

#[tokio::test]
async fn matches_come_newest_first_and_each_once_across_pages_and_filters() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(5).create().await;
    let mut bookings = Vec::new();
    for _ in 0..5 {
        bookings.insert(0, book_as_guest(&app, &hotel, "Test Guest", "guest@example.com").await);
    }
    app.cancel(&bookings[4]).prefer_wait(60).await.expect_status(200);

    for q in ["guest", "guest test", "gue"] {
        let (mut found, mut next) = find_bookings(&app, &[("q", q), ("limit", "2")]).await;
        while let Some(after) = next.as_str() {
            let page = find_bookings(&app, &[("q", q), ("limit", "2"), ("after", after)]).await;
            found.extend(page.0);
            next = page.1;
        }
        assert_eq!(found, bookings.iter().map(get_id).collect::<Vec<_>>(), "{q}");
        let cancelled =
            find_bookings(&app, &[("q", q), ("limit", "1"), ("status", "cancelled")]).await;
        assert_eq!(cancelled.0, [get_id(&bookings[4])], "{q}");
    }
    app.audit().await;
}

#[tokio::test]
async fn the_search_box_opens_a_lone_match_even_if_it_has_expired() {
    let app = TestApi::start().await;
    let hold = app.build_hotel().setting("hold_seconds", 1).create().await.hold(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;
    app.wait_for_booking(&hold, json!({"status": "expired"})).await;

    let page =
        agent.open(&format!("/console?q=%09{}%0A", hold["reference"].as_str().unwrap())).await;

    page.assert_html_contains("The hold ran out before the guest paid. Nothing was charged.");
    app.audit().await;
}

#[tokio::test]
async fn both_spellings_of_an_umlaut_match_and_an_exact_name_hides_its_near_matches() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(3).create().await;
    let mut bookings = Vec::new();
    for name in ["Test Mueller", "Test Müller", "Test Miller"] {
        bookings.push(book_as_guest(&app, &hotel, name, "guest@example.com").await);
    }

    for q in ["mueller", "Müller", "test mueller"] {
        assert_eq!(
            find_bookings(&app, &[("q", q)]).await.0,
            [get_id(&bookings[1]), get_id(&bookings[0])],
            "{q}"
        );
    }
    assert_eq!(find_bookings(&app, &[("q", "miller")]).await.0, [get_id(&bookings[2])]);
    app.audit().await;
}

//! Front desk actions on the booking page. Every confirmation is sent twice, as by a double click.

use super::client::*;
use crate::support::*;

#[tokio::test]
async fn an_agent_takes_a_guest_from_deposit_to_erasure() {
    let app = TestApp::start().await;
    let terms = json!({"type": "deposit", "percent": "30"});
    let hotel = app.build_hotel().rooms(3).plan_setting("payment", terms).create().await;
    hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
    app.put("/exchange-rates/EUR/USD", json!({"rate": "1.1"})).await.expect_status(201);
    let [guest, absent, walked] =
        [hotel.book(0..2).await, hotel.book(0..2).await, hotel.book(0..2).await];
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let run_action = async |booking, action, fields: &[(&str, &str)], preview_says: &str| {
        agent
            .confirm(
                agent
                    .preview_action(booking, action, fields)
                    .await
                    .assert_html_contains(preview_says),
                &[],
            )
            .await
    };
    agent
        .open_booking(&guest, "")
        .await
        .assert_html_contains("140.00 EUR to pay at the desk")
        .assert_html_contains("ending 4242 is saved");

    run_action(&guest, "assign", &[], "Room 101 from").await;
    run_action(&guest, "check-in", &[], "will be checked in")
        .await
        .assert_html_contains("In the house");
    let dollars = [("amount", "30"), ("how", "saved"), ("pay_currency", "USD")];
    run_action(&guest, "payment", &dollars, "33.00 USD at 1.1")
        .await
        .assert_html_contains("33.00 USD at 1.1");
    let cash = [("amount", "10"), ("how", "desk"), ("reference", "till 1")];
    run_action(&guest, "payment", &cash, "10.00 EUR will be recorded")
        .await
        .assert_html_contains("At the desk");
    run_action(&guest, "check-out", &[], "checked out early")
        .await
        .assert_html_contains("The stay ended on");
    run_action(&guest, "erase", &[], "erased for good")
        .await
        .assert_html_contains("Personal data erased");
    run_action(
        &absent,
        "no-show",
        &[("waive", "")],
        "140.00 EUR will be charged to the card ending 4242",
    )
    .await
    .assert_html_contains("The guest did not come");
    let elsewhere = [("hotel", "The hotel next door"), ("compensation", "80")];
    run_action(&walked, "walk", &elsewhere, "60.00 EUR will be refunded")
        .await
        .assert_html_contains("80.00 EUR in compensation");

    app.wait_for_booking(&guest, json!({"paid": 10_000, "balance_due": 0, "guest": null})).await;
    app.wait_for_booking(&absent, json!({"paid": 20_000})).await;
    app.audit().await;
}

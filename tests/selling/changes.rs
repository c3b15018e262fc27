//! The price of a change, and amounts in currencies whose step is above one minor unit.

use super::*;

async fn book_with_code(app: &TestApp, hotel: &Hotel, nights: Range<i64>, promo: Value) -> Value {
    hotel.put("promo-codes/SUN", promo).await.expect_status(201);
    let quote = hotel.request_quote(nights, json!({"promo_code": "sun"})).await.expect_status(201);
    app.pay(&quote, "visa").prefer_wait(60).await.expect_status(201)
}

/// Makes the change, and returns its `[total, amount_due, refund]`.
async fn apply_change(app: &TestApp, booking: &Value, change: Value) -> Value {
    let quote = app.quote_change(booking, change).await.expect_status(201);
    app.modify(booking, &quote, "visa").prefer_wait(60).await.expect_status(200);
    json!([quote["total"], quote["change"]["amount_due"], quote["change"]["refund"]])
}

#[tokio::test]
async fn a_free_infant_and_a_move_by_a_week_cost_nothing_with_a_promo_code() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = book_with_code(&app, &hotel, 5..7, json!({"percent": "20", "max_uses": 1})).await;
    hotel
        .update_calendar("rates", 5..7, json!({"rate_plan": "flex", "amount": 15_000}))
        .await
        .expect_status(200);

    let infant = json!({"rooms": [{"id": booking["rooms"][0]["id"], "child_ages": [0]}]});
    assert_eq!(apply_change(&app, &booking, infant).await, json!([16_000, 0, 0]));
    assert_eq!(
        apply_change(&app, &booking, Hotel::build_dates(12..14)).await,
        json!([16_000, 0, 0])
    );
    app.audit().await;
}

#[tokio::test]
async fn a_shortened_week_loses_its_discounts_whether_or_not_they_were_stored() {
    let app = TestApp::start().await;
    for is_stored in [true, false] {
        let discounts = json!([{"code": "week", "percent": "30", "min_nights": 7}]);
        let hotel = app.build_hotel().plan_setting("discounts", discounts).create().await;
        let promo = json!({"percent": "10", "min_nights": 7});
        let booking = book_with_code(&app, &hotel, 5..12, promo).await;
        if !is_stored {
            let remove = "UPDATE bookings SET revision = revision + 1, rooms = rooms #- '{0,earned_discounts}' WHERE id = $1";
            app.update_rows(get_id(&booking), remove).await;
        }

        for (nights, expected) in
            [(5..11, [44_100, 0, 0]), (5..6, [10_000, 0, 34_100]), (5..12, [44_100, 34_100, 0])]
        {
            assert_eq!(
                apply_change(&app, &booking, Hotel::build_dates(nights)).await,
                json!(expected)
            );
        }
    }
    app.audit().await;
}

#[tokio::test]
async fn one_adult_and_one_child_pay_the_rate_for_two() {
    let app = TestApi::start().await;
    let children = json!([{"max_age": 11, "amount": 1500}]);
    let occupancy = json!({"included_adults": 2, "extra_adult": 3000, "children": children});
    let hotel = app.build_hotel().plan_setting("occupancy", occupancy).create().await;
    let room = json!({"room_type": "std", "rate_plan": "flex", "adults": 1, "child_ages": [8]});

    assert_eq!(
        hotel.request_quote(5..6, json!({"rooms": [room]})).await.expect_status(201)["total"],
        10_000
    );
    app.audit().await;
}

#[tokio::test]
async fn charges_and_refunds_are_multiples_of_the_providers_step() {
    let app = TestApp::start().await;
    // The amounts at the provider are in its units: whole ariary, and fils.
    for (currency, price, total, captured, refunded) in
        [("MGA", 15_000_500, 17_250_600, 172_506, 86_253), ("KWD", 18_650, 21_450, 21_450, 10_720)]
    {
        let hotel = app.build_hotel().setting("currency", currency).price(price);
        let hotel = hotel.setting("taxes", json!([{"code": "vat", "percent": "15"}]));
        let hotel = hotel.plan_setting("cancellation", json!([{"penalty": {"percent": "50"}}]));
        let booking = hotel.create().await.book(5..6).await;
        assert_eq!(booking["paid"], total);

        let goodwill = json!({"amount": 1005, "reason": "noise"});
        app.post_command(&booking, "refunds", goodwill).await.expect_invalid_field("amount");
        app.cancel(&booking).prefer_wait(60).await.expect_status(200);

        let expected = PaymentTotals { captured, refunded, open: 0 };
        wait_until(async || app.provider.get_totals(&booking).await, |found| *found == expected)
            .await;
    }
    app.audit().await;
}

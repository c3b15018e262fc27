//! Configuring a new hotel in the console.

mod rooms;

use serde_json::json;

use crate::session::*;

/// Returns the selects that are narrower than their options, and the tabs outside the viewport.
const LIST_CLIPPED_ELEMENTS: &str = "
    const selects = [...document.querySelectorAll('select')].filter(select => {
        const width = select.offsetWidth;
        Object.assign(select.style, {width: 'max-content', position: 'absolute'});
        const expectedWidth = select.offsetWidth;
        select.removeAttribute('style');
        return width < expectedWidth;
    });
    const tabs = [...document.querySelectorAll('nav a')].filter(
        tab => tab.getBoundingClientRect().right > document.documentElement.clientWidth);
    return [...selects, ...tabs].map(element => element.name || element.textContent);
";

#[tokio::test]
async fn a_new_hotel_goes_from_nothing_to_its_first_booking() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let save = async |link, fields: &[(&str, &str)], button, then| {
        session.click(link).await;
        session.submit(fields, button).await;
        session.wait_for_text(then).await
    };
    session.sign_in("/console/hotels").await;

    let casa = [
        ("Code", "casa"),
        ("Name", "Casa do Rio"),
        ("City", "Lisboa"),
        ("Country", "pt"),
        ("Time zone", "Europe/Lisbon"),
        ("Currency", "eur"),
    ];
    save("New hotel", &casa, "Save", "Nothing is on sale yet").await;
    let flex =
        [("Code", "flex"), ("Name", "Flexible"), ("From days before", "7"), ("Costs nights", "1")];
    save("Add a rate plan", &flex, "Save", "Cancelling costs 1 night from 7 days before").await;
    let double =
        [("Code", "double"), ("Name", "Double"), ("Rooms to sell", "4"), ("Flexible", "110")];
    save("Add a room type", &double, "Save", "4 rooms, from 110.00 EUR").await;
    let tax = [("Code", "city"), ("Or amount", "4")];
    save("Edit taxes", &tax, "Save", "city 4.00 EUR").await;
    session.click("Add rooms").await;
    session.fill_field("Numbers", "101-104").await;
    save("Double", &[], "Save", "Saved.").await;

    session.click("Calendar").await;
    save("110.00", &[("Price for a night", "120,50")], "Save", "120.50").await;
    session.click("New booking").await;
    let guest =
        [("Guest", "Test Guest"), ("E-mail", "guest@example.com"), ("Card token", "pm_card_visa")];
    save("Choose", &guest, "Book now", "Timeline").await;

    let booking = session.get("/bookings").await.expect_status(200)["items"][0].take();
    session.wait_for_booking(&booking, json!({"status": "confirmed", "paid": 12_450})).await;
    session.open("/console/hotels/casa").await;
    session.wait_for_text("1 to come").await;
    session.click("Reports").await;
    session.wait_for_text("ADR (EUR)\n120.50").await;

    for width in [1280, 375] {
        session.browser.set_window_rect(0, 0, width, 800).await.unwrap();
        session.open("/console/hotels/casa/setup/taxes").await;
        session.wait_for_text("Taxes and fees").await;
        assert_eq!(
            *session.browser.execute(LIST_CLIPPED_ELEMENTS, []).await.unwrap().json(),
            json!([]),
            "{width}"
        );
    }
    session.audit().await;
}

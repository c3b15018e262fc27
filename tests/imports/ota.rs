//! OpenTravel messages.

use super::*;

const COUNTS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<OTA_HotelInvCountNotifRQ xmlns="http://www.opentravel.org/OTA/2003/05" Version="4" EchoToken="a&amp;b">
  <Inventories HotelCode="1234">
    <Inventory>
      <StatusApplicationControl Start="{5}" End="{6}" InvTypeCode="STD"/>
      <InvCounts><InvCount CountType="2" Count="7"/></InvCounts>
    </Inventory>
  </Inventories>
</OTA_HotelInvCountNotifRQ>"#;

const RATES: &str = r#"<OTA_HotelRateAmountNotifRQ Version="1.0"><RateAmountMessages HotelCode="1234"><RateAmountMessage>
  <StatusApplicationControl Start="{5}" End="{6}" InvTypeCode="std" RatePlanCode="flex"/>
  <Rates><Rate><BaseByGuestAmts><BaseByGuestAmt AmountAfterTax="75.25" CurrencyCode="EUR"/></BaseByGuestAmts></Rate></Rates>
</RateAmountMessage></RateAmountMessages></OTA_HotelRateAmountNotifRQ>"#;

const CLOSED: &str = r#"<OTA_HotelAvailNotifRQ Version="1.0"><AvailStatusMessages HotelCode="1234"><AvailStatusMessage>
  <StatusApplicationControl Start="{6}" End="{6}" InvTypeCode="std"/><RestrictionStatus Restriction="Arrival" Status="Close"/>
</AvailStatusMessage></AvailStatusMessages></OTA_HotelAvailNotifRQ>"#;

#[tokio::test]
async fn open_travel_messages_set_counts_prices_and_restrictions_and_get_their_replies() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.put("sync", json!({"counts": "free", "hotel_code": "1234"})).await.expect_status(201);
    let send = async |xml: &str, expected: &str| {
        let reply = upload_file(&app, &hotel, "/sync/ota", xml).await.expect_status(200);
        assert!(reply.as_str().unwrap().contains(expected), "{reply}");
    };
    let rooms = async |days| get_night_fields(&app, &hotel, days, ["rooms"]).await[0].clone();

    send(COUNTS, r#"EchoToken="a&amp;b"><Success/></OTA_HotelInvCountNotifRS>"#).await;
    send(RATES, "<Success/></OTA_HotelRateAmountNotifRS>").await;
    send(CLOSED, "<Success/></OTA_HotelAvailNotifRS>").await;
    send(&COUNTS.replace("STD", "suite"), ">StatusApplicationControl on line 5: InvTypeCode suite")
        .await;
    upload_file(&app, &hotel, "/sync/ota", &COUNTS[..200])
        .await
        .expect_problem(400, "MALFORMED_REQUEST");

    assert_eq!([rooms(4).await, rooms(6).await, rooms(7).await], [2, 7, 2]);
    assert_eq!(hotel.quote(5..7).await["total"], 15_050);
    hotel.request_quote(6..7, json!({})).await.expect_problem(422, "RESTRICTION_VIOLATED");

    hotel.hold(7..8).await;
    let complete = COUNTS.replace(
        "<Inventories",
        r#"<UniqueID Type="16" ID="1" Instance="CompleteSet"/><Inventories"#,
    );
    send(
        &complete,
        "<Success/><Warnings><Warning Type=\"3\">more rooms are sold than reported on 1 of",
    )
    .await;
    assert_eq!([rooms(4).await, rooms(6).await, rooms(7).await], [0, 7, 0]);
    app.audit().await;
}

//! Mail to guests.

use std::{net::SocketAddr, time::Duration};

use roomnight_local_services::{Inbox, Mail, free_port};
use roomnight_notifications::{MailConfig, Mailer};
use tempfile::NamedTempFile;

use super::*;

fn build_loopback_address(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

pub(super) async fn open_inbox(port: u16) -> Inbox {
    Inbox::start(build_loopback_address(port), build_loopback_address(0)).await.unwrap()
}

pub(super) fn create_mailer(inbox: &Inbox, reminder_hours: u64) -> Mailer {
    let config = MailConfig {
        smtp_url: inbox.smtp_url.clone(),
        from: "Reservations <stay@example.com>".parse().unwrap(),
        booking_url: Some("https://example.com/stays/{reference}".parse().unwrap()),
        remind_before: Duration::from_hours(reminder_hours),
    };
    Mailer::new(config).unwrap()
}

pub(super) async fn wait_for_mail(inbox: &Inbox, number: usize) -> Mail {
    wait_until(async || inbox.list_mails(), |mails| mails.len() >= number).await.remove(number - 1)
}

fn list_subjects(inbox: &Inbox) -> Vec<String> {
    inbox.list_mails().iter().map(|mail| mail.subject.split(':').next().unwrap().into()).collect()
}

#[track_caller]
pub(super) fn assert_contains_all(text: &str, lines: &[&str]) {
    lines.iter().for_each(|line| assert!(text.contains(line), "no {line:?} in:\n{text}"));
}

pub(super) async fn book_as_guest(app: &Client, hotel: &Hotel, name: &str, email: &str) -> Value {
    let (quote, guest) = (hotel.quote(5..7).await, json!({"name": name, "email": email}));
    let body =
        json!({"quote_id": get_id(&quote), "guest": guest, "payment_method": "pm_card_visa"});
    app.post("/bookings", body).prefer_wait(60).await.expect_status(201)
}

#[tokio::test]
async fn a_guest_gets_a_mail_and_a_calendar_update_for_each_change() {
    let (mut app, inbox) = (TestApp::start_without_worker().await, open_inbox(0).await);
    app.start_worker_with(|worker| worker.mailer = Some(create_mailer(&inbox, 48)));
    let tiers = json!([{"days_before": 1, "at": "18:00", "penalty": {"nights": 1}}]);
    let hotel = app.build_hotel().setting("name", "Test; Hôtel").setting("time_zone", "Asia/Tokyo");
    let hotel = hotel.plan_setting("cancellation", tiers).create().await;
    let name = "Zoë \"Guest\" <other@example.com>, Bcc: {{x}}";
    let compact = |days| date_from_today(days).replace('-', "");

    let booking = book_as_guest(&app, &hotel, name, "guest@example.com").await;
    let (mail, reference) =
        (wait_for_mail(&inbox, 1).await, booking["reference"].as_str().unwrap());
    assert_eq!(mail.to, ["guest@example.com"]);
    assert_eq!(mail.subject, format!("Confirmed: Test; Hôtel, booking {reference}"));
    assert!(!mail.source.split_once("\r\n\r\n").unwrap().0.contains("other"));
    let link = format!("https://example.com/stays/{reference}");
    assert_contains_all(
        &mail.text,
        &[name, "Paid: 200.00 EUR", "18:00 hotel time, it costs 100.00", &link],
    );
    let (uid, start) =
        (format!("UID:{}", get_id(&booking)), format!("DTSTART:{}T060000Z", compact(5)));
    let invitation =
        ["METHOD:REQUEST", &uid, "SEQUENCE:1", &start, "LOCATION:Test\\; Hôtel\\, Lisboa"];
    assert_contains_all(&mail.calendar.unwrap(), &invitation);

    let quote = app.quote_change(&booking, Hotel::build_dates(8..11)).await.expect_status(201);
    app.modify(&booking, &quote, "visa").prefer_wait(60).await.expect_status(200);
    let (mail, end) = (wait_for_mail(&inbox, 2).await, format!("DTEND:{}T020000Z", compact(11)));
    assert_contains_all(&mail.calendar.unwrap(), &[&uid, "SEQUENCE:2", &end]);
    let reminder =
        format!("mails WHERE kind = 'reminder' AND due_at = '{} 06:00Z'", date_from_today(6));
    wait_until(async || count_rows(&app, &reminder).await, |count| *count == 1).await;
    assert_eq!(count_rows(&app, "mails").await, 1);

    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    assert_contains_all(
        &wait_for_mail(&inbox, 3).await.calendar.unwrap(),
        &["METHOD:CANCEL", &uid, "SEQUENCE:3"],
    );
    assert_contains_all(
        &wait_for_mail(&inbox, 4).await.text,
        &["We have refunded", "00.00 EUR to your card"],
    );
    wait_for_mail(&inbox, 5).await;
    wait_until(async || count_rows(&app, "mails").await, |count| *count == 0).await;
    assert_eq!(
        list_subjects(&inbox),
        ["Confirmed", "Changed", "Cancelled", "Refunded", "Refunded"]
    );
    let page = Request::new(app.http.get(inbox.url.clone())).await.expect_status(200);
    assert_contains_all(page.as_str().unwrap(), &["Dear Zoë", "Cancelled: Test"]);
    assert!(!page.as_str().unwrap().contains("<other@"));
    app.audit().await;
}

#[tokio::test]
async fn offers_and_reminders_are_sent_and_obsolete_mail_is_not() {
    let (app, inbox) = (TestApp::start().await, open_inbox(0).await);
    let hotel = app.build_hotel().rooms(3).create().await;
    let (staying, erased, leaving) =
        tokio::join!(hotel.book(5..7), hotel.book(5..7), hotel.book(5..7));
    let mut waitlist_request = Hotel::build_dates(5..7);
    waitlist_request["rooms"] = json!([Hotel::build_room("std")]);
    waitlist_request["guest"] = json!({"name": "Waiting Guest", "email": "waiting@example.com"});
    app.post(&hotel.path("/waitlist"), waitlist_request).await.expect_status(201);
    app.cancel(&leaving).prefer_wait(60).await.expect_status(200);
    app.update_rows(get_id(&erased), "UPDATE bookings SET guest = null WHERE id = $1").await;
    wait_until(async || count_rows(&app, "mails").await, |count| *count == 6).await;
    let send = async |mailer: Mailer| while mailer.send_due(app.ledger()).await.unwrap() {};

    send(create_mailer(&inbox, 48)).await;
    let mut sent = list_subjects(&inbox);
    sent.sort();
    assert_eq!(sent, ["Cancelled", "Confirmed", "Held for you", "Refunded"]);
    let offer =
        inbox.list_mails().into_iter().find(|mail| mail.to == ["waiting@example.com"]).unwrap();
    assert_contains_all(
        &offer.text,
        &["Dear Waiting Guest", "hotel time. To take it", "Total: 200.00 EUR"],
    );

    let fall_due = "UPDATE mails SET due_at = now(), next_attempt_at = now() WHERE booking_id = $1";
    app.update_rows(get_id(&staying), fall_due).await;
    send(create_mailer(&inbox, 48)).await;
    assert_eq!(inbox.list_mails().len(), 4, "the stay is still days away");
    app.update_rows(get_id(&staying), fall_due).await;
    send(create_mailer(&inbox, 10 * 24)).await;
    assert_eq!(list_subjects(&inbox)[4..], ["Coming up"]);
    assert_eq!(
        count_rows(&app, &format!("mails WHERE booking_id = '{}'", get_id(&staying))).await,
        0
    );
    app.audit().await;
}

#[tokio::test]
async fn mail_outlasts_an_outage_and_a_refusal_stops_no_other_and_logs_no_address() {
    let (app, port) = (TestApp::start_without_worker().await, free_port().unwrap());
    let (log, smtp_url) =
        (NamedTempFile::new().unwrap(), format!("smtp://{}", build_loopback_address(port)));
    let env = [("SMTP_URL", &*smtp_url), ("ROOMNIGHT_MAIL_FROM", "stay@example.com")];
    let (_node, node) = crate::booking::spawn_server(&app, &env, log.path()).await;
    let hotel = node.build_hotel().rooms(2).create().await;
    let logged = async |phrase: &str| {
        wait_until(
            async || std::fs::read_to_string(log.path()).unwrap(),
            |log| log.contains(phrase),
        )
        .await
    };

    book_as_guest(&node, &hotel, "Test Guest", "bounce@example.com").await;
    book_as_guest(&node, &hotel, "Test Guest", "guest@example.com").await;
    logged("a mail was not taken").await;
    let inbox = open_inbox(port).await;

    assert_eq!(wait_for_mail(&inbox, 1).await.to, ["guest@example.com"]);
    assert!(!logged("SMTP 550").await.contains("@example.com"));
    app.audit().await;
}

#[tokio::test]
async fn late_mail_reports_a_failed_refund_as_failed_and_still_reminds() {
    let (app, inbox) = (TestApp::start().await, open_inbox(0).await);
    let hold = app.build_hotel().create().await.hold(5..7).await;
    let booking = app.pay(&hold, "refundFail").prefer_wait(60).await.expect_status(201);
    let goodwill = json!({"amount": 3000, "reason": "noise"});
    app.post_command(&booking, "refunds", goodwill).prefer_wait(60).await.expect_status(201);
    app.provider.advance_clock(60).await;
    app.wait_for_booking(&booking, json!({"refund_due": 3000})).await;
    wait_until(async || count_rows(&app, "mails").await, |count| *count == 3).await;
    let queued_long_ago =
        "UPDATE mails SET due_at = now() - interval '9 days' WHERE booking_id = $1";
    app.update_rows(get_id(&booking), queued_long_ago).await;

    let mailer = create_mailer(&inbox, 10 * 24);
    while mailer.send_due(app.ledger()).await.unwrap() {}

    assert_eq!(list_subjects(&inbox), ["Confirmed", "Refund failed", "Coming up"]);
    app.audit().await;
}

#[tokio::test]
async fn a_guest_is_told_of_a_change_that_expired_and_of_a_refund_that_failed() {
    let (mut app, inbox) = (TestApp::start_without_worker().await, open_inbox(0).await);
    app.start_worker_with(|worker| worker.mailer = Some(create_mailer(&inbox, 48)));
    let hotel = app.build_hotel().create().await;
    let booking =
        app.pay(&hotel.quote(5..7).await, "refundFail").prefer_wait(60).await.expect_status(201);
    let request_change = async |card| {
        let quote = app.quote_change(&booking, Hotel::build_dates(5..8)).await.expect_status(201);
        app.modify(&booking, &quote, card).prefer_wait(60).await
    };

    // The API's reply reports the decline, and the guest replaces the first challenge, so neither
    // is mailed.
    request_change("visa_chargeDeclined").await.expect_status(402);
    request_change("threeDSecure2Required").await.expect_status(202);
    request_change("threeDSecure2Required").await.expect_status(202);
    crate::booking::shift_deadlines_and_read(&app, &booking, 661).await;
    let expected = ["was not made", "You have not been charged", "Total: 200.00 EUR"];
    assert_contains_all(&wait_for_mail(&inbox, 2).await.text, &expected);

    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    wait_for_mail(&inbox, 4).await;
    app.provider.advance_clock(60).await;
    let expected = ["refund of 200.00 EUR to your card has failed", "To be refunded: 200.00 EUR"];
    assert_contains_all(&wait_for_mail(&inbox, 5).await.text, &expected);
    assert_eq!(
        list_subjects(&inbox),
        ["Confirmed", "Not changed", "Cancelled", "Refunded", "Refund failed"]
    );
    app.audit().await;
}

#[tokio::test]
async fn a_mail_links_to_its_own_web_tier_with_a_token_for_that_booking_and_address() {
    let (mut app, inbox) = (TestApp::start_without_worker().await, open_inbox(0).await);
    app.start_worker_with(|worker| worker.mailer = Some(create_mailer(&inbox, 48)));
    let (hotel, site) =
        (app.build_hotel().rooms(2).create().await, app.create_channel_client("site").await);
    let set_url = |url: &str| site.put("/mail-settings", json!({"booking_url": url}));
    set_url("https://site.example/{booking}").await.expect_invalid_field("booking_url");
    set_url("https://site.example/{id}?token={token}").await.expect_status(200);
    let verify = async |booking: &Value, token: &str| {
        let reply = app.post_command(booking, "token-verification", json!({"token": token})).await;
        reply.expect_status(200)["valid"].as_bool().unwrap()
    };

    let booking =
        book_as_guest(&site, &hotel.with_client(&site), "Test Guest", "guest@example.com").await;
    let text = wait_for_mail(&inbox, 1).await.text;
    let (_, token) = text
        .trim()
        .split_once(&format!("https://site.example/{}?token=", get_id(&booking)))
        .unwrap();
    let other = book_as_guest(&app, &hotel, "Test Guest", "guest@example.com").await;
    assert_contains_all(&wait_for_mail(&inbox, 2).await.text, &["https://example.com/stays/"]);

    assert_eq!(token.len(), 32);
    assert!(verify(&booking, token).await);
    assert!(!verify(&other, token).await);
    for invalid in ["", &token[..2], &"0".repeat(32)] {
        assert!(!verify(&booking, invalid).await, "{invalid}");
    }
    let correction = json!({"guest": {"email": "other@example.com"}});
    app.patch(&format!("/bookings/{}", get_id(&booking)), correction).await.expect_status(200);
    assert!(!verify(&booking, token).await);
    app.audit().await;
}

//! Which hotels a new principal covers, and how the history names a principal.

use roomnight_domain::{
    booking::{CaseDetails, CaseKind},
    payment::{OperationKind, OperationRef},
    types::Role,
};

use super::*;
use crate::console::client::ConsoleClient;

#[tokio::test]
async fn the_hotel_role_needs_an_explicit_scope() {
    let app = TestApi::start().await;
    for (noun, verb) in [("keys", "create"), ("staff", "add --email NAME@example.com")] {
        let create = async |name: &str, flags: &str| {
            let verb = verb.replace("NAME", name);
            app.run_cli(&format!("{noun} {verb} --role hotel --name {name}{flags}")).await
        };

        let error = create("unscoped", "").await.unwrap_err();
        assert!(error.contains("--hotel CODE or --all-hotels"), "{error}");
        create("both", " --hotel casa --all-hotels").await.unwrap_err();
        create("local", " --hotel casa").await.unwrap();
        create("chain", " --all-hotels").await.unwrap();

        let list = app.run_cli(&format!("{noun} list")).await.unwrap();
        assert!(list.contains("local  (casa)") && list.contains("chain  (all hotels)"), "{list}");
        assert!(!list.contains("unscoped") && !list.contains("both"), "{list}");
    }
    app.audit().await;
}

#[tokio::test]
async fn the_history_names_the_principal_beside_the_actor() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let website = app.create_client("website", Role::Booking, None).await;
    let stay = json!({"hotel": hotel.code, "check_in": date_from_today(5), "check_out": date_from_today(6), "rooms": [Hotel::build_room("std")]});
    let quote = website.post("/quotes", stay).await.expect_status(201);
    let payment = website.pay(&quote, "visa").header("Roomnight-Actor", "Manager");
    let booking = payment.prefer_wait(60).await.expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    agent.confirm(&agent.preview_action(&booking, "cancel", &[]).await, &[]).await;
    app.wait_for_booking(&booking, json!({"status": "cancelled"})).await;
    app.wait_until_idle().await;
    let get_names = async |event_type: &str| {
        let history = app.get_history(&booking).await;
        let mut events = history["events"].as_array().unwrap().iter();
        let event = events.find(|event| event["type"] == event_type).unwrap();
        json!([event["actor"], event["principal"]])
    };

    // The workflow writes the second of each pair, from the stored operation.
    for event_type in ["booking.held", "booking.confirmed"] {
        assert_eq!(get_names(event_type).await, json!(["Manager", "website"]));
    }
    for event_type in ["cancellation.requested", "booking.cancelled"] {
        assert_eq!(get_names(event_type).await, json!(["Test Agent", "Test Agent"]));
    }
    let printed = app.run_cli(&format!("booking history {}", get_id(&booking))).await.unwrap();
    assert!(printed.contains("by Manager via website"), "{printed}");
    assert!(printed.contains("by Test Agent  ["), "{printed}");
    agent
        .open_booking(&booking, "")
        .await
        .assert_html_contains("<bdi>Manager</bdi> via <bdi>website</bdi>");

    app.post_command(&booking, "erasure", json!({})).await.expect_status(200);
    assert_eq!(get_names("booking.held").await, json!(["erased", "website"]));
    let get_revision = async || app.load_stored_booking(&booking).await.revision;
    let revision = get_revision().await;
    app.get_booking(&booking).await;
    assert_eq!(get_revision().await, revision);
    app.audit().await;
}

#[tokio::test]
async fn a_caller_cannot_resolve_a_case_in_the_name_of_roomnight() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let task = OperationRef {
        booking_id: get_id(&booking).parse().unwrap(),
        operation_id: get_id(&booking["operation"]).parse().unwrap(),
    };
    let problem = CaseDetails {
        kind: CaseKind::UnknownPayment,
        ..CaseDetails::for_overdue_operation(task, OperationKind::Booking)
    };
    app.ledger().open_case(problem.clone()).await.unwrap();
    let case = app.get("/cases").await.expect_status(200)["items"][0].take();

    let resolve = app.post(&format!("/cases/{}/resolve", get_id(&case)), json!({}));
    let case = resolve.header("Roomnight-Actor", "roomnight").await.expect_status(200);

    assert_eq!([&case["resolved_by"], &case["resolved_by_principal"]], ["roomnight", "admin"]);
    // Only a case that Roomnight itself closed opens again.
    assert!(!app.ledger().open_case(problem).await.unwrap());
    let page =
        ConsoleClient::create_support_user(&app, None).await.open_booking(&booking, "").await;
    page.assert_html_contains("<bdi>roomnight</bdi> via <bdi>admin</bdi>");
    app.audit().await;
}

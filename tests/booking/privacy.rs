//! Logs and workflow histories carry ids, and nothing about the guest or any secret.

use prost::Message;
use tempfile::NamedTempFile;

use super::*;

#[tokio::test]
async fn logs_and_workflow_histories_hold_ids_and_no_personal_data_or_secrets() {
    let app = TestApp::start_without_worker().await;
    let log = NamedTempFile::new().unwrap();
    let env = [("RUST_LOG", "info,roomnight=trace"), ("ROOMNIGHT_LOG_FORMAT", "json")];
    let (_node, node) = spawn_server(&app, &env, log.path()).await;
    let hotel = node.build_hotel().create().await;
    let quote =
        hotel.request_quote(5..6, json!({"guest_ref": "traveller-7"})).await.expect_status(201);
    let hold = node.hold_quote(&quote).await.expect_status(201);
    pay_and_wait(&node, &hold, "thatDoesNotExist").await.expect_status(422);
    pay_and_wait(&node, &hold, DECLINED_CARD).await.expect_status(402);
    inject_booking_fault(&app, &hold, "capture", "error_saved", 1).await;
    let pending = pay_and_wait(&node, &hold, THREE_D_SECURE_CARD).await.expect_status(202);
    app.provider.answer_challenge(&pending, "approve").await.expect_status(303);
    assert_charged_once(&node, &hold, 10_000).await;

    let mut histories = String::new();
    for run in app.list_workflow_runs(&hold).await {
        let events = run.handle.fetch_history(Default::default()).into_events().await.unwrap();
        let stored: Vec<u8> = events.iter().flat_map(Message::encode_to_vec).collect();
        histories += &String::from_utf8_lossy(&stored);
    }
    let log = std::fs::read_to_string(log.path()).unwrap();

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let failure = lines.iter().find(|line| line["step"] == "capture").unwrap();
    assert_eq!(
        [&failure["booking"], &failure["operation"]],
        [get_id(&hold), get_id(&pending["operation"])]
    );
    assert!(histories.contains("generic_decline"), "the payloads cannot be read");
    let guest = ["Test Guest", "guest@example.com", "traveller-7", "pm_card", "/back", "/sim/3ds"];
    let secrets = [&*app.api_key, &app.provider.secret_key, "whsec_", &app.database_url];
    for private in guest.into_iter().chain(secrets) {
        assert!(!log.contains(private), "the log holds {private}");
        assert!(!histories.contains(private), "a history holds {private}");
    }
    app.audit().await;
}

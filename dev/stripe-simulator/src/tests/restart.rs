//! Tests of the journal: its contents, and the state that survives a restart.

use std::io::Write;
use std::path::Path;

use super::merchant::*;
use crate::SimulatorConfig;

async fn start_with_journal(state_file: &Path) -> Merchant {
    Merchant::with_config(SimulatorConfig {
        state_file: Some(state_file.to_owned()),
        ..default_config()
    })
    .await
}

#[tokio::test]
async fn objects_keys_and_deadlines_survive_a_restart() {
    let state = tempfile::NamedTempFile::new().unwrap();
    let before = start_with_journal(state.path()).await;
    let open = before.authorize_card("visa").await;
    before.advance_time(7 * DAY_SECONDS - 3600).await;
    let form = format!("payment_intent={}", before.charge_card("refundFail").await);
    let refund = send(before.build_keyed_request("key", REFUNDS, &form)).await.get_id();
    let events = before.get("/v1/events").await;
    drop(before);

    let after = start_with_journal(state.path()).await;

    assert_eq!(after.get("/v1/events").await, events);
    assert_eq!(send(after.build_keyed_request("key", REFUNDS, &form)).await.get_id(), refund);
    after.advance_time(3600).await;
    assert_eq!(after.get_intent(&open).await["status"], "canceled");
    assert_eq!(after.get(&format!("{REFUNDS}/{refund}")).await["status"], "failed");
}

#[tokio::test]
async fn saved_cards_and_open_setups_survive_a_restart() {
    let state = tempfile::NamedTempFile::new().unwrap();
    let before = start_with_journal(state.path()).await;
    let saved = before.save_card("threeDSecure2Required").await;
    let (open, unsaved) = before.create_setup("visa").await;
    drop(before);

    let after = start_with_journal(state.path()).await;
    after.confirm_as_guest(&open, "approve").await;

    for card in [saved, unsaved] {
        assert_eq!(after.authorize_off_session(&card).await.body["status"], "requires_capture");
    }
}

#[tokio::test]
async fn an_incomplete_last_commit_is_discarded() {
    let state = tempfile::NamedTempFile::new().unwrap();
    let first = start_with_journal(state.path()).await.create_intent("visa").await;
    let mut journal = std::fs::File::options().append(true).open(state.path()).unwrap();
    let contents = std::fs::read_to_string(state.path()).unwrap();
    let torn = contents.replace(&first, "pi_torn");
    journal.write_all(&torn.as_bytes()[..torn.len() - 10]).unwrap();

    let second = start_with_journal(state.path()).await.create_intent("visa").await;

    let intents = start_with_journal(state.path()).await.get(INTENTS).await;
    assert_eq!(intents["data"][0]["id"], second);
    assert_eq!(intents["data"][1]["id"], first);
}

#[tokio::test]
async fn events_and_saved_replies_keep_no_copy_of_their_object() {
    let state = tempfile::NamedTempFile::new().unwrap();
    let merchant = start_with_journal(state.path()).await;
    let confirm = format!("{INTENTS}/{}/confirm", merchant.create_intent("visa").await);

    let first = send(merchant.build_keyed_request("key", &confirm, "")).await;

    let journal = std::fs::read_to_string(state.path()).unwrap();
    assert_eq!(journal.matches("requires_capture").count(), 1);
    assert_eq!(send(merchant.build_keyed_request("key", &confirm, "")).await.body, first.body);
    assert_eq!(merchant.get("/v1/events").await["data"][0]["data"]["object"], first.body);
}

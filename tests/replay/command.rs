//! `roomnight replay`.

use std::{fs, process};

use roomnight_starter::ExecutionMode;
use roomnight_worker::replay::History;
use serde_json::Value;

use super::{
    get_history_directory,
    recording::{export_history, get_run_id},
};
use crate::{batch_workflows::pay_in_batch, support::*};

/// Returns the exit code of `command`, and the lines of its output.
async fn capture_output(command: process::Command) -> (i32, Vec<String>) {
    let output = tokio::process::Command::from(command).output().await.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed.lines().map(str::to_owned).collect())
}

/// Replays files named `0`, `1` and so on, with no server and no settings.
async fn replay_files(contents: &[&[u8]]) -> (i32, Vec<String>) {
    let directory = tempfile::tempdir().unwrap();
    let mut command = process::Command::new(env!("CARGO_BIN_EXE_roomnight"));
    command.arg("replay").env_clear().current_dir(&directory);
    for (name, content) in contents.iter().enumerate() {
        fs::write(directory.path().join(name.to_string()), content).unwrap();
        command.arg(name.to_string());
    }
    capture_output(command).await
}

fn read_paid_history() -> String {
    fs::read_to_string(get_history_directory("paid").join("1-booking.json")).unwrap()
}

fn edit_paid_history(edit: impl FnOnce(&mut Vec<Value>)) -> Vec<u8> {
    let mut history: Value = serde_json::from_str(&read_paid_history()).unwrap();
    edit(history["events"].as_array_mut().unwrap());
    history.to_string().into()
}

fn format_success_summary(count: usize) -> String {
    format!("histories that match: {count}, that differ: 0, not replayed: 0")
}

#[tokio::test]
async fn a_booking_replays_from_the_server_from_the_cli_and_from_the_sdk() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(3..5).await;
    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    app.wait_until_idle().await;
    let first = &app.list_workflow_runs(&booking).await[0];
    first.handle.get_result(Default::default()).await.unwrap();
    let by_cli = export_history(&get_run_id(first)).await;
    let by_sdk = first.handle.fetch_history(Default::default()).to_json().await.unwrap();

    let (code, lines) =
        capture_output(app.build_command(&["replay", "--booking", get_id(&booking)])).await;
    assert_eq!((code, lines.last()), (0, Some(&format_success_summary(3))), "{lines:#?}");
    let (code, lines) = replay_files(&[by_cli.as_bytes(), &by_sdk]).await;
    assert_eq!((code, lines.last()), (0, Some(&format_success_summary(2))), "{lines:#?}");
    assert_eq!(History::from_json(&by_sdk).unwrap(), History::fetch(&first.handle).await.unwrap());
    app.audit().await;
}

#[tokio::test]
async fn a_batched_booking_replays_and_names_no_other_booking() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let bookings = pay_in_batch(&app, &hotel, &["visa"; 2]).await;
    app.wait_until_idle().await;
    let runs = app.list_workflow_runs(&bookings[0]).await;
    assert!(runs[0].batch_operation_ids.is_some());

    let (code, lines) =
        capture_output(app.build_command(&["replay", "--booking", get_id(&bookings[0])])).await;

    assert_eq!((code, lines.last()), (0, Some(&format_success_summary(runs.len()))), "{lines:#?}");
    assert!(!lines.concat().contains(get_id(&bookings[1])), "{lines:#?}");
    app.audit().await;
}

#[tokio::test]
async fn the_running_flag_replays_the_unfinished_runs_of_its_own_task_queue() {
    let (app, neighbour) = tokio::join!(TestApp::start(), TestApp::start());
    let mut prompts = Vec::new();
    for app in [&app, &neighbour] {
        let hotel = app.build_hotel().rooms(2).create().await;
        hotel.book(3..5).await;
        let pay = app.pay(&hotel.hold(3..5).await, "threeDSecure2Required");
        prompts.push(pay.prefer_wait(60).await.expect_status(202));
    }

    // Temporal's list of workflows is eventually consistent.
    let replay = async || capture_output(app.build_command(&["replay", "--running"])).await;
    let is_expected_run = |line: &String| line.contains(get_id(&prompts[0]["operation"]));
    let (code, lines) =
        wait_until(replay, |(_, lines)| lines.len() == 2 && is_expected_run(&lines[0])).await;

    assert_eq!((code, &lines[1]), (0, &format_success_summary(1)));
    for (app, prompt) in [app, neighbour].into_iter().zip(&prompts) {
        app.provider.answer_challenge(prompt, "deny").await.expect_status(303);
        app.audit().await;
    }
}

#[tokio::test]
async fn a_mismatch_names_its_event_and_stops_no_other_replay() {
    // This simulates the history of an older build that captured before it pinned.
    let swapped = edit_paid_history(|events| {
        let [pin, capture] = events.get_disjoint_mut([7, 8]).unwrap();
        let marker = "markerRecordedEventAttributes";
        std::mem::swap(&mut pin[marker], &mut capture[marker]);
    });

    let (code, lines) = replay_files(&[&swapped, read_paid_history().as_bytes()]).await;

    assert_eq!(code, 1);
    let expected = "MISMATCH  0: booking, event 8 (MarkerRecorded capture) differs: ";
    assert!(lines[0].starts_with(expected), "{lines:#?}");
    assert_eq!(lines[1], "ok        1: booking, 11 events");
    assert_eq!(lines[2], "histories that match: 1, that differ: 1, not replayed: 0");
}

#[test]
fn a_history_reads_the_same_however_it_was_saved() {
    let marked = format!("\u{feff}{}", read_paid_history().replace('\n', "\r\n"));
    let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let newer = edit_paid_history(|events| events[0]["aFieldOfNextYear"] = json!({"a": 1}));
    let bare = serde_json::from_str::<Value>(&read_paid_history()).unwrap()["events"].to_string();

    for saved in [marked.into_bytes(), utf_16, newer, bare.into_bytes()] {
        assert_eq!(
            History::from_json(&saved).unwrap(),
            History::from_json(read_paid_history().as_bytes()).unwrap()
        );
    }
}

#[tokio::test]
async fn what_cannot_be_replayed_is_refused_with_its_cause() {
    let start = "workflowExecutionStartedEventAttributes";
    let cases = [
        (Vec::new(), "it is not JSON"),
        (read_paid_history()[..500].into(), "it is not JSON: EOF while parsing"),
        (b"{}".into(), "it has no list of \"events\""),
        (b"[1]".into(), "event 1 cannot be read"),
        (
            edit_paid_history(|events| events[4]["eventType"] = json!("Other")),
            "event 5 is of an unknown type",
        ),
        (edit_paid_history(Vec::clear), "it has no events"),
        (edit_paid_history(|events| events.reverse()), "event 11 is where event 1 should be"),
        (edit_paid_history(|events| drop(events.remove(4))), "event 6 is where event 5 should be"),
        (
            edit_paid_history(|events| events[0][start] = Value::Null),
            "is not the start of a workflow",
        ),
        (
            edit_paid_history(|events| events[3]["eventType"] = json!(1)),
            "event 3 starts a workflow task",
        ),
        (
            edit_paid_history(|events| events[0][start]["workflowType"]["name"] = json!("x")),
            "of type \"x\"",
        ),
        (
            edit_paid_history(|events| events[0][start]["input"]["payloads"][0] = json!({"a": 1})),
            "decoded",
        ),
    ];

    let (code, lines) = replay_files(&cases.each_ref().map(|(file, _)| &file[..])).await;

    assert_eq!((code, lines.len()), (1, cases.len() + 1), "{lines:#?}");
    for (line, (_, cause)) in lines.iter().zip(cases) {
        assert!(line.starts_with("ERROR") && line.contains(cause), "{line} lacks {cause}");
    }
}

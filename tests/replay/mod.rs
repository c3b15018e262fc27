//! The histories in `tests/histories` were recorded from a real server. Each must replay against
//! today's code, because a run like it may be in flight when that code is deployed.

mod command;
mod recording;
mod workflow_changes;

use std::{collections::BTreeSet, fs, path::PathBuf};

use roomnight_starter::ExecutionMode;
use roomnight_worker::replay::{History, Replayer, get_activity_type};

use crate::crash::harness::TestHarness;

fn get_history_directory(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "histories", name].iter().collect()
}

fn list_directory(directory: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.collect::<BTreeSet<_>>().into_iter().collect()
}

fn list_history_files() -> Vec<PathBuf> {
    list_directory(get_history_directory(""))
        .into_iter()
        .filter(|path| path.is_dir())
        .flat_map(list_directory)
        .collect()
}

fn read_history(path: &PathBuf) -> History {
    History::from_json(&fs::read(path).unwrap()).unwrap()
}

fn create_replayer() -> Replayer {
    Replayer::new(roomnight_worker::build_workflow_definitions().unwrap()).unwrap()
}

#[tokio::test]
async fn every_recorded_history_replays() {
    let replayer = create_replayer();
    for path in list_history_files() {
        if let Some(mismatch) = replayer.replay(&read_history(&path)).await.unwrap() {
            panic!(
                "{}: {mismatch}\nSee \"Changing a workflow\" in docs/workflows.md",
                path.display()
            );
        }
    }
}

#[tokio::test]
async fn every_prefix_of_a_history_replays() {
    let replayer = create_replayer();
    for name in ["approved_in_3d_secure", "stalled", "shared"] {
        let history = read_history(&list_directory(get_history_directory(name))[0]);
        for length in 1..history.events().len() {
            let prefix = History::new(history.events()[..length].to_vec()).unwrap();
            assert_eq!(replayer.replay(&prefix).await.unwrap(), None, "{name}, {length} events");
        }
    }
}

#[test]
fn every_workflow_has_a_history() {
    let recorded: BTreeSet<_> = list_history_files()
        .iter()
        .map(|path| read_history(path).workflow_type().to_owned())
        .collect();

    let workflows = roomnight_worker::build_workflow_definitions().unwrap();
    let known = workflows.workflow_definitions().map(|known| known.workflow_type.clone());
    assert_eq!(recorded, known.collect());
}

#[tokio::test]
async fn every_activity_is_in_a_history() {
    let histories: Vec<_> = list_history_files().iter().map(read_history).collect();
    let recorded: BTreeSet<_> =
        histories.iter().flat_map(History::events).filter_map(get_activity_type).collect();

    assert_eq!(
        recorded,
        TestHarness::start(ExecutionMode::Unbatched).await.activity_names.into_iter().collect()
    );
}

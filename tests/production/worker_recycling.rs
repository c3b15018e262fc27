//! Replacing the SDK's worker while workflows are running.

use std::sync::{Arc, Mutex};

use roomnight_starter::ExecutionMode;
use temporalio_sdk::{Worker, interceptors::WorkerInterceptor};
use uuid::Uuid;

use super::*;

#[derive(Clone, Default)]
struct ShutdownRecorder(Arc<Mutex<Vec<Uuid>>>);

impl ShutdownRecorder {
    fn list_keys(&self) -> Vec<Uuid> {
        self.0.lock().unwrap().clone()
    }
}

impl WorkerInterceptor for ShutdownRecorder {
    fn on_shutdown(&self, worker: &Worker) {
        self.0.lock().unwrap().push(worker.worker_instance_key());
    }
}

#[tokio::test]
async fn work_goes_on_while_workers_are_replaced_and_none_of_them_is_kept() {
    let (mut app, retired) = (
        TestApp::start_without_worker_in_mode(ExecutionMode::Batched).await,
        ShutdownRecorder::default(),
    );
    app.start_worker_with(|worker| {
        worker.max_activities_per_worker = 20;
        worker.options.worker_interceptor(retired.clone());
    });
    let hotel = app.build_hotel().rooms(5000).create().await;
    let waiting = app.pay(&hotel.hold(5..6).await, "threeDSecure2Required").prefer_wait(60).await;
    let book = async || {
        assert_eq!(hotel.book(5..6).await["status"], "confirmed");
        retired.list_keys()
    };

    let keys = wait_until(book, |keys| keys.len() >= 2).await;

    let waiting = waiting.expect_status(202);
    app.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    app.wait_for_booking(&waiting, json!({"status": "confirmed"})).await;
    let workers = app.starter.temporal().get_client().await.unwrap().connection().workers();
    let is_known = |key: &&Uuid| workers.unregister_slot_provider(**key).is_ok();
    wait_until(async || keys.iter().filter(is_known).count(), |known| *known == 0).await;
    app.audit().await;
    // Each of the SDK's workers holds the interceptor for as long as it lives.
    wait_until(async || Arc::strong_count(&retired.0), |holders| *holders == 1).await;
}

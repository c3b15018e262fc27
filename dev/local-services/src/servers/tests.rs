//! Tests of starting, stopping, killing and restarting the servers.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use sqlx::{Connection, PgConnection};
use tempfile::tempdir;
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_common::protos::coresdk::AsJsonPayloadExt;
use temporalio_common::protos::temporal::api::common::v1::{SearchAttributes, WorkflowType};
use temporalio_common::protos::temporal::api::enums::v1::IndexedValueType;
use temporalio_common::protos::temporal::api::operatorservice::v1::AddSearchAttributesRequest;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeNamespaceRequest, StartWorkflowExecutionRequest, StartWorkflowExecutionResponse,
};

use super::process::{DataDirectory, ServerProcess};
use super::{Postgres, Temporal};
use crate::{free_port, ports};

fn to_pid(raw: u32) -> Pid {
    Pid::from_raw(raw.try_into().unwrap()).unwrap()
}

async fn connect(postgres: &Postgres) -> PgConnection {
    postgres.create_database("counter").await.unwrap();
    PgConnection::connect(&postgres.url("counter")).await.unwrap()
}

/// Increments a counter in the database, and returns its value.
async fn increment_counter(connection: &mut PgConnection) -> i64 {
    let statements = "CREATE TABLE IF NOT EXISTS visits (); INSERT INTO visits DEFAULT VALUES";
    sqlx::raw_sql(statements).execute(&mut *connection).await.unwrap();
    let count = sqlx::query_scalar("SELECT count(*) FROM visits");
    count.fetch_one(connection).await.unwrap()
}

#[tokio::test]
async fn postgres_keeps_its_data_through_a_stop_a_kill_and_a_drop() {
    let (dir, port) = (tempdir().unwrap(), free_port().unwrap());
    let start = async || Postgres::start(dir.path(), port).await.unwrap();

    let stopped = start().await;
    assert_eq!(increment_counter(&mut connect(&stopped).await).await, 1);
    let stopped_pid = to_pid(stopped.pid());
    stopped.stop().await;
    assert!(test_kill_process(stopped_pid).is_err());

    let killed = start().await;
    let mut open_connection = connect(&killed).await;
    assert_eq!(increment_counter(&mut open_connection).await, 2);
    kill_process(to_pid(killed.pid()), Signal::KILL).unwrap();

    let dropped = start().await;
    assert!(killed.wait_for_exit().await.to_string().contains("SIGKILL"));
    killed.stop().await;
    assert_eq!(increment_counter(&mut connect(&dropped).await).await, 3);
    drop(dropped);

    let last = start().await;
    assert_eq!(increment_counter(&mut connect(&last).await).await, 4);
    last.stop().await;
}

async fn add_search_attribute(temporal: &Temporal) {
    let request = AddSearchAttributesRequest {
        namespace: "default".to_owned(),
        search_attributes: [("Hotel".to_owned(), IndexedValueType::Keyword.into())].into(),
    };
    let mut service = temporal.connect().await.unwrap().operator_service();
    service.add_search_attributes(request.into_request()).await.unwrap();
}

/// Starts a workflow that uses the search attribute. Returns `None` if it is already running.
async fn start_workflow(temporal: &Temporal) -> Option<StartWorkflowExecutionResponse> {
    let request = StartWorkflowExecutionRequest {
        namespace: "default".to_owned(),
        workflow_id: "only-one".to_owned(),
        request_id: rand::random::<u64>().to_string(),
        workflow_type: Some(WorkflowType { name: "idle".to_owned() }),
        task_queue: Some(TaskQueue { name: "idle".to_owned(), ..Default::default() }),
        search_attributes: Some(SearchAttributes {
            indexed_fields: [("Hotel".to_owned(), "casa".as_json_payload().unwrap())].into(),
        }),
        request_eager_execution: true,
        ..Default::default()
    };
    let mut service = temporal.connect().await.unwrap().workflow_service();
    match service.start_workflow_execution(request.into_request()).await {
        Err(status) if status.code() == Code::AlreadyExists => None,
        response => Some(response.unwrap().into_inner()),
    }
}

async fn get_retention_days(temporal: &Temporal) -> i64 {
    let request =
        DescribeNamespaceRequest { namespace: "default".to_owned(), ..Default::default() };
    let mut service = temporal.connect().await.unwrap().workflow_service();
    let namespace = service.describe_namespace(request.into_request()).await;
    let config = namespace.unwrap().into_inner().config.unwrap();
    config.workflow_execution_retention_ttl.unwrap().seconds / (24 * 60 * 60)
}

#[tokio::test]
async fn temporal_starts_workflows_eagerly_and_keeps_them_through_a_kill() {
    let (dir, port) = (tempdir().unwrap(), free_port().unwrap());
    let killed = Temporal::start(dir.path(), port, None).await.unwrap();
    add_search_attribute(&killed).await;
    let started = start_workflow(&killed).await.unwrap();
    assert!(started.eager_workflow_task.is_some());
    assert_eq!(get_retention_days(&killed).await, 30);

    kill_process(to_pid(killed.pid()), Signal::KILL).unwrap();
    let restarted = Temporal::start(dir.path(), port, None).await.unwrap();

    assert!(start_workflow(&restarted).await.is_none());
    restarted.stop().await;
}

#[tokio::test]
async fn the_error_for_a_port_in_use_names_the_port() {
    let dir = tempdir().unwrap();
    let listener = TcpListener::bind(ports::get_loopback_address(0)).unwrap();
    let port = listener.local_addr().unwrap().port();

    let error = Postgres::start(dir.path(), port).await.err().unwrap();

    assert!(format!("{error:#}").contains(&format!("port {port}: Address already in use")));
}

async fn spawn_script(dir: &Path, script: &str) -> ServerProcess {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    ServerProcess::spawn("Script", DataDirectory::acquire(dir).await.unwrap(), command).unwrap()
}

#[tokio::test]
async fn the_error_for_a_failed_start_includes_the_log() {
    let dir = tempdir().unwrap();
    let process = spawn_script(dir.path(), "echo out of disk >&2; exit 3").await;

    let error = process.wait_until_ready(std::future::pending).await.unwrap_err();

    let message = error.to_string();
    assert!(message.starts_with("Script exited (exit status: 3)"), "{message}");
    assert!(message.ends_with("out of disk"), "{message}");
}

#[tokio::test]
async fn a_paused_server_is_stopped_cleanly() {
    let dir = tempdir().unwrap();
    let postgres = Postgres::start(dir.path(), free_port().unwrap()).await.unwrap();
    kill_process(to_pid(postgres.pid()), Signal::STOP).unwrap();

    postgres.stop().await;

    assert!(
        !dir.path().join("data/postmaster.pid").exists(),
        "postmaster.pid remains, so the shutdown was not clean"
    );
}

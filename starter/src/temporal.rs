//! The connection to Temporal, and the calls that start and signal workflows.

use std::{fmt::Display, sync::Arc, time::Duration};

use roomnight_domain::{
    payment::{OperationKind, OperationRef},
    pricing::OfferRun,
    types::{Code, OperationId, Timestamp},
};
use roomnight_workflows::{
    ActivityMode, BatchItem, BatchWorkflow, ReconciliationReport, ReconciliationWorkflow,
    WAKE_SIGNAL, WaitlistWorkflow, WorkflowInput,
};
use serde::Serialize;
use temporalio_client::{
    Client, ClientKeepAliveOptions, ClientOptions, Connection, ConnectionOptions, GrpcCompression,
    UntypedSignal, UntypedWorkflow, WorkflowIdConflictPolicy, WorkflowStartOptions,
    envconfig::LoadClientConfigProfileOptions, errors::WorkflowStartError,
    tonic::Code::InvalidArgument,
};
use temporalio_common::{
    WorkflowDefinition,
    data_converters::{PayloadConverter, RawValue},
    search_attributes::SearchAttributes,
};
use tokio::sync::{OnceCell, watch};

use crate::search_attributes::{self, BOOKING_ID, HOTEL};

/// This is also how long a workflow takes to move from a dead worker to another.
const WORKFLOW_TASK_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(4);
/// Keepalive pings detect a dead connection. Temporal's frontend allows one every 10 s by default.
const PING_INTERVAL: Duration = Duration::from_secs(11);

/// How operations run on Temporal. It affects their speed and never their result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
pub enum ExecutionMode {
    /// Eager starts, a local activity as each first attempt, and batch workflows under backlog.
    #[default]
    #[strum(serialize = "tuned")]
    Adaptive,
    /// Like `Adaptive`, but every operation has a dedicated workflow.
    #[strum(serialize = "solo")]
    Unbatched,
    /// Like `Adaptive`, but every operation starts in a batch workflow.
    #[strum(serialize = "shared")]
    Batched,
    /// No local activities and no eager starts. It is many times slower.
    #[strum(serialize = "plain")]
    RemoteActivities,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemporalError(pub(crate) String);

/// Identifies a call to Temporal in its errors: its name, and one parameter with its value.
#[derive(Debug, Clone, Copy)]
pub struct TemporalCall<'a> {
    name: &'static str,
    parameter: &'static str,
    value: &'a str,
}

impl<'a> TemporalCall<'a> {
    pub fn new(name: &'static str, parameter: &'static str, value: &'a str) -> Self {
        Self { name, parameter, value }
    }

    pub fn to_error(self, cause: impl Display) -> TemporalError {
        let Self { name, parameter, value } = self;
        TemporalError(format!("Temporal {name} failed ({parameter}={value}): {cause}"))
    }

    /// Fails if `future` takes longer than `CALL_TIMEOUT`. The SDK would retry for much longer.
    pub async fn with_timeout<T>(
        self,
        future: impl Future<Output = Result<T, TemporalError>>,
    ) -> Result<T, TemporalError> {
        tokio::time::timeout(CALL_TIMEOUT, future).await.unwrap_or_else(|_| {
            let (Self { name, parameter, value }, seconds) = (self, CALL_TIMEOUT.as_secs());
            Err(TemporalError(format!(
                "Temporal {name} timed out after {seconds} s ({parameter}={value})"
            )))
        })
    }
}

/// A Temporal namespace and task queue. It connects on first use, so that a process can start and
/// accept requests while Temporal is down. Clones share the connection, as eager starts require.
#[derive(Clone)]
pub struct Temporal {
    state: Arc<State>,
    mode: ExecutionMode,
}

struct State {
    connection: ConnectionOptions,
    options: ClientOptions,
    task_queue: String,
    client: OnceCell<Client>,
    last_start_failed: watch::Sender<bool>,
}

impl Temporal {
    pub const DEFAULT_TASK_QUEUE: &str = "roomnight";

    /// Reads the SDK's settings: `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`, `TEMPORAL_API_KEY`,
    /// `TEMPORAL_TLS_…`, or a `temporal.toml`.
    pub fn from_env(task_queue: &str) -> Result<Self, TemporalError> {
        let (connection, options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(|error| TemporalError(format!("invalid Temporal settings: {error}")))?;
        Ok(Self::new(connection, options, task_queue))
    }

    /// Uses the `default` namespace of the server at `address` (`host:port`), without TLS.
    pub fn from_address(address: &str, task_queue: &str) -> Result<Self, TemporalError> {
        let url = url::Url::parse(&format!("http://{address}")).map_err(|error| {
            TemporalError(format!("invalid Temporal address {address}: {error}"))
        })?;
        Ok(Self::new(
            ConnectionOptions::new(url).build(),
            ClientOptions::new("default").build(),
            task_queue,
        ))
    }

    fn new(mut connection: ConnectionOptions, options: ClientOptions, task_queue: &str) -> Self {
        // Messages contain only a few ids, so compression costs more than it saves.
        connection.grpc_compression = GrpcCompression::None;
        connection.keep_alive = Some(
            ClientKeepAliveOptions::builder().interval(PING_INTERVAL).timeout(CALL_TIMEOUT).build(),
        );
        let state = State {
            connection,
            options,
            task_queue: task_queue.into(),
            client: OnceCell::new(),
            last_start_failed: watch::Sender::new(false),
        };
        Self { state: Arc::new(state), mode: ExecutionMode::default() }
    }

    pub fn with_execution_mode(self, mode: ExecutionMode) -> Self {
        Self { mode, ..self }
    }

    pub fn execution_mode(&self) -> ExecutionMode {
        self.mode
    }

    pub fn task_queue(&self) -> &str {
        &self.state.task_queue
    }

    pub async fn get_client(&self) -> Result<&Client, TemporalError> {
        let State { connection, options, client, .. } = &*self.state;
        let call = TemporalCall::new("connect", "namespace", &options.namespace);
        let connect = || async {
            let connection = Connection::connect(connection.clone()).await;
            let connection = connection.map_err(|error| call.to_error(error))?;
            let client =
                Client::new(connection, options.clone()).map_err(|error| call.to_error(error))?;
            search_attributes::register(&client).await;
            Ok(client)
        };
        call.with_timeout(client.get_or_try_init(connect)).await
    }

    /// Starts an operation's dedicated workflow unless it is running, and returns whether it
    /// started one. A closed workflow gets a new run.
    pub async fn start_dedicated_workflow(
        &self,
        operation_ref: OperationRef,
        kind: OperationKind,
        hotel: &Code,
    ) -> Result<bool, TemporalError> {
        let attributes = SearchAttributes::new([
            BOOKING_ID.value_set(operation_ref.booking_id.to_string()),
            HOTEL.value_set(hotel.to_string()),
        ]);
        let activity_mode = if self.mode == ExecutionMode::RemoteActivities {
            ActivityMode::RemoteOnly
        } else {
            ActivityMode::LocalFirst
        };
        let (workflow, id) = (kind.get_workflow_type(), operation_ref.operation_id.to_string());
        self.start_workflow(
            workflow,
            id,
            WorkflowInput { operation_ref, activity_mode },
            Some(attributes),
        )
        .await
    }

    /// Starts the workflow of a waitlist's offer run, unless it is running.
    pub async fn start_waitlist_workflow(
        &self,
        offer_run: OfferRun,
        hotel: &Code,
    ) -> Result<(), TemporalError> {
        let id = format!("waitlist-{}-{hotel}-{}", self.task_queue(), offer_run.id);
        let attributes = SearchAttributes::new([HOTEL.value_set(hotel.to_string())]);
        self.start_workflow(
            WaitlistWorkflow::run.name().into(),
            id,
            offer_run.hotel_id,
            Some(attributes),
        )
        .await
        .map(drop)
    }

    pub(crate) async fn start_batch_workflow(
        &self,
        id: String,
        items: Vec<BatchItem>,
    ) -> Result<(), TemporalError> {
        self.start_workflow(BatchWorkflow::run.name().into(), id, items, None).await.map(drop)
    }

    async fn start_workflow(
        &self,
        workflow: String,
        id: String,
        input: impl Serialize + 'static,
        attributes: Option<SearchAttributes>,
    ) -> Result<bool, TemporalError> {
        let call = TemporalCall::new("StartWorkflowExecution", "workflow_id", &id);
        let options = WorkflowStartOptions::new(self.task_queue(), id.clone())
            .id_conflict_policy(WorkflowIdConflictPolicy::Fail)
            .task_timeout(WORKFLOW_TASK_TIMEOUT)
            .maybe_search_attributes(attributes)
            .enable_eager_workflow_start(self.mode != ExecutionMode::RemoteActivities)
            .build();
        let input = RawValue::from_value(&input, &PayloadConverter::default());
        let start = async |client: &Client| {
            match client.start_workflow(UntypedWorkflow::new(workflow), input, options).await {
                Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
                // A server that has lost its data, including the search attributes, returns this.
                Err(WorkflowStartError::Rpc(status)) if status.code() == InvalidArgument => {
                    search_attributes::register(client).await;
                    Err(call.to_error(status))
                }
                started => started.map(|_| true).map_err(|error| call.to_error(error)),
            }
        };
        let started = async { call.with_timeout(start(self.get_client().await?)).await }.await;
        self.state.last_start_failed.send_replace(started.is_err());
        started
    }

    /// Returns immediately, unless this process's last start failed. In that case it returns when a
    /// start succeeds.
    pub async fn wait_until_available(&self) {
        // The sender outlives the wait, so it cannot fail.
        let _ = self.state.last_start_failed.subscribe().wait_for(|failed| !failed).await;
    }

    /// Signals a waiting workflow to poll now. If the signal fails, its next timer has the same
    /// effect.
    pub async fn send_wake_signal(&self, id: OperationId) {
        let workflow_id = id.to_string();
        let call = TemporalCall::new("SignalWorkflowExecution", "workflow_id", &workflow_id);
        let signal = async {
            let workflow = self
                .get_client()
                .await?
                .get_workflow_handle::<UntypedWorkflow>(workflow_id.clone());
            workflow
                .signal(UntypedSignal::new(WAKE_SIGNAL), RawValue::empty(), Default::default())
                .await
                .map_err(|error| call.to_error(error))
        };
        if let Err(error) = call.with_timeout(signal).await {
            tracing::debug!(operation = %id, %error, "could not send the wake signal");
        }
    }

    /// Runs one reconciliation now, and waits for its report.
    pub async fn run_reconciliation(&self) -> Result<ReconciliationReport, TemporalError> {
        let id = format!("reconciliation-{}-by-hand-{}", self.task_queue(), Timestamp::now());
        let new_call = |name| TemporalCall::new(name, "workflow_id", &id);
        let options = WorkflowStartOptions::new(self.task_queue(), id.clone())
            .execution_timeout(Duration::from_secs(3600))
            .build();
        let run = self
            .get_client()
            .await?
            .start_workflow(ReconciliationWorkflow::run, (), options)
            .await
            .map_err(|error| new_call("StartWorkflowExecution").to_error(error))?;
        let result = run.get_result(Default::default()).await;
        result.map_err(|error| new_call("GetWorkflowExecutionHistory").to_error(error))
    }
}

//! Tracks the operations that this worker is running, so that recovery does not start them again.
//!
//! An activity can wait for the provider, for a database connection or for a processor. A second
//! run would lengthen each of those queues, and so cause more second runs.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::FutureExt;
use roomnight_domain::types::OperationId;
use temporalio_sdk::interceptors::{
    ActivityInboundInterceptor, ExecuteActivityInput, ExecuteActivityOutput, Next,
};

use crate::interceptor::parse_operation_id;

/// Each running activity holds a clone of its operation's `Arc`.
#[derive(Clone, Default)]
pub(crate) struct ActiveOperations(Arc<Mutex<HashMap<OperationId, Arc<()>>>>);

impl ActiveOperations {
    /// Returns the operations that had an activity running at any time since the previous call.
    pub(crate) fn take_ids(&self) -> Vec<OperationId> {
        let mut operations = self.lock();
        let ids = operations.keys().copied().collect();
        operations.retain(|_, guard| Arc::strong_count(guard) > 1);
        ids
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<OperationId, Arc<()>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ActivityInboundInterceptor for ActiveOperations {
    fn execute_activity<'a>(
        &'a self,
        input: ExecuteActivityInput,
        next: Next<'a, ExecuteActivityInput, ExecuteActivityOutput<'a>>,
    ) -> ExecuteActivityOutput<'a> {
        let operation_id = parse_operation_id(input.activity_info());
        let guard = operation_id.map(|id| self.lock().entry(id).or_default().clone());
        next.run(input).inspect(move |_| drop(guard)).boxed()
    }
}

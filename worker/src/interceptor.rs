//! The interceptor that adds each activity to its operation's trace, and logs its failures.

use futures::FutureExt;
use roomnight_domain::{payment::OperationRef, types::OperationId};
use roomnight_ledger::Ledger;
use roomnight_telemetry::SPAN_TARGET;
use temporalio_sdk::{
    activities::{ActivityError, ActivityInfo},
    interceptors::{ActivityInboundInterceptor, ExecuteActivityInput, ExecuteActivityOutput, Next},
};
use tracing::{Instrument, Span, field};

pub(crate) struct TracingInterceptor(pub Ledger);

impl ActivityInboundInterceptor for TracingInterceptor {
    fn execute_activity<'a>(
        &'a self,
        input: ExecuteActivityInput,
        next: Next<'a, ExecuteActivityInput, ExecuteActivityOutput<'a>>,
    ) -> ExecuteActivityOutput<'a> {
        let info = input.activity_info();
        let (step, attempt) = (info.activity_type.clone(), info.attempt);
        let operation_id = parse_operation_id(info);
        let operation = operation_id.map(field::display);
        let booking = input
            .args_ref::<OperationRef>()
            .map(|operation_ref| field::display(operation_ref.booking_id));
        let span = tracing::debug_span!(
            target: SPAN_TARGET,
            parent: None,
            "step",
            otel.name = step,
            otel.status_code = field::Empty,
            workflow = info.workflow_id,
            booking,
            operation,
            attempt,
        );
        let run = next.run(input);
        async move {
            if let Some(id) = operation_id {
                self.join_trace(id, &span).await;
            }
            let result = run.instrument(span.clone()).await;
            if let Err(ActivityError::Application(error)) = &result {
                span.record("otel.status_code", "error");
                tracing::warn!(booking, operation, step, attempt, %error, "an activity failed");
            }
            result
        }
        .boxed()
    }
}

impl TracingInterceptor {
    /// If the operation's trace cannot be loaded, `span` starts a new trace.
    async fn join_trace(&self, operation: OperationId, span: &Span) {
        if !span.is_disabled()
            && let Ok(Some(parent)) = self.0.find_operation_trace(operation).await
        {
            parent.set_as_parent_of(span);
        }
    }
}

/// A local activity has its operation's id, and so does the operation's dedicated workflow.
pub(crate) fn parse_operation_id(info: &ActivityInfo) -> Option<OperationId> {
    info.activity_id.parse().ok().or_else(|| info.workflow_id.as_ref()?.parse().ok())
}

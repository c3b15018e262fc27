//! Trace propagation. An operation stores the trace context of the request that recorded it, and
//! each of its activities joins that trace. A trace therefore survives a crash, a batch workflow
//! and the loss of Temporal's data.

use std::collections::HashMap;

use opentelemetry::global::get_text_map_propagator;
use serde::Serialize;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The target of exported spans. They are at the `debug` level, so they do not appear in logs.
pub const SPAN_TARGET: &str = "otel";

/// The value of a W3C `traceparent` header, which identifies a span in a trace.
#[derive(Debug, Clone, Serialize)]
pub struct TraceParent(pub String);

impl TraceParent {
    pub const HEADER: &str = "traceparent";

    /// Returns the current span's context, or `None` if traces are not exported.
    pub fn current() -> Option<Self> {
        let mut headers = HashMap::new();
        let context = Span::current().context();
        get_text_map_propagator(|propagator| propagator.inject_context(&context, &mut headers));
        headers.remove(Self::HEADER).map(Self)
    }

    /// Makes this the parent of `span`, which must not have been entered yet.
    pub fn set_as_parent_of(self, span: &Span) {
        let headers = HashMap::from([(Self::HEADER.to_owned(), self.0)]);
        // It fails only for a span that is not exported.
        let _ = span.set_parent(get_text_map_propagator(|propagator| propagator.extract(&headers)));
    }
}

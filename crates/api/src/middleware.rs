//! Middleware for every request: concurrency and body limits, a timeout, tracing and metrics.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::Method,
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
};
use futures::{FutureExt, future::BoxFuture};
use roomnight_telemetry::{SPAN_TARGET, TraceParent, histogram, metric};
use tokio::{runtime::Handle, sync::Semaphore};
use tower::{
    BoxError, ServiceBuilder, ServiceExt, limit::GlobalConcurrencyLimitLayer,
    load_shed::error::Overloaded,
};
use tracing::{Instrument, field};

use crate::{
    body_meter::{BUDGET_BYTES, BodyMeter},
    probes,
    problem::Problem,
};

const MAX_REQUESTS: usize = 4000;
/// Routes that read a body before they authenticate its sender. They have separate limits, so that
/// anonymous clients cannot exhaust those of the other routes.
const ANONYMOUS_ROUTES: [&str; 2] = ["/v1/provider/webhooks", "/console/sign-in"];
const MAX_ANONYMOUS_REQUESTS: usize = 500;
const MAX_ANONYMOUS_BODY_BYTES: usize = 256 << 10;
/// Long enough for the largest import. Each wait within a request has a much shorter timeout.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(5);

/// The limits of one class of routes.
struct Limits {
    concurrency_limit: GlobalConcurrencyLimitLayer,
    body_budget: Arc<Semaphore>,
    /// Each handler also enforces its own limit.
    max_body_bytes: usize,
}

impl Limits {
    fn new(max_requests: usize, max_body_bytes: usize) -> Self {
        let body_budget = Arc::new(Semaphore::new(BUDGET_BYTES));
        let concurrency_limit = GlobalConcurrencyLimitLayer::new(max_requests);
        Self { concurrency_limit, body_budget, max_body_bytes }
    }

    /// Runs the handler. Responds with 503 if the concurrency limit is reached, or on a timeout.
    fn run_handler(&self, request: Request, next: Next) -> BoxFuture<'static, Response> {
        let service = ServiceBuilder::new()
            .load_shed()
            .layer(self.concurrency_limit.clone())
            .timeout(REQUEST_TIMEOUT)
            .service(next);
        Box::pin(FutureExt::map(service.oneshot(request), convert_layer_error))
    }
}

/// Handlers are infallible, so an error in `result` is from load shedding or from the timeout.
fn convert_layer_error(result: Result<Response, BoxError>) -> Response {
    let cause = match result {
        Ok(response) => return response,
        Err(error) if error.is::<Overloaded>() => "this node has as many requests as it can take",
        Err(_) => "the request took too long",
    };
    Problem::retry_later(cause).into_response()
}

struct RouteLimits {
    authenticated: Limits,
    anonymous: Limits,
}

pub(crate) fn add_middleware(router: Router) -> Router {
    let route_limits = RouteLimits {
        authenticated: Limits::new(MAX_REQUESTS, BUDGET_BYTES),
        anonymous: Limits::new(MAX_ANONYMOUS_REQUESTS, MAX_ANONYMOUS_BODY_BYTES),
    };
    router.layer(from_fn_with_state(Arc::new(route_limits), detach_request))
}

async fn detach_request(
    State(route_limits): State<Arc<RouteLimits>>,
    request: Request,
    next: Next,
) -> Response {
    DetachOnDrop(Some(Box::pin(handle_request(route_limits, request, next)))).await
}

async fn handle_request(route_limits: Arc<RouteLimits>, request: Request, next: Next) -> Response {
    // Telemetry uses the route template, because the URL can contain a guest's name.
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("unknown", MatchedPath::as_str);
    if probes::ROUTES.contains(&route) {
        return next.run(request).await;
    }
    let (method, start) = (get_method_label(request.method()), Instant::now());
    let span = tracing::debug_span!(
        target: SPAN_TARGET,
        "request",
        otel.name = format!("{method} {route}"),
        otel.kind = "server",
        otel.status_code = field::Empty,
        http.request.method = method,
        http.route = route,
        http.response.status_code = field::Empty,
    );
    let parent = request.headers().get(TraceParent::HEADER).and_then(|it| it.to_str().ok());
    if let Some(parent) = parent {
        TraceParent(parent.into()).set_as_parent_of(&span);
    }

    let is_anonymous = ANONYMOUS_ROUTES.contains(&route);
    let limits = if is_anonymous { &route_limits.anonymous } else { &route_limits.authenticated };
    let meter = BodyMeter::default();
    let request = request
        .map(|body| meter.wrap_body(body, limits.body_budget.clone(), limits.max_body_bytes));
    let response = limits.run_handler(request, next).instrument(span.clone()).await;
    let response = meter.finish_response(response);

    let status = response.status();
    span.record("http.response.status_code", i64::from(status.as_u16()));
    span.record("otel.status_code", status.is_server_error().then_some("error"));
    histogram!(metric::REQUEST_SECONDS, "method" => method, "route" => route.to_owned(), "status" => status.as_str().to_owned())
        .record(start.elapsed());
    response
}

/// A future that continues in a spawned task if it is dropped, as happens when the client
/// disconnects. Postgres keeps running the statement, so the request must keep its permits until
/// the statement ends.
struct DetachOnDrop(Option<BoxFuture<'static, Response>>);

impl Future for DetachOnDrop {
    type Output = Response;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Response> {
        let Some(mut future) = self.0.take() else { return Poll::Pending };
        let poll = future.poll_unpin(context);
        self.0 = poll.is_pending().then_some(future);
        poll
    }
}

impl Drop for DetachOnDrop {
    fn drop(&mut self) {
        if let Some((future, runtime)) = self.0.take().zip(Handle::try_current().ok()) {
            runtime.spawn(future);
        }
    }
}

/// Returns the metric label for `method`. Unknown methods share one label, because a client could
/// otherwise create any number of time series.
fn get_method_label(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE"];
    known.into_iter().find(|name| method == *name).unwrap_or("_OTHER")
}

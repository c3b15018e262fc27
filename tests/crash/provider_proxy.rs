//! A proxy between the worker and the simulator. It checks the order of provider calls against the
//! ledger, and makes the simulator fail the call that a test run targets.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::State,
    http::{HeaderMap, Method, Uri},
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    events::EventKind,
    payment::{OperationParams, OperationState},
    types::BookingId,
};
use roomnight_ledger::Ledger;
use serde_json::Value;
use tokio::{net::TcpListener, time::timeout};
use url::{Url, form_urlencoded};

use super::{
    harness::TestRunRegistry,
    test_run::{Fault, InjectionPoint},
};
use crate::support::*;

/// Longer than the harness's `CALL_TIMEOUT`, so that a slow call overlaps its own retry.
const LOCAL_ACTIVITY_DELAY_MS: u32 = 4500;
/// A longer delay in a remote activity would only cost time: `Fault::Late` covers a call that times
/// out.
const REMOTE_ACTIVITY_DELAY_MS: u32 = 200;
/// Long enough for a call to reach the simulator and consume its fault.
const FAULT_DELIVERY_TIMEOUT: Duration = Duration::from_millis(500);

pub struct ProviderProxy {
    client: Client,
    /// A separate handle, so that it does not share the worker's cache of bookings.
    ledger: Ledger,
    test_runs: TestRunRegistry,
    bookings_by_intent: Mutex<HashMap<String, BookingId>>,
}

struct ProviderCall {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
}

impl ProviderProxy {
    /// Returns the URL to use in place of the provider's.
    pub async fn start(app: &TestApp, test_runs: TestRunRegistry) -> Url {
        let ledger = Ledger::connect(&app.database_url).await.unwrap();
        let proxy = Self {
            client: (*app).clone(),
            ledger,
            test_runs,
            bookings_by_intent: Mutex::default(),
        };
        let relay = async |State(proxy): State<Arc<Self>>, method, uri, headers, body| {
            // The call runs in its own task, so that it continues after its caller has timed out.
            tokio::spawn(proxy.handle_call(ProviderCall { method, uri, headers, body }))
                .await
                .unwrap()
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(relay).with_state(Arc::new(proxy));
        tokio::spawn(axum::serve(listener, router).into_future());
        url.parse().unwrap()
    }

    async fn handle_call(self: Arc<Self>, call: ProviderCall) -> Response {
        let booking_id = self.find_booking_id(&call);
        let Some(test_run) = self.test_runs.find(booking_id.map(BookingId::hotel)) else {
            return self.forward_call(&call, booking_id).await;
        };
        let guard =
            test_run.clone().enter_point(InjectionPoint::ProviderCall(call.get_endpoint_name()));
        if let Some((booking_id, intent_id)) = booking_id.zip(call.get_intent_id())
            && !self.is_in_order(&call, booking_id, &intent_id).await
        {
            test_run.update_progress(|progress| {
                progress.calls_out_of_order.push(call.get_endpoint_name())
            });
        }
        guard.wait_if_stalling().await;

        let Some(Fault::Simulated(effect)) = guard.fault else {
            let _read_guard = test_run.provider_lock.read().await;
            return self.forward_call(&call, booking_id).await;
        };
        let write_guard = test_run.provider_lock.write().await;
        let ms = if test_run.get_progress().is_local {
            LOCAL_ACTIVITY_DELAY_MS
        } else {
            REMOTE_ACTIVITY_DELAY_MS
        };
        let fault = json!({"call": "any", "effect": effect, "ms": ms, "booking_id": booking_id});
        self.client.provider.inject_fault(fault).await;
        let mut reply = std::pin::pin!(self.forward_call(&call, booking_id));
        let early_reply = timeout(FAULT_DELIVERY_TIMEOUT, &mut reply).await;
        drop(write_guard);
        match early_reply {
            Ok(reply) => reply,
            Err(_) => reply.await,
        }
    }

    /// A capture must follow its operation's pin, and a void its operation's abandon.
    async fn is_in_order(
        &self,
        call: &ProviderCall,
        booking_id: BookingId,
        intent_id: &str,
    ) -> bool {
        let requires_pin = match call.uri.path().rsplit('/').next() {
            Some("capture") => true,
            Some("cancel") => false,
            _ => return true,
        };
        let booking = self.ledger.load_booking(booking_id).await.unwrap().booking;
        let Some(payment) = booking.find_payment_by_intent(&intent_id.parse().unwrap()) else {
            return false;
        };
        let operation = booking.find_operation(payment.operation_id.unwrap()).unwrap();
        let was_pinned = match operation.state {
            OperationState::Open => return false,
            _ if operation.job == OperationParams::Authorization => return false,
            _ if operation.job == OperationParams::Void => false,
            OperationState::Pinned | OperationState::Succeeded => true,
            OperationState::Abandoned => false,
            // An operation can fail after a pin or after an abandon. Only a pin writes this event.
            OperationState::Failed => {
                self.ledger.list_events(&booking).await.unwrap().iter().any(|event| {
                    (event.kind, event.operation_id)
                        == (EventKind::PaymentAuthorized, Some(operation.id))
                })
            }
        };
        was_pinned == requires_pin
    }

    fn find_booking_id(&self, call: &ProviderCall) -> Option<BookingId> {
        let tagged = call.get_parameter("metadata[booking_id]").map(|id| id.parse().unwrap());
        tagged.or_else(|| {
            self.bookings_by_intent.lock().unwrap().get(&call.get_intent_id()?).copied()
        })
    }

    async fn forward_call(&self, call: &ProviderCall, booking_id: Option<BookingId>) -> Response {
        let url = format!("{}{}", self.client.provider.url, call.uri);
        let request = self.client.http.request(call.method.clone(), url);
        let exchange = async {
            let reply =
                request.headers(call.headers.clone()).body(call.body.clone()).send().await?;
            reqwest::Result::Ok((reply.status(), reply.headers().clone(), reply.bytes().await?))
        };
        let Ok((status, headers, body)) = exchange.await else { return abort_connection() };
        let object: Value = serde_json::from_slice(&body).unwrap();
        if let Some(booking_id) =
            booking_id.filter(|_| object["id"].as_str().is_some_and(is_intent_id))
        {
            self.bookings_by_intent.lock().unwrap().insert(get_id(&object).into(), booking_id);
        }
        (status, headers, body).into_response()
    }
}

impl ProviderCall {
    /// Returns the method and the path, without the ids in the path.
    fn get_endpoint_name(&self) -> String {
        let segments = self.uri.path().split('/').skip(2).filter(|segment| !is_intent_id(segment));
        format!("{} {}", self.method, segments.collect::<Vec<_>>().join("/"))
    }

    fn get_intent_id(&self) -> Option<String> {
        let in_path = self.uri.path().split('/').find(|segment| is_intent_id(segment));
        in_path.map(str::to_owned).or_else(|| self.get_parameter("payment_intent"))
    }

    fn get_parameter(&self, name: &str) -> Option<String> {
        let query = form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes());
        let mut all = query.chain(form_urlencoded::parse(&self.body));
        all.find(|(key, _)| key == name).map(|(_, value)| value.into())
    }
}

fn is_intent_id(segment: &str) -> bool {
    segment.starts_with("pi_") || segment.starts_with("seti_")
}

/// Closes the connection without a response, as the simulator has just done.
fn abort_connection() -> Response {
    Body::from_stream(futures::stream::iter([Err::<Bytes, _>(io::Error::other("dropped"))]))
        .into_response()
}

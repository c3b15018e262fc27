//! Tests of the client against a mock of Stripe's wire format. They do not use the simulator.

mod cards;
mod intents;
mod lists;
mod transport;
mod webhook;

use std::time::Duration;

use roomnight_domain::{
    booking::{Card, CardUsage, Payment, PaymentStatus},
    payment::{Intent, OperationRef},
    types::{Amount, BookingId, HotelId, OperationId, PaymentId, ProviderId, Timestamp},
};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use crate::{Error, Stripe, StripeConfig};

struct Fixture {
    server: MockServer,
    stripe: Stripe,
    operation_ref: OperationRef,
    payment: Payment,
    card: Card,
}

fn build_config(api_base: &str) -> StripeConfig {
    StripeConfig {
        api_base: api_base.parse().unwrap(),
        secret_key: "sk_test_key".into(),
        requests_per_second: None,
        timeout: Duration::from_secs(60),
    }
}

impl Fixture {
    async fn new() -> Self {
        let (server, hotel, now) = (MockServer::start().await, HotelId(1), Timestamp::now());
        let operation_id = OperationId::new(hotel, now);
        let payment = Payment {
            id: PaymentId::new(hotel, now),
            operation_id: Some(operation_id),
            exchange: None,
            reference: None,
            status: PaymentStatus::Pending,
            amount: Amount(0),
            created_at: now,
            provider_id: None,
            last4: None,
            card: None,
            disputes: Vec::new(),
        };
        let operation_ref = OperationRef { booking_id: BookingId::new(hotel, now), operation_id };
        let method = "pm_1".parse().unwrap();
        let card = Card { method, usage: CardUsage::Once, return_url: None, redirect_url: None };
        Self {
            stripe: Stripe::new(build_config(&server.uri())).unwrap(),
            server,
            operation_ref,
            payment,
            card,
        }
    }

    /// Responds to successive requests with `replies`, regardless of the requests' content.
    async fn with_responses(replies: impl IntoIterator<Item = ResponseTemplate>) -> Self {
        let fixture = Self::new().await;
        for reply in replies {
            let mock = Mock::given(matchers::any()).respond_with(reply).up_to_n_times(1);
            mock.mount(&fixture.server).await;
        }
        fixture
    }

    async fn create_intent(&self, amount: i64, currency: &str) -> Result<Intent, Error> {
        let payment = Payment { amount: Amount(amount), ..self.payment.clone() };
        self.stripe
            .create_intent(self.operation_ref, &payment, &self.card, currency.parse().unwrap())
            .await
    }

    async fn list_requests(&self) -> Vec<Request> {
        self.server.received_requests().await.unwrap()
    }

    /// Formats each received request as its method, path and decoded parameters.
    async fn format_requests(&self) -> Vec<String> {
        let format_request = |request: &Request| {
            let pairs = request.url.query_pairs().chain(url::form_urlencoded::parse(&request.body));
            let pairs: String = pairs.map(|(name, value)| format!(" {name}={value}")).collect();
            format!("{} {}{pairs}", request.method, request.url.path())
        };
        self.list_requests().await.iter().map(format_request).collect()
    }

    /// Lists the idempotency keys of the requests that had one.
    async fn list_idempotency_keys(&self) -> Vec<String> {
        let key = |request: &Request| {
            Some(request.headers.get("Idempotency-Key")?.to_str().unwrap().to_owned())
        };
        self.list_requests().await.iter().filter_map(key).collect()
    }
}

fn get_intent_id() -> ProviderId {
    "pi_1".parse().unwrap()
}

fn build_intent_json(status: &str) -> Value {
    json!({"id": "pi_1", "object": "payment_intent", "status": status, "amount": 500, "amount_received": 400,
        "currency": "eur", "metadata": {}, "next_action": null, "a_field_of_the_future": [1]})
}

fn build_refund_json(id: &str, status: &str) -> Value {
    json!({"id": id, "payment_intent": "pi_1", "status": status, "amount": 100, "currency": "eur"})
}

fn ok_response(body: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

fn error_response(status: u16, error: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({"error": error}))
}

fn server_error_response() -> ResponseTemplate {
    error_response(500, json!({"type": "api_error"})).insert_header("Stripe-Should-Retry", "false")
}

fn mark_replayed(reply: ResponseTemplate) -> ResponseTemplate {
    reply.insert_header("Idempotent-Replayed", "true")
}

//! The fixture for tests that need only a database and the API.

use std::{collections::BTreeMap, ops::Deref, process::Command, sync::Arc, time::Duration};

use axum::{Json, Router};
use roomnight_api::App;
use roomnight_console::Console;
use roomnight_domain::{
    booking::Booking,
    types::{Caller, Role},
};
use roomnight_ledger::{Ledger, NewPrincipal};
use roomnight_payments::{Stripe, StripeConfig, WebhookSecret};
use roomnight_starter::{ExecutionMode, Starter, Temporal};
use roomnight_testkit::{Client, get_id};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{run_command, servers::Database};

/// This is not a test-mode key, so the Stripe client applies a live account's rate limits.
pub(super) const STRIPE_KEY: &str = "sk_simulator_e2e";
pub(super) const WEBHOOK_SECRET: &str = "whsec_e2e";
/// One year, so that reconciliation runs only when a test asks for it.
pub(super) const RECONCILE_INTERVAL: Duration = Duration::from_secs(365 * 86_400);

/// The API and the console in this process, on a database of their own. It dereferences to a
/// client with an admin key.
///
/// A test that needs a workflow, a background job or the payment provider uses
/// [`TestApp`](super::TestApp), which adds those.
pub struct TestApi {
    pub(super) client: Client,
    pub starter: Starter,
    pub database_url: String,
    temporal_address: String,
    /// Provides the address of each service that is not running. It never answers.
    placeholder_listener: std::net::TcpListener,
    pub(super) own_database: Option<Database>,
}

impl Deref for TestApi {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl TestApi {
    pub async fn start() -> Self {
        let database = Database::new().await;
        let mut api = Self::start_on_database(database.url(), None, ExecutionMode::default()).await;
        api.own_database = Some(database);
        api
    }

    pub(super) async fn start_on_database(
        database_url: String,
        temporal_address: Option<String>,
        mode: ExecutionMode,
    ) -> Self {
        let placeholder_listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let placeholder_address = placeholder_listener.local_addr().unwrap().to_string();
        let provider_url = format!("http://{placeholder_address}");
        let temporal_address = temporal_address.unwrap_or(placeholder_address);

        let ledger = Ledger::connect(&database_url).await.unwrap();
        ledger.migrate().await.unwrap();
        let task_queue = format!("test_{}", uuid::Uuid::new_v4().simple());
        let temporal = Temporal::from_address(&temporal_address, &task_queue).unwrap();
        let starter = Starter::new(ledger, temporal.with_execution_mode(mode));
        let url = serve_site(starter.clone(), |_| {}).await;
        let mut api = Self {
            client: Client::new(&url, "", &provider_url, STRIPE_KEY),
            starter,
            database_url,
            temporal_address,
            placeholder_listener,
            own_database: None,
        };
        api.client = api.create_client("admin", Role::Admin, None).await;
        api
    }

    pub fn ledger(&self) -> &Ledger {
        self.starter.ledger()
    }

    /// Returns a client with a new API key. A `hotel` of `None` gives access to every hotel.
    pub async fn create_client(&self, name: &str, role: Role, hotel: Option<&str>) -> Client {
        let hotels = hotel.map(|code| vec![code.parse().unwrap()]);
        let principal = NewPrincipal {
            name: name.parse().unwrap(),
            role,
            hotels,
            channel: "direct".parse().unwrap(),
        };
        self.create_principal_client(&principal).await
    }

    /// Returns a client with the booking role that sells through `channel`.
    pub async fn create_channel_client(&self, channel: &str) -> Client {
        let (name, channel) = (channel.parse().unwrap(), channel.parse().unwrap());
        let principal = NewPrincipal { name, role: Role::Booking, hotels: None, channel };
        self.create_principal_client(&principal).await
    }

    async fn create_principal_client(&self, principal: &NewPrincipal) -> Client {
        let key = self.ledger().auth().create_api_key(principal).await.unwrap();
        Client { api_key: key.expose_secret().into(), ..self.client.clone() }
    }

    /// Returns the caller that has the API key of `client`.
    pub async fn authenticate_client(&self, client: &Client) -> Caller {
        self.ledger().authenticate(&client.api_key).await.unwrap().unwrap().into()
    }

    /// Starts an API node that shares only the servers with this one, and returns its client.
    pub async fn start_second_node(&self) -> Client {
        let task_queue = self.starter.temporal().task_queue();
        let temporal = Temporal::from_address(&self.temporal_address, task_queue).unwrap();
        let starter = Starter::new(Ledger::connect(&self.database_url).await.unwrap(), temporal);
        Client { url: serve_site(starter, |_| {}).await, ..self.client.clone() }
    }

    /// Starts an API node with the settings that `configure` makes, and returns its client.
    pub async fn start_node_with(&self, configure: impl FnOnce(&mut App)) -> Client {
        Client { url: serve_site(self.starter.clone(), configure).await, ..self.client.clone() }
    }

    /// Returns a command that runs the real binary on this fixture's services.
    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let env = BTreeMap::from([
            ("ROOMNIGHT_URL", self.url.clone()),
            ("ROOMNIGHT_API_KEY", self.api_key.clone()),
            ("ROOMNIGHT_TASK_QUEUE", self.starter.temporal().task_queue().into()),
            ("ROOMNIGHT_RECONCILE_SECONDS", RECONCILE_INTERVAL.as_secs().to_string()),
            ("DATABASE_URL", self.database_url.clone()),
            ("TEMPORAL_ADDRESS", self.temporal_address.clone()),
            ("TEMPORAL_NAMESPACE", "default".into()),
            ("STRIPE_API_BASE", self.provider.url.clone()),
            ("STRIPE_SECRET_KEY", STRIPE_KEY.into()),
            ("STRIPE_WEBHOOK_SECRET", WEBHOOK_SECRET.into()),
        ]);
        let mut command = Command::new(env!("CARGO_BIN_EXE_roomnight"));
        command.args(arguments).env_clear().envs(env);
        command
    }

    /// Runs the real binary as [`run_command`] does. `command_line` is split at each space.
    pub async fn run_cli(&self, command_line: &str) -> Result<String, String> {
        run_command(self.build_command(&Vec::from_iter(command_line.split(' ')))).await
    }

    pub async fn connect_database(&self) -> PgConnection {
        PgConnection::connect(&self.database_url).await.unwrap()
    }

    /// Changes the database directly. `statement` gets `parameter` as `$1`, and must change a row.
    pub async fn update_rows(&self, parameter: &str, statement: &str) {
        let mut connection = self.connect_database().await;
        let query = sqlx::query(AssertSqlSafe(statement)).bind(parameter);
        assert_ne!(query.execute(&mut connection).await.unwrap().rows_affected(), 0, "{statement}");
    }

    /// Returns `booking` as it is stored. Unlike a read through the API, this expires no hold.
    pub async fn load_stored_booking(&self, booking: &Value) -> Arc<Booking> {
        self.ledger().load_booking(get_id(booking).parse().unwrap()).await.unwrap().booking
    }

    pub(super) async fn list_stored_bookings(&self) -> Vec<Booking> {
        let (mut bookings, mut page) =
            (Vec::new(), self.ledger().list_readable_bookings(None).await.unwrap());
        while let Some(last_id) = page.last().map(|booking| booking.id) {
            bookings.extend(page);
            page = self.ledger().list_readable_bookings(Some(last_id)).await.unwrap();
        }
        bookings
    }

    /// Ends the test. The audit must find no violation, and the test must not have needed Temporal
    /// or the provider.
    pub async fn audit(self) {
        self.placeholder_listener.set_nonblocking(true).unwrap();
        let has_connection = self.placeholder_listener.accept().is_ok();
        assert!(!has_connection, "the test called Temporal or the provider: use TestApp");
        for booking in self.list_stored_bookings().await {
            // An import records payments that were made outside the provider.
            let has_payment = booking.payments.iter().any(|payment| !payment.is_external());
            assert!(!has_payment, "booking {} has a payment: use TestApp", booking.id);
            assert!(!booking.has_unfinished_operations(), "booking {} needs a worker", booking.id);
        }
        let report = roomnight_audit::run_audit(self.ledger(), &serve_empty_provider().await).await;
        assert_eq!(report.unwrap().violations, []);
    }
}

/// Serves the API and the console until the test ends, and returns their URL.
async fn serve_site(starter: Starter, configure: impl FnOnce(&mut App)) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let console = Console {
        starter: starter.clone(),
        stripe: None,
        temporal_ui: "http://127.0.0.1/temporal/".parse().ok(),
    };
    let mut app = App::new(starter, Some(WebhookSecret(WEBHOOK_SECRET.into())));
    configure(&mut app);
    tokio::spawn(roomnight_api::serve(
        app.router().merge(console.router()),
        listener,
        CancellationToken::new(),
    ));
    url
}

/// Returns a client of a stub provider that answers every request with an empty list.
async fn serve_empty_provider() -> Stripe {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let list_nothing = async || Json(json!({"object": "list", "data": [], "has_more": false}));
    tokio::spawn(axum::serve(listener, Router::new().fallback(list_nothing)).into_future());
    create_stripe_client(&url)
}

pub(super) fn create_stripe_client(provider_url: &str) -> Stripe {
    let stripe = Stripe::new(StripeConfig {
        api_base: provider_url.parse().unwrap(),
        secret_key: STRIPE_KEY.into(),
        requests_per_second: None,
        timeout: StripeConfig::DEFAULT_TIMEOUT,
    });
    stripe.unwrap()
}

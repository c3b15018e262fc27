//! The ledger: Postgres, the only authority on rooms, money and booking status.
//!
//! This crate contains every SQL statement, and makes no other network call. A booking changes in
//! one way only: it is loaded, a transition from `roomnight_domain` is applied, and one statement
//! saves the result unless the booking has changed in the meantime (see `booking::store`).
//!
//! This crate may depend on the domain and telemetry crates.
//!
//! Each module may use only those above it in this table.
//!
//! | Module | Contents | Reached through |
//! |---|---|---|
//! | `db` | Pools, batched writes, retries, paging, migrations | |
//! | `admission` | Queues that share connections between hotels | [`Ledger::admission`] |
//! | `auth` | API keys, staff accounts, sessions | [`Ledger::auth`] |
//! | `inventory` | Reading what a hotel has on sale | [`Ledger`] |
//! | `booking` | Quotes, holds, commands, cases, the waitlist | [`Ledger`] |
//! | `operations` | Recovery and reconciliation | [`Ledger`] |
//! | `hotel` | Configuration, rates, rooms, PMS sync, imports | [`Ledger::hotel_config`] |
//! | `outbox` | The event feed, webhooks, mail | [`Ledger::outbox`] |
//! | `reports` | Reports, metrics, the audit's recounts | [`Ledger::reports`] |
//!
//! An `async fn` is compiled again in every crate that awaits it. The large functions that many
//! calls share therefore take `dyn` closures and return a `BoxFuture`, which compiles them once.

mod admission;
mod admission_key;
mod auth;
mod booking;
mod db;
mod error;
mod hotel;
mod inventory;
mod operations;
mod outbox;
mod reports;

use std::sync::Arc;

use futures::future::BoxFuture;
use roomnight_domain::types::Principal;
use tokio::sync::Notify;

use self::{
    admission::BacklogCache,
    booking::{FunnelBuffer, RecentReports, WatchRegistry},
    db::{ACQUIRE_TIMEOUT, Pool, Server, Writer},
    hotel::ConfigVersion,
    inventory::HotelConfigCache,
    reports::create_reports_pool,
};
pub use self::{
    admission::{AdmissionController, Permit},
    admission_key::AdmissionKey,
    auth::{ApiKeyRecord, Auth, NewPrincipal, Password, Session, SignInResult, StaffMember},
    booking::{
        BookingFilter, BookingPage, CaseFilter, CommandResult, Confirmation, ConfirmationStatus,
        ErasureReport, ErasureRequest, ProjectedChange, RackBooking, Snapshot, StoredExchangeRate,
        Watch,
    },
    db::{Batcher, Page, Paging, UpsertResult, WithCode},
    error::{Error, Result, UnreadableBooking},
    hotel::{
        BookingsImport, CalendarImport, ConfigItem, HotelConfigStore, ImportMode, SyncConflict,
        SyncResult, SyncState,
    },
    inventory::{HotelListing, InventoryChange, InventoryRange, RateSeries, RoomTypeCounts},
    operations::{EventCursor, UnfinishedOperation, WatchedIntent},
    outbox::{
        DeliveryBatch, DeliveryFilter, DueDelivery, DueMail, FeedPage, MailSettings, Outbox,
        OutboxBatch, OutboxCursor, OutboxEntry,
    },
    reports::{CountMismatch, LedgerMetrics, LimitViolation, RefundsOwed, Reports},
};

/// A handle to the ledger. Clones share the connection pools and the caches.
#[derive(Clone)]
pub struct Ledger {
    pool: Pool,
    /// For configuration transactions, which can be slow and must leave `pool` to bookings.
    config_pool: Pool,
    reports_pool: Pool,
    writer: Writer,
    admission: AdmissionController,
    auth: Arc<Auth>,
    config_cache: Arc<HotelConfigCache>,
    backlog_cache: Arc<BacklogCache>,
    funnel_buffer: Arc<FunnelBuffer>,
    unreadable_reports: Arc<RecentReports>,
    watches: Arc<WatchRegistry>,
    /// Notified when this process records work that the worker should start at once.
    urgent_work: Arc<Notify>,
    /// Set only on a handle for one request, as is `expected_config_version`.
    confirmation: Option<Arc<Confirmation>>,
    expected_config_version: Option<Arc<ConfigVersion>>,
}

impl Ledger {
    pub const DEFAULT_POOL_SIZE: u32 = 12;

    /// Connects with a pool of `DEFAULT_POOL_SIZE` connections.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::connect_with_pool_size(url, Self::DEFAULT_POOL_SIZE).await
    }

    /// One hotel may use at most a quarter of the `pool_size` connections.
    pub fn connect_with_pool_size(url: &str, pool_size: u32) -> BoxFuture<'_, Result<Self>> {
        Box::pin(async move {
            let server = Server::connect_primary(url).await?;
            let create_pool = |size| server.create_pool("roomnight", size, ACQUIRE_TIMEOUT);
            let pool = create_pool(pool_size);
            let admission = AdmissionController::for_pool_size(pool_size);
            Ok(Self {
                config_pool: create_pool(admission.get_config_concurrency()),
                reports_pool: create_reports_pool(&server),
                writer: Writer::start(pool.clone()),
                auth: Arc::new(Auth::new(pool.clone(), admission.clone())),
                pool,
                admission,
                config_cache: Arc::new(HotelConfigCache::builder().build()),
                backlog_cache: Arc::default(),
                funnel_buffer: Arc::default(),
                unreadable_reports: Arc::default(),
                watches: Arc::default(),
                urgent_work: Arc::default(),
                confirmation: None,
                expected_config_version: None,
            })
        })
    }

    pub fn admission(&self) -> &AdmissionController {
        &self.admission
    }

    pub fn auth(&self) -> &Auth {
        &self.auth
    }

    pub fn hotel_config(&self) -> HotelConfigStore<'_> {
        HotelConfigStore::new(self)
    }

    pub fn outbox(&self) -> Outbox<'_> {
        Outbox::new(self)
    }

    pub fn reports(&self) -> Reports<'_> {
        Reports::new(self)
    }

    /// Returns the principal that owns the API key `key`, or `None` if it is unknown or revoked.
    pub async fn authenticate(&self, key: &str) -> Result<Option<Principal>> {
        self.auth.authenticate(key).await
    }

    /// Applies the migrations that the database lacks.
    pub async fn migrate(&self) -> Result<()> {
        self.pool.migrate().await
    }

    /// Fails unless the database responds and has exactly this build's schema.
    pub async fn check_schema(&self) -> Result<()> {
        self.pool.check_schema().await
    }

    /// Fails unless the database has this build's schema and accepts writes.
    pub async fn check_readiness(&self) -> Result<()> {
        self.pool.check_schema().await?;
        self.pool.check_writable().await
    }
}

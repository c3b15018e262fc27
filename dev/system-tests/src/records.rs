//! The final state that the API, the provider and the audit report after a run.

use std::{collections::BTreeMap, process::Command};

use anyhow::{Context, Result};
use jiff::civil::Date;
use roomnight_testkit::{Client, date_from_today};
use serde::Deserialize;
use serde_json::Value;

/// The maximum sale window that a hotel can have.
pub const SALE_WINDOW_DAYS: i64 = 1825;

/// A hotel, a room type and a date.
pub type NightKey = (String, String, Date);

#[derive(Default)]
pub struct Records {
    pub bookings: Vec<Booking>,
    pub nights: BTreeMap<NightKey, Night>,
    pub provider: ProviderRecords,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Booking {
    pub id: String,
    pub status: String,
    pub check_in: Date,
    pub check_out: Date,
    pub rooms: Vec<Room>,
    pub paid: i64,
    pub refunded: i64,
    pub payments: Vec<Transfer>,
    pub refunds: Vec<Transfer>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Room {
    pub id: String,
    pub room_type: String,
}

/// A payment or a refund.
#[derive(Debug, Clone, Deserialize)]
pub struct Transfer {
    pub status: String,
    pub provider_id: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Night {
    pub room_type: String,
    pub date: Date,
    pub sellable: i64,
    pub held: i64,
    pub confirmed: i64,
}

#[derive(Default, Deserialize)]
pub struct ProviderRecords {
    pub payment_intents: Vec<ProviderObject>,
    pub refunds: Vec<ProviderObject>,
}

/// One of the provider's intents or refunds.
#[derive(Debug, Clone, Deserialize)]
pub struct ProviderObject {
    pub id: String,
    pub status: String,
    pub amount: i64,
    /// Present only for an intent, which may be partially captured.
    pub amount_received: Option<i64>,
    pub metadata: Metadata,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Metadata {
    pub booking_id: String,
}

impl Records {
    /// Reads the bookings first: if all of them are finished, the inventory and the provider's
    /// objects can no longer change.
    pub async fn read(client: &Client, hotels: impl IntoIterator<Item = &str>) -> Result<Self> {
        let mut records = Self::default();
        let mut after = Some(String::new());
        while let Some(cursor) = after {
            let page = client.get(&format!("/bookings?limit=500{cursor}")).await.expect_status(200);
            records.bookings.extend(Vec::<Booking>::deserialize(&page["items"])?);
            after = page["next"].as_str().map(|next| format!("&after={next}"));
        }
        for hotel in hotels {
            let (from, through) = (date_from_today(0), date_from_today(SALE_WINDOW_DAYS));
            let path = format!("/hotels/{hotel}/inventory?from={from}&through={through}");
            let nights =
                Vec::<Night>::deserialize(&client.get(&path).await.expect_status(200)["nights"])?;
            let key = |night: &Night| (hotel.into(), night.room_type.clone(), night.date);
            records.nights.extend(nights.into_iter().map(|night| (key(&night), night)));
        }
        records.provider = ProviderRecords::read(client, "").await?;
        Ok(records)
    }
}

impl Booking {
    /// Whether the booking is awaiting confirmation, or has a payment or refund in progress.
    pub fn is_unfinished(&self) -> bool {
        let mut transfers = self.payments.iter().chain(&self.refunds);
        matches!(&*self.status, "held" | "pending_payment" | "reconciling")
            || transfers.any(|transfer| matches!(&*transfer.status, "pending" | "authorized"))
    }

    pub fn intent_ids(&self) -> impl Iterator<Item = &str> {
        self.payments.iter().filter_map(|payment| payment.provider_id.as_deref())
    }
}

impl ProviderRecords {
    /// `query` is empty for all objects, or `?booking_id=…` for one booking's.
    pub async fn read(client: &Client, query: &str) -> Result<Self> {
        let url = format!("{}/sim/payments{query}", client.provider.url);
        Ok(client.http.get(url).send().await?.error_for_status()?.json().await?)
    }
}

impl ProviderObject {
    pub fn is_final(&self) -> bool {
        matches!(&*self.status, "succeeded" | "canceled")
    }
}

/// Returns the amounts of the succeeded `objects` by booking id, oldest first.
pub fn group_succeeded_amounts(objects: &[ProviderObject]) -> BTreeMap<&str, Vec<i64>> {
    let mut amounts = BTreeMap::<_, Vec<_>>::new();
    for object in objects.iter().filter(|object| object.status == "succeeded") {
        amounts
            .entry(&*object.metadata.booking_id)
            .or_default()
            .push(object.amount_received.unwrap_or(object.amount));
    }
    amounts
}

/// What `roomnight audit` reports.
#[derive(Deserialize)]
pub struct AuditReport {
    pub bookings: usize,
    pub in_flight: usize,
    violations: Vec<Value>,
}

impl AuditReport {
    pub async fn run(mut roomnight: Command) -> Result<Self> {
        roomnight.args(["audit", "--json"]);
        let output = tokio::process::Command::from(roomnight).kill_on_drop(true).output().await?;
        serde_json::from_slice(&output.stdout).with_context(|| {
            format!(
                "cannot parse the output of `roomnight audit --json`: {}",
                String::from_utf8_lossy(&output.stderr)
            )
        })
    }

    pub fn format_violations(&self) -> impl Iterator<Item = String> {
        self.violations.iter().map(|violation| format!("audit: {violation}"))
    }

    /// Returns the violations for the end of a run, when work in flight is also a violation.
    pub fn format_final_violations(&self) -> impl Iterator<Item = String> {
        let unfinished = format!("audit: {} bookings have work in flight", self.in_flight);
        self.format_violations().chain((self.in_flight > 0).then_some(unfinished))
    }
}

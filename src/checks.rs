//! `roomnight audit` and `roomnight reconcile`.

use std::{pin::pin, process::ExitCode, time::Duration};

use anyhow::{Result, ensure};
use clap::Args;
use roomnight_starter::{Finding, ReconciliationReport, Temporal};
use tokio::time::timeout;

use crate::settings::{DatabaseArgs, StripeArgs, TemporalArgs};

#[derive(Args)]
pub struct Audit {
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    provider: StripeArgs,
}

impl Audit {
    pub async fn run(self) -> Result<ExitCode> {
        let report = roomnight_audit::run_audit(
            &self.database.open().await?,
            &self.provider.create_client()?,
        )
        .await?;
        if self.json {
            println!("{}", serde_json::to_string_pretty(&report)?);
        } else {
            for violation in &report.violations {
                let booking = violation.booking_id.map(|id| format!(" {id}")).unwrap_or_default();
                println!("{}{booking}: {}", violation.rule, violation.detail);
            }
            println!(
                "bookings: {}, with work in flight: {}, payments at the provider: {}, violations: {}",
                report.bookings,
                report.in_flight,
                report.intents,
                report.violations.len()
            );
        }
        Ok(if report.violations.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

#[derive(Args)]
pub struct Reconcile {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workflows: TemporalArgs,
}

/// How long reconciliation may run before a hint about its requirements is printed.
const HINT_DELAY: Duration = Duration::from_secs(10);

impl Reconcile {
    pub async fn run(self) -> Result<()> {
        let temporal = self.workflows.create_client()?;
        let mut running = pin!(reconcile_fully(&temporal));
        let report = match timeout(HINT_DELAY, &mut running).await {
            Ok(report) => report,
            Err(_) => {
                eprintln!("Still running. It needs a worker, and the provider to answer.");
                running.await
            }
        }?;
        if self.json {
            println!("{}", serde_json::to_string_pretty(&report)?);
        } else {
            print_reconciliation(&report);
        }
        ensure!(
            report.is_complete && report.unread.is_empty(),
            "some payments were not read; the next run takes them up"
        );
        Ok(())
    }
}

/// Repeats reconciliation while it makes progress, and merges the reports.
async fn reconcile_fully(temporal: &Temporal) -> Result<ReconciliationReport> {
    let mut total = ReconciliationReport::default();
    loop {
        let mut run = temporal.run_reconciliation().await?;
        let is_last_run = !run.should_repeat();
        total.findings.append(&mut run.findings);
        total = ReconciliationReport {
            event_pages: total.event_pages + run.event_pages,
            intents_read: total.intents_read + run.intents_read,
            findings: total.findings,
            ..run
        };
        if is_last_run {
            return Ok(total);
        }
    }
}

fn print_reconciliation(report: &ReconciliationReport) {
    for Finding { intent_id, booking_id, event, amount, currency } in &report.findings {
        let description = event.map_or("unknown payment".into(), |event| event.to_string());
        let booking = booking_id.map_or("no booking".into(), |id| id.to_string());
        let amount = amount.map(|amount| currency.format(amount)).unwrap_or_default();
        println!("{booking}  {intent_id}  {description}  {amount}");
    }
    for (intent_id, error) in &report.unread {
        println!("{intent_id} could not be read: {error}");
    }
    println!(
        "pages of events: {}, payments read again: {}, left for work in flight: {}, findings: {}",
        report.event_pages,
        report.intents_read,
        report.intents_deferred,
        report.findings.len()
    );
}

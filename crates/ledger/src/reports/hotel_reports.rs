//! Hotels' reports. They use their own pool, so that no booking waits for a report.

use std::time::Duration;

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::{HotelConfig, Report, ReportAggregate, ReportKind, ReportRequest},
    types::{Caller, Code},
};
use sqlx::types::Json;

use super::Reports;
use crate::{
    Ledger, Result,
    db::{Pool, Server},
};

const POOL_SIZE: u32 = 2;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(15);
/// The best plan depends on the dates, and JIT compilation takes longer than the query.
const BEGIN_STATEMENT: &str = "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; \
    SET LOCAL jit = off; SET LOCAL statement_timeout = '60s'";

/// The pool connects on first use, so an unavailable replica affects only reports.
pub(crate) fn create_reports_pool(server: &Server) -> Pool {
    server.create_pool("roomnight reports", POOL_SIZE, ACQUIRE_TIMEOUT)
}

impl Reports<'_> {
    pub async fn run_report(
        self,
        caller: &Caller,
        hotel: &Code,
        request: &ReportRequest,
    ) -> Result<Report> {
        let config = self.ledger.hotel_config().get_config(caller, hotel).await?;
        request.dates.check("through")?;
        match self.query_report(&config, request, &[]).await {
            Err(error) if error.is_data_exception() => {
                let skipped = self.ledger.find_unreadable_ids(config.id).await?;
                self.query_report(&config, request, &skipped).await
            }
            result => result,
        }
    }

    /// The reports that read bookings' JSON exclude the bookings in `skipped`.
    async fn query_report(
        self,
        config: &HotelConfig,
        request: &ReportRequest,
        skipped: &[String],
    ) -> Result<Report> {
        let [from, through] =
            [request.dates.from, request.dates.through].map(|date| date.civil().to_sqlx());
        let midnights: Vec<_> =
            request.list_day_starts(&config.hotel).into_iter().map(ToSqlx::to_sqlx).collect();

        let mut transaction = self.ledger.reports_pool.begin_with(BEGIN_STATEMENT).await?;
        macro_rules! count {
            ($file:literal $(, $more:ident)?) => {
                sqlx::query_file_scalar!($file, config.id.0, from as _, through as _ $(, $more as _)?)
                    .fetch_all(&mut *transaction)
                    .await?
            };
        }
        let tallies = match request.kind {
            ReportKind::Occupancy => count!("queries/reports/occupancy.sql", skipped),
            ReportKind::LeadTime => count!("queries/reports/lead_time.sql", midnights),
            ReportKind::Cancellations => count!("queries/reports/cancellations.sql", skipped),
            ReportKind::NoShows => count!("queries/reports/no_shows.sql", skipped),
            ReportKind::Changes => count!("queries/reports/changes.sql", midnights),
            ReportKind::Holds | ReportKind::Funnel => {
                count!("queries/reports/checkouts.sql", midnights)
            }
        };
        transaction.commit().await?;
        Ok(request.build_report(config, tallies.into_iter().map(|Json(tally)| tally).collect()))
    }
}

impl Ledger {
    /// Returns a handle whose reports read from the replica at `url`.
    pub fn with_replica(self, url: &str) -> Result<Self> {
        Ok(Self { reports_pool: create_reports_pool(&Server::from_replica_url(url)?), ..self })
    }
}

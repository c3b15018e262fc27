//! Imports calendars and bookings from spreadsheets, for both the API and the console.
//!
//! `sheet` finds the table in a CSV or xlsx file, `dates` and `numbers` parse its cells, and
//! `calendar` and `bookings` convert its rows. `heading_rules` rejects the columns that would be
//! misread. This crate may depend on the ledger and the domain.

mod bookings;
mod calendar;
mod column_map;
mod dates;
mod deadline;
mod export;
mod heading_rules;
mod numbers;
mod row;
mod sheet;

#[cfg(test)]
mod tests;

pub use bookings::read_bookings;
pub use calendar::read_calendar;
pub use column_map::ColumnMap;
pub use dates::DateOrder;
pub use export::export_calendar;
use futures::{FutureExt, Stream, StreamExt, channel::mpsc, future::ready, stream};
pub use numbers::DecimalMark;
use roomnight_domain::{
    inventory::{DifferingRows, ImportTotals},
    types::{Caller, Code, Currency, DomainError, Permission, Timestamp},
};
use roomnight_ledger::{
    AdmissionKey, BookingsImport, CalendarImport, ImportMode, Ledger, Permit, Result,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::deadline::Deadline;

pub const MAX_FILE_BYTES: usize = 20 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Calendar,
    Bookings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// Validate the file, and change nothing.
    #[param(required = false)]
    pub dry_run: bool,
    /// The order of day and month in dates such as 01/02/2027, if the file's other dates do not
    /// determine it.
    #[param(inline)]
    pub dates: Option<DateOrder>,
    /// The decimal mark in amounts such as 1.234, if the file's other amounts do not determine it.
    #[param(inline)]
    pub decimal: Option<DecimalMark>,
    /// The encoding of a CSV file that is not Unicode, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The sheet to read, if several sheets of a workbook have the required columns.
    pub sheet: Option<String>,
    /// Maps the file's headings to Roomnight's columns or to `ignore`, like
    /// `Price=total,Children=ignore`. A JSON object of such pairs is also accepted.
    #[param(value_type = Option<String>)]
    pub columns: Option<ColumnMap>,
}

/// What an import did, or in a dry run would do.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
#[schema(as = Import)]
pub struct Report {
    pub dry_run: bool,
    /// The number of non-empty rows below the header.
    pub rows: usize,
    /// The headings of the columns that were not read.
    pub ignored_columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calendar: Option<CalendarImport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bookings: Option<BookingsImport>,
    /// For bookings: the currency of the amounts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<Currency>,
    /// For bookings: the totals of the added bookings, by status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<ImportTotals>,
    /// For bookings: the skipped rows that differ from the bookings with their references.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differing_rows: Option<DifferingRows>,
}

pub enum ImportEvent {
    Progress {
        done: usize,
        of: usize,
    },
    /// The result, which is always the last event.
    End(Result<Report>),
}

pub struct Import {
    pub caller: Caller,
    pub hotel: Code,
    pub kind: Kind,
    pub options: Options,
    pub file: Vec<u8>,
}

impl Import {
    /// Returns a stream that runs the import as it is polled. If the stream is dropped before its
    /// end, nothing is saved.
    pub fn into_event_stream(
        self,
        ledger: Ledger,
    ) -> impl Stream<Item = ImportEvent> + Send + 'static {
        let (sender, events) = mpsc::unbounded();
        let work = async move {
            // Sending fails only after the stream has been dropped, which drops this future too.
            let send_event = |event| drop(sender.unbounded_send(event));
            let report =
                self.run(&ledger, |done, of| send_event(ImportEvent::Progress { done, of })).await;
            send_event(ImportEvent::End(report));
        };
        stream::select(events, work.boxed().into_stream().filter_map(|()| ready(None)))
    }

    pub async fn run(
        self,
        ledger: &Ledger,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<Report> {
        let Self { caller, hotel, kind, options, file } = self;
        caller.require_permission(Permission::Configure)?;
        let config = ledger.hotel_config().get_config(&caller, &hotel).await?;
        let permit = ledger.admission().acquire_permit(AdmissionKey::Imports).await?;
        let run = if options.dry_run { ImportMode::DryRun } else { ImportMode::Commit };
        match kind {
            Kind::Calendar => {
                let read = move |deadline: &Deadline| {
                    calendar::read_with_deadline(
                        &file,
                        &options,
                        &config,
                        Timestamp::now(),
                        deadline,
                    )
                };
                let ((edits, report), _permit) = read_on_blocking_thread(permit, read).await?;
                let done = ledger.hotel_config().import_calendar(
                    &caller,
                    &hotel,
                    (&edits.inventory, &edits.rates),
                    run,
                );
                let done = done
                    .await
                    .map_err(|error| error.map_domain_error(|it| edits.attribute_error(it)))?;
                progress(report.rows, report.rows);
                Ok(Report { calendar: Some(done), ..report })
            }
            Kind::Bookings => {
                let currency = config.hotel.currency;
                let read = move |deadline: &Deadline| {
                    bookings::read_with_deadline(&file, &options, &config, deadline)
                };
                let ((rows, report), _permit) = read_on_blocking_thread(permit, read).await?;
                let progress = |done| progress(done, rows.len());
                let done = ledger
                    .hotel_config()
                    .import_bookings(&caller, &hotel, &rows, run, progress)
                    .await?;
                Ok(Report {
                    bookings: Some(done.counts),
                    currency: Some(currency),
                    totals: Some(done.totals),
                    differing_rows: Some(done.differing_rows),
                    ..report
                })
            }
        }
    }
}

/// Runs `read` on a blocking thread, because a large file takes seconds to parse.
///
/// Dropping the future stops the thread. The thread keeps `permit` until it has stopped, so
/// abandoned imports cannot accumulate.
async fn read_on_blocking_thread<T: Send + 'static>(
    permit: Permit,
    read: impl FnOnce(&Deadline) -> Result<T, DomainError> + Send + 'static,
) -> Result<(T, Permit), DomainError> {
    let deadline = Deadline::default();
    let _guard = deadline.create_drop_guard();
    let task = tokio::task::spawn_blocking(move || read(&deadline).map(|value| (value, permit)));
    task.await.unwrap_or_else(|_| Err(DomainError::invalid("file", "is damaged")))
}

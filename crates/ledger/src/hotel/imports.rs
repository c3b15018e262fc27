//! Importing a calendar or bookings, each in one transaction.

use std::collections::{HashMap, HashSet};

use futures::future::try_join;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, Reservation},
    hotel::{DateRange, HotelConfig, InventoryUpdate, RateUpdate, Updates},
    inventory::{
        DifferingRows, ImportTotals, ImportedInventory, InventoryUsage, RowErrors,
        normalize_numeric_reference,
    },
    types::{Amount, BookingId, Caller, Code, Date, DomainError, ShortText, Timestamp},
};
use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::{
    Result,
    booking::Changeset,
    db::{retry_on_conflict, write_changesets},
    inventory::InventoryChange,
};

const BOOKINGS_PER_STATEMENT: usize = 500;
const ROOM_NIGHTS_PER_STATEMENT: usize = 10_000;

/// A dry run makes every check, and then rolls back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImportMode {
    DryRun,
    Commit,
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct CalendarImport {
    /// How many nights' counts the file sets.
    pub nights: usize,
    /// How many rates the file sets: one per night, room type and rate plan.
    pub rates: usize,
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
pub struct BookingsImport {
    pub added: usize,
    /// Rows whose `external_ref` the hotel already has.
    pub skipped: usize,
    /// What the added bookings' guests still owe.
    pub balance_due: Amount,
}

/// The result of an import of bookings.
#[derive(Debug, Clone, Default)]
pub struct BookingsImportResult {
    pub counts: BookingsImport,
    pub totals: ImportTotals,
    pub differing_rows: DifferingRows,
}

impl HotelConfigStore<'_> {
    pub async fn import_calendar(
        self,
        caller: &Caller,
        hotel: &Code,
        (inventory, rates): (&Updates<InventoryUpdate>, &Updates<RateUpdate>),
        run: ImportMode,
    ) -> Result<CalendarImport> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let rates = transaction.update_rates(rates).await?;
        let nights = transaction.update_inventory(inventory).await?;
        transaction.finish_import(run).await.map(|()| CalendarImport { nights, rates })
    }

    /// Imports `reservations`, each with its row number, and calls `progress` with the number
    /// processed so far.
    ///
    /// The nights are locked only at the end, so the hotel keeps selling meanwhile. The outbox gets
    /// entries for the nights but not for each booking, so no mail or webhook is sent.
    pub async fn import_bookings(
        self,
        caller: &Caller,
        hotel: &Code,
        reservations: &[(u32, Reservation)],
        run: ImportMode,
        progress: impl Fn(usize) + Sync,
    ) -> Result<BookingsImportResult> {
        // In a large import, two bookings may get the same random reference.
        retry_on_conflict(|| async {
            let mut transaction = self.begin_config_transaction(caller, hotel).await?;
            let mut importer = Importer::new(&mut transaction, caller, run).await?;
            let (mut remaining, mut pending_chunk) = (reservations, None::<Box<RawValue>>);
            while !remaining.is_empty() {
                let rows;
                (rows, remaining) = remaining.split_at(get_chunk_length(remaining));
                importer.compare_known_rows(&mut transaction, rows).await?;
                // The database writes one chunk while the next one is built.
                let write = async {
                    let Some(chunk) = &pending_chunk else { return Ok(()) };
                    write_changesets(&mut *transaction.db, &[chunk]).await
                };
                let build = async {
                    tokio::task::yield_now().await;
                    importer.build_changeset(rows)
                };
                ((), pending_chunk) = try_join(write, build).await?;
                progress(reservations.len() - remaining.len());
                transaction.discard_cached_plans().await?;
            }
            let Importer { row_errors, inventory_changes, report, .. } = importer;
            row_errors.require_empty()?;
            if let Some(chunk) = &pending_chunk {
                write_changesets(&mut *transaction.db, &[chunk]).await?;
            }
            transaction.apply_imported_inventory(&inventory_changes).await?;
            transaction.finish_import(run).await.map(|()| report)
        })
        .await
    }
}

/// Returns how many of `rows` fit in one statement.
fn get_chunk_length(rows: &[(u32, Reservation)]) -> usize {
    let mut room_nights = 0;
    let mut first = rows.iter().take(BOOKINGS_PER_STATEMENT);
    let last = first.position(|(_, reservation)| {
        room_nights += reservation.count_room_nights();
        room_nights >= ROOM_NIGHTS_PER_STATEMENT
    });
    last.map_or(rows.len().min(BOOKINGS_PER_STATEMENT), |last| last + 1)
}

/// Converts reservations to bookings, and accumulates the result.
struct Importer<'a> {
    config: HotelConfig,
    caller: &'a Caller,
    run: ImportMode,
    now: Timestamp,
    known: HashMap<ShortText, BookingId>,
    /// The numeric keys of `known`, without the formatting that a spreadsheet adds or removes.
    known_numbers: HashSet<String>,
    pruned_before: Option<Date>,
    inventory_changes: ImportedInventory,
    row_errors: RowErrors,
    report: BookingsImportResult,
}

impl<'a> Importer<'a> {
    async fn new(
        transaction: &mut HotelConfigTransaction,
        caller: &'a Caller,
        run: ImportMode,
    ) -> Result<Self> {
        let stored = sqlx::query!(
            r#"SELECT to_json(nullif(pruned_before, '-infinity')) AS "pruned_before: Json<Date>", (
                SELECT coalesce(json_object_agg(external_ref, id), '{}') FROM bookings
                WHERE hotel_id = $1 AND external_ref IS NOT NULL
            ) AS "known!: Json<HashMap<ShortText, BookingId>>"
            FROM hotels WHERE id = $1"#,
            transaction.config.id.0
        );
        let stored = stored.fetch_one(&mut *transaction.db).await?;
        Ok(Self {
            known_numbers: stored.known.keys().filter_map(normalize_numeric_reference).collect(),
            config: transaction.config.clone(),
            caller,
            run,
            now: transaction.now,
            known: stored.known.0,
            pruned_before: stored.pruned_before.map(|Json(date)| date),
            inventory_changes: ImportedInventory::default(),
            row_errors: RowErrors::default(),
            report: BookingsImportResult::default(),
        })
    }

    /// Records how the rows that will be skipped differ from their bookings.
    async fn compare_known_rows(
        &mut self,
        transaction: &mut HotelConfigTransaction,
        rows: &[(u32, Reservation)],
    ) -> Result<()> {
        let (known_rows, ids): (Vec<_>, Vec<_>) = (rows.iter())
            .filter_map(|row| Some((row, self.known.get(&row.1.external_ref)?.to_string())))
            .unzip();
        if known_rows.is_empty() {
            return Ok(());
        }
        // The lookup is by id. With stale statistics, one by `external_ref` scans all of the
        // hotel's bookings.
        let bookings = sqlx::query_scalar!(
            r#"SELECT (
                SELECT to_json(b) FROM booking_documents b WHERE (b.hotel_id, b.id) = ($1, file.id)
            ) AS "booking!: Json<Booking>"
            FROM unnest($2::text[]) WITH ORDINALITY AS file (id, position) ORDER BY position"#,
            self.config.id.0,
            &ids
        );
        let bookings = bookings.fetch_all(&mut *transaction.db).await?;
        for ((row, reservation), Json(booking)) in known_rows.into_iter().zip(bookings) {
            self.report.differing_rows.compare_row(*row, reservation, &booking);
        }
        Ok(())
    }

    /// Returns the changeset for `rows`, or `None` if there is nothing to write.
    fn build_changeset(&mut self, rows: &[(u32, Reservation)]) -> Result<Option<Box<RawValue>>> {
        let mut bookings = Vec::new();
        for (row, reservation) in rows {
            if self.known.contains_key(&reservation.external_ref) {
                self.report.counts.skipped += 1;
                continue;
            }
            let number = normalize_numeric_reference(&reservation.external_ref);
            if number.is_some_and(|number| self.known_numbers.contains(&number)) {
                let message = "is already here as the same number, with other leading zeros or \
                    separators; format the column as text";
                self.row_errors.add(*row, DomainError::invalid("external_ref", message));
                continue;
            }
            let booking =
                Booking::import_reservation(reservation, &self.config, self.caller, self.now);
            let Some(booking) = self.row_errors.ok_or_record(*row, booking) else { continue };
            self.inventory_changes.add(*row, &booking, self.pruned_before);
            let counts = &mut self.report.counts;
            counts.added += 1;
            counts.balance_due = counts.balance_due + booking.get_account().balance_due;
            self.report.totals.add_booking(&booking);
            bookings.push(booking);
        }
        let should_write =
            self.run == ImportMode::Commit && self.row_errors.count == 0 && !bookings.is_empty();
        should_write.then(|| Changeset::from_imports(&bookings, self.now).encode()).transpose()
    }
}

impl HotelConfigTransaction {
    /// Gives every room type a count on the past nights of the months in `history`, so that
    /// occupancy also counts the rooms that were not sold.
    async fn add_historical_nights(&mut self, history: DateRange) -> Result<()> {
        let [from, through, today] =
            [history.from, history.through, self.config.hotel.today(self.now)]
                .map(|date| date.civil().to_sqlx());
        let add = sqlx::query!(
            r#"SELECT add_historical_nights($1, $2, $3, $4) AS "done: ()""#,
            self.config.id.0,
            from as _,
            through as _,
            today as _
        );
        add.fetch_all(&mut *self.db).await?;
        Ok(())
    }

    async fn apply_imported_inventory(
        &mut self,
        inventory_changes: &ImportedInventory,
    ) -> Result<()> {
        if let Some(history) = inventory_changes.completed_range {
            self.add_historical_nights(history).await?;
        }
        let (id, old) = (
            self.config.id.0,
            self.lock_nights(&inventory_changes.build_recalculation(&self.config)).await?,
        );
        self.write_nights(&old, &inventory_changes.fit_inventory(&old, &self.config, self.now)?)
            .await?;
        let moves =
            |taken: &'_ InventoryUsage| serde_json::json!(taken.deltas().collect::<Vec<_>>());
        for (channel, taken) in &inventory_changes.by_channel {
            // An imported reservation has priority over the waitlist, so no room is reserved for
            // that.
            let take = sqlx::query!(
                r#"SELECT move_nights($1, $2, $3, true) AS "done: ()""#,
                id,
                channel.as_str(),
                moves(taken)
            );
            take.fetch_all(&mut *self.db).await?;
            self.changed.extend(InventoryChange::from_net_usage(taken));
        }
        let add = sqlx::query_file!(
            "queries/add_to_past_nights.sql",
            id,
            moves(&inventory_changes.pruned_usage)
        );
        add.execute(&mut *self.db).await?;
        Ok(())
    }

    /// Discards cached plans, because a foreign key check that was planned for a small table would
    /// scan all of a growing one. It also resets the idle timeout of a transaction that writes
    /// nothing.
    async fn discard_cached_plans(&mut self) -> Result<()> {
        // A custom plan for this hotel would use statistics that do not include its new rows.
        for statement in ["SET LOCAL plan_cache_mode = force_generic_plan", "DISCARD PLANS"] {
            sqlx::query(statement).execute(&mut *self.db).await?;
        }
        Ok(())
    }

    async fn finish_import(self, run: ImportMode) -> Result<()> {
        match run {
            ImportMode::DryRun => Ok(self.db.rollback().await?),
            ImportMode::Commit => self.commit().await,
        }
    }
}

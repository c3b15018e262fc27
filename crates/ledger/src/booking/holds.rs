//! Creating holds.

use futures::future::BoxFuture;
use roomnight_domain::{
    booking::Booking,
    inventory::Inventory,
    pricing::{CatalogueRevision, Quote},
    types::{Actor, Caller, DomainError, QuoteId},
};
use sqlx::types::Json;

use super::{
    changeset::{BookingChange, HoldPreconditions},
    idempotency::{CommandResult, IdempotencyKeyRow, IdempotencyRecord},
    store::CommandFn,
    watch::Snapshot,
};
use crate::{AdmissionKey, Ledger, Result, db::Clock};

impl Ledger {
    /// Holds a quote's rooms, replacing its guest's earlier hold, and then applies `and_then`.
    pub(crate) fn create_hold<'a>(
        &'a self,
        caller: &'a Caller,
        record: &'a IdempotencyRecord<'a>,
        quote_id: QuoteId,
        and_then: &'a CommandFn<'a>,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            let _permit =
                self.admission.acquire_permit(AdmissionKey::Hotel(quote_id.hotel())).await?;
            let held = self
                .run_idempotently(record, || {
                    self.try_create_hold(caller, record, quote_id, and_then)
                })
                .await;
            self.add_quote_alternatives(caller, quote_id, held).await
        })
    }

    async fn try_create_hold(
        &self,
        caller: &Caller,
        record: &IdempotencyRecord<'_>,
        quote_id: QuoteId,
        and_then: &CommandFn<'_>,
    ) -> Result<CommandResult> {
        let context = sqlx::query_file!(
            "queries/load_hold_context.sql",
            quote_id.hotel().0,
            quote_id.to_string()
        );
        let context = context.fetch_optional(&self.pool).await?;
        let context = context.filter(|context| {
            caller.can_read_booking(&context.quote.hotel, context.quote.principal_id)
        });
        let context = context.ok_or(DomainError::NotFound("quote"))?;
        if let Some(booking_id) = context.used_by {
            return Err(DomainError::QuoteUsed { booking_id: booking_id.parse()? }.into());
        }

        let (Json(mut quote), clock) = (context.quote, Clock::from(context.now));
        let (stock, actor, now) = (context.stock, caller.actor(), clock.now());
        quote.apply_low_inventory_hold_ttl(&stock, now);
        let mut booking = Booking::create_hold(&quote, &actor, now)?;
        let mut revision = CatalogueRevision(context.revision);
        if quote.needs_restriction_check(revision, now) {
            let catalogue = self.load_quote_catalogue(&quote).await?;
            catalogue.require_allowed(&quote, None)?;
            revision = catalogue.revision;
        }
        let operation_id = and_then(&mut booking, &actor, now)?;

        let earlier = context.unpaid_bookings.map(|Json(bookings)| bookings).unwrap_or_default();
        let mut demand = booking.get_inventory_usage();
        for replaced in earlier.iter().filter(|earlier| earlier.is_replaceable()) {
            demand.subtract(replaced.get_inventory_usage());
        }
        DomainError::require_no_shortage(stock.find_shortages(&demand, &quote.channel, now))?;
        let terms = HoldPreconditions {
            booking_id: booking.id,
            principal_id: quote.principal_id,
            revision,
            max_holds: quote.max_holds,
            offer: None,
        };
        let key = record.to_row(booking.id, operation_id);
        let snapshot = self.save_hold(booking, &earlier, Some(key), terms, clock).await?;
        Ok(CommandResult { snapshot, operation_id, is_replay: false })
    }

    /// Saves a new booking, and releases those of its guest's `earlier` bookings that are
    /// replaceable.
    ///
    /// The others get a new revision too. A payment that is about to be declined or to prompt for
    /// 3-D Secure then has to read its booking again, and sees the new hold.
    pub(crate) async fn save_hold(
        &self,
        booking: Booking,
        earlier: &[Booking],
        key: Option<IdempotencyKeyRow<'_>>,
        terms: HoldPreconditions,
        clock: Clock,
    ) -> Result<Snapshot> {
        let now = booking.created_at;
        let actor =
            booking.new_events.first().map_or_else(Actor::roomnight, |held| held.actor.clone());
        let replace = |earlier: &Booking| {
            let mut replaced = Booking { revision: earlier.revision + 1, ..earlier.clone() };
            replaced.replace_hold(&actor, now);
            replaced
        };
        let replaced: Vec<_> = earlier.iter().map(replace).collect();
        // The earlier hold is released first, because a unique index allows one hold per guest.
        let releases = earlier
            .iter()
            .zip(&replaced)
            .map(|(before, after)| BookingChange { before: Some(before), after });
        let changes: Vec<_> =
            releases.chain([BookingChange { before: None, after: &booking }]).collect();
        self.save(&changes, key, Some(terms), now).await?;
        for replaced in replaced {
            self.publish_saved_booking(replaced, clock);
        }
        Ok(self.publish_saved_booking(booking, clock))
    }
}

//! Listing and searching bookings, and reading their history.

use std::collections::BTreeSet;

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, BookingStatus},
    events::Event,
    types::{
        BookingId, Caller, CaseId, Code, OperationId, PaymentId, Permission, RefundId, ShortText,
        Timestamp,
    },
};
use sqlx::types::Json;

use super::search_terms::{SearchQuery, combine_completions};
use crate::{
    AdmissionKey, Ledger, Result,
    auth::get_hotel_filter,
    db::{Decoded, Page, Paging},
};

#[derive(Debug, Clone, Default)]
pub struct BookingFilter {
    pub hotel: Option<Code>,
    pub guest_ref: Option<ShortText>,
    pub status: Option<BookingStatus>,
    /// A search for staff: an id, an idempotency key, a reference, name, e-mail address, provider
    /// id or card's last four digits. If it has no exact match, word prefixes are matched, and then
    /// names with one typo.
    pub q: Option<ShortText>,
}

/// Restricts a term's matches to some hotels and to one page.
struct MatchFilter {
    hotels: Option<Vec<String>>,
    before: Option<jiff_sqlx::Timestamp>,
    before_id: Option<String>,
    limit: Option<i64>,
}

impl Ledger {
    /// Lists the bookings that match `filter`, newest first.
    pub async fn list_bookings(
        &self,
        caller: &Caller,
        filter: &BookingFilter,
        paging: &Paging,
    ) -> Result<Page<Booking>> {
        let _permit = self
            .admission
            .acquire_permit(AdmissionKey::PrincipalReads(caller.principal.id))
            .await?;
        let matches = match &filter.q {
            Some(query) => Some(self.search_booking_ids(caller, query, filter, paging).await?),
            None => None,
        };
        let last = paging.decode_cursor::<(Timestamp, BookingId)>()?;
        let rows = sqlx::query_file!(
            "queries/find_bookings.sql",
            get_hotel_filter(caller) as _,
            caller.owner_filter().map(|principal| principal.0),
            filter.hotel.as_ref().map(Code::as_str),
            filter.guest_ref.as_ref().map(ShortText::as_str),
            filter.status.map(|status| status.to_string()),
            matches.as_ref().map(|ids| ids.iter().map(BookingId::to_string).collect::<Vec<_>>())
                as _,
            matches.as_ref().map(|ids| ids.iter().map(|id| id.hotel().0).collect::<Vec<_>>()) as _,
            last.map(|(created_at, _)| created_at.to_sqlx()) as _,
            last.map(|(_, id)| id.to_string()),
            paging.get_fetch_limit()?,
        );
        let mut transaction =
            self.pool.begin_with("BEGIN; SET LOCAL plan_cache_mode = force_custom_plan").await?;
        let rows = rows.fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        let Page { items: rows, next } =
            paging.build_page(rows, |row| (row.created_at.to_jiff(), row.id.clone()));
        let mut items = Vec::new();
        for row in rows {
            if let Ok(booking) = self.report_if_unreadable(row.booking.0).await {
                items.push_mut(booking.redact_for(caller)).expire_holds(row.now.to_jiff());
            }
        }
        Ok(Page { items, next })
    }

    /// Returns the ids that match `query`, including at least all of those on the requested page.
    async fn search_booking_ids(
        &self,
        caller: &Caller,
        query: &ShortText,
        filter: &BookingFilter,
        paging: &Paging,
    ) -> Result<Vec<BookingId>> {
        caller.require_permission(Permission::Support)?;
        let search = SearchQuery::new(query.as_str());
        let hotels = match &filter.hotel {
            Some(hotel) => Some(vec![hotel.to_string()]),
            None => get_hotel_filter(caller),
        };
        let last = paging.decode_cursor::<(Timestamp, BookingId)>()?;
        let (before, before_id) = last.map(|(at, id)| (at.to_sqlx(), id.to_string())).unzip();
        // The term index cannot apply these two filters, so with either one every match is needed.
        let is_filtered = filter.status.is_some() || filter.guest_ref.is_some();
        let limit = (!is_filtered).then_some(paging.get_fetch_limit()?);

        let window = MatchFilter { hotels, before, before_id, limit };

        let mut ids = self.match_any_term(&search.list_exact_terms(), &window).await?;
        if ids.is_empty() {
            ids = self.match_prefixes(&search.words, &window).await?;
        }
        let by_request = sqlx::query_scalar!(
            r#"SELECT booking_id AS "id!" FROM idempotency_keys WHERE key = $1
            UNION ALL SELECT booking_id FROM operations WHERE (hotel_id, id) = ($2, $3)
            UNION ALL SELECT booking_id FROM refunds WHERE (hotel_id, id) = ($4, $3)
            UNION ALL SELECT booking_id FROM payments WHERE (hotel_id, id) = ($5, $3)
            UNION ALL SELECT booking_id FROM cases WHERE (hotel_id, id) = ($6, $3) AND booking_id IS NOT NULL"#,
            query.as_str(),
            search.joined.parse::<OperationId>().ok().map(|id| id.hotel().0),
            search.joined,
            search.joined.parse::<RefundId>().ok().map(|id| id.hotel().0),
            search.joined.parse::<PaymentId>().ok().map(|id| id.hotel().0),
            search.joined.parse::<CaseId>().ok().map(|id| id.hotel().0)
        );
        ids.extend(by_request.fetch_all(&self.pool).await?);
        if ids.is_empty() {
            ids = self.match_term_groups(search.list_approximate_terms(), &window).await?;
        }
        let named = search.joined.parse().ok();
        Ok(ids.iter().map(|id| id.parse()).chain(named.map(Ok)).collect::<Result<_, _>>()?)
    }

    async fn match_any_term(&self, terms: &[String], window: &MatchFilter) -> Result<Vec<String>> {
        let ids = sqlx::query_file_scalar!(
            "queries/match_whole_terms.sql",
            terms,
            window.hotels.as_deref(),
            window.before as _,
            window.before_id.as_deref(),
            window.limit
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// Returns the ids of the bookings that have a term of every group.
    async fn match_term_groups(
        &self,
        groups: Vec<BTreeSet<String>>,
        window: &MatchFilter,
    ) -> Result<Vec<String>> {
        let (terms, group_indexes): (Vec<_>, Vec<i32>) = groups
            .iter()
            .zip(0..)
            .flat_map(|(terms, index)| terms.iter().map(move |term| (term.clone(), index)))
            .unzip();
        match groups.len() {
            0 => return Ok(Vec::new()),
            1 => return self.match_any_term(&terms, window).await,
            _ => {}
        }
        let ids = sqlx::query_file_scalar!(
            "queries/match_term_groups.sql",
            &terms,
            window.hotels.as_deref(),
            window.before as _,
            window.before_id.as_deref(),
            window.limit,
            &group_indexes
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// Matches `words` as prefixes. A prefix with few completions is expanded to them, and costs no
    /// more than an exact match. Otherwise the query reads every booking that matches one of the
    /// words.
    async fn match_prefixes(&self, words: &[String], window: &MatchFilter) -> Result<Vec<String>> {
        const MAX_COMPLETIONS: u8 = 24;
        let mut completions = Vec::new();
        for word in words {
            let terms = sqlx::query_file_scalar!(
                "queries/complete_word.sql",
                word,
                i64::from(MAX_COMPLETIONS)
            );
            if completions.push_mut(terms.fetch_all(&self.pool).await?).is_empty() {
                return Ok(Vec::new());
            }
        }
        if completions.iter().all(|terms| terms.len() < MAX_COMPLETIONS.into()) {
            let ids = self.match_any_term(&combine_completions(&completions), window).await?;
            if !ids.is_empty() {
                return Ok(ids);
            }
        }
        let ids = sqlx::query_file_scalar!(
            "queries/match_starts_of_words.sql",
            words,
            window.hotels.as_deref(),
            window.before as _,
            window.before_id.as_deref(),
            window.limit
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// Returns a booking's history, oldest event first.
    pub async fn list_events(&self, booking: &Booking) -> Result<Vec<Event>> {
        let events = sqlx::query_scalar!(
            r#"SELECT to_json(events) AS "event!: Json<Event>" FROM events
            WHERE (hotel_id, booking_id) = ($1, $2) ORDER BY revision, position"#,
            booking.id.hotel().0,
            booking.id.to_string()
        );
        Ok(events.fetch_all(&self.pool).await?.into_iter().map(|Json(event)| event).collect())
    }
}

//! Waitlist entries: joining, reading and leaving.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    pricing::{WaitlistEntry, WaitlistRequest, WaitlistStatus},
    types::{Caller, Code, DomainError, IdempotencyKey, Principal, WaitlistId},
};
use sqlx::types::Json;

use crate::{
    Ledger, Result,
    db::{Page, Paging},
    inventory::LoadedCatalogue,
};

/// The maximum number of waiting entries for one principal at one hotel.
const MAX_WAITING_ENTRIES: u32 = 1000;

impl Ledger {
    /// Returns the entry, and whether the request is a replay of `key`.
    pub async fn join_waitlist(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        hotel: &Code,
        waitlist_request: &WaitlistRequest,
    ) -> Result<(WaitlistEntry, bool)> {
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        // A repeated request may now be rejected, so `key` is looked up whatever the result is.
        let added = self.insert_waitlist_entry(caller, key, hotel, waitlist_request).await;
        let entry = sqlx::query_scalar!(
            r#"SELECT to_json(e) AS "entry!: Json<WaitlistEntry>" FROM waitlist_entries e
            WHERE (hotel_id, principal_id, key) = ($1, $2, $3)"#,
            hotel_id.0,
            caller.principal.id.0,
            key.as_str()
        );
        match (entry.fetch_optional(&self.pool).await?, added) {
            (Some(Json(entry)), _) if entry.wish != *waitlist_request => {
                Err(DomainError::IdempotencyKeyReused.into())
            }
            (Some(Json(entry)), Ok(true)) => Ok((entry, false)),
            (Some(Json(entry)), _) => Ok((entry, true)),
            (None, Ok(_)) => Err(DomainError::TooManyWaitlistEntries.into()),
            (None, Err(error)) => Err(error),
        }
    }

    /// Returns false if `key` is already used, or the principal has too many waiting entries.
    async fn insert_waitlist_entry(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        hotel: &Code,
        waitlist_request: &WaitlistRequest,
    ) -> Result<bool> {
        let LoadedCatalogue { catalogue, .. } =
            self.load_waitlist_catalogue(hotel, &caller.principal, waitlist_request).await?;
        catalogue.require_sold_out(&caller.principal, waitlist_request)?;
        // `request_round` starts an offer run, in case a room has been released since that check.
        let add = sqlx::query!(
            "WITH added AS (
                INSERT INTO waitlist (hotel_id, id, principal_id, key, created_at, wish, needs, nights, state)
                SELECT $1, $2, $3, $4, now(), $5, $6, daterange($7, $8), 'waiting'
                WHERE (SELECT count(*) FROM waitlist WHERE (hotel_id, principal_id, state) = ($1, $3, 'waiting')) < $9
                ON CONFLICT DO NOTHING RETURNING hotel_id
            )
            SELECT request_round(hotel_id) FROM added",
            catalogue.config.id.0,
            WaitlistId::new(catalogue.config.id, catalogue.now).to_string(),
            caller.principal.id.0,
            key.as_str(),
            Json(waitlist_request) as _,
            Json(waitlist_request.room_counts()) as _,
            waitlist_request.check_in.civil().to_sqlx() as _,
            waitlist_request.check_out.civil().to_sqlx() as _,
            i64::from(catalogue.config.hotel.max_holds_per_principal.min(MAX_WAITING_ENTRIES)),
        );
        Ok(add.fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn get_waitlist_entry(
        &self,
        caller: &Caller,
        hotel: &Code,
        id: WaitlistId,
    ) -> Result<WaitlistEntry> {
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        let entry = sqlx::query_scalar!(
            r#"SELECT to_json(e) AS "entry!: Json<WaitlistEntry>" FROM waitlist_entries e WHERE (hotel_id, id) = ($1, $2)"#,
            hotel_id.0,
            id.to_string()
        );
        let entry = entry.fetch_optional(&self.pool).await?.map(|Json(entry)| entry);
        let entry = entry.filter(|entry| caller.can_read_booking(hotel, entry.principal_id));
        Ok(entry.ok_or(DomainError::NotFound("entry on the waitlist"))?)
    }

    /// Lists entries in the order in which they joined.
    pub async fn list_waitlist_entries(
        &self,
        caller: &Caller,
        hotel: &Code,
        status: Option<WaitlistStatus>,
        paging: &Paging,
    ) -> Result<Page<WaitlistEntry>> {
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        let entries = sqlx::query!(
            r#"SELECT position AS "position!", to_json(e) AS "entry!: Json<WaitlistEntry>" FROM waitlist_entries e
            WHERE hotel_id = $1 AND position > $2 AND principal_id = coalesce($3, principal_id) AND status = coalesce($4, status)
            ORDER BY position LIMIT $5"#,
            hotel_id.0,
            paging.decode_cursor::<i64>()?.unwrap_or(0),
            caller.owner_filter().map(|principal| principal.0),
            status.map(|status| status.to_string()),
            paging.get_fetch_limit()?
        );
        Ok(paging
            .build_page(entries.fetch_all(&self.pool).await?, |row| row.position)
            .map(|row| row.entry.0))
    }

    /// Removes the entry from the queue, or declines its offer. It is idempotent.
    pub async fn leave_waitlist(
        &self,
        caller: &Caller,
        hotel: &Code,
        id: WaitlistId,
    ) -> Result<WaitlistEntry> {
        self.get_waitlist_entry(caller, hotel, id).await?;
        let leave = sqlx::query!(
            "UPDATE waitlist SET state = 'left' WHERE (hotel_id, id, state) = ($1, $2, 'waiting')",
            id.hotel().0,
            id.to_string()
        );
        leave.execute(&self.pool).await?;
        if let Some(offer) = self.get_waitlist_entry(caller, hotel, id).await?.booking_id {
            self.release(caller, offer).await?;
        }
        self.get_waitlist_entry(caller, hotel, id).await
    }

    pub(crate) async fn load_waitlist_catalogue(
        &self,
        hotel: &Code,
        principal: &Principal,
        waitlist_request: &WaitlistRequest,
    ) -> Result<LoadedCatalogue> {
        let (request, guest) = (
            waitlist_request.to_request(),
            waitlist_request.guest_ref.as_ref().map(|guest| (principal.id, guest)),
        );
        self.load_catalogue(hotel, guest, &|config| request.build_scope(config, None)).await
    }
}

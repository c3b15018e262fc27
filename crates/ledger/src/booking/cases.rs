//! Cases: the queue of problems that need a person.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, Case, CaseDetails, CaseKind},
    types::{
        Actor, BookingId, Caller, CaseId, DomainError, HotelId, LongText, Permission, ShortText,
        Timestamp,
    },
};
use serde::Serialize;
use sqlx::types::Json;

use crate::{
    Error, Ledger, Result,
    auth::get_hotel_filter,
    db::{Page, Paging},
};

#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub booking_id: Option<BookingId>,
    pub kind: Option<CaseKind>,
    pub include_resolved: bool,
}

#[derive(Serialize)]
pub(crate) struct CaseRow {
    hotel_id: HotelId,
    #[serde(flatten)]
    case: Case,
}

impl From<Case> for CaseRow {
    fn from(case: Case) -> Self {
        Self { hotel_id: case.id.hotel(), case }
    }
}

impl Ledger {
    /// Lists the cases that match `filter`, oldest first.
    pub async fn list_cases(
        &self,
        caller: &Caller,
        filter: &CaseFilter,
        paging: &Paging,
    ) -> Result<Page<Case>> {
        caller.require_permission(Permission::Support)?;
        let last = paging.decode_cursor::<(Timestamp, CaseId)>()?;
        let cases = sqlx::query_scalar!(
            r#"SELECT to_json(cases) AS "case!: Json<Case>" FROM cases
            WHERE ($1::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($1)))
              AND ($2::text IS NULL OR booking_id = $2)
              AND ($3::text IS NULL OR type = $3)
              AND ($4 OR resolved_at IS NULL)
              AND ($5::timestamptz IS NULL OR (opened_at, id) > ($5, $6))
            ORDER BY opened_at, id LIMIT $7"#,
            get_hotel_filter(caller) as _,
            filter.booking_id.map(|id| id.to_string()),
            filter.kind.map(|kind| kind.to_string()),
            filter.include_resolved,
            last.map(|(opened_at, _)| opened_at.to_sqlx()) as _,
            last.map(|(_, id)| id.to_string()),
            paging.get_fetch_limit()?
        );
        let cases = cases.fetch_all(&self.pool).await?.into_iter().map(|Json(case)| case);
        Ok(paging.build_page(cases, |case| (case.opened_at, case.id)))
    }

    pub async fn get_case(&self, caller: &Caller, id: CaseId) -> Result<Case> {
        caller.require_permission(Permission::Support)?;
        let case = sqlx::query_scalar!(
            r#"SELECT to_json(cases) AS "case!: Json<Case>" FROM cases
            WHERE id = $2 AND ($1::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($1)))"#,
            get_hotel_filter(caller) as _,
            id.to_string()
        );
        Ok(case.fetch_optional(&self.pool).await?.ok_or(DomainError::NotFound("case"))?.0)
    }

    /// Returns `None` if the case has no booking, or if the booking is unreadable or missing, as it
    /// can be after a restore.
    pub async fn find_booking_of_case(
        &self,
        caller: &Caller,
        case: &Case,
    ) -> Result<Option<Booking>> {
        let Some(id) = case.problem.booking_id else { return Ok(None) };
        match self.get_booking(caller, id).await {
            Err(Error::Refused(DomainError::NotFound(_)) | Error::Unreadable(_)) => Ok(None),
            booking => booking.map(Some),
        }
    }

    pub async fn get_hotel_names_of_cases(
        &self,
        cases: &[Case],
    ) -> Result<BTreeMap<HotelId, ShortText>> {
        let hotel_ids: Vec<_> = cases.iter().map(|case| case.id.hotel().0).collect();
        let hotels = sqlx::query!(
            r#"SELECT id, settings -> 'name' AS "name!: Json<ShortText>" FROM hotels WHERE id = ANY ($1)"#,
            &hotel_ids
        );
        let hotels = hotels.fetch_all(&self.pool).await?;
        Ok(hotels.into_iter().map(|hotel| (HotelId(hotel.id), hotel.name.0)).collect())
    }

    /// Resolves a case manually, unless it is about money that is still owed. A case that is
    /// already resolved is unchanged.
    pub async fn resolve_case(
        &self,
        caller: &Caller,
        id: CaseId,
        note: Option<&LongText>,
    ) -> Result<Case> {
        let case = self.get_case(caller, id).await?;
        if case.resolved_at.is_none()
            && let Some(booking) = self.find_booking_of_case(caller, &case).await?
        {
            booking.require_no_debt(&case.problem)?;
        }
        let actor = caller.actor();
        let case = sqlx::query_scalar!(
            r#"UPDATE cases SET resolved_at = coalesce(resolved_at, now()), resolved_by = coalesce(resolved_by, $3),
                resolved_by_principal = CASE WHEN resolved_at IS NULL THEN $5 ELSE resolved_by_principal END,
                note = CASE WHEN resolved_at IS NULL THEN $4 ELSE note END
            WHERE id = $2 AND ($1::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($1)))
            RETURNING to_json(cases) AS "case!: Json<Case>""#,
            get_hotel_filter(caller) as _,
            id.to_string(),
            actor.name,
            note.map(LongText::as_str),
            actor.principal
        );
        Ok(case.fetch_optional(&self.pool).await?.ok_or(DomainError::NotFound("case"))?.0)
    }

    /// Opens a case, or reopens one that was closed automatically. Returns whether it did either.
    pub fn open_case(&self, problem: CaseDetails) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let row = CaseRow::from(Case::open(problem, Timestamp::now()));
            let open = sqlx::query!(
                "INSERT INTO cases AS old SELECT * FROM jsonb_populate_record(null::cases, $1)
            ON CONFLICT ON CONSTRAINT one_case_per_problem DO UPDATE
            SET (summary, opened_at, resolved_at, resolved_by) = (excluded.summary, excluded.opened_at, NULL, NULL)
            WHERE old.resolved_by = $2 AND old.resolved_by_principal IS NULL",
                Json(row) as _,
                Actor::roomnight().to_string()
            );
            Ok(open.execute(&self.pool).await?.rows_affected() > 0)
        })
    }

    /// Closes the case of a problem that no longer exists. Returns whether there was an open case.
    pub async fn close_case(&self, kind: CaseKind, subject: &str) -> Result<bool> {
        let close = sqlx::query!(
            "UPDATE cases SET resolved_at = now(), resolved_by = $3
            WHERE resolved_at IS NULL AND (type, subject) = ($1, $2)",
            kind.to_string(),
            subject,
            Actor::roomnight().to_string()
        );
        Ok(close.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Closes the cases of overdue operations that have since finished.
    pub async fn close_overdue_cases(&self) -> Result<()> {
        let close = sqlx::query!(
            "UPDATE cases SET resolved_at = now(), resolved_by = $2
            WHERE resolved_at IS NULL AND type = $1
              AND (SELECT check_at IS NULL FROM operations o WHERE (o.hotel_id, o.id) = (cases.hotel_id, subject))",
            CaseKind::OperationOverdue.to_string(),
            Actor::roomnight().to_string()
        );
        close.execute(&self.pool).await?;
        Ok(())
    }

    /// Closes a hotel's shortage cases once no future night is oversold because of rooms that are
    /// out of order or withdrawn. A case about a booking also stays open while that booking is
    /// assigned to a room that is out of order.
    pub async fn close_shortage_cases(&self) -> Result<()> {
        let close = sqlx::query!(
            "UPDATE cases SET resolved_at = now(), resolved_by = $2
            WHERE resolved_at IS NULL AND type = ANY ($1) AND NOT EXISTS (
                SELECT FROM nights WHERE hotel_id = cases.hotel_id AND out_of_order > 0
                  AND date >= (SELECT rolled_on FROM hotels WHERE id = cases.hotel_id)
                  AND held + confirmed > rooms - out_of_order
            ) AND NOT EXISTS (
                SELECT FROM occupations assigned JOIN occupations outage USING (room_id)
                WHERE (assigned.hotel_id, assigned.booking_id) = (cases.hotel_id, cases.booking_id)
                  AND outage.booking_id IS NULL
                  AND upper(assigned.nights * outage.nights) > (SELECT rolled_on FROM hotels WHERE id = cases.hotel_id)
            )",
            &[CaseKind::RoomShortage, CaseKind::InventoryConflict].map(|kind| kind.to_string())[..],
            Actor::roomnight().to_string()
        );
        close.execute(&self.pool).await?;
        Ok(())
    }
}

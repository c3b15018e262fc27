//! Offer runs, which offer released rooms to a waitlist's entries in order.

use roomnight_domain::{
    pricing::{OfferRun, OfferRunStep, WaitlistGeneration, WaitlistRequest},
    types::{Code, HotelId, Principal, WaitlistId},
};
use serde::Deserialize;
use sqlx::types::Json;

use super::changeset::HoldPreconditions;
use crate::{Error, Ledger, Result, db::retry_on_conflict, inventory::LoadedCatalogue};

#[derive(Debug, Deserialize)]
struct Candidate {
    id: WaitlistId,
    principal: Principal,
    wish: WaitlistRequest,
}

impl Ledger {
    /// Returns the offer runs whose workflows are due for a check, and postpones their next check.
    pub async fn lease_offer_runs(&self) -> Result<Vec<(OfferRun, Code)>> {
        let due = sqlx::query_scalar!(
            r#"UPDATE waitlist_rounds round SET check_at = now() + interval '4 seconds' WHERE hotel_id IN (
                SELECT hotel_id FROM waitlist_rounds WHERE check_at <= now() ORDER BY check_at LIMIT 64 FOR NO KEY UPDATE SKIP LOCKED
            ) RETURNING json_build_array(round, (SELECT code FROM hotels WHERE id = hotel_id)) AS "round!: Json<(OfferRun, Code)>""#
        );
        Ok(due.fetch_all(&self.pool).await?.into_iter().map(|Json(run)| run).collect())
    }

    /// Holds rooms for the first waiting guest whose whole stay is available.
    pub async fn offer_to_next_entry(&self, hotel: HotelId) -> Result<OfferRunStep> {
        retry_on_conflict(|| self.try_offer_to_next_entry(hotel)).await
    }

    async fn try_offer_to_next_entry(&self, hotel: HotelId) -> Result<OfferRunStep> {
        // The query excludes entries with a night that has too few unsold rooms, so that most
        // entries need no quote.
        let run = sqlx::query!(
            r#"SELECT turn, (SELECT to_json(code) FROM hotels WHERE id = $1) AS "hotel!: Json<Code>", to_json(ARRAY(
                SELECT json_build_object('id', w.id, 'wish', wish, 'principal', (SELECT p FROM principals p WHERE p.id = principal_id))
                FROM waitlist w WHERE hotel_id = $1 AND state = 'waiting' AND NOT EXISTS (
                    SELECT FROM jsonb_each(needs) need, LATERAL (
                        SELECT FROM nights WHERE (hotel_id, room_type) = ($1, need.key) AND date >= lower(w.nights)
                          AND date < upper(w.nights) AND sellable - held - confirmed < need.value::int OFFSET 0
                    ) short
                ) ORDER BY position
            )) AS "candidates!: Json<Vec<Candidate>>"
            FROM waitlist_rounds WHERE hotel_id = $1"#,
            hotel.0
        );
        let Some(run) = run.fetch_optional(&self.pool).await? else {
            return Ok(OfferRunStep::Over);
        };
        for candidate in run.candidates.iter() {
            match self.create_offer_hold(&run.hotel, candidate, WaitlistGeneration(run.turn)).await
            {
                Err(Error::Refused(_)) => {}
                offered => return offered,
            }
        }
        Ok(OfferRunStep::NobodyFits(WaitlistGeneration(run.turn)))
    }

    async fn create_offer_hold(
        &self,
        hotel: &Code,
        Candidate { id, principal, wish }: &Candidate,
        generation: WaitlistGeneration,
    ) -> Result<OfferRunStep> {
        let LoadedCatalogue { catalogue, guests_hold, clock } =
            self.load_waitlist_catalogue(hotel, principal, wish).await?;
        let revision = catalogue.revision;
        let (hold, max_holds) =
            catalogue.create_waitlist_offer(principal, wish, guests_hold.as_ref())?;
        let (booking_id, principal_id, offer) = (hold.id, principal.id, Some((*id, generation)));
        let terms = HoldPreconditions { booking_id, principal_id, revision, max_holds, offer };
        self.save_hold(hold, &[], None, terms, clock).await?;
        Ok(OfferRunStep::Offered(booking_id))
    }

    /// Puts the rooms that no entry could use back on sale. Returns false if more rooms have been
    /// released since `generation`.
    pub async fn end_offer_run(
        &self,
        hotel: HotelId,
        generation: WaitlistGeneration,
    ) -> Result<bool> {
        let end =
            sqlx::query_scalar!(r#"SELECT end_round($1, $2) AS "is_over!""#, hotel.0, generation.0);
        Ok(end.fetch_one(&self.pool).await?)
    }
}

//! A hotel's physical rooms: their settings, housekeeping status and outages.

use roomnight_domain::{
    booking::CaseDetails,
    hotel::DateRange,
    inventory::{Housekeeping, MAX_PHYSICAL_ROOMS, Outage, PhysicalRoom, Rack, RackRoom},
    types::{Caller, Code, Date, DomainError, Permission, Timestamp},
};
use sqlx::types::Json;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::{
    Result,
    db::{Page, Paging, UpsertResult, retry_on_conflict},
    inventory::RackQuery,
};

impl HotelConfigStore<'_> {
    /// Lists rooms with their assignments and outages from `from` through `through`, which default
    /// to today and to no end.
    pub async fn list_rooms(
        self,
        caller: &Caller,
        hotel: &Code,
        (from, through): (Option<Date>, Option<Date>),
        paging: &Paging,
    ) -> Result<Page<RackRoom>> {
        let all = self.create_rack_query(caller, hotel).await?;
        let dates = DateRange {
            from: from.unwrap_or(all.dates.from),
            through: through.unwrap_or(Date::MAX),
        };
        DomainError::require_in_range("through", dates.through, dates.from..=Date::MAX)?;
        let query = RackQuery {
            dates,
            after: paging.decode_code_cursor()?,
            limit: paging.get_fetch_limit()?,
            ..all
        };
        Ok(paging.build_page(query.load_rack(self.pool).await?.0, |room| room.code.clone()))
    }

    pub async fn get_room(self, caller: &Caller, hotel: &Code, code: &Code) -> Result<RackRoom> {
        let query = RackQuery {
            codes: vec![code.as_str()],
            ..self.create_rack_query(caller, hotel).await?
        };
        Ok(query.load_rack(self.pool).await?.0.pop().ok_or(DomainError::NotFound("room"))?)
    }

    async fn create_rack_query(self, caller: &Caller, hotel: &Code) -> Result<RackQuery<'static>> {
        caller.require_permission(Permission::Support)?;
        let (id, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let today = self.ledger.hotel(caller, hotel).await?.today(Timestamp::now());
        Ok(RackQuery::new(id, today, Date::MAX))
    }

    pub async fn put_room(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
        settings: &PhysicalRoom,
    ) -> Result<(UpsertResult, RackRoom)> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        settings.check(&transaction.config)?;
        let put = sqlx::query!(
            "INSERT INTO rooms (hotel_id, code, settings) SELECT $1, $2, $3
            WHERE (SELECT count(*) FROM rooms WHERE hotel_id = $1 AND code <> $2) < $4
            ON CONFLICT (hotel_id, code) DO UPDATE SET settings = $3",
            transaction.config.id.0,
            code.as_str(),
            Json(settings) as _,
            MAX_PHYSICAL_ROOMS
        );
        let old = transaction.find_room(code).await?;
        let new = old.clone().map(|old| RackRoom { settings: settings.clone(), ..old });
        let shortage = transaction.apply_outage_change(code, old.as_ref(), new.as_ref()).await?;
        transaction.open_case(shortage).await?;
        if put.execute(&mut *transaction.db).await?.rows_affected() == 0 {
            let message = format!("a hotel has at most {MAX_PHYSICAL_ROOMS} physical rooms");
            return Err(DomainError::invalid("code", message).into());
        }
        let room = transaction.find_room(code).await?.ok_or(DomainError::NotFound("room"))?;
        transaction.commit().await?;
        Ok((if old.is_some() { UpsertResult::Replaced } else { UpsertResult::Created }, room))
    }

    /// Deletes a room and returns it. Past bookings keep its code.
    pub async fn remove_room(self, caller: &Caller, hotel: &Code, code: &Code) -> Result<RackRoom> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let old = transaction.find_room(code).await?.ok_or(DomainError::NotFound("room"))?;
        transaction.apply_outage_change(code, Some(&old), None).await?;
        let (room_id, room) = transaction.lock_room(code).await?;
        room.require_vacant()?;
        let remove = sqlx::query!("DELETE FROM rooms WHERE id = $1", room_id);
        remove.execute(&mut *transaction.db).await?;
        transaction.commit().await.map(|()| old)
    }

    pub async fn set_housekeeping(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
        status: Housekeeping,
    ) -> Result<RackRoom> {
        caller.require_permission(Permission::Support)?;
        let (hotel_id, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let set = sqlx::query!(
            "UPDATE rooms SET housekeeping = $3 WHERE (hotel_id, code) = ($1, $2)",
            hotel_id.0,
            code.as_str(),
            status.to_string()
        );
        set.execute(self.pool).await?;
        self.get_room(caller, hotel, code).await
    }

    /// Replaces the periods, from today on, in which a room is out of order.
    pub async fn set_outages(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
        outages: &[Outage],
    ) -> Result<RackRoom> {
        retry_on_conflict(|| async {
            let mut transaction = self.begin_config_transaction(caller, hotel).await?;
            let old = transaction.find_room(code).await?.ok_or(DomainError::NotFound("room"))?;
            let mut new = old.clone();
            new.set_outages(outages, transaction.config.hotel.today(transaction.now))?;
            let shortage = transaction.apply_outage_change(code, Some(&old), Some(&new)).await?;
            let (_, locked) = transaction.lock_room(code).await?;
            let new = RackRoom { out_of_order: new.out_of_order, ..locked };
            let mut problems = new.build_displacement_cases(&old.out_of_order, hotel, transaction.now);
            // A case about a displaced guest also covers the shortage.
            problems.extend(shortage.filter(|_| problems.is_empty()));
            for problem in problems {
                transaction.open_case(Some(problem)).await?;
            }
            let replace = sqlx::query!(
                r#"WITH room AS (SELECT id FROM rooms WHERE (hotel_id, code) = ($1, $2)), gone AS (
                    DELETE FROM occupations WHERE room_id = (SELECT id FROM room) AND booking_id IS NULL RETURNING 1
                )
                INSERT INTO occupations SELECT $1, room.id, daterange("from", through, '[]'), null, reason
                FROM room, jsonb_to_recordset($3) AS outage ("from" date, through date, reason text)
                WHERE (SELECT count(*) FROM gone) >= 0"#,
                transaction.config.id.0,
                code.as_str(),
                Json(&new.out_of_order) as _
            );
            replace.execute(&mut *transaction.db).await?;
            transaction.commit().await.map(|()| new)
        })
        .await
    }

    /// Lists the rooms that are both assigned and out of order on a night within `nights`.
    pub async fn list_rooms_with_displaced_guests(
        self,
        caller: &Caller,
        hotel: &Code,
        nights: DateRange,
    ) -> Result<Vec<RackRoom>> {
        caller.require_permission(Permission::Support)?;
        let (id, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let Rack(mut rooms) =
            RackQuery::new(id, nights.from, nights.through).load_rack(self.pool).await?;
        rooms.retain(|room| room.list_displaced().next().is_some());
        Ok(rooms)
    }
}

impl HotelConfigTransaction {
    fn create_rack_query(&self) -> RackQuery<'static> {
        RackQuery::new(self.config.id, self.config.hotel.today(self.now), Date::MAX)
    }

    async fn find_room(&mut self, code: &Code) -> Result<Option<RackRoom>> {
        let query = RackQuery { codes: vec![code.as_str()], ..self.create_rack_query() };
        Ok(query.load_rack(&mut *self.db).await?.0.pop())
    }

    /// Locks the room and then loads it, so that the result includes a concurrently saved
    /// assignment.
    async fn lock_room(&mut self, code: &Code) -> Result<(i64, RackRoom)> {
        let lock = sqlx::query!(
            "SELECT id FROM rooms WHERE (hotel_id, code) = ($1, $2) FOR UPDATE",
            self.config.id.0,
            code.as_str()
        );
        let id = lock.fetch_one(&mut *self.db).await?.id;
        Ok((id, self.find_room(code).await?.ok_or(DomainError::NotFound("room"))?))
    }

    /// Updates the nights' capacity for a change in a room's outages. An outage is a fact, so a
    /// resulting shortage is not rejected: it stops further sales, and is returned for a case.
    async fn apply_outage_change(
        &mut self,
        code: &Code,
        old: Option<&RackRoom>,
        new: Option<&RackRoom>,
    ) -> Result<Option<CaseDetails>> {
        if old.into_iter().chain(new).all(|room| room.out_of_order.is_empty()) {
            return Ok(None);
        }
        let mut others = self.create_rack_query().load_rack(&mut *self.db).await?;
        others.0.retain(|room| room.code != *code);
        let reshape = self.config.build_outage_recalculation(old, new, &others, self.now);
        let before = self.lock_nights(&reshape).await?;
        let after = self.config.recalculate_inventory(&before, &reshape, self.now);
        self.write_nights(&before, &after).await?;

        let lost_a_room = after.nights().filter(|night| {
            let old_night = before.get_night(&night.room_type, night.date);
            old_night.is_some_and(|old_night| old_night.out_of_order < night.out_of_order)
        });
        Ok(CaseDetails::for_room_shortage(&self.config, code, lost_a_room, self.now))
    }
}

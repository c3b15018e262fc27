//! The calculation of a quote's rooms: nights, discounts, extras and taxes, in that order.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    booking::{Booking, Room},
    hotel::{Extra, ExtraLine, RatePlan, unknown_code_error},
    inventory::InventoryUsage,
    pricing::{
        Catalogue, DiscountTerms, EarnedDiscount, ExtraRequest, ItemKind, NightPrice, Price,
        PriceCap, Promotion, QuoteRequest, RoomDraft, RoomRequest, Selection, Terms,
    },
    types::{Amount, Code, Currency, Date, DomainError, RoomId, Stay},
};

const MAX_EXTRAS: usize = 50;

/// The state of one quote's calculation.
pub(super) struct QuoteCalculation<'a> {
    catalogue: &'a Catalogue,
    request: &'a QuoteRequest,
    /// The booking that the quote changes.
    booking: Option<&'a Booking>,
    currency: Currency,
    pub stay: Stay,
    /// The nights that have no price. They are collected so that one error can list all of them.
    unpriced: BTreeSet<Date>,
}

impl<'a> QuoteCalculation<'a> {
    pub(super) fn new(
        catalogue: &'a Catalogue,
        request: &'a QuoteRequest,
        stay: Stay,
        booking: Option<&'a Booking>,
    ) -> Self {
        let currency = catalogue.config.hotel.currency;
        Self { catalogue, request, booking, currency, stay, unpriced: BTreeSet::new() }
    }

    /// The booking's rooms with the request applied, in their existing order, followed by the new
    /// rooms.
    pub(super) fn price_rooms(&mut self) -> Result<Vec<Room>, DomainError> {
        let current = self.booking.map_or(&[][..], |booking| &booking.rooms);
        let (mut changed, mut added) = (BTreeMap::new(), Vec::new());
        for (index, request) in self.request.rooms.iter().enumerate() {
            let field = format!("rooms[{index}]");
            let Some(id) = request.id else {
                added.push(self.draft_room(&field, request, None)?);
                continue;
            };
            let invalid = |message| DomainError::invalid(format_args!("{field}.id"), message);
            let old = current.iter().find(|room| room.id == id && room.is_active());
            let old = old.ok_or_else(|| invalid("is not an active room of the booking"))?;
            if changed.insert(id, self.change_room(&field, request, old)?).is_some() {
                return Err(invalid("is listed twice"));
            }
        }
        let kept = current.iter().map(|old| match changed.remove(&old.id) {
            Some(new) => Ok(new),
            None if old.is_active() => self.change_room("rooms", &RoomRequest::default(), old),
            None => Ok(old.clone()),
        });
        let mut rooms = kept.collect::<Result<Vec<_>, _>>()?;
        self.apply_promo_code(&mut added)?;
        rooms.extend(added.into_iter().map(|draft| draft.price(self.currency, self.catalogue.now)));
        DomainError::require_in_range(
            "total",
            Price::from_rooms(&rooms).total,
            Amount::ZERO..=Amount::MAX_TOTAL,
        )?;
        Ok(rooms)
    }

    pub(super) fn require_available(
        self,
        demand: &InventoryUsage,
        channel: &Code,
    ) -> Result<(), DomainError> {
        let Catalogue { promotion, now, .. } = self.catalogue;
        let nights =
            &self.unpriced | &self.catalogue.inventory.find_shortages(demand, channel, *now);
        if !nights.is_empty() {
            return Err(DomainError::InventoryUnavailable {
                nights: nights.into_iter().collect(),
                unpriced: self.unpriced.into_iter().collect(),
                alternatives: Vec::new(),
                sold_out_query: None,
            });
        }
        let is_used_up = |Promotion { terms, uses }: &Promotion| {
            terms.max_uses.is_some_and(|max_uses| *uses >= max_uses)
        };
        if demand.promo_uses().any(|(_, uses)| uses > 0)
            && promotion.as_ref().is_some_and(is_used_up)
        {
            return Err(DomainError::PromoCodeUsedUp);
        }
        Ok(())
    }

    fn change_room(
        &mut self,
        field: &str,
        request: &RoomRequest,
        old: &Room,
    ) -> Result<Room, DomainError> {
        let selection = request.resolve_selection(field, Some(&old.selection))?;
        let has_same_nights = self.stay.nights().eq(old.nights.iter().map(|night| night.date));
        let extras = self.price_extras(field, request, &selection, Some(old))?;
        let has_same_extras =
            extras.iter().map(ExtraRequest::from).eq(old.extras.iter().map(ExtraRequest::from));
        if selection == old.selection && has_same_nights && has_same_extras {
            return Ok(old.clone());
        }
        if !old.terms.modifiable {
            return Err(DomainError::ModificationNotAllowed {
                rate_plan: old.selection.rate_plan.clone(),
            });
        }
        Ok(self.draft_room(field, request, Some(old))?.price(self.currency, self.catalogue.now))
    }

    fn draft_room(
        &mut self,
        field: &str,
        request: &RoomRequest,
        old: Option<&Room>,
    ) -> Result<RoomDraft, DomainError> {
        let config = &*self.catalogue.config;
        let selection = request.resolve_selection(field, old.map(|old| &old.selection))?;
        let room_type =
            config.get_room_type(&format!("{field}.room_type"), &selection.room_type)?;
        let plan = config.get_rate_plan(&format!("{field}.rate_plan"), &selection.rate_plan)?;
        selection.check(field, room_type)?;
        let change_party = |stay: PriceCap| self.catalogue.change_party(stay, &selection);
        let previous_stay = old.map(Room::to_price_cap).map(change_party);
        let price_cap = old.and_then(|old| old.price_cap.clone()).map(change_party);
        let kept = previous_stay.as_ref().filter(|stay| stay.selection == selection);
        let kept = kept.map_or(&[][..], |stay| &stay.nights);
        // Guests cannot be added to, or removed from, nights that are over.
        if old.is_some_and(|old| old.selection != selection) {
            self.catalogue.require_in_window(self.stay.check_in)?;
        }

        let is_new = |date: &Date| kept.binary_search_by_key(date, |night| night.date).is_err();
        let new_dates: Vec<_> = self.stay.nights().filter(is_new).collect();
        let new_nights = new_dates.iter().map(|date| self.price_new_night(&selection, *date));
        let mut nights = new_nights.collect::<Result<Vec<_>, _>>()?;
        nights.extend(kept.iter().filter(|night| self.stay.contains(night.date)).cloned());
        nights.sort_by_key(|night| night.date);
        Ok(RoomDraft {
            id: old.map_or_else(|| RoomId::new(config.id, self.catalogue.now), |old| old.id),
            nights,
            extras: self.price_extras(field, request, &selection, old)?,
            terms: match old {
                Some(old) if old.selection.rate_plan == selection.rate_plan => old.terms.clone(),
                _ => Terms::new(plan, &config.hotel),
            },
            earned_discounts: self.collect_discounts(&selection.rate_plan, plan, old, &new_dates),
            price_cap,
            previous_stay,
            selection,
        })
    }

    fn price_new_night(&mut self, room: &Selection, date: Date) -> Result<NightPrice, DomainError> {
        self.catalogue.require_in_window(date)?;
        let Some(price) = self.catalogue.find_nightly_price(room, date) else {
            self.unpriced.insert(date);
            return Ok(NightPrice::from_rate(date, Amount::ZERO));
        };
        Ok(NightPrice::with_supplement(date, price.rate, price.supplement()))
    }

    /// The discounts that `old` was sold with, plus those for which the stay qualifies today on
    /// `new_dates`.
    fn collect_discounts(
        &self,
        plan_code: &Code,
        plan: &RatePlan,
        old: Option<&Room>,
        new_dates: &[Date],
    ) -> Vec<EarnedDiscount> {
        let today = self.catalogue.today();
        let mut earned = old.map_or_else(Vec::new, |old| {
            old.list_earned_discounts(self.currency, |kind, code| self.find_terms(old, kind, code))
        });
        let plan_discounts =
            plan.list_discounts(self.stay, today).map(|it| it.to_terms(plan_code, today));
        for terms in plan_discounts.chain(self.renew_promo_code(plan_code, &earned)) {
            for run in new_dates.chunk_by(|date, next| date.plus_days(1) == *next) {
                let Some((&from, &through)) = run.first().zip(run.last()) else { continue };
                let is_covered = |it: &EarnedDiscount| {
                    it.terms == terms && it.from <= from && through <= it.through
                };
                if !earned.iter().any(is_covered) {
                    earned.push(EarnedDiscount { terms: terms.clone(), from, through });
                }
            }
        }
        earned
    }

    /// The current terms of the discount in one of the items of `room`, as if it were sold on the
    /// date when the booking was created.
    fn find_terms(&self, room: &Room, kind: ItemKind, code: &Code) -> Option<DiscountTerms> {
        let (config, plan) = (&self.catalogue.config, &room.selection.rate_plan);
        if kind == ItemKind::Promo {
            return Some(self.catalogue.promotion.as_ref()?.terms.to_terms(code, plan));
        }
        let discount = config.rate_plans.get(plan)?.discounts.iter().find(|it| it.code == *code)?;
        Some(discount.to_terms(plan, config.hotel.today(self.booking?.created_at)))
    }

    /// The booking's promo code for a room's new nights, if it is valid today for the new stay.
    /// The room keeps the share that it has in `earned`, so a fixed amount is never given twice.
    fn renew_promo_code(&self, plan: &Code, earned: &[EarnedDiscount]) -> Option<DiscountTerms> {
        let code = self.booking?.promo_code.as_ref()?;
        let promo = self.catalogue.get_valid_promo_code(code, self.stay).ok()?;
        let mut sold = earned.iter().map(|it| &it.terms);
        let sold = sold.find(|it| (it.kind, it.percent) == (ItemKind::Promo, promo.percent));
        let amount = sold.map_or(Amount::ZERO, |terms| terms.amount);
        promo.applies_to(plan).then(|| DiscountTerms { amount, ..promo.to_terms(code, plan) })
    }

    /// Prices the requested extras, or else those of `old`. An extra that `old` already has keeps
    /// its price.
    fn price_extras(
        &self,
        field: &str,
        request: &RoomRequest,
        room: &Selection,
        old: Option<&Room>,
    ) -> Result<Vec<ExtraLine>, DomainError> {
        let sold = old.map_or(&[][..], |old| &old.extras);
        let as_sold: Vec<_> = sold.iter().map(ExtraRequest::from).collect();
        let requested =
            request.extras.as_ref().or(self.request.extras.as_ref()).unwrap_or(&as_sold);
        let list_field =
            if request.extras.is_some() { format!("{field}.extras") } else { "extras".into() };
        DomainError::require_count_in_range(&list_field, requested.len(), 0..=MAX_EXTRAS)?;
        let line = |(index, ExtraRequest { code, quantity }): (usize, &ExtraRequest)| {
            let field = |name| format!("{list_field}[{index}].{name}");
            if requested[..index].iter().any(|earlier| earlier.code == *code) {
                return Err(DomainError::invalid(field("code"), "is listed twice"));
            }
            let quantity = quantity.unwrap_or(1);
            DomainError::require_in_range(field("quantity"), quantity, 1..=100)?;
            let on_sale = self.catalogue.config.hotel.extras.iter().cloned();
            let extra = sold
                .iter()
                .map(ExtraLine::to_extra)
                .chain(on_sale)
                .find(|extra| extra.code == *code);
            let extra: Extra = extra.ok_or_else(|| unknown_code_error(&field("code"), code))?;
            Ok(extra.into_line(quantity, room, self.stay.nights().count(), self.currency))
        };
        let mut lines = requested.iter().enumerate().map(line).collect::<Result<Vec<_>, _>>()?;
        lines.sort_by(|one, other| one.code.cmp(&other.code));
        Ok(lines)
    }

    /// Allocates the requested code's discount to the rooms of a new stay, in proportion to their
    /// prices.
    fn apply_promo_code(&self, rooms: &mut [RoomDraft]) -> Result<(), DomainError> {
        let Some(code) = self.request.promo_code.as_ref().map(Code::to_uppercase) else {
            return Ok(());
        };
        let (promo, currency) =
            (self.catalogue.get_valid_promo_code(&code, self.stay)?, self.currency);
        let rooms: Vec<_> =
            rooms.iter_mut().filter(|room| promo.applies_to(&room.selection.rate_plan)).collect();
        if rooms.is_empty() {
            return Err(DomainError::invalid("promo_code", "is for other rate plans"));
        }
        let price =
            |room: &&mut RoomDraft| NightPrice::sum(&room.discount_nights(&room.nights, currency));
        let prices: Vec<_> = rooms.iter().map(price).collect();
        let shares = currency
            .allocate(promo.compute_reduction(prices.iter().copied().sum(), currency), &prices);
        for ((room, price), share) in rooms.into_iter().zip(prices).zip(shares) {
            let mut terms = promo.to_terms(&code, &room.selection.rate_plan);
            terms.amount = share - terms.compute_reduction(price, currency);
            let (from, through) = (self.stay.check_in, self.stay.last_night());
            room.earned_discounts.push(EarnedDiscount { terms, from, through });
        }
        Ok(())
    }
}

impl From<&ExtraLine> for ExtraRequest {
    fn from(line: &ExtraLine) -> Self {
        Self { code: line.code.clone(), quantity: Some(line.quantity) }
    }
}

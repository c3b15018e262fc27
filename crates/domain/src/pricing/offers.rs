//! A hotel's offers for a stay, and the alternatives to a stay that is sold out.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    hotel::HotelConfig,
    pricing::{Catalogue, CatalogueScope, Price, Quote, QuoteRequest, RoomRequest, Selection},
    types::{Amount, Code, Date, DomainError, Principal, Stay},
};

/// The maximum number of nightly prices that one request may compute.
const MAX_PRICES: usize = 200_000;
/// The date offsets that are tried for alternatives, nearest first.
const ALTERNATIVE_DAY_OFFSETS: [i32; 6] = [1, -1, 2, -2, 3, -3];
const MAX_ALTERNATIVES_PER_KIND: usize = 3;

/// The party and the filters of a request for offers.
#[derive(Debug, Clone)]
pub struct OfferQuery {
    /// The number of adults in each room.
    pub adults: u16,
    pub child_ages: Vec<u8>,
    pub rooms: u16,
    pub member: bool,
    /// If set, only this room type is considered.
    pub room_type: Option<Code>,
    pub promo_code: Option<Code>,
}

/// One room type on one plan.
#[derive(Debug, Clone)]
pub struct Offer {
    pub room_type: Code,
    pub rate_plan: Code,
    /// How many rooms the channel can sell on every night.
    pub available: i32,
    /// The result of quoting this room type and plan.
    pub quote: Result<Quote, DomainError>,
}

/// An available stay to offer instead. Its dates and rooms can be copied into a quote request
/// unchanged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Alternative {
    #[serde(flatten)]
    pub stay: Stay,
    pub rooms: Vec<RoomRequest>,
    pub total: Amount,
}

impl OfferQuery {
    /// Validates the query, and returns the scope that is needed to price all of its selections for
    /// `stay`.
    pub fn build_scope(
        &self,
        config: &HotelConfig,
        channel: &Code,
        stay: Stay,
    ) -> Result<CatalogueScope, DomainError> {
        DomainError::require_in_range("rooms", self.rooms.into(), 1..=crate::booking::MAX_ROOMS)?;
        Selection::check_guests("", self.adults, &self.child_ages)?;
        self.room_type
            .iter()
            .try_for_each(|code| config.get_room_type("room_type", code).map(drop))?;
        let selections = self.list_selections(config, channel);
        if selections.len() * stay.nights().count() * usize::from(self.rooms) > MAX_PRICES {
            let message = "is needed, or else fewer nights: there are too many prices to work out";
            return Err(DomainError::invalid("room_type", message));
        }
        let (room_types, plans) = (
            selections.iter().map(|room| &room.room_type),
            selections.iter().map(|room| &room.rate_plan),
        );
        Ok(CatalogueScope {
            promo_code: self.promo_code.as_ref().map(Code::to_uppercase),
            ..config.build_scope(room_types, plans, stay)
        })
    }

    pub(super) fn list_selections(&self, config: &HotelConfig, channel: &Code) -> Vec<Selection> {
        let is_requested = |code: &&Code| self.room_type.as_ref().is_none_or(|only| only == *code);
        let plans = config.rate_plans.iter().filter(|(_, plan)| plan.is_sold_through(channel));
        let on_each_plan = |room_type: &Code| {
            let room_type = room_type.clone();
            plans.clone().map(move |(plan, _)| Selection {
                room_type: room_type.clone(),
                rate_plan: plan.clone(),
                adults: self.adults,
                child_ages: self.child_ages.clone(),
            })
        };
        let all = config.room_types.keys().filter(is_requested).flat_map(on_each_plan);
        all.filter(|room| !config.is_retired(&room.room_type, &room.rate_plan)).collect()
    }
}

impl QuoteRequest {
    /// The scope that is needed to find alternatives. `None` if the request is invalid or too
    /// large.
    pub fn build_alternatives_scope(&self, config: &HotelConfig) -> Option<CatalogueScope> {
        let (stay, scope) = (self.resolve_stay(None).ok()?, self.build_scope(config, None).ok()?);
        let wider =
            Stay { check_in: stay.check_in.plus_days(-3), check_out: stay.check_out.plus_days(3) };
        let prices = config.room_types.len() * self.rooms.len() * stay.nights().count();
        (prices <= MAX_PRICES / 10).then(|| CatalogueScope {
            promo_code: scope.promo_code,
            ..config.build_scope(config.room_types.keys(), &scope.rate_plans, wider)
        })
    }
}

impl Catalogue {
    /// Lists an offer for each selection: the available ones first, in order of price.
    pub fn list_offers(
        &self,
        principal: &Principal,
        query: &OfferQuery,
        stay: Stay,
    ) -> Result<Vec<Offer>, DomainError> {
        self.require_in_window(stay.check_in)?;
        self.require_in_window(stay.last_night())?;
        let promo = query
            .promo_code
            .as_ref()
            .map(|code| self.get_valid_promo_code(&code.to_uppercase(), stay))
            .transpose()?;
        let offer = |room: Selection| {
            let request = QuoteRequest {
                check_in: Some(stay.check_in),
                check_out: Some(stay.check_out),
                rooms: vec![(&room).into(); query.rooms.into()],
                promo_code: query
                    .promo_code
                    .clone()
                    .filter(|_| promo.is_some_and(|promo| promo.applies_to(&room.rate_plan))),
                member: query.member,
                ..QuoteRequest::default()
            };
            let free = |date| {
                self.inventory.count_free(&room.room_type, date, &principal.channel, self.now)
            };
            Offer {
                available: stay.nights().map(free).min().unwrap_or(0),
                quote: self.quote(principal, &request, None),
                room_type: room.room_type,
                rate_plan: room.rate_plan,
            }
        };
        let mut offers: Vec<_> = query
            .list_selections(&self.config, &principal.channel)
            .into_iter()
            .map(offer)
            .collect();
        offers.sort_by_key(|offer| {
            offer.quote.as_ref().map(|quote| Price::from_rooms(&quote.rooms).total).map_err(drop)
        });
        Ok(offers)
    }

    /// Finds alternatives to a stay that is unavailable on `unavailable_dates`: other room types,
    /// then nearby dates.
    pub fn find_alternatives(
        &self,
        principal: &Principal,
        request: &QuoteRequest,
        unavailable_dates: &[Date],
    ) -> Vec<Alternative> {
        let (Ok(stay), Some(_)) =
            (request.resolve_stay(None), request.build_alternatives_scope(&self.config))
        else {
            return Vec::new();
        };
        let price = |stay: Stay, rooms: Vec<RoomRequest>| {
            let (check_in, check_out) = (Some(stay.check_in), Some(stay.check_out));
            let request = QuoteRequest { check_in, check_out, rooms, ..request.clone() };
            let total = Price::from_rooms(&self.quote(principal, &request, None).ok()?.rooms).total;
            Some(Alternative { stay, rooms: request.rooms, total })
        };
        let is_short = |room: &RoomRequest| {
            let requested =
                request.rooms.iter().filter(|other| other.room_type == room.room_type).count();
            let free = |date: &Date| {
                let free = room.room_type.as_ref().map(|code| {
                    self.inventory.count_free(code, *date, &principal.channel, self.now)
                });
                usize::try_from(free.unwrap_or(0)).unwrap_or(0)
            };
            unavailable_dates.iter().any(|date| free(date) < requested)
        };
        // If no room type is short, the cause is a missing price, which any of the rooms may lack.
        let is_any_short = request.rooms.iter().any(is_short);
        let moved_to = |room_type: &Code| {
            let moved = |room: &RoomRequest| {
                let room_type = if is_short(room) || !is_any_short {
                    Some(room_type.clone())
                } else {
                    room.room_type.clone()
                };
                RoomRequest { room_type, ..room.clone() }
            };
            price(stay, request.rooms.iter().map(moved).collect())
        };
        let shifted_by = |days| {
            let shifted = Stay {
                check_in: stay.check_in.plus_days(days),
                check_out: stay.check_out.plus_days(days),
            };
            price(shifted, request.rooms.clone())
        };
        let mut others: Vec<_> = self.config.room_types.keys().filter_map(moved_to).collect();
        others.sort_by_key(|other| other.total);
        others.truncate(MAX_ALTERNATIVES_PER_KIND);
        others.extend(
            ALTERNATIVE_DAY_OFFSETS
                .into_iter()
                .filter_map(shifted_by)
                .take(MAX_ALTERNATIVES_PER_KIND),
        );
        others
    }
}

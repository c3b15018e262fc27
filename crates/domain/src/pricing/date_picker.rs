//! Prices and restrictions by date, for a date picker.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    hotel::Restrictions,
    pricing::{Catalogue, OfferQuery, Selection},
    types::{Amount, Code, Date, Stay},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct DatePickerDay {
    pub date: Date,
    /// The night's lowest price for one room, before discounts and added taxes. `null` if the night
    /// is unavailable.
    pub lowest_price: Option<Amount>,
    pub can_arrive: bool,
    pub can_depart: bool,
    /// The minimum length of a stay that begins on the date. `null` if arrival is not possible.
    pub min_stay: Option<u16>,
}

impl Catalogue {
    /// One entry for each night of `span`, with the lowest price and the loosest restrictions among
    /// the selections that match `query`.
    pub fn list_days(&self, channel: &Code, query: &OfferQuery, span: Stay) -> Vec<DatePickerDay> {
        let mut selections = query.list_selections(&self.config, channel);
        selections.retain(|room| {
            let room_type = self.config.room_types.get(&room.room_type);
            room_type.is_some_and(|room_type| room.check("", room_type).is_ok())
                && self.find_buyer_restriction(&room.rate_plan, channel, query.member).is_none()
        });
        let today = self.today();
        let mut night_before =
            self.list_on_sale(&selections, span.check_in.plus_days(-1), channel, query.rooms);
        let day = |date: Date| {
            let on_sale = self.list_on_sale(&selections, date, channel, query.rooms);
            let rules = |room| self.list_restrictions(room, date);
            let min_stay = on_sale
                .iter()
                .filter(|(room, _)| {
                    rules(room).all(|restrictions| {
                        restrictions.find_arrival_violation(date, today).is_none()
                    })
                })
                .map(|(room, _)| rules(room).map(Restrictions::min_stay).max().unwrap_or(1))
                .min();
            let can_depart = night_before.iter().any(|(room, _)| {
                rules(room).all(|restrictions| restrictions.closed_to_departure != Some(true))
            });
            let lowest_price = on_sale.iter().map(|(_, price)| *price).min();
            night_before = on_sale;
            DatePickerDay {
                date,
                lowest_price,
                can_arrive: min_stay.is_some(),
                can_depart,
                min_stay,
            }
        };
        span.nights().map(day).collect()
    }

    /// The `selections` that are available on `date`, with their prices.
    fn list_on_sale<'a>(
        &self,
        selections: &'a [Selection],
        date: Date,
        channel: &Code,
        rooms: u16,
    ) -> Vec<(&'a Selection, Amount)> {
        let has_rooms = |same_type: &&[Selection]| {
            self.require_in_window(date).is_ok()
                && same_type.first().is_some_and(|room| {
                    self.inventory.count_free(&room.room_type, date, channel, self.now)
                        >= rooms.into()
                })
        };
        selections
            .chunk_by(|one, other| one.room_type == other.room_type)
            .filter(has_rooms)
            .flatten()
            .filter(|room| {
                self.list_restrictions(room, date)
                    .all(|restrictions| restrictions.stop_sell != Some(true))
            })
            .filter_map(|room| Some((room, self.find_nightly_price(room, date)?.total)))
            .collect()
    }
}

//! The page that summarizes a hotel's configuration, and shows the next step to complete it.

use askama::Template;
use axum::http::StatusCode;
use roomnight_domain::{
    hotel::{Allotment, AllotmentKind, PaymentTerms, PromoCode, RatePlan, RoomType, Tax},
    inventory::RackRoom,
    pricing::describe_policy,
    types::{Amount, Code, Percent, Permission, Stay},
};
use roomnight_ledger::WithCode;
use roomnight_timeline::format_count;

use super::entity_kind::EntityKind;
use crate::{
    fields::Fields,
    hotel::context::{HotelContext, parse_paging},
    layout::Layout,
    response::{Result, render},
};

#[derive(Template)]
#[template(path = "hotel/setup.html")]
struct SetupPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    is_saved: bool,
    /// What is missing before a guest can book, and the path of the page that adds it.
    next_step: Option<(&'static str, String)>,
    charges: Vec<String>,
    lists: Vec<EntityList>,
    rooms: Vec<RackRoom>,
}

struct EntityList {
    kind: EntityKind,
    title: &'static str,
    description: &'static str,
    /// The code, name and summary of each entity.
    rows: Vec<(Code, String, String)>,
}

impl EntityList {
    fn new<'a, T: 'a>(
        (kind, title, description): (EntityKind, &'static str, &'static str),
        all: impl IntoIterator<Item = (&'a Code, &'a T)>,
        describe: impl Fn(&Code, &T) -> (String, String),
    ) -> Self {
        let row = |(code, item): (&Code, &T)| {
            let (name, summary) = describe(code, item);
            (code.clone(), name, summary)
        };
        Self { kind, title, description, rows: all.into_iter().map(row).collect() }
    }
}

pub(super) async fn show_overview(context: HotelContext, query: Fields) -> Result {
    context.caller().require_permission(Permission::Configure)?;
    let ((ledger, caller, hotel), all) = (context.get_scope(), parse_paging(&Fields::default())?);
    let today = Some(context.get_today());
    let (promo_codes, rooms) = tokio::try_join!(
        ledger.hotel_config().list_entities::<PromoCode>(caller, hotel, &all),
        ledger.hotel_config().list_rooms(caller, hotel, (today, today), &all),
    )?;
    let hotel = &context.config.hotel;
    let taxes = hotel.taxes.iter().map(|tax| context.describe_tax(tax));
    let extras =
        hotel.extras.iter().map(|it| format!("{} {}", it.name, context.format_amount(it.amount)));
    let page = SetupPage {
        layout: context.load_layout("setup").await?,
        context: &context,
        is_saved: !query.get_text("saved").is_empty(),
        next_step: context.find_next_step().await?,
        charges: taxes.chain(extras).collect(),
        lists: context.build_entity_lists(&promo_codes.items),
        rooms: rooms.items,
    };
    render(StatusCode::OK, &page)
}

impl HotelContext {
    async fn find_next_step(&self) -> Result<Option<(&'static str, String)>> {
        let Some(room_type) = self.config.room_types.keys().next() else {
            return Ok(Some(match self.config.rate_plans.len() {
                0 => ("Add a rate plan", "setup/rate-plans".into()),
                _ => ("Add a room type", "setup/room-types".into()),
            }));
        };
        if self.config.rate_plans.is_empty() {
            return Ok(Some(("Add a rate plan", "setup/rate-plans".into())));
        }
        let types = &self.config.room_types;
        if types.values().any(|it| it.rooms.is_some() && !it.base_prices.is_empty()) {
            return Ok(None);
        }
        // The calendar may have counts and prices even if no room type has defaults.
        let ((ledger, caller, hotel), today) = (self.get_scope(), self.get_today());
        let year = Stay { check_in: today, check_out: today.plus_days(365) };
        let first = std::slice::from_ref(room_type);
        let catalogue = ledger.load_staff_catalogue(caller, hotel, first, year).await?;
        let is_on_sale = |date| {
            let has_price = |plan| catalogue.get_grid_rate(room_type, plan, date).price.is_some();
            catalogue.get_grid_night(room_type, date).is_some()
                && self.config.rate_plans.keys().any(has_price)
        };
        let step = ("Give a room type rooms and a price", format!("setup/room-types/{room_type}"));
        Ok((!year.nights().any(is_on_sale)).then_some(step))
    }

    fn build_entity_lists(&self, promo_codes: &[WithCode<PromoCode>]) -> Vec<EntityList> {
        use EntityKind::*;
        let config = &self.config;
        vec![
            EntityList::new(
                (RatePlans, "Rate plans", "The terms on which rooms are sold."),
                &config.rate_plans,
                |_, plan| (format_name(plan.name.as_str(), plan.retired), self.describe_plan(plan)),
            ),
            EntityList::new(
                (RoomTypes, "Room types", "What guests choose between."),
                &config.room_types,
                |_, it| (format_name(it.name.as_str(), it.retired), self.describe_room_type(it)),
            ),
            EntityList::new(
                (Allotments, "Allotments", "A channel's share of a room type."),
                &config.allotments,
                |code, allotment| (code.to_string(), self.describe_allotment(allotment)),
            ),
            EntityList::new(
                (RoomGroups, "Room groups", "Room types that are overbooked together."),
                &config.room_groups,
                |code, group| (code.to_string(), self.format_room_types(&group.room_types)),
            ),
            EntityList::new(
                (PromoCodes, "Promo codes", "A discount for whoever knows the code."),
                promo_codes.iter().map(|promo| (&promo.code, &promo.settings)),
                |code, it| {
                    (
                        code.to_string(),
                        format!("{} off", self.format_percent_or_amount(it.percent, it.amount)),
                    )
                },
            ),
        ]
    }

    fn format_percent_or_amount(&self, percent: Option<Percent>, amount: Option<Amount>) -> String {
        percent
            .map_or_else(|| self.format_amount(amount.unwrap_or_default()), |it| format!("{it}%"))
    }

    fn describe_tax(&self, tax: &Tax) -> String {
        let included = if tax.included { ", included" } else { "" };
        format!("{} {}{included}", tax.code, self.format_percent_or_amount(tax.percent, tax.amount))
    }

    fn describe_plan(&self, plan: &RatePlan) -> String {
        let payment = match plan.payment {
            PaymentTerms::Prepaid {} => "Prepaid".into(),
            PaymentTerms::Deposit { percent, .. } => format!("Deposit of {percent}%"),
            PaymentTerms::PayAtHotel { .. } => "Paid later".into(),
        };
        let cost = if plan.cancellation.is_empty() { "" } else { "Cancelling costs " };
        let policy = describe_policy(&plan.cancellation, self.config.hotel.currency);
        let parent =
            plan.derived.as_ref().map(|it| format!(" Follows {}.", self.get_plan_name(&it.from)));
        format!("{payment}. {cost}{policy}.{}", parent.unwrap_or_default())
    }

    fn describe_room_type(&self, room_type: &RoomType) -> String {
        let rooms =
            room_type.rooms.map(|rooms| format_count(rooms.unsigned_abs() as usize, "room"));
        let lowest = room_type.base_prices.values().min();
        let price = lowest.map(|price| format!("from {}", self.format_amount(*price)));
        let sleeps = Some(format!("Sleeps {}", room_type.max_guests));
        [sleeps, rooms, price].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn describe_allotment(
        &self,
        Allotment { channel, room_type, rooms, kind, .. }: &Allotment,
    ) -> String {
        let right = if *kind == AllotmentKind::Cap { "may sell" } else { "alone may sell" };
        format!("{channel} {right} {rooms} × {}", self.get_room_type_name(room_type))
    }
}

fn format_name(name: &str, is_retired: bool) -> String {
    if is_retired { format!("{name} (retired)") } else { name.into() }
}

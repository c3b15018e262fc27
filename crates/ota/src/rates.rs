//! `OTA_HotelRateAmountNotifRQ`: a room's price for a night.

use std::collections::{BTreeMap, BTreeSet};

use roomnight_domain::{
    hotel::{DateRange, Hotel, RatePlan, RateUpdate, RoomType, TaxCollection},
    inventory::SyncBatch,
    types::{Amount, Currency, DomainError, Weekday},
};
use rust_decimal::Decimal;

use crate::{Context, control::CONTROL, xml::Element};

const BY_OCCUPANCY: &str =
    "needs one amount for the room; prices by occupancy are set on the rate plan";
/// The guest count that a price is for, on a plan that has no prices by occupancy.
const STANDARD_GUEST_COUNT: u16 = 2;

pub(crate) fn read_items(
    list: &Element,
    Context { config, .. }: &Context,
    batch: &mut SyncBatch,
) -> Result<(), DomainError> {
    let mut guest_counts_by_product = BTreeMap::new();
    for item in list.find_children("RateAmountMessage") {
        let control = item.get_required_child(CONTROL)?;
        let (room_type, plan) =
            (control.parse_room_type(config)?, control.parse_rate_plan(config)?);
        let product = Product {
            hotel: &config.hotel,
            room_type: &config.room_types[&room_type],
            plan: &config.rate_plans[&plan],
        };
        let rates = item.get_required_child("Rates")?;
        if rates.children.is_empty() {
            return Err(rates.create_error("needs Rate"));
        }
        for rate in rates.find_children("Rate") {
            let amounts =
                rate.get_required_child("BaseByGuestAmts")?.find_children("BaseByGuestAmt");
            let guests: BTreeSet<_> =
                amounts.map(|it| it.get_attribute("NumberOfGuests")).collect();
            let key = (room_type.clone(), plan.clone());
            if *guest_counts_by_product.entry(key).or_insert_with(|| guests.clone()) != guests {
                return Err(rate.create_error(BY_OCCUPANCY));
            }
            batch.rates.push(RateUpdate {
                weekdays: intersect_weekdays(rate, control)?,
                amount: Some(product.read_price(rate)?),
                ..select_dated_element(rate, control)?
                    .create_inventory_update(room_type.clone())?
                    .to_rate_update(&plan)
            });
        }
    }
    Ok(())
}

/// Returns `rate` if it has dates, which must be within those of `control`, and otherwise
/// `control`.
fn select_dated_element<'a>(
    rate: &'a Element,
    control: &'a Element,
) -> Result<&'a Element, DomainError> {
    let has_dates = |element: &Element| {
        element.get_attribute("Start").or(element.get_attribute("End")).is_some()
    };
    if !has_dates(rate) {
        return Ok(control);
    }
    if has_dates(control) {
        let (DateRange { from, through }, bounds) =
            (rate.parse_date_range()?, control.parse_date_range()?);
        if from < bounds.from || bounds.through < through {
            return Err(
                rate.create_error(format!("Start and End must be within those of {CONTROL}"))
            );
        }
    }
    Ok(rate)
}

fn intersect_weekdays(
    rate: &Element,
    control: &Element,
) -> Result<Option<Vec<Weekday>>, DomainError> {
    match (rate.parse_weekdays()?, control.parse_weekdays()?) {
        (Some(mut days), Some(allowed)) => {
            days.retain(|day| allowed.contains(day));
            if days.is_empty() {
                return Err(rate.create_error(format!("has none of the weekdays of {CONTROL}")));
            }
            Ok(Some(days))
        }
        (days, allowed) => Ok(days.or(allowed)),
    }
}

/// The hotel, room type and rate plan that a rate applies to.
struct Product<'a> {
    hotel: &'a Hotel,
    room_type: &'a RoomType,
    plan: &'a RatePlan,
}

impl Product<'_> {
    /// Returns the price at which the plan charges each listed guest count its listed amount. Every
    /// party's price derives from this one, so the list must include the standard guest count.
    fn read_price(&self, rate: &Element) -> Result<Amount, DomainError> {
        let max_guests = self.room_type.max_guests;
        if rate.parse_attribute::<u16>("MinGuestApplicable")?.is_some_and(|min| min > 1)
            || rate
                .parse_attribute::<u16>("MaxGuestApplicable")?
                .is_some_and(|max| max < max_guests)
        {
            return Err(rate.create_error(format!(
                "MinGuestApplicable and MaxGuestApplicable must cover 1 to {max_guests} guests"
            )));
        }
        ensure_currency(rate, self.hotel.currency)?;
        let included = self.plan.occupancy.as_ref().map(|occupancy| occupancy.included_adults);
        let standard_count = included.unwrap_or(STANDARD_GUEST_COUNT).min(max_guests);
        let (mut prices, mut has_standard_count) = (BTreeSet::new(), false);
        for base in rate.get_required_child("BaseByGuestAmts")?.find_children("BaseByGuestAmt") {
            let guest_count = base.parse_attribute::<u16>("NumberOfGuests")?;
            has_standard_count |= guest_count.is_none_or(|count| count == standard_count);
            let supplement = guest_count.map(|count| self.plan.get_adult_supplement(count));
            prices.insert(self.read_amount(base, rate)? - supplement.unwrap_or_default());
        }
        match Vec::from_iter(prices)[..] {
            [price] if has_standard_count => Ok(price),
            [_] => Err(rate.create_error(format!(
                "needs one amount for NumberOfGuests=\"{standard_count}\", or with no \
                 NumberOfGuests; prices by occupancy are set on the rate plan"
            ))),
            _ => Err(rate.create_error(BY_OCCUPANCY)),
        }
    }

    /// Parses the amount that matches Roomnight's prices, which contain the included taxes but not
    /// the added ones.
    fn read_amount(&self, base: &Element, rate: &Element) -> Result<Amount, DomainError> {
        let hotel = self.hotel;
        ensure_currency(base, hotel.currency)?;
        let has_included_tax = hotel.taxes.iter().any(|tax| tax.included);
        let has_added_tax =
            hotel.taxes.iter().any(|tax| !tax.included && tax.collect != TaxCollection::Hotel);
        let lists_taxes = base.find_children("Taxes").next().is_some();
        let name = match (has_included_tax, has_added_tax) {
            (true, true) => return Err(base.create_error("the hotel includes some taxes and adds others, so its price is neither before nor after tax")),
            (false, false) if base.get_attribute("AmountAfterTax").is_none() && !lists_taxes => "AmountBeforeTax",
            (false, true) => "AmountBeforeTax",
            (_, false) => "AmountAfterTax",
        };
        let mut major: Decimal = base.parse_required_attribute(name)?;
        // `DecimalPlaces` positions the decimal point in an amount that has none.
        let decimal_places =
            base.parse_attribute("DecimalPlaces")?.or(rate.parse_attribute("DecimalPlaces")?);
        if let Some(decimal_places) = decimal_places.filter(|_| major.scale() == 0) {
            major
                .set_scale(decimal_places)
                .map_err(|_| base.create_error("DecimalPlaces is too large"))?;
        }
        hotel
            .currency
            .to_minor_units(major)
            .map_err(|error| base.create_error(format!("{name} {error}")))
    }
}

fn ensure_currency(element: &Element, expected: Currency) -> Result<(), DomainError> {
    match element.parse_attribute::<Currency>("CurrencyCode")? {
        Some(other) if other != expected => {
            Err(element.create_error(format!("CurrencyCode must be {expected}, the hotel's")))
        }
        _ => Ok(()),
    }
}

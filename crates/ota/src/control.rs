//! `StatusApplicationControl`: the nights, room type and rate plans that an item applies to.

use std::collections::BTreeMap;

use roomnight_domain::{
    hotel::{DateRange, HotelConfig, InventoryUpdate, find_code},
    types::{Code, DomainError, Weekday},
};

use crate::xml::Element;

pub(crate) const CONTROL: &str = "StatusApplicationControl";
const PLAN_ATTRIBUTES: [&str; 2] = ["RatePlanCode", "RatePlanCategory"];
const WEEKDAY_ATTRIBUTES: [&str; 7] = ["Mon", "Tue", "Weds", "Thur", "Fri", "Sat", "Sun"];

impl Element {
    /// Parses `Start` and `End`. `End` is the last night.
    pub fn parse_date_range(&self) -> Result<DateRange, DomainError> {
        let dates = DateRange {
            from: self.parse_required_attribute("Start")?,
            through: self.parse_required_attribute("End")?,
        };
        dates.check("End").map_err(|_| {
            self.create_error("End must be on or after Start, and within ten years of it")
        })?;
        Ok(dates)
    }

    /// Returns the weekdays that are marked true or, if none is, all that are not marked false.
    pub fn parse_weekdays(&self) -> Result<Option<Vec<Weekday>>, DomainError> {
        let marks = WEEKDAY_ATTRIBUTES
            .iter()
            .map(|day| self.parse_flag(day))
            .collect::<Result<Vec<_>, _>>()?;
        if marks.iter().all(|mark| *mark == Some(false)) {
            return Err(
                self.create_error("marks every weekday false; mark those that it is for true")
            );
        }
        let unmarked = !marks.contains(&Some(true));
        let days =
            Weekday::ALL.into_iter().zip(&marks).filter(|(_, mark)| mark.unwrap_or(unmarked));
        Ok(marks.iter().any(Option::is_some).then(|| days.map(|(day, _)| day).collect()))
    }

    pub fn parse_code<P>(
        &self,
        name: &str,
        entities: &BTreeMap<Code, P>,
    ) -> Result<Code, DomainError> {
        let text: Code = self.parse_required_attribute(name)?;
        find_code(entities, text.as_str())
            .map_err(|reason| self.create_error(format!("{name} {text} {reason}")))
    }

    pub fn parse_room_type(&self, config: &HotelConfig) -> Result<Code, DomainError> {
        if self.parse_flag("AllInvCode")? == Some(true) {
            return Err(
                self.create_error("AllInvCode is only for a closing season; send each room type")
            );
        }
        self.parse_code("InvTypeCode", &config.room_types)
    }

    /// Returns an update for these nights and `room_type`, with no value set.
    pub fn create_inventory_update(&self, room_type: Code) -> Result<InventoryUpdate, DomainError> {
        let (DateRange { from, through }, weekdays) =
            (self.parse_date_range()?, self.parse_weekdays()?);
        Ok(InventoryUpdate {
            room_type,
            from,
            through,
            weekdays,
            rooms: None,
            overbook: None,
            overbook_percent: None,
            clear_rooms: false,
        })
    }

    pub fn parse_rate_plan(&self, config: &HotelConfig) -> Result<Code, DomainError> {
        if self.parse_flag("AllRateCode")? == Some(true) {
            return Err(
                self.create_error("AllRateCode must be false for an item that names a plan")
            );
        }
        if self.get_attribute("RatePlanCodeType").is_some_and(|kind| kind != "RatePlanCode") {
            return Err(self.create_error("RatePlanCodeType must be RatePlanCode: send each plan"));
        }
        self.parse_code("RatePlanCode", &config.rate_plans)
    }

    /// Returns the rate plan that the element names, or all plans if it names none.
    pub fn parse_rate_plans(&self, config: &HotelConfig) -> Result<Vec<Code>, DomainError> {
        if self.get_attribute("RatePlanCode").is_some() {
            return Ok(vec![self.parse_rate_plan(config)?]);
        }
        self.ensure_no_attribute("RatePlanCategory", "name the plan in RatePlanCode")?;
        if self.parse_flag("AllRateCode")? == Some(false) {
            return Err(self.create_error("AllRateCode is false, so RatePlanCode is required"));
        }
        Ok(config.rate_plans.keys().cloned().collect())
    }

    pub fn ensure_no_plan(&self) -> Result<(), DomainError> {
        let reason = "a count is for a room type on all its plans";
        PLAN_ATTRIBUTES.iter().try_for_each(|name| self.ensure_no_attribute(name, reason))
    }

    pub fn parse_room_count(&self, name: &str) -> Result<i32, DomainError> {
        let count = self.parse_required_attribute::<u32>(name)?;
        count.try_into().map_err(|_| self.create_error(format!("{name} is too large")))
    }
}

/// Limits the number of `updates`, because one item for all plans or room types expands to many.
pub(crate) fn ensure_within_update_limit<T>(
    updates: &[T],
    item: &Element,
) -> Result<(), DomainError> {
    const MAX_UPDATES: usize = 500_000;
    if updates.len() > MAX_UPDATES {
        return Err(item.create_error(format!("takes the message past {MAX_UPDATES} updates")));
    }
    Ok(())
}

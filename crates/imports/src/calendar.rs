//! Converts the rows of a calendar file to the inventory and rate updates that the API accepts.

use std::collections::HashMap;

use roomnight_domain::{
    hotel::{DateRange, HotelConfig, InventoryUpdate, Rate, RateUpdate, Updates},
    inventory::RowErrors,
    pricing::require_field,
    types::{Code, Date, DomainError, Timestamp, Weekday},
};

use crate::{
    Options, Report, dates,
    deadline::Deadline,
    heading_rules::{AMBIGUOUS_IN_CALENDAR, SIGNIFICANT_IN_CALENDAR},
    row::Row,
    sheet::{Layout, Sheet},
};

/// The limit for the whole file. It bounds the cost of validating each night.
const MAX_NIGHTS: i32 = 2_000_000;

const LAYOUT: Layout = Layout {
    columns: &[
        &["room_type"],
        &["rate_plan", "plan"],
        &["date", "night"],
        &["from", "start", "start_date"],
        &["through"],
        &["weekdays"],
        &["rooms"],
        &["overbook"],
        &["price", "rate"],
        &["stop_sell"],
        &["closed_to_arrival", "cta"],
        &["closed_to_departure", "ctd"],
        &["min_stay_arrival", "min_stay"],
        &["min_stay_through"],
        &["max_stay"],
        &["min_days_ahead"],
        &["max_days_ahead"],
    ],
    required: &[&["room_type"], &["date", "from"]],
    dates: &["date", "from", "through"],
    amounts: &["price"],
    export_headings: &[],
    ambiguous: AMBIGUOUS_IN_CALENDAR,
    significant: SIGNIFICANT_IN_CALENDAR,
};

pub struct CalendarUpdates {
    pub inventory: Updates<InventoryUpdate>,
    pub rates: Updates<RateUpdate>,
    /// The row number of each inventory update.
    inventory_rows: Vec<u32>,
    rate_rows: Vec<u32>,
}

pub fn read_calendar(
    file: &[u8],
    options: &Options,
    config: &HotelConfig,
    now: Timestamp,
) -> Result<(CalendarUpdates, Report), DomainError> {
    read_with_deadline(file, options, config, now, &Deadline::default())
}

pub(crate) fn read_with_deadline(
    file: &[u8],
    options: &Options,
    config: &HotelConfig,
    now: Timestamp,
    deadline: &Deadline,
) -> Result<(CalendarUpdates, Report), DomainError> {
    let sheet = Sheet::read(file, options, &LAYOUT, deadline)?;
    let mut reader = Reader { config, now, nights: 0, first_values: HashMap::new() };
    let rows =
        sheet.parse_rows(options, config.hotel.currency, deadline, |row| reader.read_row(row))?;
    let (mut inventory, mut rates) = (Vec::new(), Vec::new());
    for (row, (count, rate)) in rows {
        inventory.extend(count.map(|count| (row, count)));
        rates.extend(rate.map(|rate| (row, rate)));
    }
    if inventory.is_empty() && rates.is_empty() {
        return Err(DomainError::invalid(
            "file",
            "sets nothing: it needs rooms, a price or a restriction",
        ));
    }
    let (rate_rows, rates) = rates.into_iter().unzip();
    let (inventory_rows, updates) = inventory.into_iter().unzip();
    let edits = CalendarUpdates {
        inventory: Updates { updates },
        rates: Updates { updates: rates },
        inventory_rows,
        rate_rows,
    };
    Ok((edits, sheet.create_report(options)))
}

/// Identifies a value: its column, room type, rate plan, first and last date, and weekdays.
type ValueKey = (&'static str, Code, Option<Code>, Date, Date, Option<Vec<u8>>);

struct Reader<'a> {
    config: &'a HotelConfig,
    now: Timestamp,
    nights: i32,
    /// The first row that set each room count or price, and the value that it set.
    first_values: HashMap<ValueKey, (u32, i64)>,
}

impl Reader<'_> {
    fn read_row(
        &mut self,
        row: &Row,
    ) -> Result<(Option<InventoryUpdate>, Option<RateUpdate>), DomainError> {
        let room_type =
            require_field("room_type", row.parse_code("room_type", &self.config.room_types)?)?;
        let (first_column, DateRange { from, through }) = parse_date_range(row)?;
        self.nights += from.days_until(through) + 1;
        if self.nights > MAX_NIGHTS {
            return Err(DomainError::invalid(
                first_column,
                format!("takes the file past {MAX_NIGHTS} nights"),
            ));
        }
        let weekdays = row.parse_with("weekdays", parse_weekdays)?;
        let count = InventoryUpdate {
            room_type,
            from,
            through,
            weekdays,
            rooms: row.parse_count("rooms")?,
            overbook: row.parse_count("overbook")?,
            overbook_percent: None,
            clear_rooms: false,
        };
        let rate = self.parse_rate_update(row, &count)?;
        self.ensure_consistent(row, &count, ("rooms", None), count.rooms.map(i64::from))?;
        if let Some(RateUpdate { rate_plan, amount, .. }) = &rate {
            self.ensure_consistent(
                row,
                &count,
                ("price", Some(rate_plan)),
                amount.map(|amount| amount.0),
            )?;
        }
        let count = Some(count).filter(|count| count.rooms.or(count.overbook).is_some());
        self.validate_updates(&count, &rate).map_err(|error| match error {
            DomainError::Invalid { field, message } => match field.rsplit('.').next() {
                Some("amount" | "updates") | None => DomainError::invalid("price", message),
                Some("from") => DomainError::invalid(first_column, message),
                Some(column) => DomainError::invalid(column, message),
            },
            other => other,
        })?;
        Ok((count, rate))
    }

    fn parse_rate_update(
        &self,
        row: &Row,
        nights: &InventoryUpdate,
    ) -> Result<Option<RateUpdate>, DomainError> {
        let rate_plan = row.parse_rate_plan(self.config)?;
        let rate = RateUpdate {
            amount: row.parse_amount("price")?,
            stop_sell: row.parse_flag("stop_sell")?,
            closed_to_arrival: row.parse_flag("closed_to_arrival")?,
            closed_to_departure: row.parse_flag("closed_to_departure")?,
            min_stay_arrival: row.parse_count("min_stay_arrival")?,
            min_stay_through: row.parse_count("min_stay_through")?,
            max_stay: row.parse_count("max_stay")?,
            min_days_ahead: row.parse_count("min_days_ahead")?,
            max_days_ahead: row.parse_count("max_days_ahead")?,
            // The room type's code is a placeholder until the row is known to need a rate plan.
            ..nights.to_rate_update(rate_plan.as_ref().unwrap_or(&nights.room_type))
        };
        if rate.is_empty() {
            return Ok(None);
        }
        require_field("rate_plan", rate_plan).map(|_| Some(rate))
    }

    /// Fails if an earlier row set another `value` for exactly the same nights. A later row may
    /// still override part of an earlier row's date range.
    fn ensure_consistent(
        &mut self,
        row: &Row,
        nights: &InventoryUpdate,
        (column, plan): (&'static str, Option<&Code>),
        value: Option<i64>,
    ) -> Result<(), DomainError> {
        let Some(value) = value else { return Ok(()) };
        let days = nights.weekdays.as_ref().map(|days| days.iter().map(|day| *day as u8).collect());
        let key =
            (column, nights.room_type.clone(), plan.cloned(), nights.from, nights.through, days);
        match *self.first_values.entry(key).or_insert((row.number(), value)) {
            (_, first) if first == value => Ok(()),
            (other, _) => Err(DomainError::invalid(
                column,
                format!("differs from row {other}, which is for the same nights"),
            )),
        }
    }

    /// Runs the ledger's validation on one row, so that an error can name the row.
    fn validate_updates(
        &self,
        count: &Option<InventoryUpdate>,
        rate: &Option<RateUpdate>,
    ) -> Result<(), DomainError> {
        Updates { updates: Vec::from_iter(count.clone()) }.merge_edits(self.config, self.now)?;
        let rates = Updates { updates: Vec::from_iter(rate.clone()) };
        let Some(((room_type, rate_plan, date), setting)) =
            rates.merge_edits(self.config)?.pop_first()
        else {
            return Ok(());
        };
        let (room_type, rate_plan, restrictions) =
            (room_type.clone(), rate_plan.clone(), setting.restrictions);
        let rate = Rate { room_type, rate_plan, date, amount: None, restrictions };
        rate.check().map_err(attribute_to_maximum_column)
    }
}

impl Row<'_> {
    /// Parses the column `rate_plan`, which defaults to the hotel's plan if it has only one.
    pub(crate) fn parse_rate_plan(
        &self,
        config: &HotelConfig,
    ) -> Result<Option<Code>, DomainError> {
        let get_only_plan =
            || config.rate_plans.keys().next().filter(|_| config.rate_plans.len() == 1).cloned();
        Ok(self.parse_code("rate_plan", &config.rate_plans)?.or_else(get_only_plan))
    }
}

/// Returns the row's date range, and the name of the column that has its first date.
fn parse_date_range(row: &Row) -> Result<(&'static str, DateRange), DomainError> {
    let (column, from, through) =
        match (row.parse_date("date")?, row.parse_date("from")?, row.parse_date("through")?) {
            (Some(date), None, None) => ("date", date, date),
            (None, Some(from), through) => ("from", from, require_field("through", through)?),
            _ => return Err(DomainError::invalid("date", "give either date, or from and through")),
        };
    let dates = DateRange { from, through };
    dates.check("through").map(|()| (column, dates))
}

fn parse_weekdays(text: &str) -> Result<Vec<Weekday>, String> {
    let text = text.to_lowercase();
    let words =
        text.split(|c: char| c.is_whitespace() || ",;/+".contains(c)).filter(|it| !it.is_empty());
    let days: Option<Vec<_>> =
        words.map(|word| Some(Weekday::ALL[dates::find_weekday_index(word)?])).collect();
    days.filter(|days| !days.is_empty()).ok_or("must list days, such as \"fri sat\"".into())
}

impl CalendarUpdates {
    /// Attributes an error from the ledger to the rows that caused it.
    pub fn attribute_error(&self, error: DomainError) -> DomainError {
        let DomainError::CapacityBelowSold { nights, room_types } = &error else {
            return self
                .attribute_rate_error(&error)
                .unwrap_or_else(|| error.with_list_name("file"));
        };
        let mut row_errors = RowErrors::default();
        let short_room_types: HashMap<_, _> = nights.iter().zip(room_types).collect();
        for (row, update) in self.inventory_rows.iter().zip(&self.inventory.updates) {
            let is_short = |date: &Date| {
                short_room_types.get(date).is_some_and(|it| it.contains(&update.room_type))
            };
            let nights: Vec<_> = update.dates().filter(is_short).collect();
            if !nights.is_empty() {
                let cause = DomainError::CapacityBelowSold { nights, room_types: Vec::new() };
                row_errors.add(*row, DomainError::invalid("rooms", cause));
            }
        }
        row_errors.require_empty().err().unwrap_or(error)
    }

    /// Attributes contradictory restrictions, whether from other rows or stored, to the last row
    /// that covers the night.
    fn attribute_rate_error(&self, error: &DomainError) -> Option<DomainError> {
        let DomainError::Invalid { message, .. } = error else { return None };
        let covers_night = |(_, it): &(&u32, &RateUpdate)| {
            let mut dates = it.from.iter_through(it.through);
            dates.any(|date| {
                message.starts_with(&Rate::format_label(&it.room_type, &it.rate_plan, date))
            })
        };
        let (row, _) = self.rate_rows.iter().zip(&self.rates.updates).rfind(covers_night)?;
        let mut row_errors = RowErrors::default();
        row_errors.add(*row, attribute_to_maximum_column(error.clone()));
        row_errors.require_empty().err()
    }
}

/// Attributes a contradiction, which is always between a minimum and a maximum, to the maximum's
/// column.
fn attribute_to_maximum_column(error: DomainError) -> DomainError {
    let is_of_stay = error.to_string().contains("max_stay");
    error.with_list_name(if is_of_stay { "max_stay" } else { "max_days_ahead" })
}

//! Converts the rows of a bookings file to reservations.

use std::collections::HashMap;

use roomnight_domain::{
    booking::{FreeUntil, Reservation, ReservationStatus},
    hotel::HotelConfig,
    pricing::{Penalty, Selection, require_field},
    types::{Amount, DomainError, ShortText, Stay, get_excerpt},
};

use crate::{
    Options, Report,
    deadline::Deadline,
    heading_rules::{AMBIGUOUS_IN_BOOKINGS, SIGNIFICANT_IN_BOOKINGS},
    numbers::is_currency_sign,
    row::{CellResult, Row},
    sheet::{Layout, Sheet, normalize_text},
};

/// The limit for the whole file. Every room night stays in memory until its inventory is taken.
const MAX_ROOM_NIGHTS: usize = 2_000_000;

const LAYOUT: Layout = Layout {
    columns: &[
        &["external_ref"],
        &["status"],
        &["room_type"],
        &["rate_plan", "plan"],
        &["check_in", "arrival"],
        &["check_out", "departure"],
        &["nights"],
        &["rooms"],
        &["adults"],
        &["total_adults"],
        &["child_ages"],
        &["channel"],
        &["guest_name", "guest", "name", "guest_names"],
        &["guest_email", "email"],
        &["guest_phone", "phone"],
        &["notes"],
        &["currency"],
        &["total"],
        &["price"],
        &["paid"],
        &["refunded"],
        &["penalty"],
        &["booked_on"],
        &["cancelled_on", "canceled_on"],
        &["free_until"],
        &["late_penalty"],
    ],
    required: &[
        &["external_ref"],
        &["room_type"],
        &["check_in"],
        &["check_out", "nights"],
        &["adults", "total_adults"],
        &["total", "price"],
    ],
    dates: &["check_in", "check_out", "booked_on", "cancelled_on", "free_until"],
    amounts: &["total", "price", "paid", "refunded", "penalty"],
    export_headings: &["guestnames"],
    ambiguous: AMBIGUOUS_IN_BOOKINGS,
    significant: SIGNIFICANT_IN_BOOKINGS,
};

const STATUSES: [(&[&str], ReservationStatus); 5] = [
    (&["confirmed"], ReservationStatus::Confirmed),
    (&["checked_in", "in_house"], ReservationStatus::CheckedIn),
    (&["completed", "checked_out", "check_out"], ReservationStatus::CheckedOut),
    (&["cancelled", "canceled"], ReservationStatus::Cancelled),
    (&["no_show"], ReservationStatus::NoShow),
];

/// Each reservation with its row number.
type Reservations = Vec<(u32, Reservation)>;

pub fn read_bookings(
    file: &[u8],
    options: &Options,
    config: &HotelConfig,
) -> Result<(Reservations, Report), DomainError> {
    read_with_deadline(file, options, config, &Deadline::default())
}

pub(crate) fn read_with_deadline(
    file: &[u8],
    options: &Options,
    config: &HotelConfig,
    deadline: &Deadline,
) -> Result<(Reservations, Report), DomainError> {
    let (sheet, mut first_rows) = (Sheet::read(file, options, &LAYOUT, deadline)?, HashMap::new());
    let rows = sheet.parse_rows(options, config.hotel.currency, deadline, |row| {
        let external_ref: ShortText = row.parse_required("external_ref", Row::parse_text)?;
        let excerpt = || get_excerpt(external_ref.as_str());
        if external_ref.as_str().contains("E+") && external_ref.as_str().parse::<f64>().is_ok() {
            let message = format!(
                "{} has lost digits in a spreadsheet; format the column as text",
                excerpt()
            );
            return Err(DomainError::invalid("external_ref", message));
        }
        let room_type = row.parse_code("room_type", &config.room_types).ok().flatten();
        let (first, first_room_type) = first_rows
            .entry(external_ref.clone())
            .or_insert_with(|| (row.number(), room_type.clone()));
        if *first == row.number() {
            return parse_reservation(row, external_ref, config);
        }
        let mut message = format!("{} is also in row {first}", excerpt());
        if *first_room_type != room_type {
            message +=
                "; a booking is imported with one room type, so give each row its own reference";
        }
        Err(DomainError::invalid("external_ref", message))
    })?;
    if rows.iter().map(|(_, it)| it.count_room_nights()).sum::<usize>() > MAX_ROOM_NIGHTS {
        let message = format!("has more than {MAX_ROOM_NIGHTS} room nights; import it in parts");
        return Err(DomainError::invalid("file", message));
    }
    Ok((rows, sheet.create_report(options)))
}

fn parse_reservation(
    row: &Row,
    external_ref: ShortText,
    config: &HotelConfig,
) -> Result<Reservation, DomainError> {
    let currency = config.hotel.currency;
    row.parse_with("currency", |sign| {
        is_currency_sign(sign, currency).ok_or_else(|| format!("must be one of {currency}"))
    })?;
    let (stay, rooms) = (row.get_stay()?, row.parse_count("rooms")?.unwrap_or(1));
    Ok(Reservation {
        external_ref,
        status: row.parse_choice("status", &STATUSES)?.unwrap_or(ReservationStatus::Confirmed),
        stay,
        selection: Selection {
            room_type: require_field(
                "room_type",
                row.parse_code("room_type", &config.room_types)?,
            )?,
            rate_plan: require_field("rate_plan", row.parse_rate_plan(config)?)?,
            adults: get_adults_per_room(row, rooms)?,
            child_ages: row.get_child_ages()?,
        },
        rooms,
        channel: row.parse_text("channel")?,
        guest_name: row.parse_text("guest_name")?,
        guest_email: row.parse_text("guest_email")?,
        guest_phone: row.parse_text("guest_phone")?,
        notes: row.parse_text("notes")?,
        total: parse_total(row, i64::from(stay.night_count()) * i64::from(rooms))?,
        paid: row.parse_amount("paid")?,
        refunded: row.parse_amount("refunded")?.unwrap_or_default(),
        penalty: row.parse_amount("penalty")?,
        booked_on: row.parse_date("booked_on")?,
        cancelled_on: row.parse_date("cancelled_on")?,
        free_until: parse_free_until(row)?,
        late_penalty: parse_late_penalty(row)?,
    })
}

impl Row<'_> {
    pub(crate) fn get_stay(&self) -> Result<Stay, DomainError> {
        let check_in = self.parse_required("check_in", Row::parse_date)?;
        let by_nights =
            self.parse_count::<u16>("nights")?.map(|nights| check_in.plus_days(nights.into()));
        let check_out = require_field("check_out", self.parse_date("check_out")?.or(by_nights))?;
        if by_nights.is_some_and(|date| date != check_out) {
            return Err(DomainError::invalid(
                "nights",
                "is not the number from check_in to check_out",
            ));
        }
        Stay::new(check_in, check_out)
    }

    pub(crate) fn get_child_ages(&self) -> Result<Vec<u8>, DomainError> {
        Ok(self.parse_with("child_ages", parse_ages)?.unwrap_or_default())
    }
}

fn get_adults_per_room(row: &Row, room_count: u16) -> Result<u16, DomainError> {
    let adults = row.parse_count::<u16>("adults")?;
    let Some(total) = row.parse_count::<u16>("total_adults")? else {
        return require_field("adults", adults);
    };
    let (share, remainder) = (total / room_count.max(1), total % room_count.max(1));
    let message = match adults {
        _ if remainder > 0 => format!(
            "{total} adults do not divide evenly among {room_count} rooms; give each room a row of its own"
        ),
        Some(adults) if adults != share => format!("{total} is not rooms times adults"),
        _ => return Ok(share),
    };
    Err(DomainError::invalid("total_adults", message))
}

/// Prefers the column `total`, which is exact, to `price`, which may be a rounded nightly average.
fn parse_total(row: &Row, room_nights: i64) -> Result<Amount, DomainError> {
    match row.parse_amount("total")? {
        Some(total) => Ok(total),
        None => {
            let column = if row.has_column("total") { "total" } else { "price" };
            require_field(column, row.parse_amount("price")?.map(|price| price.times(room_nights)))
        }
    }
}

fn parse_ages(text: &str) -> Result<Vec<u8>, String> {
    let words =
        text.split(|c: char| c.is_whitespace() || ",;/+".contains(c)).filter(|it| !it.is_empty());
    let ages: Result<Vec<u8>, _> = words.map(str::parse).collect();
    let mut ages = ages.map_err(|_| "must list ages, such as \"4 9\"")?;
    ages.sort_unstable();
    Ok(ages)
}

fn parse_free_until(row: &Row) -> CellResult<FreeUntil> {
    let is_never = |text: &str| Ok(["never", "nonrefundable"].contains(&&*normalize_text(text)));
    if row.parse_with("free_until", is_never)? == Some(true) {
        return Ok(Some(FreeUntil::Never));
    }
    Ok(row.parse_date("free_until")?.map(FreeUntil::Day))
}

/// Rejects a number without a unit, because a spreadsheet stores 50% as 0.5.
fn parse_late_penalty(row: &Row) -> CellResult<Penalty> {
    row.parse_with("late_penalty", |text| {
        let (number, unit) =
            text.split_at(text.find(|c: char| c == '%' || c.is_alphabetic()).unwrap_or(0));
        let number = number.trim().replace(',', ".");
        let penalty = match &*unit.to_lowercase() {
            "%" | "percent" => number.parse().ok().map(Penalty::Percent),
            "night" | "nights" => number.parse().ok().map(Penalty::Nights),
            _ => None,
        };
        penalty.ok_or("must be like \"50 percent\" or \"1 night\"".into())
    })
}

//! The rows of "Hotel booking demand datasets", by Nuno Antonio, Ana de Almeida and
//! Luis Nunes (Data in Brief 22, 2019, CC BY 4.0), as one CSV file with a `hotel` column.

use std::{fmt::Display, fs::File, io::Read, path::Path, str::FromStr};

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};
use flate2::read::GzDecoder;
use jiff::{ToSpan, civil::Date};

use crate::iter_nights;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub line: u64,
    /// Whether the row belongs to the city hotel, and not to the resort hotel.
    pub is_city: bool,
    pub booked_on: Date,
    pub cancelled_on: Option<Date>,
    pub is_no_show: bool,
    pub check_in: Date,
    pub check_out: Date,
    pub room_type: String,
    pub adults: u8,
    pub child_ages: Vec<u8>,
    pub nightly_price_cents: i64,
    pub is_refundable: bool,
}

impl Row {
    /// Returns each night of the stay with its room type.
    pub fn iter_room_nights(&self) -> impl Iterator<Item = (&str, Date)> {
        iter_nights(self.check_in, self.check_out).map(|date| (&*self.room_type, date))
    }

    /// Returns the field for which the API must reject a quote of this row, if any.
    pub fn find_invalid_field(&self) -> Option<&'static str> {
        let no_nights = (self.check_in == self.check_out).then_some("check_out");
        no_nights.or((self.adults == 0).then_some("rooms[0].adults"))
    }
}

pub fn read_rows(path: &Path) -> Result<Vec<Row>> {
    let file = File::open(path)?;
    match path.extension() {
        Some(extension) if extension == "gz" => parse_rows(GzDecoder::new(file)),
        _ => parse_rows(file),
    }
}

fn parse_rows(text: impl Read) -> Result<Vec<Row>> {
    let mut reader = ReaderBuilder::new().trim(Trim::All).from_reader(text);
    let (header, mut rows) = (reader.headers()?.clone(), Vec::new());
    let has_hotels = header.iter().any(|name| name == "hotel");
    ensure!(has_hotels, "the first line must name the columns, with commas, and one is `hotel`");
    for cells in reader.records() {
        let record = Record { header: &header, cells: cells? };
        let line = record.cells.position().map_or(0, csv::Position::line);
        rows.extend(record.parse_row(line).with_context(|| format!("line {line}"))?);
    }
    Ok(rows)
}

struct Record<'a> {
    header: &'a StringRecord,
    cells: StringRecord,
}

impl Record<'_> {
    fn parse_row(&self, line: u64) -> Result<Option<Row>> {
        if self.cells.iter().all(str::is_empty) {
            return Ok(None);
        }
        let arrival = ["arrival_date_year", "arrival_date_month", "arrival_date_day_of_month"];
        let arrival = arrival.map(|column| self.get_text(column)).into_iter();
        let arrival = arrival.collect::<Result<Vec<_>>>()?.join(" ");
        let check_in = Date::strptime("%Y %B %d", &arrival)
            .with_context(|| format!("the arrival {arrival:?} is not like \"2015 July 1\""))?;
        let days = |column| self.parse_cell::<u16>(column).map(i32::from);
        let nights = days("stays_in_weekend_nights")? + days("stays_in_week_nights")?;

        let booked_on = check_in.checked_sub(days("lead_time")?.days())?;
        let is_cancelled =
            self.is_cell_equal("reservation_status", "Canceled", &["Check-Out", "No-Show"])?;
        let cancelled_on =
            is_cancelled.then(|| self.parse_cell("reservation_status_date")).transpose()?;
        ensure!(cancelled_on.is_none_or(|on| on >= booked_on), "cancelled before it was booked");

        let children: u8 =
            if self.get_text("children")? == "NA" { 0 } else { self.parse_cell("children")? };
        let babies: u8 = self.parse_cell("babies")?;
        let euros_a_night: f64 = self.parse_cell("adr")?;
        ensure!((-1e6..1e6).contains(&euros_a_night), "adr {euros_a_night} is no price");
        Ok(Some(Row {
            line,
            is_city: self.is_cell_equal("hotel", "City Hotel", &["Resort Hotel"])?,
            booked_on,
            cancelled_on,
            is_no_show: self.get_text("reservation_status")? == "No-Show",
            check_in,
            check_out: check_in.checked_add(nights.days())?,
            room_type: self.parse_cell::<char>("reserved_room_type")?.to_lowercase().collect(),
            adults: self.parse_cell("adults")?,
            // The file gives no ages.
            child_ages: [vec![0; babies.into()], vec![8; children.into()]].concat(),
            nightly_price_cents: (euros_a_night * 100.0).round() as i64,
            is_refundable: !self.is_cell_equal(
                "deposit_type",
                "Non Refund",
                &["No Deposit", "Refundable"],
            )?,
        }))
    }

    fn get_text(&self, column: &str) -> Result<&str> {
        let cell = self.header.iter().zip(&self.cells).find(|(name, _)| *name == column);
        Ok(cell.with_context(|| format!("there is no column {column}"))?.1)
    }

    fn parse_cell<T: FromStr<Err: Display>>(&self, column: &str) -> Result<T> {
        let text = self.get_text(column)?;
        text.parse().map_err(|error| anyhow!("{column} is {text:?}: {error}"))
    }

    /// Returns whether the cell in `column` equals `word`. Fails unless it is `word` or one of
    /// `others`.
    fn is_cell_equal(&self, column: &str, word: &str, others: &[&str]) -> Result<bool> {
        match self.get_text(column)? {
            text if text == word || others.contains(&text) => Ok(text == word),
            text => bail!("{column} is {text:?}, and neither {word:?} nor one of {others:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    const FILE: &str = "\
hotel,lead_time,arrival_date_year,arrival_date_month,arrival_date_day_of_month,\
stays_in_weekend_nights,stays_in_week_nights,adults,children,babies,reserved_room_type,\
deposit_type,adr,reservation_status,reservation_status_date
Resort Hotel,1,2020,May,1,0,1,2,0,0,A,No Deposit,-5,Check-Out,2020-05-02
,,,,,,,,,,,,,,
City Hotel, 10,2020,May,30,1,2,2,NA,1,D,Non Refund,80.1,Canceled,2020-05-25
";

    #[test]
    fn the_rows_of_both_hotels_are_read() {
        let row = Row {
            line: 4,
            is_city: true,
            is_no_show: false,
            booked_on: date(2020, 5, 20),
            cancelled_on: Some(date(2020, 5, 25)),
            check_in: date(2020, 5, 30),
            check_out: date(2020, 6, 2),
            room_type: "d".into(),
            adults: 2,
            child_ages: vec![0],
            nightly_price_cents: 8010,
            is_refundable: false,
        };
        let rows = parse_rows(FILE.as_bytes()).unwrap();
        assert_eq!((rows[0].is_city, rows[0].nightly_price_cents), (false, -500));
        assert_eq!(rows[1..], [row]);
    }

    #[test]
    fn a_cell_that_cannot_be_read_is_named_and_never_guessed_at() {
        for (good, bad, message) in [
            ("Canceled", "Cancelled", "line 4: reservation_status is \"Cancelled\""),
            ("2020-05-25", "5/25/2020", "line 4: reservation_status_date is \"5/25/2020\""),
            ("NA", "two", "line 4: children is \"two\""),
            ("80.1", "NaN", "line 4: adr NaN"),
            (",babies", ",infants", "line 2: there is no column babies"),
            (",", ";", "the first line must name the columns"),
        ] {
            let error =
                format!("{:#}", parse_rows(FILE.replace(good, bad).as_bytes()).unwrap_err());
            assert!(error.starts_with(message), "{error}");
        }
    }
}

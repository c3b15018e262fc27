//! `roomnight import` and `roomnight export`: upload and download spreadsheets through the API.

use std::{io::Write, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Method, Response, header::ACCEPT};
use roomnight_domain::types::{Amount, Code, Currency, Date};
use roomnight_imports::{ColumnMap, DateOrder, DecimalMark, Options};
use serde_json::Value;

use crate::client::{ApiClient, check_status};

#[derive(Clone, Copy, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum ImportKind {
    /// Room counts, prices and restrictions
    Calendar,
    /// Existing reservations
    Bookings,
}

#[derive(Args)]
pub struct Import {
    what: ImportKind,
    /// CSV or xlsx
    file: PathBuf,
    #[arg(long, value_name = "CODE")]
    hotel: Code,
    /// Validate the file, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The order of dates such as 01/02/2027, if the file's other dates leave it ambiguous
    #[arg(long, value_name = "dmy|mdy")]
    dates: Option<DateOrder>,
    /// The decimal mark of amounts such as 1.234, if the file's other amounts leave it ambiguous
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,
    /// The encoding of a CSV file that is not Unicode, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
    /// The sheet to read, if several in the workbook have the required columns
    #[arg(long)]
    sheet: Option<String>,
    /// Maps the file's headings to Roomnight's or to ignore, like Price=total,Children=ignore
    #[arg(long, value_name = "HEADING=COLUMN,…")]
    columns: Option<ColumnMap>,
    /// Print the API's JSON response
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Common options")]
    api: ApiClient,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let Self { what, hotel, dry_run, dates, decimal, encoding, sheet, columns, .. } = self;
        let file = std::fs::read(&self.file)
            .with_context(|| format!("cannot read {}", self.file.display()))?;
        let request =
            self.api.build_request(Method::POST, &format!("hotels/{hotel}/imports/{what}"))?;
        let request = request.query(&Options { dry_run, dates, decimal, encoding, sheet, columns });
        let bar = ProgressBar::no_length();
        bar.set_style(ProgressStyle::with_template("{spinner} {wide_bar} {pos}/{len} rows")?);
        bar.enable_steady_tick(Duration::from_millis(100));
        let response = request.header(ACCEPT, "application/x-ndjson").body(file).send().await?;
        let last_line = read_progress(check_status(response).await?, &bar).await;
        bar.finish_and_clear();
        let last_line = last_line
            .context("the import may or may not have gone through; it is safe to run again")?;
        match &last_line["report"] {
            Value::Null => return report_problem(&last_line["problem"]),
            report if self.json => println!("{report:#}"),
            report => print_report(report)?,
        }
        Ok(())
    }
}

/// Updates `bar` from the response's progress lines, and returns its last line.
async fn read_progress(mut response: Response, bar: &ProgressBar) -> Result<Value> {
    let mut buffer = Vec::new();
    loop {
        while let Some(end) = buffer.iter().position(|byte| *byte == b'\n') {
            let line: Value = serde_json::from_slice(buffer.drain(..=end).as_slice())?;
            let progress = &line["progress"];
            let Some((done, total)) = progress["done"].as_u64().zip(progress["of"].as_u64()) else {
                return Ok(line);
            };
            bar.set_length(total);
            bar.set_position(done);
        }
        buffer.extend(response.chunk().await?.context("the reply was cut short")?);
    }
}

fn report_problem(problem: &Value) -> Result<()> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let Some(count) = problem["error_count"].as_u64() else {
        bail!("{} ({})", text(&problem["detail"]), text(&problem["code"]));
    };
    for error in problem["errors"].as_array().into_iter().flatten() {
        eprintln!(
            "row {}, column {}: {}",
            error["row"],
            text(&error["field"]),
            text(&error["message"])
        );
    }
    bail!("nothing was imported; rows with errors: {count}")
}

fn print_report(report: &Value) -> Result<()> {
    let (rows, calendar, bookings) = (&report["rows"], &report["calendar"], &report["bookings"]);
    if calendar.is_object() {
        println!(
            "Rows read: {rows}. Counts set: {}. Rates set: {}.",
            calendar["nights"], calendar["rates"]
        );
    } else {
        println!(
            "Rows read: {rows}. Bookings added: {}. Already there: {}.",
            bookings["added"], bookings["skipped"]
        );
        print_totals(report)?;
        print_differing_rows(&report["differing_rows"]);
    }
    let ignored = report["ignored_columns"].as_array().into_iter().flatten();
    ignored.for_each(|column| println!("The column {column} was ignored."));
    if report["dry_run"] == true {
        println!("This was a dry run, so nothing has changed.");
    }
    Ok(())
}

fn print_totals(report: &Value) -> Result<()> {
    const COUNTS: [&str; 3] = ["bookings", "nights", "guests"];
    const AMOUNTS: [&str; 5] = ["total", "penalty", "paid", "refunded", "balance_due"];
    let Some(totals) = report["totals"].as_array().filter(|totals| !totals.is_empty()) else {
        return Ok(());
    };
    let currency: Currency = serde_json::from_value(report["currency"].clone())?;
    let print_row = |status: &str, counts: [String; 3], amounts: [String; 5]| {
        let counts = counts.map(|count| format!(" {count:>8}")).concat();
        println!("{status:<10}{counts}{}", amounts.map(|amount| format!(" {amount:>12}")).concat());
    };
    println!("Totals of the added bookings, in {currency}:");
    print_row("status", COUNTS.map(String::from), AMOUNTS.map(String::from));
    for row in totals {
        let format_amount =
            |name| currency.format_major_units(Amount(row[name].as_i64().unwrap_or_default()));
        let status = row["status"].as_str().unwrap_or_default();
        print_row(status, COUNTS.map(|name| row[name].to_string()), AMOUNTS.map(format_amount));
    }
    Ok(())
}

fn print_differing_rows(differing_rows: &Value) {
    let Some(rows) = differing_rows["items"].as_array().filter(|rows| !rows.is_empty()) else {
        return;
    };
    println!("Skipped rows that differ from their bookings: {}.", differing_rows["count"]);
    for row in rows {
        for difference in row["differences"].as_array().into_iter().flatten() {
            println!(
                "row {} ({}), column {}: {} in the file, {} in the booking",
                row["row"],
                row["external_ref"].as_str().unwrap_or_default(),
                difference["column"].as_str().unwrap_or_default(),
                difference["file"],
                difference["booking"]
            );
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum ExportKind {
    /// Room counts, prices and restrictions
    Calendar,
}

#[derive(Args)]
pub struct Export {
    what: ExportKind,
    #[arg(long, value_name = "CODE")]
    hotel: Code,
    #[arg(long, value_name = "DATE")]
    from: Date,
    #[arg(long, value_name = "DATE")]
    through: Date,
    #[command(flatten, next_help_heading = "Common options")]
    api: ApiClient,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let Self { what: ExportKind::Calendar, hotel, from, through, api } = self;
        let path = format!("hotels/{hotel}/imports/calendar?from={from}&through={through}");
        let response = check_status(api.build_request(Method::GET, &path)?.send().await?).await?;
        Ok(std::io::stdout().write_all(&response.bytes().await?)?)
    }
}

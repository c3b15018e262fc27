//! Tests of how reports group sums into rows.

use serde_json::{Value, from_value, json};

use super::*;

fn build_report(kind: ReportKind, by: Period, aggregates: Value) -> Report {
    let hotel = json!({"name": "Test Hotel", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR"});
    let config = from_value(json!({"id": 1, "code": "casa", "hotel": hotel})).unwrap();
    let dates = from_value(json!({"from": "2027-06-30", "through": "2027-07-12"})).unwrap();
    ReportRequest { kind, dates, by }.build_report(&config, from_value(aggregates).unwrap())
}

#[test]
fn a_period_has_the_ratios_of_its_sums_and_starts_within_the_range() {
    let nights = json!([
        [{"date": "2027-06-30"}, {"rooms": 1, "sold": 1, "revenue": 10_000}],
        [{"date": "2027-07-04"}, {"rooms": 8}],
        [{"date": "2027-07-04"}, {"sold": 2, "revenue": 10_000}],
        [{"date": "2027-07-05"}, {"rooms": 3}],
    ]);

    let weeks = build_report(ReportKind::Occupancy, Period::Week, nights.clone());
    let months = build_report(ReportKind::Occupancy, Period::Month, nights);

    let lines = [
        "period,rooms,sold,occupancy,revenue,adr,revpar",
        "2027-06-30,9,3,33.3,200.00,66.67,22.22",
        "2027-07-05,3,0,0.0,0.00,,0.00",
        "2027-07-12,0,0,,0.00,,",
    ];
    assert_eq!(weeks.to_csv().lines().collect::<Vec<_>>(), lines);
    assert_eq!(json!(months.rows)[1]["period"], "2027-07-01");
    let total = json!({"period": null, "rooms": 12, "sold": 3, "occupancy": 25.0, "revenue": 20_000, "adr": 6667, "revpar": 1667});
    assert_eq!((json!(weeks.total), json!(months.total)), (total.clone(), total));
}

#[test]
fn lead_times_fall_into_bands_in_order() {
    let leads = [0, 3, 4, 180, 181, 900].map(|it| json!([{"lead_days": it}, {"bookings": 1}]));

    let rows = json!(build_report(ReportKind::LeadTime, Period::Day, json!(leads)).rows);

    let band = |index: usize| json!([rows[index]["lead_days"], rows[index]["bookings"]]);
    let expected =
        json!([["0", 1], ["1 to 3", 1], ["4 to 7", 1], ["91 to 180", 1], ["181 or more", 2]]);
    assert_eq!(json!([0, 1, 2, 7, 8].map(band)), expected);
}

#[test]
fn each_policy_that_a_plan_has_had_is_a_row() {
    let tiers = json!([
        {"days_before": 1, "at": "18:00", "penalty": {"percent": "100"}},
        {"penalty": {"amount": 500}},
        {"days_before": 7, "penalty": {"nights": 1}},
    ]);
    let sold = json!([[{"policy": ["flex", tiers]}, {}], [{"policy": ["flex", []]}, {}]]);

    let rows = json!(build_report(ReportKind::Cancellations, Period::Day, sold).rows);

    let strict = "5.00 EUR from booking, then 1 night from 7 days before, then 100% from 1 day before at 18:00";
    assert_eq!([&rows[0]["policy"], &rows[1]["policy"]], [strict, "Free to cancel"]);
}

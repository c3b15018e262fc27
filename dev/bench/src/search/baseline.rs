//! The same searches in SQL, on the ledger's nights and rates. The SQL has every advantage:
//! covering indexes, a flat table of hotels, prepared plans, hard-coded pricing rules, no typo
//! correction, and an early stop when the page is full.

use std::time::{Duration, Instant};

use futures::join;
use serde_json::Value;
use sqlx::{AssertSqlSafe, PgPool, postgres::PgPoolOptions};

use super::queries::{Location, PAGE_SIZE, RADIUS_KM, SearchQuery};
use crate::load::{Timings, time_requests};

/// Enough connections to saturate the cores. More would only add contention.
const CONNECTIONS: u32 = 8;

/// Hotel, room type, plan, total and rooms available.
type Row = (String, String, String, i64, i32);

pub struct Baseline(PgPool);

impl Baseline {
    pub async fn new(pool: &PgPool) -> Self {
        let run = async |sql: &'static str| sqlx::raw_sql(sql).execute(pool).await.unwrap();
        join!(
            run("SET max_parallel_maintenance_workers = 0;
                CREATE INDEX ON nights (hotel_id, date) INCLUDE (room_type, sellable, held, confirmed)"),
            run("SET max_parallel_maintenance_workers = 0;
                CREATE INDEX ON rates (hotel_id, date) INCLUDE (room_type, amount, restrictions)"),
        );
        run(include_str!("hotels.sql")).await;
        run("VACUUM ANALYZE listed, sleeps").await;
        let settings = [
            ("jit", "off"),
            ("plan_cache_mode", "force_generic_plan"),
            ("random_page_cost", "1.1"),
        ];
        let server = (*pool.connect_options()).clone().options(settings);
        let options = PgPoolOptions::new().max_connections(CONNECTIONS).test_before_acquire(false);
        Self(options.connect_with(server).await.unwrap())
    }

    pub async fn time_queries(&self, queries: &[SearchQuery], duration: Duration) -> Timings {
        let start = Instant::now();
        let queries = queries.iter().cycle().take_while(|_| start.elapsed() < duration);
        time_requests(CONNECTIONS as usize, queries, async |query| {
            drop(self.run_query(query).await)
        })
        .await
    }

    pub async fn run_query(&self, query: &SearchQuery) -> Vec<Row> {
        let (condition, text, latitude, longitude) = match &query.location {
            Location::City(city) => ("city = $9", &**city, 0.0, 0.0),
            Location::Name(name) => ("words @> string_to_array($9, ' ')", &**name, 0.0, 0.0),
            &Location::Point(latitude, longitude) => (
                "point(latitude, longitude) <@ circle(point($10, $11), $12 / 111000 / cosd(abs($10) + 1))
                AND meters(latitude, longitude, $10, $11) <= $12",
                "",
                latitude,
                longitude,
            ),
        };
        let (rank, order) = match query.sort {
            "relevance" => ("-standing", "rank"),
            "rating" => ("-(rating * 1000000 + reviews)", "rank"),
            "distance" => ("round(meters(latitude, longitude, $10, $11))", "rank"),
            _ => ("0", "total"),
        };
        let sql = format!(
            include_str!("search.sql"),
            condition = condition,
            rank = rank,
            order = order,
            page = PAGE_SIZE
        );
        let statement = sqlx::query_as(AssertSqlSafe(sql))
            .bind(&query.check_in)
            .bind(query.nights)
            .bind(query.adults)
            .bind(query.rooms)
            .bind(query.member)
            .bind(query.min_stars.unwrap_or(0))
            .bind(Vec::from_iter(query.amenity))
            .bind(query.max_price.unwrap_or(i64::MAX))
            .bind(text)
            .bind(latitude)
            .bind(longitude)
            .bind(RADIUS_KM * 1000.0);
        statement.fetch_all(&self.0).await.unwrap()
    }
}

pub fn extract_rows(page: &Value) -> Vec<Row> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |hit: &Value| {
        let offer = &hit["offer"];
        let [total, available] = ["total", "available"].map(|name| offer[name].as_i64().unwrap());
        (
            text(&hit["hotel"]),
            text(&offer["room_type"]),
            text(&offer["rate_plan"]),
            total,
            available as i32,
        )
    };
    page["items"].as_array().unwrap().iter().map(row).collect()
}

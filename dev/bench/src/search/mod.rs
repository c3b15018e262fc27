//! Search in a generated chain: its load time, its throughput compared with SQL, and its lag.

mod baseline;
mod freshness;
mod queries;
mod throughput;

use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use roomnight_testkit::{Client, Stack};
use sqlx::PgPool;

use self::{baseline::Baseline, queries::SearchQuery};
use crate::{
    chain::Chain,
    load::{Timings, format_peak_memory},
};

const QUERY_COUNT: usize = 100_000;

#[derive(Args)]
pub struct Options {
    /// The number of hotels. Each has 20 room types for 730 nights
    #[arg(long, default_value_t = 5000, value_parser = value_parser!(u16).range(25..=5000))]
    hotels: u16,
    /// How long each measurement runs
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u64).range(1..=600))]
    seconds: u64,
}

pub async fn run(stack: &Stack, Options { hotels, seconds }: Options) {
    let (client, duration) = (stack.create_client(), Duration::from_secs(seconds));
    let pool = PgPool::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    let (chain, start) = (Chain::new(hotels.into()), Instant::now());
    chain.store(&pool).await;
    println!("{chain}, made in {:.0?}", start.elapsed());
    let queries = SearchQuery::generate(&chain, QUERY_COUNT);

    let start = Instant::now();
    let server = chain.start_server(stack).await;
    println!("loaded in {:.1?}", start.elapsed());
    let model = throughput::run(&client, &queries, duration).await;
    print_result("the read model, over HTTP", &model);
    freshness::run(&client, &chain, duration).await;
    println!("peak memory of `serve`: {}", format_peak_memory(&server));

    let baseline = Baseline::new(&pool).await;
    let compared = &queries[..150 * seconds as usize];
    compare_results(&client, &baseline, compared).await;
    let sql = baseline.time_queries(compared, duration).await;
    print_result("SQL, with no HTTP", &sql);
    println!("ratio: {:.1}", model.per_second() / sql.per_second());
}

/// Asserts that search and the SQL return the same results. This also warms Postgres's cache.
async fn compare_results(client: &Client, baseline: &Baseline, queries: &[SearchQuery]) {
    let mut hits = 0;
    for query in queries {
        let page = client.get(&query.path).await.expect_status(200);
        assert_eq!(
            baseline::extract_rows(&page),
            baseline.run_query(query).await,
            "{}",
            query.path
        );
        hits += page["items"].as_array().unwrap().len();
    }
    println!("the same answers to {} searches, with {hits} hotels in all", queries.len());
}

fn print_result(name: &str, timings: &Timings) {
    let (rate, median, p99) =
        (timings.per_second(), timings.median_ms(), timings.percentile_ms(99));
    println!("{name}: {rate:.0} searches a second, median {median:.1} ms, p99 {p99:.1} ms");
}

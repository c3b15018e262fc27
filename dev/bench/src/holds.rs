//! The throughput of holds over HTTP, compared with `pgbench` running the minimal SQL for a hold.

use std::process::Command;

use futures::{StreamExt, stream};
use roomnight_testkit::Stack;
use serde_json::Value;
use sqlx::{Connection, PgConnection};

use crate::load::{HotelFixture, assert_audit_passes, time_requests};

const CLIENTS: usize = 32;
const HOLDS: usize = 8000;
const BASELINE_TABLES: &str = "
    CREATE TABLE bare_nights (hotel int, night int, held int, rooms int, PRIMARY KEY (hotel, night));
    INSERT INTO bare_nights SELECT hotel, night, 0, 1e9 FROM generate_series(1, 40) hotel, generate_series(1, 110) night;
    CREATE TABLE bare_holds (id uuid PRIMARY KEY, hotel int, night int);
    ANALYZE bare_nights";
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/holds.sql");

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let market = HotelFixture::create(stack).await;
    let mut database = PgConnection::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    sqlx::raw_sql(BASELINE_TABLES).execute(&mut database).await.unwrap();
    let hot =
        market.client.build_hotel().rooms(10_000).setting("quote_seconds", 3600).create().await;
    let hold_all = async |quotes: Vec<Value>| {
        let hold = async |quote| drop(market.client.hold_quote(&quote).await.expect_status(201));
        time_requests(CLIENTS, quotes, hold).await.per_second()
    };
    let _warm_up = hold_all(market.create_quotes(1000).await).await;

    let spread = hold_all(market.create_quotes(HOLDS).await).await;
    print_result("spread out", spread, run_pgbench(stack, 40, 95));
    let same = stream::iter(0..HOLDS).map(|_| hot.quote(5..8)).buffered(8).collect().await;
    print_result("one room type", hold_all(same).await, run_pgbench(stack, 1, 1));
    assert_audit_passes(stack).await;
}

/// Returns `pgbench`'s transactions per second, spread over `hotels` hotels and `arrivals` dates.
fn run_pgbench(stack: &Stack, hotels: u32, arrivals: u32) -> f64 {
    let output = Command::new("pgbench")
        .args(["--no-vacuum", "--protocol=prepared", "--time=8", "--file", SCRIPT])
        .arg(format!("--client={CLIENTS}"))
        .args([format!("--define=hotels={hotels}"), format!("--define=arrivals={arrivals}")])
        .arg(&stack.env["DATABASE_URL"])
        .output()
        .expect("pgbench must be on the PATH");
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    stdout.split_once("tps = ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn print_result(name: &str, holds: f64, baseline: f64) {
    let percent = 100.0 * holds / baseline;
    println!("{name:<15}{holds:>5.0} holds a second, {percent:.0}% of pgbench's {baseline:.0}");
}

//! Roomnight's benchmarks. Each starts the real binary on fresh data, drives it over HTTP on
//! loopback, and reports ratios between measurements of the same run.
//!
//! This crate may use the test kit, and SQL to generate large data sets.

mod chain;
mod changes;
mod checkout;
mod console;
mod events;
mod grow;
mod holds;
mod imports;
mod interfaces;
mod load;
mod lookup;
mod overload;
mod provider_limits;
mod reconcile;
mod rush;
mod scale;
mod search;
mod selling;
mod slow_provider;
mod soak;
mod stays;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Hold and pay with 1 and 32 clients, against the same workflow on ordinary activities
    Checkout,
    /// Hold and pay with 500 clients, against the 300 ms that each call to the provider takes
    SlowProvider,
    /// Checkouts under Stripe's limits: through a 10 s outage, and at twice the limit
    ProviderLimits,
    /// Holds, spread out and on one room type, against pgbench
    Holds,
    /// 20,000 guests for 500 rooms: the cost of a rejection against that of a hold
    Rush,
    /// Modify, refund and cancel, against a booking
    Changes,
    /// Each command of a stay, against a booking; and finding due work among 1,000,000 bookings
    Stays,
    /// A quote and a hold with every selling rule in use, against plain ones; and bulk prices
    Selling,
    /// One hotel at ten times the system's capacity, and the latency at another hotel
    Overload(overload::Options),
    /// A reconciliation run at 10,000 and 100,000 bookings
    Reconcile,
    /// The console's search and booking page at 10,000 and 1,000,000 bookings
    Lookup,
    /// The throughput of the feed, webhooks and mail, and their effect on checkouts
    Events(events::Options),
    /// Importing real bookings: a tenth against all, against the API, and the reports on them
    Imports(imports::Options),
    /// Search in a generated chain, against SQL. At full size it needs 30 GB of disk
    Search(search::Options),
    /// Quotes and checkouts among 73 million room-nights and 1,000,000 bookings, against a
    /// hundredth of both
    Scale(scale::Options),
    /// An hour of mixed load: memory, latency and table sizes over time
    Soak(soak::Options),
    /// The other endpoints, console pages and commands, in a small hotel and a large one
    Interfaces,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Arguments { benchmark } = Arguments::parse();
    let (stack, smtp_url) = load::start_services().await;
    match benchmark {
        Benchmark::Checkout => checkout::run(&stack).await,
        Benchmark::SlowProvider => slow_provider::run(&stack).await,
        Benchmark::ProviderLimits => provider_limits::run(&stack).await,
        Benchmark::Holds => holds::run(&stack).await,
        Benchmark::Rush => rush::run(&stack).await,
        Benchmark::Changes => changes::run(&stack).await,
        Benchmark::Stays => stays::run(&stack).await,
        Benchmark::Selling => selling::run(&stack).await,
        Benchmark::Overload(length) => overload::run(&stack, length).await,
        Benchmark::Reconcile => reconcile::run(&stack).await,
        Benchmark::Imports(source) => imports::run(&stack, source).await,
        Benchmark::Lookup => lookup::run(&stack).await,
        Benchmark::Events(size) => events::run(&stack, &smtp_url, size).await,
        Benchmark::Search(size) => search::run(&stack, size).await,
        Benchmark::Scale(size) => scale::run(&stack, size).await,
        Benchmark::Soak(length) => soak::run(&stack, length).await,
        Benchmark::Interfaces => interfaces::run(&stack).await,
    }
    stack.stop().await;
}

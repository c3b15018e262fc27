//! Compares quotes and checkouts in a large ledger and a small one. Their rounds alternate, so that
//! variation in the machine's speed affects both equally.

use std::{cell::RefCell, ops::Range};

use clap::{Args, value_parser};
use roomnight_testkit::{Client, Hotel, Process, Stack};
use serde_json::{Value, json};
use sqlx::PgPool;

use crate::{
    chain::{Chain, NIGHTS, ROOM_TYPES},
    grow,
    load::{Timings, check_out, start_services, time_requests},
};

const SMALL_HOTELS: usize = 50;
const BOOKINGS_PER_HOTEL: usize = 200;
const ROUNDS: usize = 5;
const SEQUENTIAL_STAYS: usize = 100;
const CONCURRENT_STAYS: usize = 800;

#[derive(Args)]
pub struct Options {
    /// The large ledger's hotel count. Each has 20 room types for 730 nights, and 200 bookings
    #[arg(long, default_value_t = 5000, value_parser = value_parser!(u16).range(50..=5000))]
    hotels: u16,
}

pub async fn run(stack: &Stack, Options { hotels }: Options) {
    let (small_stack, _) = start_services().await;
    let mut ledgers = [
        LedgerFixture::create(&small_stack, SMALL_HOTELS).await,
        LedgerFixture::create(stack, hotels.into()).await,
    ];
    let mut rounds = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (ledger, rounds) in ledgers.iter_mut().zip(&mut rounds) {
            rounds.push(ledger.measure_round().await);
        }
    }

    println!("{:<32}{:>8}{:>8}   ratio", "the middle round", "small", "large");
    let labels = [
        "quote, median ms",
        "the same quote again",
        "checkout, median ms",
        "checkouts/s, 32 clients",
    ];
    for (figure, label) in labels.into_iter().enumerate() {
        let [small, large] = rounds.each_mut().map(|rounds| {
            rounds.sort_by(|one, other| one[figure].total_cmp(&other[figure]));
            rounds[ROUNDS / 2][figure]
        });
        println!("{label:<32}{small:>8.2}{large:>8.2}{:>8.2}", large / small);
    }
    drop(ledgers);
    small_stack.stop().await;
}

struct LedgerFixture {
    client: Client,
    chain: Chain,
    stays_tried: usize,
    _server: Process,
}

impl LedgerFixture {
    async fn create(stack: &Stack, hotels: usize) -> Self {
        let chain = Chain::new(hotels);
        chain.store(&PgPool::connect(&stack.env["DATABASE_URL"]).await.unwrap()).await;
        let _server = chain.start_server(stack).await;
        let mut ledger = Self { client: stack.create_client(), chain, stays_tried: 0, _server };
        // This round creates the bookings to copy, and warms up the server.
        ledger.measure_round().await;
        let bookings = hotels * BOOKINGS_PER_HOTEL;
        grow::grow_ledger(stack, bookings as i64).await;
        println!("{}, and {bookings} bookings", ledger.chain);
        ledger
    }

    async fn measure_round(&mut self) -> [f64; 4] {
        let (sequential_stays, concurrent_stays) =
            (self.take_unused_stays(SEQUENTIAL_STAYS), self.take_unused_stays(CONCURRENT_STAYS));
        let (quotes, quoting) = self.time_quotes(1, sequential_stays.clone()).await;
        let ((_, quoting_again), (concurrent_quotes, _)) = (
            self.time_quotes(1, sequential_stays).await,
            self.time_quotes(8, concurrent_stays).await,
        );
        let book = async |quote| drop(check_out(&self.client, quote).await);
        let (sequential, concurrent) = (
            time_requests(1, &quotes, &book).await,
            time_requests(32, &concurrent_quotes, &book).await,
        );
        [
            quoting.median_ms(),
            quoting_again.median_ms(),
            sequential.median_ms(),
            concurrent.per_second(),
        ]
    }

    fn take_unused_stays(&mut self, count: usize) -> Range<usize> {
        self.stays_tried += count;
        self.stays_tried - count..self.stays_tried
    }

    /// Quotes `stays`. A stay that is sold out yields no quote.
    async fn time_quotes(&self, clients: usize, stays: Range<usize>) -> (Vec<Value>, Timings) {
        let quotes = RefCell::new(Vec::new());
        let timings = time_requests(clients, stays, async |number| {
            let reply = self.client.post("/quotes", self.create_stay(number)).await;
            if reply.status != 409 {
                quotes.borrow_mut().push(reply.expect_status(201));
            }
        });
        let timings = timings.await;
        (quotes.take(), timings)
    }

    /// Returns stay `number`. The stays are scattered over the whole chain, and no two share a
    /// night.
    fn create_stay(&self, number: usize) -> Value {
        const PRIME: usize = 1_000_003;
        let (hotels, arrivals) = (&self.chain.hotels, NIGHTS as usize / 3 - 1);
        let index = number * PRIME % (hotels.len() * ROOM_TYPES * arrivals);
        let (hotel, index) = (&hotels[index % hotels.len()], index / hotels.len());
        let (room_type, arrival) = (index % ROOM_TYPES, 2 + 3 * (index / ROOM_TYPES) as i64);
        let mut stay = Hotel::build_dates(arrival..arrival + 3);
        stay["hotel"] = hotel.code.clone().into();
        stay["rooms"] =
            json!([{"room_type": format!("r{room_type:02}"), "rate_plan": "flex", "adults": 1}]);
        stay
    }
}

//! The console's search and booking page, in a small ledger and a large one.
//!
//! Guests share 20 first names and 20 surnames, and all pay with one card. So the large ledger has
//! a hundred times as many matches for each, and both ledgers fill a page.

use futures::{StreamExt, stream};
use roomnight_testkit::{Stack, get_id};
use serde_json::{Value, json};

use crate::{
    console::Console,
    grow,
    load::{HotelFixture, NO_RECONCILIATION, time_requests},
};

const NAMES: usize = 20;

/// A label, the query for a booking, and the expected status. A single match redirects to its page.
type SearchCase = (&'static str, fn(&Value) -> String, u16);

const SEARCHES: [SearchCase; 10] = [
    ("reference", |booking| get_string(&booking["reference"]), 303),
    ("provider's id", |booking| get_string(&booking["payments"][0]["provider_id"]), 303),
    ("e-mail address", |booking| get_string(&booking["guest"]["email"]), 200),
    ("full name", get_guest_name, 200),
    ("surname", |booking| get_guest_name(booking)[8..].into(), 200),
    ("start of a surname", |booking| get_guest_name(booking)[8..16].into(), 200),
    ("first name and that", |booking| get_guest_name(booking)[..16].into(), 200),
    ("card's last four", |_| "4242".into(), 200),
    ("misspelt surname", |booking| get_guest_name(booking) + "x", 200),
    ("nothing typed", |_| String::new(), 200),
];

fn get_string(value: &Value) -> String {
    value.as_str().unwrap().into()
}

fn get_guest_name(booking: &Value) -> String {
    get_string(&booking["guest"]["name"])
}

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(NO_RECONCILIATION).await;
    let market = HotelFixture::create(stack).await;
    let client = &market.client;
    let book = async |(n, quote): (usize, Value)| {
        let name = format!("Given{:02} Family{:02}son", n % NAMES, n / NAMES);
        let guest = json!({"name": name, "email": format!("guest{n}@example.com")});
        let request =
            json!({"quote_id": get_id(&quote), "guest": guest, "payment_method": "pm_card_visa"});
        client.post("/bookings", request).prefer_wait(60).await.expect_status(201)
    };
    let quotes = market.create_quotes(NAMES * NAMES).await.into_iter().enumerate();
    let bookings: Vec<_> = stream::iter(quotes).map(book).buffered(2).collect().await;
    let console = Console::sign_in(stack).await;

    let mut medians = Vec::new();
    for size in [10_000, 1_000_000] {
        grow::grow_ledger(stack, size).await;
        let medians = medians.push_mut(Vec::new());
        for (label, create_query, status) in SEARCHES {
            let search = async |booking| {
                let page = console
                    .get_page(&format!("?q={}", create_query(booking)))
                    .await
                    .expect_status(status);
                let is_miss = page.as_str().unwrap().contains("No booking matches");
                assert_eq!(is_miss, label == "misspelt surname", "{label}");
            };
            medians.push(time_requests(1, &bookings, search).await.median_ms());
        }
        let read = async |booking| {
            let page = console
                .get_page(&format!("/bookings/{}", get_id(booking)))
                .await
                .expect_status(200);
            assert!(page.as_str().unwrap().contains("Charge the card"), "{page}");
        };
        medians.push(time_requests(1, &bookings, read).await.median_ms());
    }

    println!("{:<20} {:>9} {:>9}  ratio", "median ms", "10,000", "1,000,000");
    let labels = SEARCHES.iter().map(|(label, ..)| *label).chain(["booking page"]);
    for (label, (small, large)) in labels.zip(medians[0].iter().zip(&medians[1])) {
        println!("{label:<20} {small:>9.1} {large:>9.1}  {:.2}", large / small);
    }
}

//! Search across hotels, and what it shows of them.

mod content;
mod faults;
mod queries;
mod quote_consistency;

use std::ops::Range;

use roomnight_domain::{
    pricing::SearchCriteria,
    types::{Caller, Timestamp},
};
use roomnight_ledger::Paging;
use roomnight_search::{BestOffer, Filters, LocationFilter, Query, Search};
use serde_json::{Value, from_value};

use crate::support::*;

/// Builds a search for two adults on nights 10 and 11.
fn request_search(client: &Client, query: &str) -> Request {
    client.get(&format!(
        "/search?check_in={}&check_out={}&adults=2&{query}",
        date_from_today(10),
        date_from_today(12)
    ))
}

/// Waits until the search index includes everything that was committed before this call.
async fn wait_for_search_index(client: &Client) {
    let now = Timestamp::now();
    let as_of = async || {
        from_value::<Timestamp>(request_search(client, "").await.body["availability_as_of"].take())
            .ok()
    };
    wait_until(as_of, |as_of| as_of.is_some_and(|as_of| as_of > now)).await;
}

async fn search_names(client: &Client, query: &str) -> Value {
    json!(get_column(&request_search(client, query).await.expect_status(200)["items"], "name"))
}

fn build_criteria(nights: Range<i64>) -> SearchCriteria {
    let stay = from_value(Hotel::build_dates(nights)).unwrap();
    SearchCriteria { stay, adults: 2, child_ages: Vec::new(), rooms: 1, member: false }
}

/// Returns each hotel's offer from an index whose outbox consumer the test drives.
async fn find_offers(
    search: &Search,
    caller: &Caller,
    trip: SearchCriteria,
    filters: Filters,
) -> Vec<BestOffer> {
    let query = Query {
        location: LocationFilter::default(),
        trip,
        filters,
        sort: None,
        paging: Paging::default(),
    };
    let find = async || search.find_hotels(caller, &query).await.unwrap();
    let (results, mut again) = (find().await, find().await);
    again.availability_as_of = results.availability_as_of;
    assert_eq!(again.into_json().unwrap(), serde_json::to_vec(&results).unwrap());
    results.items.into_iter().map(|hit| hit.details.offer).collect()
}

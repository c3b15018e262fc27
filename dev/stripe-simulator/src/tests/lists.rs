//! Tests of pagination and filters in list endpoints.

use serde_json::Value;

use super::merchant::*;

/// Returns the value at the JSON pointer `field` in each listed object, and `has_more`.
async fn list_field_values(merchant: &Merchant, path: &str, field: &str) -> (Vec<String>, bool) {
    let page = merchant.get(path).await;
    assert_eq!(page["url"].as_str(), path.split('?').next());
    let text = |object: &Value| object.pointer(field).unwrap().as_str().unwrap().to_owned();
    let fields = page["data"].as_array().unwrap().iter().map(text).collect();
    (fields, page["has_more"] == true)
}

#[tokio::test]
async fn pages_are_ordered_newest_first_in_both_directions() {
    let merchant = Merchant::new().await;
    let mut ids = Vec::new();
    for _ in 0..5 {
        ids.insert(0, merchant.create_intent("visa").await);
    }

    for (cursor, expected, has_more) in [
        (String::new(), 0..2, true),
        (format!("starting_after={}", ids[1]), 2..4, true),
        (format!("starting_after={}", ids[2]), 3..5, false),
        (format!("ending_before={}", ids[4]), 2..4, true),
        (format!("ending_before={}", ids[1]), 0..1, false),
    ] {
        let page =
            list_field_values(&merchant, &format!("{INTENTS}?limit=2&{cursor}"), "/id").await;
        assert_eq!(page, (ids[expected].to_vec(), has_more), "{cursor}");
    }
}

#[tokio::test]
async fn lists_filter_by_creation_time() {
    let merchant = Merchant::new().await;
    let id = merchant.create_intent("visa").await;
    let created = &merchant.get_intent(&id).await["created"];

    for (bound, count) in [("gte", 1), ("lte", 1), ("gt", 0), ("lt", 0)] {
        let path = format!("{INTENTS}?created[{bound}]={created}");
        assert_eq!(list_field_values(&merchant, &path, "/id").await.0.len(), count, "{bound}");
    }
}

#[tokio::test]
async fn events_filter_by_type_and_contain_a_snapshot() {
    let merchant = Merchant::new().await;
    let id = merchant.charge_card("visa").await;
    merchant.create_refund(&id, 100).await;
    merchant.charge_card("visa").await;
    let events = "/v1/events?limit=2\
                  &types[]=refund.created&types[]=payment_intent.amount_capturable_updated";

    let newest = list_field_values(&merchant, events, "/data/object/status").await;
    let cursor = &list_field_values(&merchant, events, "/id").await.0[1];
    let older = format!("{events}&starting_after={cursor}");

    assert_eq!(newest.0, ["requires_capture", "succeeded"]);
    assert!(newest.1);
    assert_eq!(list_field_values(&merchant, &older, "/data/object/id").await, (vec![id], false));
}

//! Overbooking allowances, room groups and the `overbooking` command.

use super::*;

#[tokio::test]
async fn ten_rooms_overbooked_by_one_sell_eleven() {
    let app = TestApi::start().await;
    for allowance in [json!({"overbook": 1}), json!({"overbook_percent": "19.9"})] {
        let hotel = app.build_hotel().rooms(10).create().await;
        hotel.update_calendar("inventory", 5..7, allowance).await.expect_status(200);
        let quotes = create_quotes(&hotel, 12, json!({})).await;

        let replies = send_concurrently(quotes.iter().map(|quote| app.hold_quote(quote))).await;

        assert_eq!(count_statuses(&replies), [(201, 11), (409, 1)]);
    }
    app.audit().await;
}

#[tokio::test]
async fn an_overbooking_percentage_applies_to_the_current_room_count() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(10).create().await;
    hotel
        .update_calendar("inventory", 5..8, json!({"overbook_percent": "10"}))
        .await
        .expect_status(200);

    hotel.update_calendar("inventory", 6..8, json!({"rooms": 30})).await.expect_status(200);
    hotel.update_calendar("inventory", 7..8, json!({"overbook": 0})).await.expect_status(200);

    assert_eq!(
        json!(get_column(&get_inventory(&app, &hotel, 5..8).await, "sellable")),
        json!([11, 33, 30])
    );
    app.audit().await;
}

#[tokio::test]
async fn under_concurrent_holds_a_group_sells_its_allowance_once() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    hotel.add_room_type("twin", 4, 10_000).await;
    let group = |overbook| json!({"room_types": ["std", "twin"], "overbook": overbook});
    hotel.put("room-groups/doubles", group(3)).await.expect_status(201);
    let (std, twin) = (
        create_quotes(&hotel, 12, json!({})).await,
        create_quotes(&hotel, 12, json!({"rooms": [Hotel::build_room("twin")]})).await,
    );

    let replies = send_concurrently(
        std.iter().zip(&twin).flat_map(|(std, twin)| [app.hold_quote(std), app.hold_quote(twin)]),
    )
    .await;

    assert_eq!(count_statuses(&replies), [(201, 11), (409, 13)]);
    hotel.put("room-groups/doubles", group(2)).await.expect_problem(409, "CAPACITY_BELOW_SOLD");
    app.delete(&hotel.path("/room-groups/doubles"))
        .await
        .expect_problem(409, "CAPACITY_BELOW_SOLD");
    app.audit().await;
}

#[test]
fn the_command_draws_the_gain_and_names_the_break_even_level() {
    let run = |nights| {
        let outlook =
            "overbooking --rooms 100 --no-shows 10 --rate 10000 --walk-cost 30000 --nights";
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_roomnight"));
        command.args(outlook.split(' ')).arg(nights).output().unwrap()
    };

    let (table, too_few) = (String::from_utf8(run("5000").stdout).unwrap(), run("999"));

    let rows: Vec<_> = table.lines().filter(|line| line.contains("EUR")).collect();
    assert!(rows[9].ends_with("█ best") && rows.last().unwrap().ends_with('░'), "{table}");
    assert!(rows[rows.len() - 3].ends_with("break-even"), "{table}");
    assert!(String::from_utf8(too_few.stderr).unwrap().contains("nights: must be from 1000"));
}

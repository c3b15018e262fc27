//! Importing bookings from a file.

use super::*;

const FILE: &str = "\
external_ref,status,room_type,check_in,check_out,adults,rooms,guest_name,guest_email,total,paid,refunded,booked_on,cancelled_on,free_until,late_penalty
R-1,,std,{5},{8},2,1,Test Guest,guest@example.com,200,50,,{-30},,{-1},1 night
R-2,in house,std,{-1},{2},1,2,Other Guest,,600,600,,,,,
R-3,cancelled,std,{5},{6},2,1,Other Guest,other@example.com,100,100,70,{-9},{-2},,
R-4,no-show,std,{-5},{-3},2,1,,,100,,,,,,
R-5,,std,{-20},{-18},2,1,,,300,120,,,,,
R-6,completed,std,{-2000},{-1998},2,1,Early Guest,early@example.com,300,,,,,,
";

async fn find_booking(app: &Client, external_ref: &str) -> Value {
    let found = app.get(&format!("/bookings?q={external_ref}")).await.expect_status(200);
    app.get_booking(&found["items"][0]).await
}

#[tokio::test]
async fn bookings_keep_their_prices_terms_and_payments_and_nobody_is_told_or_charged() {
    let app = TestApp::start().await;
    let taxes = json!([{"code": "vat", "percent": "6", "included": true}, {"code": "city", "percent": "5"}]);
    let hotel = app.build_hotel().rooms(2).setting("taxes", taxes).create().await;
    let import = async |query: &str| {
        let path = format!("/imports/bookings{query}");
        upload_file(&app, &hotel, &path, FILE).await.expect_status(200)["bookings"].clone()
    };

    let all = json!({"added": 6, "skipped": 0, "balance_due": 33_000});
    assert_eq!(import("?dry_run=true").await, all);
    assert!(hotel.get_counts("std").await.is_empty());
    assert_eq!(import("").await, all);
    assert_eq!(import("").await, json!({"added": 0, "skipped": 6, "balance_due": 0}));

    for (external_ref, expected) in [
        ("R-1", json!(["confirmed", 20_000, 0, 5000, 0, 15_000])),
        ("R-2", json!(["checked_in", 60_000, 0, 60_000, 0, 0])),
        ("R-3", json!(["cancelled", 0, 3000, 10_000, 7000, 0])),
        ("R-4", json!(["no_show", 0, 0, 0, 0, 0])),
        ("R-5", json!(["completed", 30_000, 0, 12_000, 0, 18_000])),
        ("R-6", json!(["completed", 30_000, 0, 30_000, 0, 0])),
    ] {
        let booking = find_booking(&app, external_ref).await;
        let fields = ["status", "total", "penalty", "paid", "refunded", "balance_due"];
        assert_eq!(json!(fields.map(|field| &booking[field])), expected, "{external_ref}");
    }
    let mut counts = Hotel::build_counts(-1..2, 0, 2);
    counts.extend(Hotel::build_counts(5..8, 0, 1));
    assert_eq!(hotel.get_counts("std").await, counts);
    assert_eq!(
        find_booking(&app, "R-6").await["guest"],
        Value::Null,
        "it is past its retention period"
    );
    assert_eq!(
        app.get("/events").await.expect_status(200)["items"],
        json!([]),
        "mail follows events"
    );
    assert!(app.list_open_case_types().await.is_empty());

    let cancelled = app.cancel(&find_booking(&app, "R-1").await).await.expect_status(200);
    assert_eq!(json!([cancelled["penalty"], cancelled["balance_due"]]), json!([6667, 1667]));
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(-1..2, 0, 2));
    app.audit().await;
}

#[tokio::test]
async fn one_row_that_does_not_fit_keeps_the_whole_file_out() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.hold(7..8).await;
    let file = "external_ref,room_type,check_in,nights,adults,total\n\
        A,std,{5},3,2,100\nB,std,{6},3,2,100\nC,std,{400},1,2,100\n";
    let import = async |file: &str| {
        let problem = upload_file(&app, &hotel, "/imports/bookings", file)
            .await
            .expect_problem(422, "INVALID_REQUEST");
        (get_column(&problem["errors"], "row"), problem["detail"].as_str().unwrap().to_owned())
    };

    let detail = "row 3, column room_type: no std is left on {7}: it has 2 to sell, and 2 are taken, with the rows above (and 1 more)";
    assert_eq!(import(file).await, (vec![json!(3), json!(4)], expand_dates(detail)));
    assert_eq!(
        import(&file.replace("1,2,100", "1,9,100")).await.1,
        "row 4, column adults: std sleeps 4, not 9"
    );

    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(7..8, 1, 0));
    assert_eq!(app.ledger().list_readable_bookings(None).await.unwrap().len(), 1);
    app.audit().await;
}

#[tokio::test]
async fn history_adds_to_the_final_counts_of_long_past_nights() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let import = async |name: &str| {
        let file = format!(
            "external_ref,room_type,check_in,nights,adults,total\n{name},std,{{-1000}},365,2,100\n"
        );
        upload_file(&app, &hotel, "/imports/bookings", &file).await.expect_status(200)
    };
    import("A").await;
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    sqlx::query("UPDATE hotels SET rolls_at = now()").execute(&database).await.unwrap();
    assert!(app.ledger().hotel_config().roll_sale_window().await.unwrap());

    import("B").await;

    for days in [-1000, -640] {
        assert_eq!(
            get_night_fields(&app, &hotel, days, ["rooms", "confirmed"]).await,
            json!([2, 2])
        );
    }
    app.audit().await;
}

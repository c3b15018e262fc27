//! What an import reports, and what the hotel's reports and lists then show.

use super::*;

const FILE: &str = "\
external_ref,status,room_type,check_in,check_out,rooms,adults,child_ages,guest_name,total,paid
A,,std,{5},{8},2,2,7,Ada Guest,600,100
B,,std,{9},{10},1,1,,Bo Guest,90.50,
C,cancelled,std,{5},{7},1,2,,,200,50
D,,std,{-3},{-1},1,2,,,150,
";

#[tokio::test]
async fn a_dry_run_has_totals_by_status_and_a_second_import_lists_the_rows_that_differ() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let import = async |query: &str, file: &str| {
        upload_file(&app, &hotel, &format!("/imports/bookings{query}"), file)
            .await
            .expect_status(200)
    };

    let report = import("?dry_run=true", FILE).await;
    let fields =
        ["status", "bookings", "nights", "guests", "total", "penalty", "paid", "balance_due"];
    let totals = report["totals"].as_array().unwrap().iter().map(|row| fields.map(|it| &row[it]));
    assert_eq!(
        json!(totals.collect::<Vec<_>>()),
        json!([
            ["confirmed", 2, 7, 7, 69_050, 0, 10_000, 59_050],
            ["completed", 1, 2, 2, 15_000, 0, 15_000, 0],
            ["cancelled", 1, 2, 2, 20_000, 5000, 5000, 0],
        ])
    );
    assert_eq!(import("", FILE).await["totals"], report["totals"]);
    assert_eq!(import("", FILE).await["differing_rows"], json!({"count": 0, "items": []}));

    let changed =
        FILE.replace("{9},{10}", "{9},{11}").replace("90.50", "181").replace("A,,", "A,cancelled,");
    let report = import("", &changed).await;

    let rows = &report["differing_rows"]["items"];
    assert_eq!(
        json!([get_column(rows, "row"), get_column(rows, "external_ref")]),
        json!([[2, 3], ["A", "B"]])
    );
    assert_eq!(
        get_column(rows, "differences"),
        [
            json!([{"column": "status", "file": "cancelled", "booking": "confirmed"}]),
            json!([
                {"column": "check_out", "file": date_from_today(11), "booking": date_from_today(10)},
                {"column": "total", "file": "181.00 EUR", "booking": "90.50 EUR"},
            ]),
        ]
    );
    import("", &FILE.replace("A,,", "5000001,,")).await;
    for reference in ["5000001.0", "\"5,000,001\"", "5 000 001", "05000001"] {
        let reformatted = FILE.replace("A,,", &format!("{reference},,"));
        upload_file(&app, &hotel, "/imports/bookings", &reformatted)
            .await
            .expect_invalid_field("external_ref");
    }
    assert_eq!(
        app.get_booking(&json!({"id": rows[1]["booking_id"]})).await["check_out"],
        date_from_today(10)
    );
    app.audit().await;
}

#[tokio::test]
async fn the_command_line_takes_columns_and_prints_totals_and_differences() {
    let app = TestApi::start().await;
    let (hotel, directory) =
        (app.build_hotel().rooms(4).create().await, tempfile::tempdir().unwrap());
    let import = async |file: &str, flags: &[&str]| {
        std::fs::write(directory.path().join("export.csv"), expand_dates(file)).unwrap();
        let mut command =
            app.build_command(&["import", "bookings", "export.csv", "--hotel", &hotel.code]);
        command.args(flags).current_dir(&directory);
        let output = tokio::process::Command::from(command).output().await.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let file =
        "external_ref,Check-in,Check-out,Rooms,Adults,Price,room_type\nA,{5},{7},2,4,400 EUR,std";
    let columns = ["--columns", "Price=total,Adults=total_adults"];

    let output = import(file, &[]).await;
    assert!(output.contains("set the option `columns` to \"Price=total\""), "{output}");
    let output = import(file, &columns).await;
    assert!(output.contains("confirmed 1 4 4 400.00 0.00 0.00 0.00 400.00"), "{output}");
    let output = import(&file.replace("{7}", "{8}"), &columns).await;
    let expected =
        expand_dates("row 2 (A), column check_out: \"{8}\" in the file, \"{7}\" in the booking");
    assert!(output.contains(&expected), "{output}");
    app.audit().await;
}

#[tokio::test]
async fn occupancy_counts_the_unsold_rooms_of_imported_months() {
    let app = TestApi::start().await;
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    let this_year: i32 = date_from_today(0)[..4].parse().unwrap();
    // The nights of the second December are final, and so are stored by month.
    for year in [this_year - 2, this_year - 5] {
        // `std` has its count in the calendar, and `suite` has a default and sells nothing.
        let hotel = app.build_hotel().rooms(3).create().await;
        let suite = json!({"name": "Suite", "max_guests": 2, "rooms": 1});
        hotel.put("room-types/suite", suite).await.expect_status(201);
        let roll = sqlx::query("UPDATE hotels SET rolls_at = now() WHERE code = $1");
        roll.bind(&hotel.code).execute(&database).await.unwrap();
        assert!(app.ledger().hotel_config().roll_sale_window().await.unwrap());
        for row in
            [format!("A,std,{year}-12-10,3,2,2,600"), format!("B,std,{year}-12-20,3,1,2,300")]
        {
            let file = format!("external_ref,room_type,check_in,nights,rooms,adults,total\n{row}");
            upload_file(&app, &hotel, "/imports/bookings", &file).await.expect_status(200);
        }

        let path = format!("/reports/occupancy?from={year}-11-01&through={year}-12-31");
        let total = app.get(&hotel.path(&path)).await.expect_status(200)["total"].take();
        assert_eq!(
            json!([total["rooms"], total["sold"], total["occupancy"]]),
            json!([124, 9, 7.3])
        );
    }
    app.audit().await;
}

#[tokio::test]
async fn an_error_repeats_only_an_excerpt_of_its_input() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.put("sync", json!({"counts": "free"})).await.expect_status(201);
    let long = "x".repeat(50_000);
    let create_message = |attributes: &str, children: &str| {
        format!("<OTA_HotelAvailNotifRQ {attributes}>{children}</OTA_HotelAvailNotifRQ>")
    };
    let send_json = |body: Value| app.post(&hotel.path("/sync/batches"), body);
    let send_xml = |body: String| upload_file(&app, &hotel, "/sync/ota", &body);

    for request in [
        send_json(json!({&long: 1})),
        send_json(json!({"inventory": [{"weekdays": [long]}]})),
        send_json(json!({"inventory": [{"from": long}]})),
        send_json(json!({"cursor": long})),
        app.get(&hotel.path(&format!("/inventory?{}=1", &long[..5000]))),
        send_xml(create_message("", &format!("<{long}/>"))),
        send_xml(create_message("", &format!("<a></{long}>"))),
        send_xml(create_message(&format!("{long}='1'"), "")),
        send_xml(create_message(&format!("a='&{long};'"), "")),
        send_xml(create_message(&format!("EchoToken='{long}' Version='{long}'"), "")),
        upload_file(&app, &hotel, "/imports/bookings", &FILE.replace("90.50", &long)),
    ] {
        let body = request.await.body.to_string();
        let is_error = body.contains("detail") || body.contains("<Errors>");
        assert!(is_error && !body.contains(&long[..101]), "{}", &body[..body.len().min(500)]);
    }
    app.audit().await;
}

#[tokio::test]
async fn the_migration_corrects_the_occupancy_of_earlier_imports() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let year = date_from_today(0)[..4].parse::<i32>().unwrap() - 2;
    let file =
        format!("external_ref,room_type,check_in,nights,adults,total\nA,std,{year}-12-10,9,2,900");
    upload_file(&app, &hotel, "/imports/bookings", &file).await.expect_status(200);
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    let get_occupancy = async || {
        let path = format!("/reports/occupancy?from={year}-12-01&through={year}-12-31");
        app.get(&hotel.path(&path)).await.expect_status(200)["total"]["occupancy"].take()
    };
    // What an import stored before the migration.
    let revert = "DELETE FROM nights WHERE capacity = '{}' AND confirmed = 0;
        UPDATE nights SET (rooms, sellable) = (confirmed, confirmed) WHERE capacity = '{}'";
    sqlx::raw_sql(revert).execute(&database).await.unwrap();
    assert_eq!(get_occupancy().await, 100.0);

    let migration = include_str!("../../migrations/0015_imported_history.sql");
    let backfill = &migration[migration.find("UPDATE nights").unwrap()..];
    sqlx::raw_sql(backfill).execute(&database).await.unwrap();

    assert_eq!(get_occupancy().await, 7.3);
    app.audit().await;
}

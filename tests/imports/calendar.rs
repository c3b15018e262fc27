//! Importing and exporting inventory and rates.

use roomnight_domain::types::Role;

use super::*;

const FILE: &str = "\
room_type,rate_plan,from,through,rooms,price,min_stay,memo
std,flex,{5},{9},3,80.50,2,the season
std,flex,{7},{7},4,120,,a feast within it
";

#[tokio::test]
async fn a_calendar_is_imported_whole_or_not_at_all_and_exports_in_the_same_form() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let import = |query: &str, file: &str| {
        upload_file(&app, &hotel, &format!("/imports/calendar{query}"), file)
    };
    let export = async || {
        let path = hotel.path(&format!(
            "/imports/calendar?from={}&through={}",
            date_from_today(4),
            date_from_today(11)
        ));
        app.get(&path).await.expect_status(200).as_str().unwrap().to_owned()
    };
    hotel.hold(11..12).await;
    let before = export().await;

    let dry = import("?dry_run=true", FILE).await.expect_status(200);
    let refused = import("", &format!("{FILE}std,flex,{{10}},{{12}},0,70\n"))
        .await
        .expect_problem(422, "INVALID_REQUEST");
    let support = app.create_client("support", Role::Support, None).await;
    upload_file(&support, &hotel, "/imports/calendar", FILE).await.expect_problem(403, "FORBIDDEN");

    assert_eq!(
        json!([dry["calendar"], dry["ignored_columns"]]),
        json!([{"nights": 5, "rates": 5}, ["memo"]])
    );
    let message =
        format!("more rooms than that are already sold or reserved on {}", date_from_today(11));
    assert_eq!(refused["errors"], json!([{"row": 4, "field": "rooms", "message": message}]));
    assert_eq!(export().await, before);

    import("", FILE).await.expect_status(200);

    let contradiction =
        import("", "room_type,date,max_stay\nstd,{4},1\nstd,{5},1\n").await.expect_status(422);
    assert_eq!(get_column(&contradiction["errors"], "row"), [3]);
    assert_eq!(hotel.quote(6..8).await["total"], 20_050);
    hotel.request_quote(6..7, json!({})).await.expect_problem(422, "RESTRICTION_VIOLATED");
    let after = export().await;
    assert!(after.contains(&expand_dates("\nstd,flex,{7},4,,120.00,,,,2,,,,\n")), "{after}");
    let other = app.build_hotel().create().await;
    upload_file(&app, &other, "/imports/calendar", &after).await.expect_status(200);
    assert_eq!(other.quote(6..8).await["total"], 20_050);
    assert_eq!(get_night_fields(&app, &other, 7, ["rooms"]).await, json!([4]));
    app.audit().await;
}

#[tokio::test]
async fn the_command_line_lists_the_errors_and_has_a_dry_run() {
    let app = TestApi::start().await;
    let (hotel, directory) = (app.build_hotel().create().await, tempfile::tempdir().unwrap());
    let run = async |arguments: &[&str]| {
        let mut command = app.build_command(arguments);
        command.args(["--hotel", &hotel.code]).current_dir(&directory);
        let output = tokio::process::Command::from(command).output().await.unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    std::fs::write(directory.path().join("good.csv"), expand_dates(FILE)).unwrap();
    std::fs::write(directory.path().join("bad.csv"), expand_dates(&FILE.replace("120", "much")))
        .unwrap();

    let errors = "row 3, column price: \"much\" is not a number\nroomnight: nothing was imported; rows with errors: 1\n";
    assert_eq!(run(&["import", "calendar", "bad.csv"]).await, (false, errors.into()));
    let (_, output) = run(&["import", "calendar", "good.csv", "--dry-run"]).await;
    assert!(output.contains("Counts set: 5") && output.contains("dry run"), "{output}");
    assert_eq!(get_night_fields(&app, &hotel, 7, ["rooms"]).await, json!([1]));

    assert!(run(&["import", "calendar", "good.csv"]).await.0);
    let (_, csv) = run(&[
        "export",
        "calendar",
        "--from",
        &date_from_today(7),
        "--through",
        &date_from_today(7),
    ])
    .await;
    assert!(csv.ends_with(&expand_dates("std,flex,{7},4,,120.00,,,,2,,,,\n")), "{csv}");
    app.audit().await;
}

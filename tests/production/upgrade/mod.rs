//! A database from a release migrates to this build, and its unfinished operations finish.
//!
//! `ledger.sql` is a dump, and `provider.jsonl` is the simulator's state at the time of the dump.

use std::collections::BTreeSet;

use roomnight_domain::{
    booking::BookingStatus,
    payment::{OperationKind, OperationState},
};
use strum::IntoEnumIterator;

use super::*;
use crate::booking::{pay_with_lost_reply, shift_deadlines_and_read};

const LEDGER_PATH: &str = "tests/production/upgrade/ledger.sql";
const PROVIDER_PATH: &str = "tests/production/upgrade/provider.jsonl";
/// The dump has no physical room, so this assigns one to its checked-in guest before the migration.
const ASSIGN_ROOM: &str = r#"SET search_path = public;
    INSERT INTO rooms (hotel_id, code, settings) SELECT id, '101', '{"room_types": ["std"]}' FROM hotels;
    UPDATE bookings SET rooms = jsonb_set(
        rooms, '{0,assignments}', jsonb_build_array(jsonb_build_object('room', '101', 'from', check_in, 'through', check_in))
    ) WHERE status = 'checked_in'"#;

#[tokio::test]
async fn a_stored_ledger_migrates_finishes_its_operations_and_passes_the_audit() {
    let database = Database::new().await;
    let (url, provider) = (database.url(), NamedTempFile::new().unwrap());
    fs::write(&provider, read_project_file(PROVIDER_PATH)).unwrap();
    let restore = format!(
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public; {}",
        read_project_file(LEDGER_PATH)
    );
    let mut database = PgConnection::connect(&url).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(restore)).execute(&mut database).await.unwrap();
    sqlx::raw_sql(ASSIGN_ROOM).execute(&mut database).await.unwrap();

    let mut app = TestApp::start_on_database(url, Some(provider.path()), Default::default()).await;

    let stored = app.ledger().list_readable_bookings(None).await.unwrap();
    let statuses: BTreeSet<_> = stored.iter().map(|it| it.status.to_string()).collect();
    assert_eq!(statuses, BookingStatus::iter().map(|it| it.to_string()).collect());
    let guest = stored.iter().find(|it| it.status == BookingStatus::CheckedIn).unwrap();
    let room = app.get(&format!("/hotels/{}/rooms/101", guest.hotel)).await.expect_status(200);
    assert_eq!(json!(guest.rooms[0].physical_room), "101");
    assert_eq!(room["occupant"]["booking_id"], json!(guest.id));
    app.start_worker();
    app.wait_until_idle().await;
    let mut finished = BTreeSet::new();
    for before in &stored {
        let after = app.ledger().load_booking(before.id).await.unwrap().booking;
        assert!(after.entries.starts_with(&before.entries));
        app.get(&format!("/bookings/{}/history", before.id)).await.expect_status(200);
        for operation in before.operations.iter().filter(|it| !it.is_finished()) {
            // Whether an open payment succeeds depends on how old the dump is by now.
            let (kind, state) = (operation.get_kind(), operation.state);
            let must_succeed = state == OperationState::Pinned
                || matches!(kind, OperationKind::Cancellation | OperationKind::Refund);
            let final_state = after.find_operation(operation.id).unwrap().state;
            assert!(!must_succeed || final_state == OperationState::Succeeded, "{operation:?}");
            finished.insert(format!("{state:?} {kind:?}"));
        }
    }
    let expected = "Abandoned Booking, Open Booking, Open Cancellation, Open Modification, \
        Open Refund, Pinned Booking";
    assert_eq!(Vec::from_iter(finished).join(", "), expected);
    app.audit().await;
}

#[tokio::test]
#[ignore = "records the dump of a release under new file names; needs pg_dump"]
async fn record_the_stored_ledger() {
    assert!(
        !fs::exists(LEDGER_PATH).unwrap(),
        "{LEDGER_PATH} is released, and must not be recorded again"
    );
    let provider = NamedTempFile::new().unwrap();
    let database = Database::new().await;
    let mut app =
        TestApp::start_on_database(database.url(), Some(provider.path()), Default::default()).await;
    app.start_worker();
    let hotel = app.build_hotel().rooms(20).days(8).create().await;
    let book_and_run_commands = async |steps: &[&str]| {
        let booking = hotel.book(0..1).await;
        for step in steps {
            app.post_command(&booking, step, json!({})).prefer_wait(60).await.expect_status(200);
        }
    };
    for steps in [&["check-in"][..], &["check-in", "check-out"], &["no-show"], &["cancellation"]] {
        book_and_run_commands(steps).await;
    }
    let hold = async || hotel.hold(5..6).await;
    let challenged = async || {
        app.pay(&hold().await, "threeDSecure2Required").prefer_wait(60).await.expect_status(202)
    };
    shift_deadlines_and_read(&app, &hold().await, 601).await;
    app.pay(&hotel.quote(5..6).await, "visa_chargeDeclined")
        .prefer_wait(60)
        .await
        .expect_status(402);
    app.wait_until_idle().await;
    let (to_cancel, to_change, to_refund) =
        (hotel.book(5..6).await, hotel.book(5..6).await, hotel.book(5..6).await);
    let (waiting, to_release) = (challenged().await, challenged().await);
    pay_with_lost_reply(&app, &hold().await, "capture").await;
    app.stop_worker().await;

    app.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    hold().await;
    let (unstarted, late) = (hold().await, hold().await);
    let change = app.quote_change(&to_change, Hotel::build_dates(5..7)).await.expect_status(201);
    let in_flight = [
        app.pay(&unstarted, "visa"),
        app.pay(&late, "visa"),
        app.cancel(&to_cancel),
        app.modify(&to_change, &change, "visa"),
        app.post_command(&to_refund, "refunds", json!({"amount": 100, "reason": "noise"})),
    ];
    assert_eq!(
        count_statuses(&send_concurrently(in_flight.map(|it| it.prefer_wait(0))).await),
        [(202, 5)]
    );
    shift_deadlines_and_read(&app, &late, 661).await;
    app.delete(&format!("/holds/{}", get_id(&to_release))).await.expect_status(200);

    let flags = [
        "--column-inserts",
        "--rows-per-insert=1000",
        "--no-owner",
        "--exclude-table-data=api_keys",
    ];
    let dump = Command::new("pg_dump").args(flags).arg(&app.database_url).output().unwrap();
    assert!(dump.status.success(), "{dump:?}");
    // Remove `psql` meta-commands, comments and blank lines.
    let is_sql = |line: &&str| !line.is_empty() && !line.starts_with(['\\', '-']);
    let sql = str::from_utf8(&dump.stdout).unwrap().lines().filter(is_sql);
    fs::write(LEDGER_PATH, sql.flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    fs::write(PROVIDER_PATH, fs::read(provider).unwrap()).unwrap();
}

//! The `roomnight` command, as a process.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
};

use tempfile::NamedTempFile;

use super::*;

/// Every process of a server holds the lock file in that server's directory.
fn count_running_servers(directory: &Path) -> usize {
    let is_locked = |server: &&str| {
        File::open(directory.join(server).join("lock")).unwrap().try_lock().is_err()
    };
    ["postgres", "temporal"].into_iter().filter(is_locked).count()
}

#[tokio::test]
async fn dev_keeps_its_data_finishes_a_payment_after_a_kill_and_leaves_no_process() {
    let mut stack = Stack::start(env!("CARGO_BIN_EXE_roomnight"), &["--no-demo"]).await;
    let (directory, env, api) =
        (stack.log_path().with_file_name("data"), stack.env.clone(), stack.create_client());
    assert_eq!(fs::metadata(directory.join("env")).unwrap().permissions().mode() & 0o777, 0o600);
    let hotel = api.build_hotel().create().await;
    let earlier = hotel.book(5..6).await;
    let pending = pay_with_lost_reply(&api, &hotel.hold(6..7).await, "confirm").await;

    stack.restart(&["--no-demo"]).await;

    assert_eq!(stack.env, env);
    let api = stack.create_client();
    assert_eq!(api.get_booking(&earlier).await, earlier);
    assert_charged_once(&api, &pending, 10_000).await;
    run_command(stack.build_command(&["audit"])).await.unwrap();
    assert_eq!(count_running_servers(&directory), 2);
    assert!(stack.dev.take().unwrap().stop().await);
    assert_eq!(count_running_servers(&directory), 0);
}

#[tokio::test]
async fn serve_does_not_start_without_a_stripe_key() {
    let app = TestApi::start().await;
    let mut serve = app.build_command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env_remove("STRIPE_SECRET_KEY");

    let error = run_command(serve).await.unwrap_err();

    assert!(error.contains("STRIPE_SECRET_KEY is not set"), "{error}");
    app.audit().await;
}

#[tokio::test]
async fn an_api_without_a_stripe_key_records_a_payment_and_a_separate_worker_finishes_it() {
    let app = TestApp::start_without_worker().await;
    let log = NamedTempFile::new().unwrap();
    let address = format!("127.0.0.1:{}", roomnight_local_services::free_port().unwrap());
    // Both roles get the same address, and only the API may bind it.
    let role = |role| app.build_command(&["serve", "--role", role, "--listen", &address]);
    let api = Process::spawn(role("api").env_remove("STRIPE_SECRET_KEY"), log.path());
    let client = Client { url: format!("http://{address}"), ..Client::clone(&app) };
    client.wait_until_ready().await;
    let hold = client.build_hotel().create().await.hold(5..6).await;
    client.pay(&hold, "visa").idempotency_key("key").prefer_wait(0).await.expect_status(202);

    // `HTTP_PROXY` is not a working proxy. The worker must bypass it for a provider on loopback.
    let worker = Process::spawn(role("worker").env("HTTP_PROXY", &client.url), log.path());

    pay_and_wait(&client, &hold, "visa").idempotency_key("key").await.expect_status(201);
    assert_charged_once(&client, &hold, 10_000).await;
    app.wait_until_idle().await;
    assert_eq!(tokio::join!(api.stop(), worker.stop()), (true, true));
    app.audit().await;
}

#[tokio::test]
async fn commands_ask_for_a_migration_and_migrating_again_is_harmless() {
    let app = TestApp::start_without_worker().await;
    let empty = sqlx::raw_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    empty.execute(&mut app.connect_database().await).await.unwrap();

    for command in ["serve --listen 127.0.0.1:0", "keys list", "audit"] {
        let error = app.run_cli(command).await.unwrap_err();
        assert!(error.contains("run `roomnight migrate`"), "{error}");
    }
    Request::new(app.http.get(format!("{}/readyz", app.url)))
        .await
        .expect_problem(503, "UNAVAILABLE");

    let (first, second) = tokio::join!(app.run_cli("migrate"), app.run_cli("migrate"));

    first.and(second).unwrap();
    app.wait_until_ready().await;
    let report: Value = app.run_cli("audit --json").await.unwrap().parse().unwrap();
    assert_eq!(report["violations"], json!([]));
}

#[tokio::test]
async fn a_key_is_printed_alone_and_works_until_it_is_revoked() {
    let app = TestApi::start().await;
    let create = async |role| app.run_cli(&format!("keys create --role {role} --name web")).await;
    let with_key = |line: String| Client {
        api_key: line.strip_suffix('\n').unwrap().into(),
        ..Client::clone(&app)
    };
    let old = with_key(create("booking").await.unwrap());
    let new = with_key(create("booking").await.unwrap());
    assert!(create("admin").await.unwrap_err().contains("another role"));
    old.get("/hotels").await.expect_status(200);
    let (prefix, list) = (&old.api_key[..11], app.run_cli("keys list").await.unwrap());
    assert!(list.contains(prefix) && !list.contains(&old.api_key), "{list}");

    app.run_cli(&format!("keys revoke {prefix}")).await.unwrap();

    old.get("/hotels").await.expect_problem(401, "UNAUTHENTICATED");
    new.get("/hotels").await.expect_status(200);
    app.audit().await;
}

#[tokio::test]
async fn a_room_is_booked_from_the_terminal() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = async |arguments: String| {
        let printed = app.run_cli(&format!("booking {arguments}")).await;
        printed.map(|text| text.trim_end().to_owned())
    };
    let stay = format!(
        "--room std:flex --check-in {} --check-out {}",
        date_from_today(5),
        date_from_today(7)
    );
    let quote = booking(format!("quote --hotel {} {stay} --id", hotel.code)).await.unwrap();
    let hold = booking(format!("hold {quote} --id")).await.unwrap();
    let pay =
        |card| format!("pay {hold} --name Guest --email guest@example.com --card pm_card_{card}");

    assert!(booking(pay(DECLINED_CARD)).await.unwrap_err().contains("PAYMENT_DECLINED"));
    booking(pay("visa")).await.unwrap();

    let held = json!({"id": hold});
    assert_charged_once(&app, &held, 20_000).await;
    let shown = booking(format!("show {hold}")).await.unwrap();
    assert!(shown.contains("confirmed") && shown.contains("200.00 EUR"), "{shown}");
    let as_json = booking(format!("show {hold} --json")).await.unwrap();
    assert_eq!(as_json.parse::<Value>().unwrap(), app.get_booking(&held).await);
    assert!(booking(format!("history {hold}")).await.unwrap().contains("booking.confirmed"));
    app.audit().await;
}

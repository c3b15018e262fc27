//! The console's authentication, authorization and escaping.

use futures::future::join_all;

use super::client::*;
use crate::support::*;

async fn run_staff_command(app: &TestApi, arguments: &[&str]) -> std::process::Output {
    let command = app.build_command(&[&["staff"], arguments].concat());
    tokio::process::Command::from(command).output().await.unwrap()
}

#[tokio::test]
async fn an_account_from_the_command_line_works_until_it_is_reset_or_removed() {
    let app = TestApi::start().await;
    let add = ["add", "--email", "agent@example.com", "--name", "Test Agent"];
    let first = String::from_utf8(run_staff_command(&app, &add).await.stdout).unwrap();
    assert!(
        String::from_utf8(run_staff_command(&app, &add).await.stderr)
            .unwrap()
            .contains("has an account already")
    );
    let mut agent = ConsoleClient::new(&app);

    agent.sign_in("/console/cases", "a wrong password").await.assert_html_contains("is wrong");
    assert_eq!(agent.sign_in("/console/cases", first.trim()).await.path, "/console/cases");

    let second = String::from_utf8(
        run_staff_command(&app, &["reset-password", "agent@example.com"]).await.stdout,
    )
    .unwrap();
    agent.sign_in("/console", first.trim()).await.assert_html_contains("is wrong");
    agent.sign_in("/console", second.trim()).await.assert_html_contains("Test Agent");

    assert!(run_staff_command(&app, &["remove", "agent@example.com"]).await.status.success());
    agent.open("/console").await.assert_html_contains("Sign in");
    app.audit().await;
}

#[tokio::test]
async fn a_session_ends_at_sign_out_at_its_expiry_and_with_its_password() {
    let app = TestApi::start().await;
    let mut agent = ConsoleClient::create_support_user(&app, None).await;
    let csrf = agent.open("/console/account").await.fill_form(&[]);
    agent.post("/console/sign-out", &csrf).await.assert_html_contains("Sign in");

    agent.sign_in("/console", PASSWORD).await.assert_html_contains("Test Agent");
    let mut database = app.connect_database().await;
    sqlx::query("UPDATE staff_sessions SET expires_at = now()")
        .execute(&mut database)
        .await
        .unwrap();

    let account = agent.sign_in("/console/account", PASSWORD).await;
    let change = |current| {
        [("current", current), ("new", "another long password"), ("again", "another long password")]
    };
    agent
        .submit(&account, &change("a guess"))
        .await
        .assert_html_contains("current password is wrong");
    agent.submit(&account, &change(PASSWORD)).await.assert_html_contains("has been changed");
    agent.open("/console").await.assert_html_contains("Sign in");
    agent.sign_in("/console", "another long password").await.assert_html_contains("Test Agent");
    app.audit().await;
}

#[tokio::test]
async fn five_wrong_passwords_lock_out_sign_in_on_every_node_until_they_expire() {
    let app = TestApi::start().await;
    ConsoleClient::create_support_user(&app, None).await;

    let attempts = (0..8)
        .map(async |_| ConsoleClient::new(&app).sign_in("/console", "wrong").await.reply.status);
    let mut statuses = join_all(attempts).await;
    statuses.sort();

    assert_eq!(statuses, [422, 422, 422, 422, 422, 429, 429, 429]);
    let mut agent = ConsoleClient::new(&app.start_second_node().await);
    agent.sign_in("/console", PASSWORD).await.assert_html_contains("Too many tries");
    let mut database = app.connect_database().await;
    sqlx::query("UPDATE password_attempts SET expires_at = now()")
        .execute(&mut database)
        .await
        .unwrap();
    agent.sign_in("/console", PASSWORD).await.assert_html_contains("Test Agent");
    app.audit().await;
}

#[tokio::test]
async fn sign_in_sets_a_new_secure_cookie_and_redirects_only_within_the_console() {
    let app = TestApi::start().await;
    ConsoleClient::create_support_user(&app, None).await;
    let mut agent = ConsoleClient::new(&app);
    let form = agent.sign_in("/console", "wrong").await;
    let fields = form.fill_form(&[("password", PASSWORD), ("next", "//127.0.0.1:1/")]);
    let sign_in = |site| {
        let request =
            Request::new(app.http.post(format!("{}/console/sign-in", app.url)).form(&fields));
        request
            .header("Cookie", &agent.cookie)
            .header("Origin", "https://127.0.0.1")
            .header("Sec-Fetch-Site", site)
    };

    assert_eq!(sign_in("same-site").await.status, 403);
    let reply = sign_in("same-origin").await;

    assert_eq!(reply.headers["location"], "/console");
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    assert!(
        ["HttpOnly", "SameSite=Lax", "Secure"].iter().all(|flag| cookie.contains(flag)),
        "{cookie}"
    );
    assert!(!cookie.contains(&agent.cookie));
    app.audit().await;
}

#[tokio::test]
async fn pages_and_actions_require_a_session_a_csrf_token_and_access_to_the_hotel() {
    let app = TestApp::start().await;
    let (ours, theirs) = (app.build_hotel().create().await, app.build_hotel().create().await);
    let (own, other) = (ours.book(5..6).await, theirs.book(5..6).await);
    let agent = ConsoleClient::create_support_user(&app, Some(&ours)).await;
    let preview = agent.preview_action(&own, "refund", &[("amount", "10")]).await;
    let confirm = preview.fill_form(&[("step", "confirm")]);

    let anonymous = ConsoleClient::new(&app);
    for path in ["", "/history.json", "/refund"] {
        assert!(anonymous.open_booking(&own, path).await.path.starts_with("/console/sign-in"));
        assert_eq!(agent.open_booking(&other, path).await.reply.status, 404);
    }
    let unsent = anonymous.post(&preview.path, &confirm).await;
    assert!(unsent.assert_html_contains("nothing was done").path.starts_with("/console/sign-in"));
    for csrf in ["", &"0".repeat(64)] {
        assert_eq!(agent.confirm(&preview, &[("csrf", csrf)]).await.reply.status, 403);
    }
    let other_path = preview.path.replace(get_id(&own), get_id(&other));
    assert_eq!(agent.post(&other_path, &confirm).await.reply.status, 404);
    agent
        .open(&format!("/console?q={}", get_id(&other)))
        .await
        .assert_html_contains("No booking matches");
    assert!(agent.open("/console?q=test+guest").await.path.ends_with(get_id(&own)));

    for booking in [&own, &other] {
        assert_eq!(app.get_booking(booking).await["refunds"], json!([]));
    }
    app.audit().await;
}

#[tokio::test]
async fn guest_input_is_escaped_on_every_page() {
    const MARKUP: &str = "\"><i>x</i><!-- timeline -->";
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).setting("name", MARKUP).create().await;
    let booking = book_as_guest(&app, &hotel, MARKUP, "guest@example.com").await;
    app.post_command(&booking, "refunds", json!({"amount": 100, "reason": MARKUP}))
        .await
        .expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;

    let pages = [
        agent.open("/console").await,
        agent.open(&format!("/console?q=nobody{MARKUP}")).await,
        agent.open_booking(&booking, "").await,
        agent.open_booking(&booking, "/guest").await,
        agent.preview_action(&booking, "guest", &[("name", "Test Guest")]).await,
    ];

    for page in pages {
        assert!(!page.assert_html_contains(MARKUP).html.contains("<i>"), "{}", page.html);
        assert!(
            page.reply.headers["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'none'")
        );
    }
    app.audit().await;
}

#[tokio::test]
async fn signing_in_again_ends_the_browsers_earlier_session() {
    let app = TestApi::start().await;
    let mut agent = ConsoleClient::create_support_user(&app, None).await;
    let earlier = agent.clone();

    agent.sign_in("/console/sign-in", PASSWORD).await.assert_html_contains("Test Agent");

    assert!(earlier.open("/console").await.path.starts_with("/console/sign-in"));
    app.audit().await;
}

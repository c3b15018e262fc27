//! Every route of the console, in every role. The routes are read from its router.

use std::collections::BTreeSet;

use roomnight_console::Console;
use roomnight_domain::types::Role;

use super::{access_fixture::AccessFixture, *};
use crate::console::client::ConsoleClient;

const PUBLIC_ROUTE_SUFFIXES: [&str; 5] = ["/sign-in", "/sign-out", ".css", ".svg", "{*rest}"];
const CONFIG_ROUTE_PARTS: [&str; 5] =
    ["/new-hotel", "/setup", "/imports", "/calendar/", "/out-of-order"];

fn list_guarded_routes(app: &TestApp) -> BTreeSet<String> {
    let router = Console { starter: app.starter.clone(), stripe: None, temporal_ui: None }.router();
    let printed = format!("{router:?}");
    let all = printed.split('"').filter(|text| text.starts_with("/console"));
    let guarded = all.filter(|route| PUBLIC_ROUTE_SUFFIXES.iter().all(|end| !route.ends_with(end)));
    guarded.map(Into::into).collect()
}

/// Builds a GET, or a form POST if `csrf` is given. It follows no redirect.
fn build_request(app: &Client, path: &str, csrf: Option<&str>) -> Request {
    let url =
        format!("{}{path}?from={}&through={}", app.url, date_from_today(7), date_from_today(8));
    match csrf {
        None => Request::new(app.http.get(url)),
        Some(csrf) if path.ends_with("/imports") => Request::new(app.http.post(url))
            .header("Content-Type", "multipart/form-data; boundary=b")
            .body(format!(
                "--b\r\nContent-Disposition: form-data; name=\"csrf\"\r\n\r\n{csrf}\r\n--b--\r\n"
            )),
        Some(csrf) => {
            let fields = [("csrf", csrf), ("note", "seen"), ("status", "clean")];
            Request::new(app.http.post(url).form(&fields))
        }
    }
}

#[tokio::test]
async fn each_page_and_form_is_open_to_just_the_staff_that_it_should_be() {
    let app = TestApp::start().await;
    let (fixture, routes) = (AccessFixture::create(&app).await, list_guarded_routes(&app));
    assert!(routes.len() > 40, "{routes:?}");
    let runs = app.list_workflow_runs(&fixture.booking).await;
    let run_id = runs[0].handle.info().run_id.clone().unwrap();
    let (here, there) = (Some(&*fixture.hotel.code), Some(&*fixture.other_hotel.code));
    let mut failures = Vec::new();

    for (role, hotel) in
        [(Role::Admin, there), (Role::Support, None), (Role::Hotel, here), (Role::Admin, None)]
    {
        let agent = ConsoleClient::create_user(&app, role, hotel).await;
        let fields = agent.open("/console/account").await.fill_form(&[]);
        let (_, csrf) = fields.iter().find(|(name, _)| name == "csrf").unwrap();
        for (route, csrf) in routes.iter().flat_map(|it| [(it, None), (it, Some(&**csrf))]) {
            let path = fixture.fill_route(route, &run_id);
            let reply = build_request(&app, &path, csrf).header("Cookie", &agent.cookie).await;
            let description = format!("{route} as {role} of {hotel:?}, posted: {}", csrf.is_some());
            let is_config_route = CONFIG_ROUTE_PARTS.iter().any(|it| route.contains(it));
            let is_forbidden = (hotel == there && route.contains('{'))
                || (role == Role::Support && is_config_route && !route.ends_with(".csv"));
            let is_refused = matches!(reply.status, 403 | 404);
            if reply.status != 405 && (is_refused != is_forbidden || reply.status >= 500) {
                failures.push(format!("{description}: {}", reply.status));
            }
            if hotel == there {
                fixture.assert_hidden_from(&reply.body.to_string(), &description);
            }

            // An API key must not be accepted as a session.
            let key = format!("Bearer {}", app.api_key);
            let anonymous_reply =
                build_request(&app, &path, csrf).header("Authorization", &key).await;
            let sent_to = anonymous_reply.headers.get("Location").map(|it| it.to_str().unwrap());
            if reply.status != 405
                && !sent_to.is_some_and(|to| to == "/console" || to.starts_with("/console/sign-in"))
            {
                failures.push(format!("{route} with no session: {}", anonymous_reply.status));
            }
        }
        app.ledger().auth().remove_staff(&"agent@example.com".parse().unwrap()).await.unwrap();
    }
    assert!(failures.is_empty(), "{failures:#?}");
    app.audit().await;
}

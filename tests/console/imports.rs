//! File uploads to the console, as multipart forms.

use roomnight_domain::types::Role;
use serde_json::Value;

use super::client::{ConsoleClient, Page};
use crate::{imports::expand_dates, support::*};

async fn upload_file(
    app: &TestApi,
    agent: &ConsoleClient,
    form: &Page,
    changes: &[(&str, &str)],
    file: &str,
) -> Page {
    let part = |name: &str, value: &str| {
        format!("--X\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
    };
    let fields = form
        .fill_form(changes)
        .into_iter()
        .map(|(name, value)| part(&format!("\"{name}\""), &value));
    let body = fields.collect::<String>()
        + part("\"file\"; filename=\"a.csv\"", &expand_dates(file)).as_str()
        + "--X--\r\n";
    let request = Request::new(app.http.post(format!("{}{}", app.url, form.path))).body(body);
    let reply = request
        .header("Content-Type", "multipart/form-data; boundary=X")
        .header("Cookie", &agent.cookie)
        .await;
    Page { path: form.path.clone(), html: reply.body.as_str().unwrap().into(), reply }
}

#[tokio::test]
async fn a_hotel_checks_a_file_imports_it_and_downloads_its_calendar() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let agent = ConsoleClient::create_user(&app, Role::Hotel, Some(&hotel.code)).await;
    let form = agent.open(&format!("/console{}", hotel.path("/imports"))).await;
    let file = "external_ref;room_type;check_in;nights;adults;total\nA;std;{5};1;2;99,50\n";
    let [check, import] = ["check", "import"].map(|step| [("kind", "bookings"), ("step", step)]);

    let bad = upload_file(&app, &agent, &form, &import, &file.replace("99,50", "<b>")).await;
    bad.assert_text_contains("2 total \"<b>\" is not a number");
    upload_file(&app, &agent, &form, &check, file)
        .await
        .assert_text_contains("nothing has changed yet");
    let forged =
        upload_file(&app, &agent, &form, &[import[0], import[1], ("csrf", "00")], file).await;
    assert_eq!(forged.reply.status, 403);
    assert!(hotel.get_counts("std").await.is_empty());

    let done = upload_file(&app, &agent, &form, &import, file).await;

    done.assert_html_contains(r#"value="1" max="1""#)
        .assert_text_contains("New bookings 1 Already there 0 Still to be paid 99.50 EUR");
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 0, 1));
    let download = expand_dates(&format!("{}/calendar.csv?from={{5}}&through={{5}}", form.path));
    agent.open(&download).await.assert_html_contains(&expand_dates("std,flex,{5},1,,100.00"));
    app.audit().await;
}

#[tokio::test]
async fn a_guest_without_an_address_is_named_in_every_list_and_can_be_edited() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
    let agent = ConsoleClient::create_user(&app, Role::Hotel, Some(&hotel.code)).await;
    let open = async |subpath: &str| agent.open(&format!("/console{}", hotel.path(subpath))).await;
    let file = "external_ref,room_type,check_in,nights,rooms,adults,total,guest_name\n\
        A,std,{0},2,2,2,400,Ada Guest";
    let import = [("kind", "bookings"), ("step", "import")];
    upload_file(&app, &agent, &open("/imports").await, &import, file)
        .await
        .assert_text_contains("was imported");

    let booking = app.get("/bookings").await.expect_status(200)["items"][0].take();
    assert_eq!(booking["guest"], json!({"name": "Ada Guest"}));
    for page in [open("/today").await, open("/rack").await, agent.open("/console?q=guest").await] {
        assert!(
            !page.assert_text_contains("Ada Guest").to_text().contains("No name yet"),
            "{}",
            page.path
        );
    }

    let preview = agent.preview_action(&booking, "guest", &[("name", "Al Guest")]).await;
    agent.confirm(&preview, &[]).await;
    assert_eq!(app.get_booking(&booking).await["guest"], json!({"name": "Al Guest"}));

    let path = format!("/bookings/{}", get_id(&booking));
    let edit = async |guest: Value| app.patch(&path, json!({"guest": guest})).await;
    let renamed = edit(json!({"name": "Bo Guest"})).await.expect_status(200);
    assert_eq!(renamed["guest"], json!({"name": "Bo Guest"}));
    assert_eq!(get_column(&renamed["rooms"], "guest_name"), ["Bo Guest", "Bo Guest"]);
    edit(json!({"phone": "+351 000"})).await.expect_invalid_field("guest.email");
    let addressed = edit(json!({"email": "bo@example.com"})).await.expect_status(200);
    assert_eq!(addressed["guest"], json!({"name": "Bo Guest", "email": "bo@example.com"}));
    app.audit().await;
}

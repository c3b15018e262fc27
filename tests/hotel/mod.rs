//! Running a hotel from the console, and its reports.

mod daily_pages;
mod reports;
mod setup;

use roomnight_domain::types::Role;
use serde_json::Value;

use crate::{console::client::*, support::*};

/// A member of staff with the `hotel` role, for one hotel.
struct Manager {
    agent: ConsoleClient,
    hotel: String,
}

impl Manager {
    async fn sign_in(app: &TestApi, hotel: &str) -> Self {
        Self {
            agent: ConsoleClient::create_user(app, Role::Hotel, Some(hotel)).await,
            hotel: hotel.into(),
        }
    }

    async fn open(&self, subpath: &str) -> Page {
        self.agent.open(&format!("/console/hotels/{}/{subpath}", self.hotel)).await
    }

    async fn submit(&self, form: &Page, fields: &[(&str, &str)]) -> Page {
        self.agent.submit(form, &[fields, &[("step", "save")]].concat()).await
    }

    /// Opens a form, fills in `fields` and submits it twice, as a double click does.
    async fn save(&self, subpath: &str, fields: &[(&str, &str)]) -> Page {
        let form = self.open(subpath).await;
        let (first, second) = (self.submit(&form, fields).await, self.submit(&form, fields).await);
        assert_eq!(first.reply.status, second.reply.status, "{}", second.to_text());
        second
    }
}

async fn get_hotel_resource(app: &Client, hotel: &str, subpath: &str) -> Value {
    app.get(&format!("/hotels/{hotel}{subpath}")).await.expect_status(200)
}

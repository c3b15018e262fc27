//! Browser helpers for the checkout's tests.

use std::ops::Range;

use roomnight_testkit::{Hotel, Request, date_from_today, wait_until};
use serde_json::{Value, json};

use crate::session::*;

impl BrowserSession {
    pub async fn open_rooms(&self, hotel: &Hotel, nights: Range<i64>) {
        let (check_in, check_out) = (date_from_today(nights.start), date_from_today(nights.end));
        self.open(&format!(
            "/demo/rooms?hotel={}&check_in={check_in}&check_out={check_out}&adults=2",
            hotel.code
        ))
        .await;
    }

    /// Holds the first room on the page, and returns the booking.
    pub async fn hold_room(&self, hotel: &Hotel, nights: Range<i64>) -> Value {
        self.open_rooms(hotel, nights).await;
        self.click_and_wait("Hold this room").await;
        self.wait_for_text("Your room is held").await;
        let url = self.browser.current_url().await.unwrap();
        self.get_booking(&json!({"id": url.path().rsplit('/').next()})).await
    }

    pub async fn book_room(&self, hotel: &Hotel, nights: Range<i64>, button: &str) -> Value {
        let booking = self.hold_room(hotel, nights).await;
        self.click_and_wait(button).await;
        self.wait_for_text("You are booked").await;
        booking
    }

    /// Clicks, and waits for the next page, which may have the same text as this one.
    pub async fn click_and_wait(&self, button: &str) {
        let old_page = self.find_element("//body").await;
        self.click(button).await;
        wait_until(
            async || old_page.is_present().await.ok(),
            |is_present| *is_present != Some(true),
        )
        .await;
    }

    pub async fn preview_change(&self, check_out_day: i64) {
        self.set_date("check_out", &date_from_today(check_out_day)).await;
        self.click_and_wait("See the new price").await;
    }

    /// Submits the form with the 3-D Secure card, and ends on the bank's page.
    pub async fn go_to_bank(&self, button: &str) {
        self.click("Asks for 3-D Secure").await;
        self.click_and_wait(button).await;
        // If the bank is slow to ask, the site offers a link in place of sending the guest there.
        if self.wait_for_text("your bank").await.contains("go to your bank") {
            self.click_and_wait("go to your bank").await;
        }
        self.wait_for_text("is waiting for you").await;
    }

    /// Waits for the mail about `booking` whose subject starts with `prefix`, and returns its text.
    pub async fn wait_for_mail(&self, booking: &Value, prefix: &str) -> String {
        let url = format!("{}/mails", self.stack.env["ROOMNIGHT_INBOX_URL"]);
        let find_mail = async || {
            let mails = Request::new(self.http.get(&url)).await.expect_status(200);
            let mail = mails.as_array()?.iter().find(|mail| {
                let subject = mail["subject"].as_str().unwrap();
                subject.starts_with(prefix)
                    && subject.ends_with(booking["reference"].as_str().unwrap())
            })?;
            mail["text"].as_str().map(str::to_owned)
        };
        wait_until(find_mail, Option::is_some).await.unwrap()
    }

    /// Waits for all of these texts. At a phone's width too, the page must not scroll sideways.
    ///
    /// With `SCREENSHOT_DIRECTORY` set, it saves the page at both widths under `name`.
    pub async fn check_page(&self, name: &str, expected: &[&str]) -> String {
        let mut text = String::new();
        for expected in expected {
            text = self.wait_for_text(expected).await;
        }
        for (device, width) in [("phone", 375), ("desktop", 1100)] {
            let metrics =
                json!({"width": width, "height": 1150, "deviceScaleFactor": 1, "mobile": false});
            self.browser
                .cdp()
                .send_raw("Emulation.setDeviceMetricsOverride", metrics)
                .await
                .unwrap();
            let page_width = self
                .browser
                .execute("return document.documentElement.scrollWidth", [])
                .await
                .unwrap();
            assert!(page_width.json().as_i64().unwrap() <= width, "{name} overflows on a {device}");
            if let Ok(directory) = std::env::var("SCREENSHOT_DIRECTORY") {
                let path = format!("{directory}/{name}-{device}.png");
                self.browser.screenshot(path.as_ref()).await.unwrap();
            }
        }
        text
    }
}

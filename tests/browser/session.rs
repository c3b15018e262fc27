//! A browser session on a `roomnight dev` stack. It finds elements by their visible text.

use std::{ops::Deref, process::Command};

use roomnight_local_services::free_port;
use roomnight_testkit::{Client, Process, Stack, get_id, wait_until};
use serde_json::{Value, json};
use thirtyfour::prelude::*;

const CHROMIUM_FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// A browser and the stack that it uses. It dereferences to an API client with an admin key.
pub struct BrowserSession {
    // Fields are dropped in this order, so the browser quits while its driver is still running.
    pub browser: WebDriver,
    _driver: Process,
    client: Client,
    pub stack: Stack,
}

impl Deref for BrowserSession {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl BrowserSession {
    /// `flags` are for `roomnight dev`.
    pub async fn start(flags: &[&str]) -> Self {
        let stack = Stack::start(env!("CARGO_BIN_EXE_roomnight"), flags).await;
        let (client, port) = (stack.create_client(), free_port().unwrap());
        let driver = Process::spawn(
            Command::new("chromedriver").arg(format!("--port={port}")),
            &stack.log_path(),
        );
        let url = format!("http://127.0.0.1:{port}");
        wait_until(async || client.http.get(format!("{url}/status")).send().await, Result::is_ok)
            .await
            .unwrap();

        let mut chromium = DesiredCapabilities::chrome();
        // Chromium refuses to run as root with its sandbox on.
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        for flag in CHROMIUM_FLAGS.into_iter().chain(as_root) {
            chromium.add_arg(flag).unwrap();
        }
        let browser = WebDriver::new(url, chromium).await.unwrap();
        client.wait_until_ready().await;
        Self { browser, _driver: driver, client, stack }
    }

    pub async fn open(&self, path: &str) {
        self.browser.goto(format!("{}{path}", self.url)).await.unwrap();
    }

    /// Waits until the page's text contains `phrase`, and returns the whole text.
    pub async fn wait_for_text(&self, phrase: &str) -> String {
        let read = async || self.browser.find(By::Tag("body")).await?.text().await;
        wait_until(read, |text| text.as_ref().is_ok_and(|text| text.contains(phrase)))
            .await
            .unwrap()
    }

    pub async fn find_element(&self, xpath: &str) -> WebElement {
        wait_until(async || self.browser.find(By::XPath(xpath)).await, Result::is_ok).await.unwrap()
    }

    /// Clicks the first link, button or label whose text starts with `phrase`.
    pub async fn click(&self, phrase: &str) {
        let xpath = format!(
            "//*[self::a or self::button or self::label][starts-with(normalize-space(), '{phrase}')]"
        );
        self.find_element(&xpath).await.click().await.unwrap();
    }

    pub async fn fill_field(&self, label: &str, text: &str) {
        let field = self.find_field(label).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    async fn find_field(&self, label: &str) -> WebElement {
        let xpath = format!(
            "//label[starts-with(normalize-space(), '{label}')]/*[self::input or self::textarea]"
        );
        self.find_element(&xpath).await
    }

    pub async fn get_field_value(&self, label: &str) -> String {
        self.find_field(label).await.value().await.unwrap().unwrap_or_default()
    }

    pub async fn select_option(&self, label: &str, option: &str) {
        let xpath = format!(
            "//label[starts-with(normalize-space(), '{label}')]//option[starts-with(., '{option}')]"
        );
        self.find_element(&xpath).await.click().await.unwrap();
    }

    /// Sets the value directly, because the keys that a date input takes depend on the locale.
    pub async fn set_date(&self, name: &str, date: &str) {
        let field = self.find_element(&format!("//input[@name='{name}']")).await;
        let arguments = [field.to_json().unwrap(), json!(date)];
        self.browser.execute("arguments[0].value = arguments[1]", arguments).await.unwrap();
    }

    /// Fills in fields by their labels, and clicks `button`.
    pub async fn submit(&self, fields: &[(&str, &str)], button: &str) {
        for (label, text) in fields {
            self.fill_field(label, text).await;
        }
        self.click(button).await;
    }

    pub async fn open_booking(&self, booking: &Value) {
        self.open(&format!("/console/bookings/{}", get_id(booking))).await;
    }

    /// Opens the form of the console's `action` on `booking`, and submits it for a preview.
    pub async fn preview_action(&self, booking: &Value, action: &str, fields: &[(&str, &str)]) {
        self.open_booking(booking).await;
        self.click(action).await;
        self.submit(fields, "Preview").await;
    }

    /// Confirms a preview, and returns the text of the next page once it has `expected`.
    pub async fn confirm(&self, expected: &str) -> String {
        self.click("Confirm").await;
        self.wait_for_text(expected).await
    }

    /// Waits until an input has the focus, and types `keys`.
    pub async fn type_keys(&self, keys: &str) {
        wait_until(async || self.browser.find(By::Css("input:focus")).await, Result::is_ok)
            .await
            .unwrap();
        self.browser.action_chain().send_keys(keys).perform().await.unwrap();
    }

    /// Signs in by keyboard, with the credentials that `dev` generated.
    pub async fn sign_in(&self, path: &str) {
        self.open(path).await;
        self.enter_credentials().await;
        self.wait_for_text("Sign out").await;
    }

    pub async fn enter_credentials(&self) {
        let [email, password] =
            ["EMAIL", "PASSWORD"].map(|name| &self.stack.env[&format!("ROOMNIGHT_CONSOLE_{name}")]);
        self.type_keys(&format!("{email}{TAB}{password}{ENTER}")).await;
    }

    /// Ends the test. The audit must find no violation.
    pub async fn audit(self) {
        let audit = self.stack.run_command(&["audit"]).await;
        assert!(audit.status.success(), "{audit:?}");
        self.browser.quit().await.unwrap();
        self.stack.stop().await;
    }
}

pub const TAB: char = '\u{e004}';
pub const ENTER: char = '\u{e007}';

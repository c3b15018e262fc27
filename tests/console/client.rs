//! An HTTP client for the console. It keeps one cookie, follows redirects and submits forms.

use roomnight_domain::types::Role;
use roomnight_ledger::StaffMember;
use serde_json::Value;

use crate::support::*;

pub const PASSWORD: &str = "a long enough password";

#[derive(Clone)]
pub struct ConsoleClient {
    http: reqwest::Client,
    url: String,
    pub cookie: String,
}

pub struct Page {
    pub path: String,
    pub reply: Reply,
    pub html: String,
}

impl ConsoleClient {
    pub fn new(app: &Client) -> Self {
        Self { http: app.http.clone(), url: app.url.clone(), cookie: String::new() }
    }

    /// Creates the user `agent@example.com` and signs in. A `hotel` of `None` means every hotel.
    pub async fn create_support_user(app: &TestApi, hotel: Option<&Hotel>) -> Self {
        Self::create_user(app, Role::Support, hotel.map(|hotel| hotel.code.as_str())).await
    }

    pub async fn create_user(app: &TestApi, role: Role, hotel: Option<&str>) -> Self {
        let member = StaffMember {
            email: "agent@example.com".parse().unwrap(),
            name: "Test Agent".parse().unwrap(),
            role,
            hotels: hotel.map(|hotel| vec![hotel.parse().unwrap()]),
        };
        app.ledger().auth().add_staff(&member, &PASSWORD.parse().unwrap()).await.unwrap();
        let mut agent = Self::new(app);
        assert_eq!(agent.sign_in("/console", PASSWORD).await.path, "/console");
        agent
    }

    /// Requests `path`, and submits the sign-in form to which it is redirected.
    pub async fn sign_in(&mut self, path: &str, password: &str) -> Page {
        let form = self.send_request(path, None).await;
        let fields = form.fill_form(&[("email", " Agent@Example.com"), ("password", password)]);
        self.send_request("/console/sign-in", Some(&fields)).await
    }

    pub async fn open(&self, path: &str) -> Page {
        self.clone().send_request(path, None).await
    }

    pub async fn post(&self, path: &str, fields: &[(String, String)]) -> Page {
        self.clone().send_request(path, Some(fields)).await
    }

    /// `subpath` is empty, or a path such as `/refund`.
    pub async fn open_booking(&self, booking: &Value, subpath: &str) -> Page {
        self.open(&format!("/console/bookings/{}{subpath}", get_id(booking))).await
    }

    pub async fn submit(&self, form: &Page, fields: &[(&str, &str)]) -> Page {
        self.post(&form.path, &form.fill_form(fields)).await
    }

    pub async fn preview_action(
        &self,
        booking: &Value,
        action: &str,
        fields: &[(&str, &str)],
    ) -> Page {
        let form = self.open_booking(booking, &format!("/{action}")).await;
        self.submit(
            &form,
            &[fields, &[("reason", "Asked on the phone"), ("step", "preview")]].concat(),
        )
        .await
    }

    /// Submits the confirmation twice concurrently, as a double click does.
    pub async fn confirm(&self, preview: &Page, fields: &[(&str, &str)]) -> Page {
        let fields = [fields, &[("step", "confirm")]].concat();
        let (first, second) =
            tokio::join!(self.submit(preview, &fields), self.submit(preview, &fields));
        assert_eq!(first.reply.status, second.reply.status);
        second
    }

    async fn send_request(&mut self, path: &str, mut form: Option<&[(String, String)]>) -> Page {
        let mut path = path.to_owned();
        loop {
            let url = format!("{}{path}", self.url);
            let request = match form.take() {
                Some(form) => self.http.post(url).form(form),
                None => self.http.get(url),
            };
            let reply = Request::new(request).header("Cookie", &self.cookie).await;
            let header = |name| reply.headers.get(name).map(|value| value.to_str().unwrap());
            if let Some(cookie) = header("Set-Cookie") {
                self.cookie = cookie.split(';').next().unwrap().into();
            }
            match header("Location") {
                Some(next) => path = next.into(),
                None => {
                    return Page {
                        path,
                        html: reply.body.as_str().unwrap_or_default().into(),
                        reply,
                    };
                }
            }
        }
    }
}

impl Page {
    #[track_caller]
    pub fn assert_html_contains(&self, text: &str) -> &Self {
        assert!(unescape_html(&self.html).contains(text), "no {text:?} in {}", self.html);
        self
    }

    /// Returns the `href` of the first link whose text starts with `phrase`.
    #[track_caller]
    pub fn find_link(&self, phrase: &str) -> String {
        let link = self.html.split("<a ").skip(1).find(|it| {
            it.split_once("</a>").is_some_and(|(link, _)| link.contains(&format!(">{phrase}")))
        });
        let link = link.unwrap_or_else(|| panic!("no link {phrase:?} in {}", self.html));
        get_attribute(&format!(" {link}"), "href").unwrap()
    }

    /// Returns the page's text without its markup.
    pub fn to_text(&self) -> String {
        let pieces = self.html.split('<').filter_map(|it| Some(it.split_once('>')?.1));
        unescape_html(&pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    }

    #[track_caller]
    pub fn assert_text_contains(&self, phrase: &str) -> &Self {
        assert!(self.to_text().contains(phrase), "no {phrase:?} in {}", self.to_text());
        self
    }

    /// Returns the form fields that a browser would submit, with `changes` applied.
    pub fn fill_form(&self, changes: &[(&str, &str)]) -> Vec<(String, String)> {
        let main = self.html.split_once("<main").unwrap().1;
        let inputs = main.split('<').enumerate().filter_map(|(index, element)| {
            let (tag, text) = element.split_once('>')?;
            let value = match tag.split(' ').next()? {
                "input" if tag.contains("\"checkbox\"") && !tag.ends_with(" checked") => None,
                "input" => get_attribute(tag, "value"),
                "textarea" => Some(unescape_html(text)),
                "select" => {
                    let rest = main.split('<').skip(index + 1);
                    let mut options = rest.take_while(|it| !it.starts_with("/select"));
                    let first = options.clone().next()?;
                    get_attribute(
                        options.find(|it| it.contains(" selected>")).unwrap_or(first),
                        "value",
                    )
                }
                _ => None,
            };
            Some((get_attribute(tag, "name")?, value?))
        });
        let kept = inputs.filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        kept.chain(changes.iter().map(|&(name, value)| (name.into(), value.into()))).collect()
    }
}

pub fn get_attribute(tag: &str, name: &str) -> Option<String> {
    Some(unescape_html(tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0))
}

fn unescape_html(html: &str) -> String {
    let entities =
        [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#38;", "&")];
    entities.iter().fold(html.into(), |text, (entity, plain)| text.replace(entity, plain))
}

pub async fn book_as_guest(app: &TestApp, hotel: &Hotel, name: &str, email: &str) -> Value {
    let quote = hotel.quote(5..6).await;
    let request = json!({"quote_id": get_id(&quote), "guest": {"name": name, "email": email}, "payment_method": "pm_card_visa"});
    app.post("/bookings", request)
        .idempotency_key(&format!("key-{}", get_id(&quote)))
        .prefer_wait(60)
        .await
        .expect_status(201)
}

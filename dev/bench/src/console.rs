//! A console client, signed in as the admin that `roomnight dev` creates.

use roomnight_testkit::{Client, Reply, Request, Stack};

pub struct Console {
    client: Client,
    cookie: String,
}

impl Console {
    pub async fn sign_in(stack: &Stack) -> Self {
        let cookie = |reply: &Reply| {
            reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
        };
        let client = stack.create_client();
        let url = format!("{}/console/sign-in", client.url);
        let page = Request::new(client.http.get(&url)).await;
        let (_, csrf) = page.body.as_str().unwrap().split_once("name=\"csrf\" value=\"").unwrap();
        let form = [
            ("csrf", csrf.split('"').next().unwrap()),
            ("email", &stack.env["ROOMNIGHT_CONSOLE_EMAIL"]),
            ("password", &stack.env["ROOMNIGHT_CONSOLE_PASSWORD"]),
        ];
        let request = Request::new(client.http.post(url).form(&form));
        Self { cookie: cookie(&request.header("Cookie", &cookie(&page)).await), client }
    }

    /// Builds a GET request for `path`, which is relative to `/console`.
    pub fn get_page(&self, path: &str) -> Request {
        let url = format!("{}/console{path}", self.client.url);
        Request::new(self.client.http.get(url)).header("Cookie", &self.cookie)
    }
}

//! The OpenAPI document, and how each endpoint in it handles a malformed request.

use reqwest::Method;
use roomnight_domain::types::{BookingId, HotelId, Timestamp};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

const MIB: usize = 1 << 20;

async fn get_document(app: &Client) -> Value {
    Request::new(app.http.get(format!("{}/openapi.json", app.url))).await.expect_status(200)
}

fn list_references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(list_references).collect(),
        Value::Object(fields) => {
            fields.values().flat_map(list_references).chain(value["$ref"].as_str()).collect()
        }
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn the_document_has_no_undefined_reference_and_can_be_browsed() {
    let app = TestApi::start().await;

    let document = get_document(&app).await;

    for reference in list_references(&document) {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference} is not defined");
    }
    Request::new(app.http.get(format!("{}/docs/", app.url))).await.expect_status(200);
    app.get("/nothing").await.expect_problem(404, "NOT_FOUND");
    app.delete("/hotels").await.expect_problem(405, "METHOD_NOT_ALLOWED");
    app.audit().await;
}

/// After a change to the API, run this with `INSTA_UPDATE=always` and review the difference.
#[tokio::test]
async fn the_document_matches_its_snapshot() {
    let app = TestApi::start().await;

    insta::assert_snapshot!("document", format!("{:#}", get_document(&app).await), "/openapi.json");

    app.audit().await;
}

/// One operation of the document.
struct Endpoint<'a> {
    app: &'a Client,
    method: Method,
    template: &'a str,
    specification: &'a Value,
}

impl Endpoint<'_> {
    /// Returns the path with each parameter set to `bad`, or else to a well-formed unknown id.
    fn build_path(&self, bad: Option<&str>) -> String {
        let unknown = BookingId::new(HotelId(999), Timestamp::now()).to_string();
        let (mut path, mut parent) = (String::new(), "");
        for segment in self.template.split('/').skip(2) {
            let prefix = match parent {
                "operations" => "op_",
                "cases" => "cs_",
                "waitlist" => "wl_",
                "webhook-endpoints" => "we_",
                "refunds" => "rf_",
                _ => "bk_",
            };
            let well_formed = match segment {
                "{from}" => "EUR".into(),
                "{to}" => "USD".into(),
                _ => unknown.replace("bk_", prefix),
            };
            let value = bad.map_or(well_formed, str::to_owned);
            path = format!("{path}/{}", if segment.starts_with('{') { &value } else { segment });
            parent = segment;
        }
        path
    }

    fn build_request(&self) -> Request {
        self.app.request(self.method.clone(), &self.build_path(None))
    }

    fn has_parameter(&self, field: &str, value: &str) -> bool {
        self.specification["parameters"].as_array().into_iter().flatten().any(|p| p[field] == value)
    }

    /// Asserts that `request` gets this problem, and that the document lists it.
    async fn expect_documented_problem(&self, request: Request, status: u16, code: &str) -> Value {
        let (reply, name) = (request.await, format!("{} {}", self.method, self.template));
        assert_eq!(reply.status, status, "{name}: {}", reply.body);
        let documented =
            self.specification["responses"][status.to_string()]["description"].to_string();
        assert!(documented.contains(code), "{name} does not document {code}");
        reply.expect_problem(status, code)
    }

    async fn check_malformed_requests(&self) {
        for key in ["", "Bearer rn_unknown", "Basic eDp5"] {
            self.expect_documented_problem(
                self.build_request().header("Authorization", key),
                401,
                "UNAUTHENTICATED",
            )
            .await;
        }
        let long = "x".repeat(256);
        let request = self.build_request().header("Roomnight-Actor", &long);
        self.expect_documented_problem(request, 400, "MALFORMED_REQUEST").await;
        if self.has_parameter("name", "Idempotency-Key") {
            self.expect_documented_problem(
                self.build_request().idempotency_key(""),
                400,
                "IDEMPOTENCY_KEY_REQUIRED",
            )
            .await;
            self.expect_documented_problem(
                self.build_request().idempotency_key(&long),
                400,
                "MALFORMED_REQUEST",
            )
            .await;
        }
        for bad in ["a%00b", "%ff", "bk_%C3%A9", &long].map(Some) {
            let request = self.app.request(self.method.clone(), &self.build_path(bad));
            match self.method {
                _ if !self.has_parameter("in", "path") => {}
                Method::PUT => {
                    drop(self.expect_documented_problem(request, 422, "INVALID_REQUEST").await)
                }
                _ => drop(self.expect_documented_problem(request, 404, "NOT_FOUND").await),
            }
        }
        if self.has_parameter("in", "query") {
            let request = self
                .app
                .request(self.method.clone(), &format!("{}?colour=red", self.build_path(None)));
            let problem = self.expect_documented_problem(request, 422, "INVALID_REQUEST").await;
            assert_eq!(problem["errors"][0]["field"], "colour");
        } else if matches!(self.method, Method::GET | Method::DELETE) {
            self.expect_documented_problem(self.build_request(), 404, "NOT_FOUND").await;
        }
        if !matches!(self.method, Method::GET | Method::DELETE) {
            self.check_malformed_bodies().await;
        }
    }

    async fn check_malformed_bodies(&self) {
        let is_bulk = (self.method == Method::PATCH && self.template.starts_with("/v1/hotels"))
            || ["/imports/", "/batches", "/ota"].iter().any(|part| self.template.contains(part));
        let limit = if is_bulk { 20 * MIB } else { MIB };
        self.expect_documented_problem(
            self.build_request().body(vec![b' '; limit + 1]),
            413,
            "TOO_LARGE",
        )
        .await;
        let content = self.specification["requestBody"]["content"].as_object();
        if content.is_some_and(|kinds| !kinds.contains_key("application/json")) {
            return;
        }
        for body in [&b"{"[..], b"[]", b"null", b"{} {", b"\xff\0", b"a=1"] {
            let reply = self.build_request().body(body);
            self.expect_documented_problem(reply, 400, "MALFORMED_REQUEST").await;
        }
        let unknown = self.build_request().json(&json!({"colour": "red"}));
        let problem = self.expect_documented_problem(unknown, 422, "INVALID_REQUEST").await;
        assert_eq!(problem["errors"][0]["field"], "colour");
    }
}

#[tokio::test]
async fn every_endpoint_rejects_a_malformed_request_as_documented() {
    let app = TestApi::start().await;
    let document = get_document(&app).await;
    let mut checked = 0;

    for (template, methods) in document["paths"].as_object().unwrap() {
        let methods = methods.as_object().unwrap().iter();
        for (method, specification) in methods.filter(|(_, method)| method["security"].is_null()) {
            let method = method.to_uppercase().parse().unwrap();
            Endpoint { app: &app, method, template, specification }
                .check_malformed_requests()
                .await;
            checked += 1;
        }
    }

    assert!(checked >= 30, "only {checked} endpoints are documented");
    app.audit().await;
}

#[tokio::test]
async fn an_oversized_content_length_is_rejected_before_the_body_is_read() {
    let app = TestApi::start().await;
    for headers in ["Content-Length: 1000000000", "Content-Length: 2000000\r\nExpect: 100-continue"]
    {
        let mut socket = TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
        let key = format!("Authorization: Bearer {}", app.api_key);
        let head = format!("POST /v1/quotes HTTP/1.1\r\nHost: x\r\n{key}\r\n{headers}\r\n\r\n");
        socket.write_all(head.as_bytes()).await.unwrap();

        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();

        assert_eq!(str::from_utf8(&status), Ok("HTTP/1.1 413"));
    }
    app.audit().await;
}

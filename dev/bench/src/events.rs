//! The throughput of the event feed, webhooks and mail, and their effect on checkouts.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use axum::{Router, routing::post};
use clap::Args;
use roomnight_testkit::{Client, Process, Request, Stack, get_id};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tokio::net::TcpListener;

use crate::load::{HotelFixture, assert_audit_passes};

#[derive(Args)]
pub struct Options {
    /// The number of checkouts in each measurement
    #[arg(long, default_value_t = 2000)]
    checkouts: usize,
}

static RECEIVED: AtomicUsize = AtomicUsize::new(0);

pub async fn run(stack: &Stack, smtp_url: &str, Options { checkouts }: Options) {
    let (receiver, client) = (start_receiver().await, stack.create_client());
    let mut database = PgConnection::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    let server = start_server(stack, None).await;
    let market = HotelFixture::create(stack).await;
    let measure_checkouts = async |name: &str| {
        let _warm_up = market.time_checkouts(32, checkouts / 5).await;
        let median_ms = market.time_checkouts(1, checkouts / 10).await.median_ms();
        let rate = market.time_checkouts(32, checkouts).await.per_second();
        println!("{name:<32}{median_ms:>13.1} ms{rate:>26.0}");
    };
    let subscribe = async |path: &str| {
        let endpoint =
            client.post("/webhook-endpoints", json!({"url": format!("{receiver}/{path}")}));
        format!("/webhook-endpoints/{}", get_id(&endpoint.await.expect_status(201)))
    };
    let mut count_pending = async |query: &'static str| -> usize {
        let count: i64 = sqlx::query_scalar(query).fetch_one(&mut database).await.unwrap();
        count.try_into().unwrap()
    };
    let mails = "SELECT count(*) FROM mails WHERE kind <> 'reminder'";
    let deliveries = "SELECT count(*) FROM webhook_deliveries WHERE next_attempt_at IS NOT NULL
        AND endpoint_id IN (SELECT id FROM webhook_endpoints)";

    println!("{:<32}median, 1 client   checkouts/s, 32 clients", "");
    measure_checkouts("nobody listens").await;
    let hanging_endpoint = subscribe("hang").await;
    measure_checkouts("an endpoint that hangs").await;
    client.delete(&hanging_endpoint).await.expect_status(200);
    let working_endpoint = subscribe("take").await;
    measure_checkouts("an endpoint for every event").await;
    wait_until_drained(async || count_pending(deliveries).await).await;

    let replay = client.post(&format!("{working_endpoint}/replay"), json!({"status": "delivered"}));
    let (before, start) = (RECEIVED.load(Relaxed), Instant::now());
    let replayed = replay.await.expect_status(200)["replayed"].as_u64().unwrap() as usize;
    wait_until_drained(async || (before + replayed).saturating_sub(RECEIVED.load(Relaxed))).await;
    let webhooks = format_rate(replayed, start);
    client.delete(&working_endpoint).await.expect_status(200);
    let feed = read_feed(&client).await;

    assert!(server.stop().await);
    let (backlog, start) = (count_pending(mails).await, Instant::now());
    let server = start_server(stack, Some(smtp_url)).await;
    wait_until_drained(async || count_pending(mails).await).await;
    let mail = format_rate(backlog, start);
    let inbox = client.http.get(format!("{}/mails", stack.env["ROOMNIGHT_INBOX_URL"]));
    assert_eq!(Request::new(inbox).await.expect_status(200)[0]["number"], backlog);
    measure_checkouts("mail").await;

    assert!(server.stop().await);
    let server = start_server(stack, None).await;
    measure_checkouts("nobody listens, again").await;

    println!("the feed, one reader: {feed}\nwebhooks, one endpoint: {webhooks}\nmail: {mail}");
    assert!(server.stop().await);
    assert_audit_passes(stack).await;
}

async fn start_server(stack: &Stack, smtp_url: Option<&str>) -> Process {
    let mail = smtp_url.into_iter().flat_map(|url| ["--smtp-url", url]);
    stack.spawn_server(&Vec::from_iter(mail.chain(["--webhook-networks", "127.0.0.1/32"]))).await
}

/// Starts a webhook receiver that counts the posts to `/take` and never responds to `/hang`.
/// Returns its URL.
async fn start_receiver() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = Router::new()
        .route("/take", post(async |_body: String| _ = RECEIVED.fetch_add(1, Relaxed)))
        .route("/hang", post(std::future::pending::<()>));
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn read_feed(client: &Client) -> String {
    let (start, mut count, mut after) = (Instant::now(), 0, String::new());
    loop {
        let page = client.get(&format!("/events?limit=500{after}")).await.expect_status(200);
        count += page["items"].as_array().unwrap().len();
        let Value::String(next) = &page["next"] else { return format_rate(count, start) };
        after = format!("&after={next}");
    }
}

async fn wait_until_drained(mut count_pending: impl AsyncFnMut() -> usize) {
    let start = Instant::now();
    while count_pending().await > 0 {
        assert!(
            start.elapsed() < Duration::from_mins(10),
            "the queue did not drain within 10 minutes"
        );
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn format_rate(count: usize, start: Instant) -> String {
    format!("{:.0} a second, over {count}", count as f64 / start.elapsed().as_secs_f64())
}

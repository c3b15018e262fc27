//! Measures search's maximum throughput. The client shares the server's cores, so it only writes
//! prepared requests and finds the end of each response.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use roomnight_testkit::Client;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
};

use super::queries::SearchQuery;
use crate::load::Timings;

const CONNECTIONS: usize = 64;

pub async fn run(client: &Client, queries: &[SearchQuery], duration: Duration) -> Timings {
    let (host, key) = (client.url.trim_prefix("http://"), &client.api_key);
    let request = |SearchQuery { path, .. }: &SearchQuery| {
        format!("GET /v1{path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {key}\r\n\r\n")
    };
    let requests: Arc<[String]> = queries.iter().map(request).collect();
    let (mut connections, start) = (JoinSet::new(), Instant::now());
    for first in 0..CONNECTIONS {
        let (mut stream, requests) = (TcpStream::connect(host).await.unwrap(), requests.clone());
        stream.set_nodelay(true).unwrap();
        connections.spawn(async move {
            let (mut times, mut response) = (Vec::new(), Vec::with_capacity(1 << 16));
            let own_requests = requests.iter().skip(first).step_by(CONNECTIONS).cycle();
            for request in own_requests.take_while(|_| start.elapsed() < duration) {
                let sent = Instant::now();
                stream.write_all(request.as_bytes()).await.unwrap();
                response.clear();
                while !is_complete_response(&response) {
                    assert!(
                        stream.read_buf(&mut response).await.unwrap() > 0,
                        "the server closed the connection"
                    );
                }
                times.push(sent.elapsed());
            }
            times
        });
    }
    Timings::new(connections.join_all().await.concat(), start.elapsed())
}

fn is_complete_response(bytes: &[u8]) -> bool {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut response = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(head) = response.parse(bytes).unwrap() else { return false };
    assert_eq!(response.code, Some(200), "{}", String::from_utf8_lossy(bytes));
    let length = response.headers.iter().find(|header| header.name == "content-length").unwrap();
    bytes.len() == head + str::from_utf8(length.value).unwrap().parse::<usize>().unwrap()
}

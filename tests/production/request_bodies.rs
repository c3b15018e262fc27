//! Request bodies are read only for authorized callers, and count as the bytes that were read.

use std::time::Duration;

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use roomnight_domain::types::Role;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::*;
use crate::console::client::ConsoleClient;

const MIB: usize = 1 << 20;
const CHUNKED: &str = "Transfer-Encoding: chunked";
const WEBHOOKS: &str = "POST /v1/provider/webhooks";
const SIGN_IN: &str = "POST /console/sign-in";

/// Sends a request's line and headers, and none of its body.
async fn send_head(app: &Client, request_line: &str, headers: &[&str]) -> TcpStream {
    let mut socket = TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    let head = format!("{request_line} HTTP/1.1\r\nHost: x\r\n{}\r\n\r\n", headers.join("\r\n"));
    socket.write_all(head.as_bytes()).await.unwrap();
    socket
}

async fn send_chunk(socket: &mut TcpStream, byte_count: usize) {
    let chunk = format!("{byte_count:x}\r\n{}\r\n", " ".repeat(byte_count));
    socket.write_all(chunk.as_bytes()).await.unwrap();
}

/// The timeout here is shorter than the server's timeout for a body that does not arrive.
async fn read_status(socket: &mut TcpStream) -> u16 {
    let mut start = [0; "HTTP/1.1 200".len()];
    timeout(Duration::from_secs(30), socket.read_exact(&mut start)).await.unwrap().unwrap();
    str::from_utf8(&start["HTTP/1.1 ".len()..]).unwrap().parse().unwrap()
}

fn format_authorization(client: &Client) -> String {
    format!("Authorization: Bearer {}", client.api_key)
}

#[tokio::test]
async fn anonymous_requests_that_never_send_their_bodies_affect_no_other() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let declared_length = format!("Content-Length: {}", 25 * MIB);
    let mut sockets = Vec::new();
    for request_line in [WEBHOOKS, SIGN_IN, "POST /v1/quotes"].repeat(20) {
        sockets.push(send_head(&app, request_line, &[&declared_length]).await);
    }

    hotel.book(5..6).await;

    ConsoleClient::create_support_user(&app, None).await;
    for request_line in [WEBHOOKS, SIGN_IN] {
        let mut socket = send_head(&app, request_line, &[CHUNKED]).await;
        send_chunk(&mut socket, 257 << 10).await;
        assert_eq!(read_status(&mut socket).await, 413, "{request_line}");
    }
    app.audit().await;
}

#[tokio::test]
async fn an_upload_that_is_not_allowed_is_refused_before_its_body_arrives() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let website = app.create_client("website", Role::Booking, None).await;
    let other_hotel = app.create_client("other", Role::Hotel, Some("other")).await;
    let routes = [
        ("POST", "/imports/calendar"),
        ("POST", "/imports/bookings"),
        ("POST", "/sync/batches"),
        ("POST", "/sync/ota"),
        ("PATCH", "/rates"),
        ("PATCH", "/inventory"),
    ];

    for client in [&website, &other_hotel] {
        for (method, path) in routes {
            let request_line = format!("{method} /v1{}", hotel.path(path));
            let headers = [CHUNKED, &format_authorization(client)];
            let mut socket = send_head(&app, &request_line, &headers).await;
            assert_eq!(read_status(&mut socket).await, 403, "{request_line}");
        }
    }
    let cookie = format!("Cookie: {}", ConsoleClient::create_support_user(&app, None).await.cookie);
    let headers = [CHUNKED, &cookie, "Content-Type: multipart/form-data; boundary=X"];
    let request_line = format!("POST /console{}", hotel.path("/imports"));
    assert_eq!(read_status(&mut send_head(&app, &request_line, &headers).await).await, 403);

    // A client that reads only after it has sent everything still gets the response.
    let request_line = format!("POST /v1{}", hotel.path("/imports/bookings"));
    let headers = [CHUNKED, &format_authorization(&website)];
    let mut socket = send_head(&app, &request_line, &headers).await;
    send_chunk(&mut socket, 19 * MIB).await;
    assert_eq!(read_status(&mut socket).await, 403);
    app.audit().await;
}

#[tokio::test]
async fn chunked_uploads_share_a_memory_budget_that_small_requests_do_not_need() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let request_line = format!("PATCH /v1{}", hotel.path("/rates"));
    let start_upload = async || {
        let headers = [CHUNKED, &format_authorization(&app)];
        let mut socket = send_head(&app, &request_line, &headers).await;
        send_chunk(&mut socket, 19 * MIB).await;
        socket
    };

    // 266 MiB in all, and none of the bodies ends.
    let mut sockets = join_all((0..14).map(|_| start_upload())).await;

    let mut statuses: FuturesUnordered<_> = sockets.iter_mut().map(read_status).collect();
    assert_eq!(statuses.next().await, Some(503));
    hotel.hold(5..6).await;
    drop(statuses);
    drop(sockets);
    let upload_whole_body = async || {
        let mut socket = start_upload().await;
        send_chunk(&mut socket, 0).await;
        read_status(&mut socket).await
    };
    // The body is blank, so 422 shows that it was read.
    wait_until(upload_whole_body, |status| *status == 422).await;
    app.audit().await;
}

//! The accept loop. It replaces `axum::serve`, which has no connection limit and no idle timeout.

use std::{pin::Pin, sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::middleware;

const MAX_CONNECTIONS: u32 = 10_000;
/// Longer than the idle timeouts of proxies and clients, so that they close the connection first.
const IDLE_TIMEOUT: Duration = Duration::from_mins(11);
const LINGER_TIMEOUT: Duration = Duration::from_secs(10);

/// Serves until `stop` is cancelled, then lets the requests in flight finish.
pub async fn serve(router: Router, mut listener: TcpListener, stop: CancellationToken) {
    let (router, semaphore) =
        (middleware::add_middleware(router), Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)));
    let accept = async {
        while let Ok(permit) = semaphore.clone().acquire_owned().await {
            let (stream, _) = Listener::accept(&mut listener).await;
            let connection = serve_connection(stream, router.clone(), stop.child_token());
            tokio::spawn(async move { (connection.await, permit) });
        }
    };
    stop.run_until_cancelled(accept).await;
    drop(listener);
    let _all_permits = semaphore.acquire_many(MAX_CONNECTIONS).await;
}

/// Serves one connection. Errors are ignored: they come from the client and affect only it.
async fn serve_connection(mut stream: TcpStream, router: Router, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router));
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        Pin::new(&mut connection).graceful_shutdown();
        let _ = connection.await;
        return;
    }
    drop(connection);
    // Closing a socket with unread input resets the connection, so a client that is still sending a
    // rejected body would lose the response. Discard the input for up to `LINGER_TIMEOUT` first.
    let discard_input = async {
        stream.shutdown().await?;
        io::copy(&mut stream, &mut io::sink()).await
    };
    stop.run_until_cancelled(timeout(LINGER_TIMEOUT, discard_input)).await;
}

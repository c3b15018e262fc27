//! Finding and waiting for free ports on the loopback interface.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use backon::{ConstantBuilder, Retryable};

/// Lies below the kernel's ephemeral port range, so that an outgoing connection cannot take a
/// server's port while that server is down.
const CANDIDATE_PORTS: Range<u16> = 20_000..32_000;

/// Returns a port on 127.0.0.1 that nothing listens on. Successive calls return different ports.
pub fn free_port() -> Result<u16> {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(rand::random()));
    let count = CANDIDATE_PORTS.end - CANDIDATE_PORTS.start;
    (0..count)
        .map(|_| CANDIDATE_PORTS.start + NEXT.fetch_add(1, Ordering::Relaxed) % count)
        .find(|&port| ensure_free(port).is_ok())
        .with_context(|| format!("no port in {CANDIDATE_PORTS:?} is free"))
}

pub fn ensure_free(port: u16) -> Result<()> {
    TcpListener::bind(get_loopback_address(port))
        .with_context(|| format!("cannot listen on port {port}"))?;
    Ok(())
}

/// Waits about 2 s for `port` to become free, because a killed server releases its lock before its
/// port.
pub async fn wait_until_free(port: u16) -> Result<()> {
    let backoff = ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_max_times(100);
    (|| std::future::ready(ensure_free(port))).retry(backoff).await
}

pub fn get_loopback_address(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

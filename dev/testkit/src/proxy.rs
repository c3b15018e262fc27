//! A TCP proxy on loopback that injects network faults.

use std::{net::SocketAddr, pin::pin};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};

/// It stops, and closes its connections, when it is dropped.
pub struct TcpProxy {
    address: SocketAddr,
    state: watch::Sender<State>,
}

#[derive(Clone, Copy)]
struct State {
    target: SocketAddr,
    is_partitioned: bool,
    /// A connection is silent once this has changed since it was accepted.
    silence_count: u32,
    /// Connections that were accepted at a lower `silence_count` are closed.
    closed_before: u32,
}

impl TcpProxy {
    /// `target` is a loopback address and a port.
    pub async fn start(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (state, mut receiver) = watch::channel(State {
            target: parse_loopback_address(target),
            is_partitioned: false,
            silence_count: 0,
            closed_before: 0,
        });
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    accepted = listener.accept() => {
                        tokio::spawn(forward_connection(accepted.unwrap().0, receiver.clone()));
                    }
                    change = receiver.changed() => if change.is_err() { return },
                }
            }
        });
        Self { address, state }
    }

    /// A proxy to the host and port of `url`, and the same URL through that proxy.
    pub async fn start_for_url(url: &str) -> (Self, String) {
        let mut url: reqwest::Url = url.parse().unwrap();
        let target = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap());
        let proxy = Self::start(&target).await;
        url.set_port(Some(proxy.address.port())).unwrap();
        (proxy, url.into())
    }

    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// During a partition no connection, old or new, carries data. Afterwards, what was sent in the
    /// meantime arrives, as TCP would retransmit it.
    pub fn set_partitioned(&self, is_partitioned: bool) {
        self.state.send_modify(|state| state.is_partitioned = is_partitioned);
    }

    /// The connections that are open now stay open at both ends, and never carry data again. New
    /// connections work.
    pub fn silence_connections(&self) {
        self.state.send_modify(|state| state.silence_count += 1);
    }

    pub fn close_silent_connections(&self) {
        self.state.send_modify(|state| state.closed_before = state.silence_count);
    }

    /// Closes every connection. New ones go to `target`.
    pub fn switch_target(&self, target: &str) {
        self.state.send_modify(|state| state.target = parse_loopback_address(target));
        self.silence_connections();
        self.close_silent_connections();
    }
}

fn parse_loopback_address(text: &str) -> SocketAddr {
    let address: SocketAddr = text.parse().unwrap();
    assert!(address.ip().is_loopback(), "the proxy's target {address} is not on loopback");
    address
}

async fn forward_connection(mut client: TcpStream, mut receiver: watch::Receiver<State>) {
    let initial = *receiver.borrow();
    let mut copy = pin!(async {
        let mut server = TcpStream::connect(initial.target).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        copy_bidirectional(&mut client, &mut server).await
    });
    loop {
        let state = *receiver.borrow_and_update();
        if initial.silence_count < state.closed_before {
            return;
        }
        let is_forwarding = !state.is_partitioned && state.silence_count == initial.silence_count;
        tokio::select! {
            biased;
            change = receiver.changed() => if change.is_err() { return },
            _ = &mut copy, if is_forwarding => return,
        }
    }
}

//! The inbox's SMTP server. `mailin` implements the protocol.

use std::{io, mem, net::IpAddr};

use mailin::{Action, Handler, Response, SessionBuilder, response};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::MailStore;

const MAX_BYTES_PER_CONNECTION: u64 = 16 << 20;

pub async fn serve(listener: TcpListener, mails: MailStore) {
    while let Ok((stream, peer)) = listener.accept().await {
        let handler = SmtpHandler { mails: mails.clone(), ..SmtpHandler::default() };
        tokio::spawn(serve_connection(stream, peer.ip(), handler));
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    peer: IpAddr,
    handler: SmtpHandler,
) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut reader = BufReader::new(reader.take(MAX_BYTES_PER_CONNECTION));
    let mut session = SessionBuilder::new("localhost").build(peer, handler);
    let (mut reply, mut line) = (session.greeting(), Vec::new());
    loop {
        if reply.action != Action::NoReply {
            writer.write_all(&reply.buffer()?).await?;
        }
        line.clear();
        if reply.action == Action::Close || reader.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        reply = session.process(&line);
    }
}

#[derive(Default)]
struct SmtpHandler {
    mails: MailStore,
    client_name: String,
    to: Vec<String>,
    source: Vec<u8>,
}

impl Handler for SmtpHandler {
    fn rcpt(&mut self, to: &str) -> Response {
        if to.starts_with("bounce@") {
            return Response::custom(550, format!("There is no mailbox for {to}"));
        }
        response::OK
    }

    fn data_start(&mut self, domain: &str, _from: &str, _8bit: bool, to: &[String]) -> Response {
        (self.client_name, self.to) = (domain.into(), to.to_vec());
        response::OK
    }

    fn data(&mut self, line: &[u8]) -> io::Result<()> {
        self.source.extend(line);
        Ok(())
    }

    fn data_end(&mut self) -> Response {
        let (to, source) = (mem::take(&mut self.to), mem::take(&mut self.source));
        let added = self.mails.add(self.client_name.clone(), to, &source);
        added.map_or(response::TRANSACTION_FAILED, |()| response::OK)
    }
}

//! An SMTP server that stores mail instead of relaying it, and a web page that lists that mail.

mod pages;
mod smtp;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use mailparse::{MailHeaderMap, MailParseError};
use serde::Serialize;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::Url;

const MAX_STORED_MAILS: usize = 200;

/// A running inbox. It keeps the latest mails in memory, and stops when dropped. It rejects mail
/// for `bounce@`, and does not support SMTPUTF8.
pub struct Inbox {
    pub smtp_url: Url,
    pub url: Url,
    mails: MailStore,
    servers: JoinSet<()>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Mail {
    /// The sequence number since the inbox started, from 1.
    pub number: usize,
    /// The name that the client gave in its EHLO command.
    pub client_name: String,
    /// The recipients in the SMTP envelope.
    pub to: Vec<String>,
    pub subject: String,
    pub text: String,
    pub calendar: Option<String>,
    pub source: String,
}

#[derive(Clone, Default)]
struct MailStore(Arc<Mutex<VecDeque<Mail>>>);

impl Inbox {
    /// Listens for SMTP on `smtp` and for HTTP on `web`. Port 0 selects a free port.
    pub async fn start(smtp: SocketAddr, web: SocketAddr) -> Result<Self> {
        let listen = async |address| {
            let listener = TcpListener::bind(address).await;
            listener.with_context(|| format!("the inbox cannot listen on {address}"))
        };
        let (smtp, web) = (listen(smtp).await?, listen(web).await?);
        let smtp_url = format!("smtp://{}", smtp.local_addr()?).parse()?;
        let url = format!("http://{}", web.local_addr()?).parse()?;
        let (mails, mut servers) = (MailStore::default(), JoinSet::new());
        servers.spawn(smtp::serve(smtp, mails.clone()));
        let pages = axum::serve(web, pages::build_router(mails.clone()));
        servers.spawn(async { drop(pages.await) });
        Ok(Self { smtp_url, url, mails, servers })
    }

    /// Returns the stored mails, oldest first.
    pub fn list_mails(&self) -> Vec<Mail> {
        self.mails.lock().iter().cloned().collect()
    }

    /// Stops both servers and waits until their ports are free.
    pub async fn stop(mut self) {
        self.servers.shutdown().await;
    }
}

impl MailStore {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Mail>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(
        &self,
        client_name: String,
        to: Vec<String>,
        source: &[u8],
    ) -> Result<(), MailParseError> {
        let parsed = mailparse::parse_mail(source)?;
        let part = |media_type| {
            let part = parsed.parts().find(|part| part.ctype.mimetype == media_type);
            part.map(|part| part.get_body()).transpose()
        };
        let (text, calendar) = (part("text/plain")?.unwrap_or_default(), part("text/calendar")?);
        let subject = parsed.headers.get_first_value("Subject").unwrap_or_default();
        let source = String::from_utf8_lossy(source).into_owned();

        let mut mails = self.lock();
        let number = mails.back().map_or(1, |last| last.number + 1);
        mails.push_back(Mail { number, client_name, to, subject, text, calendar, source });
        if mails.len() > MAX_STORED_MAILS {
            mails.pop_front();
        }
        Ok(())
    }
}

//! Leases queued mail from the ledger and sends it to an SMTP server.

mod address;
mod calendar;
mod template;

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Tokio1Executor,
    message::Mailbox,
    transport::smtp::{self, extension::ClientId},
};
use roomnight_domain::events::{BookingUrl, MailContext, MailFailure};
use roomnight_ledger::{DueMail, Ledger};
use roomnight_telemetry::{counter, metric};
use url::Url;

use self::{address::encode_domain, template::EmailTemplate};

/// Mails sent concurrently. Each uses a new connection, because lettre's pool would reuse one that
/// timed out in the middle of a message.
const BATCH_SIZE: u16 = 8;
const TIMEOUT: Duration = Duration::from_secs(30);
const _: () = assert!(TIMEOUT.as_secs() < DueMail::LEASE_DURATION.as_secs());

/// Does not implement `Debug`, because `smtp_url` may contain a password.
#[derive(Clone)]
pub struct MailConfig {
    pub smtp_url: Url,
    pub from: Mailbox,
    /// The link for bookings whose principal has set no URL of its own.
    pub booking_url: Option<BookingUrl>,
    pub remind_before: Duration,
}

impl MailConfig {
    pub const REMINDER_HOURS: u64 = 48;
}

pub struct Mailer {
    smtp: AsyncSmtpTransport<Tokio1Executor>,
    config: MailConfig,
}

/// Why an attempt failed. `cause` is for the log and for staff, and never contains the address.
struct SendError {
    failure: MailFailure,
    cause: String,
}

impl SendError {
    fn new(failure: MailFailure, cause: impl ToString) -> Self {
        Self { failure, cause: cause.to_string() }
    }
}

impl Mailer {
    pub fn new(mut config: MailConfig) -> Result<Self> {
        config.from.email = encode_domain(&config.from.email)?;
        let url = &config.smtp_url;
        let is_encrypted = url.scheme() == "smtps" || url.query() == Some("tls=required");
        let is_local = matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"));
        ensure!(
            url.password().is_none() || is_encrypted || is_local,
            "the SMTP URL would send its password unencrypted; use smtps:// or add ?tls=required"
        );
        let mut builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str())?;
        // lettre takes the EHLO name from the URL's path. Its default, `[127.0.0.1]`, is one that
        // relays reject or score as spam, and a container's host name is not fully qualified.
        if url.path().trim_matches('/').is_empty() {
            builder = builder.hello_name(ClientId::Domain(config.from.email.domain().into()));
        }
        Ok(Self { smtp: builder.build(), config })
    }

    /// Sends one batch. Returns whether any mail left the queue, in which case more may be due.
    pub async fn send_due(&self, ledger: &Ledger) -> Result<bool> {
        let due = ledger.outbox().lease_mails(BATCH_SIZE).await?;
        let results = join_all(due.iter().map(|mail| self.attempt_delivery(mail))).await;
        let mut any_dequeued = false;
        for (mail, result) in due.iter().zip(results) {
            any_dequeued |= self.record_result(ledger, mail, result).await?;
        }
        Ok(any_dequeued)
    }

    /// Returns whether the mail has left the queue.
    async fn record_result(
        &self,
        ledger: &Ledger,
        mail: &DueMail,
        result: Result<(), SendError>,
    ) -> Result<bool> {
        let reminder = self.build_context(mail).get_next_reminder_time(mail.kind, mail.due_at);
        let Err(SendError { failure, cause }) = result else {
            ledger.outbox().finish_mail(mail, reminder).await?;
            return Ok(true);
        };
        let delay = failure.get_retry_delay(mail.now.duration_since(mail.due_at).unsigned_abs());
        let (booking, kind) = (mail.booking.id, mail.kind);
        tracing::warn!(%booking, %kind, cause, will_retry = delay.is_some(), "a mail was not taken");
        if failure == MailFailure::Rejected {
            ledger.outbox().report_rejected_mail(mail, &cause).await?;
        }
        match delay {
            Some(delay) => ledger.outbox().defer_mail(mail, delay).await?,
            None => ledger.outbox().drop_mail(mail, reminder, &cause).await?,
        }
        Ok(delay.is_none())
    }

    fn build_context<'a>(
        &self,
        DueMail { booking, setup, now, refund, .. }: &'a DueMail,
    ) -> MailContext<'a> {
        MailContext {
            booking,
            hotel: &setup.hotel,
            now: *now,
            refund: refund.as_ref(),
            remind_before: self.config.remind_before,
        }
    }

    /// Sends the mail, unless it is no longer needed.
    async fn attempt_delivery(&self, mail: &DueMail) -> Result<(), SendError> {
        let (context, booking, kind) = (self.build_context(mail), mail.booking.id, mail.kind);
        let Some(guest) = mail.booking.guest.as_ref().filter(|_| context.should_send(kind)) else {
            return Ok(());
        };
        counter!(metric::MAIL_ATTEMPTS).increment(1);
        let template = EmailTemplate { mail, context, guest, config: &self.config };
        let message = template.to_message().map_err(|_| {
            SendError::new(
                MailFailure::Rejected,
                "the address is not of the plain form name@domain",
            )
        })?;
        let is_ascii = message.envelope().to().iter().all(|to| to.user().is_ascii());
        match tokio::time::timeout(TIMEOUT, self.smtp.send(message)).await {
            Ok(Ok(_)) => {
                tracing::info!(%booking, %kind, "mail sent");
                Ok(())
            }
            Ok(Err(error)) if error.is_client() && !is_ascii => Err(SendError::new(
                MailFailure::Rejected,
                "the address has a non-ASCII character before the @, and the mail server does not support SMTPUTF8",
            )),
            Ok(Err(error)) => Err(classify_error(&error)),
            Err(timeout) => Err(SendError::new(MailFailure::Outage, timeout)),
        }
    }
}

/// Classifies an SMTP `error`. Only the status code is kept, because the server's message often
/// quotes the guest's address.
fn classify_error(error: &smtp::Error) -> SendError {
    const AUTHENTICATION_ERRORS: std::ops::Range<u16> = 530..540;
    const MAILBOX_UNAVAILABLE: u16 = 450;
    match error.status().map(u16::from) {
        Some(code)
            if code == MAILBOX_UNAVAILABLE
                || (error.is_permanent() && !AUTHENTICATION_ERRORS.contains(&code)) =>
        {
            SendError::new(
                MailFailure::Rejected,
                format!("the mail server refused it with SMTP {code}"),
            )
        }
        Some(code) => SendError::new(MailFailure::Outage, format!("SMTP {code}")),
        None if error.is_response() => SendError::new(MailFailure::Outage, "an unreadable reply"),
        None => SendError::new(MailFailure::Outage, error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_smtp_password_requires_tls() {
        let accepts = |url: &str| {
            let (smtp_url, from) = (url.parse().unwrap(), "stay@example.com".parse().unwrap());
            let remind_before = Duration::ZERO;
            Mailer::new(MailConfig { smtp_url, from, booking_url: None, remind_before }).is_ok()
        };
        assert!(accepts("smtps://name:word@mail.invalid"));
        assert!(accepts("smtp://name:word@mail.invalid?tls=required"));
        assert!(accepts("smtp://mail.invalid"));
        assert!(!accepts("smtp://name:word@mail.invalid"));
        assert!(!accepts("smtp://name:word@mail.invalid?tls=opportunistic"));
    }
}

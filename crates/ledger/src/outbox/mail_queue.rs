//! The queue of mail to guests.

use std::time::Duration;

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, CaseDetails, CaseKind},
    events::{BookingUrl, MailKind},
    hotel::HotelConfig,
    types::{ProviderId, Timestamp},
};
use roomnight_telemetry::{counter, metric};
use serde::Deserialize;
use sqlx::types::Json;

use super::{Outbox, booking_links::LinkSecret};
use crate::{Result, db::Decoded};

const PRUNE_BATCH_SIZE: u16 = 64;

/// A mail that this worker has leased, with the data for its content.
#[derive(Deserialize)]
pub struct DueMail {
    pub number: i64,
    pub kind: MailKind,
    pub refund: Option<ProviderId>,
    pub due_at: Timestamp,
    pub now: Timestamp,
    pub booking: Booking,
    pub setup: HotelConfig,
    is_refused: bool,
    /// From the settings of the booking's principal.
    booking_url: Option<BookingUrl>,
    link_secret: LinkSecret,
}

impl DueMail {
    /// Sending must end well within this time, after which another worker may take over.
    pub const LEASE_DURATION: Duration = Duration::from_secs(40);

    /// Returns the link to the booking. `default_url` applies if its principal has set no URL.
    pub fn create_link(&self, default_url: Option<&BookingUrl>) -> Option<String> {
        let url = self.booking_url.as_ref().or(default_url)?;
        Some(url.expand(&self.booking, &self.link_secret.create_token(&self.booking)?))
    }

    fn get_case_subject(&self) -> String {
        format!("{}/{}", self.booking.id, self.number)
    }
}

impl Outbox<'_> {
    /// Leases up to `limit` mails that are due. A booking's mails are sent one at a time, so that
    /// its guest gets them in order.
    pub async fn lease_mails(self, limit: u16) -> Result<Vec<DueMail>> {
        self.lease_overdue_mails(limit, Duration::ZERO).await
    }

    async fn lease_overdue_mails(self, limit: u16, min_delay: Duration) -> Result<Vec<DueMail>> {
        let lease = sqlx::query_scalar!(
            r#"UPDATE mails m SET next_attempt_at = now() + make_interval(secs => $1) WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM mails m WHERE next_attempt_at <= now() - make_interval(secs => $3) AND NOT EXISTS (
                    SELECT FROM mails earlier WHERE (hotel_id, booking_id) = (m.hotel_id, m.booking_id)
                      AND number < m.number AND kind <> 'reminder' OFFSET 0
                )
                ORDER BY next_attempt_at LIMIT $2 FOR UPDATE SKIP LOCKED
            ))
            RETURNING json_build_object(
                'number', number, 'kind', kind, 'refund', refund, 'due_at', due_at, 'now', now(),
                'booking_id', booking_id, 'is_refused', is_refused, 'link_secret', (SELECT secret FROM link_secret),
                'booking_url', (SELECT booking_url FROM mail_settings WHERE principal_id = (
                    SELECT principal_id FROM bookings WHERE (hotel_id, id) = (m.hotel_id, m.booking_id)
                )),
                'booking', (SELECT to_json(b) FROM booking_documents b WHERE (hotel_id, id) = (m.hotel_id, m.booking_id)),
                'setup', (SELECT setup FROM setups WHERE id = m.hotel_id)
            ) AS "mail!: Json<Decoded<DueMail>>""#,
            DueMail::LEASE_DURATION.as_secs_f64(),
            i64::from(limit),
            min_delay.as_secs_f64()
        );
        Ok(self.ledger.skip_unreadable(lease.fetch_all(self.pool).await?).await)
    }

    /// Dequeues a mail that was sent or is no longer needed, and closes its case if it has one.
    pub async fn finish_mail(self, mail: &DueMail, reminder: Option<Timestamp>) -> Result<()> {
        if mail.is_refused {
            self.ledger.close_case(CaseKind::MailUndelivered, &mail.get_case_subject()).await?;
        }
        self.dequeue_mail(mail, reminder).await
    }

    /// Opens a case for a mail that failed because of its address or content. It stays queued.
    pub async fn report_rejected_mail(self, mail: &DueMail, cause: &str) -> Result<()> {
        let mark = sqlx::query!(
            "UPDATE mails SET is_refused = true WHERE (hotel_id, booking_id, number) = ($1, $2, $3)",
            mail.setup.id.0,
            mail.booking.id.to_string(),
            mail.number
        );
        mark.execute(self.pool).await?;
        let subject = mail.get_case_subject();
        self.ledger
            .open_case(CaseDetails::for_rejected_mail(mail.booking.id, subject, mail.kind, cause))
            .await?;
        Ok(())
    }

    /// Dequeues a mail that will never be sent, and records that in the booking's history.
    pub async fn drop_mail(
        self,
        mail: &DueMail,
        reminder: Option<Timestamp>,
        cause: &str,
    ) -> Result<()> {
        let record =
            |booking: &mut Booking, now| booking.record_dropped_mail(mail.kind, cause, now);
        self.ledger.apply_activity_transition(mail.booking.id, record).await?;
        counter!(metric::MAILS_DROPPED).increment(1);
        self.dequeue_mail(mail, reminder).await
    }

    /// Dequeues `mail`, and replaces the booking's scheduled reminder with one at `reminder`. Every
    /// change and cancellation has a mail, so the reminder stays up to date.
    async fn dequeue_mail(self, mail: &DueMail, reminder: Option<Timestamp>) -> Result<()> {
        let finish = sqlx::query!(
            "WITH done AS (
                DELETE FROM mails WHERE (hotel_id, booking_id) = ($1, $2)
                  AND (number = $3 OR (kind = 'reminder' AND (due_at > now() OR $4::timestamptz IS NOT NULL)))
            )
            INSERT INTO mails (hotel_id, booking_id, kind, due_at, next_attempt_at)
            SELECT $1, $2, 'reminder', $4, $4 WHERE $4 IS NOT NULL",
            mail.setup.id.0,
            mail.booking.id.to_string(),
            mail.number,
            reminder.map(ToSqlx::to_sqlx) as _
        );
        finish.execute(self.pool).await?;
        Ok(())
    }

    pub async fn defer_mail(self, mail: &DueMail, delay: Duration) -> Result<()> {
        let update = sqlx::query!(
            "UPDATE mails SET next_attempt_at = now() + make_interval(secs => $4)
            WHERE (hotel_id, booking_id, number) = ($1, $2, $3)",
            mail.setup.id.0,
            mail.booking.id.to_string(),
            mail.number,
            delay.as_secs_f64()
        );
        update.execute(self.pool).await?;
        Ok(())
    }

    /// Drops a batch of mails that no worker has tried to send for longer than `retention`. Returns
    /// whether there may be more.
    pub async fn prune_mails(self, retention: Duration) -> Result<bool> {
        let mails = self.lease_overdue_mails(PRUNE_BATCH_SIZE, retention).await?;
        for mail in &mails {
            match mail.booking.guest {
                Some(_) => self.drop_mail(mail, None, "no mail server is configured").await?,
                None => self.finish_mail(mail, None).await?,
            }
        }
        Ok(!mails.is_empty())
    }
}

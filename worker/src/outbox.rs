//! The jobs that drain the outbox. They run independently, so an outage of one stops no other.

use std::time::Duration;

use roomnight_ledger::Ledger;
use roomnight_notifications::{Mailer, Webhooks};

use crate::background_jobs::{run_job, run_periodic_job};

const POLL_INTERVAL: Duration = Duration::from_millis(400);
const DAY: Duration = Duration::from_hours(24);
const FEED_RETENTION: Duration = DAY.saturating_mul(7);
const DELIVERY_RETENTION: Duration = DAY.saturating_mul(30);

pub(crate) async fn run(ledger: &Ledger, webhooks: &Webhooks, mailer: Option<&Mailer>) -> ! {
    let relay = || async { Ok(ledger.outbox().relay_entries().await?) };
    let dispatch = || async { webhooks.dispatch(ledger).await.map(|()| false) };
    let mail = || async {
        match mailer {
            Some(mailer) => mailer.send_due(ledger).await,
            // Mail is retained for a day, in case `SMTP_URL` was left unset by mistake.
            None => Ok(ledger.outbox().prune_mails(DAY).await?),
        }
    };
    let prune = || async {
        Ok(ledger.outbox().prune_entries(FEED_RETENTION).await?
            | ledger.outbox().prune_deliveries(DELIVERY_RETENTION).await?)
    };
    let prune_interval = Duration::from_mins(1);
    let (never, ..) = tokio::join!(
        run_periodic_job(POLL_INTERVAL, "relay", relay),
        run_job("webhooks", || webhooks.wait_for_batch(POLL_INTERVAL), dispatch),
        run_periodic_job(
            if mailer.is_some() { POLL_INTERVAL } else { prune_interval },
            "mail",
            mail
        ),
        run_periodic_job(prune_interval, "pruning", prune),
    );
    never
}

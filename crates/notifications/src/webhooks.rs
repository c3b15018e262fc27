//! Leases queued webhook deliveries and sends them. Each endpoint's batch runs in its own task.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use futures::future::join_all;
use roomnight_domain::events::EgressAllowlist;
use roomnight_ledger::{DeliveryBatch, Ledger};
use tokio::sync::{Mutex, Notify, OnceCell};

use crate::webhook_client::WebhookClient;

/// The webhook dispatcher. By default it sends only to public addresses.
#[derive(Clone, Default)]
pub struct Webhooks(Arc<Shared>);

#[derive(Default)]
struct Shared {
    allowlist: EgressAllowlist,
    client: OnceCell<WebhookClient>,
    /// Serializes the saving of results, so that batches use at most one database connection.
    ledger_lock: Mutex<()>,
    batch_ended: Notify,
}

impl Webhooks {
    pub fn with_allowlist(allowlist: EgressAllowlist) -> Self {
        Self(Arc::new(Shared { allowlist, ..Shared::default() }))
    }

    /// Spawns a task for each endpoint that has deliveries due, and returns without waiting.
    pub async fn dispatch(&self, ledger: &Ledger) -> Result<()> {
        for batch in ledger.outbox().lease_delivery_batches().await? {
            let (webhooks, ledger) = (self.clone(), ledger.clone());
            tokio::spawn(async move {
                if let Err(error) = webhooks.deliver_batch(&ledger, &batch).await {
                    tracing::warn!(endpoint = %batch.endpoint, %error, "webhook batch failed and will be sent again");
                }
            });
        }
        Ok(())
    }

    /// Waits until a batch finishes or `timeout` elapses.
    pub async fn wait_for_batch(&self, timeout: Duration) {
        let _result = tokio::time::timeout(timeout, self.0.batch_ended.notified()).await;
    }

    async fn deliver_batch(&self, ledger: &Ledger, batch: &DeliveryBatch) -> Result<()> {
        let Shared { allowlist, client, ledger_lock, batch_ended } = &*self.0;
        let client =
            client.get_or_try_init(|| async { WebhookClient::new(allowlist.clone()) }).await?;
        let attempts =
            batch.deliveries.iter().map(|due| client.attempt_delivery(batch, &due.event));
        let attempts = join_all(attempts).await;
        let _guard = ledger_lock.lock().await;
        ledger.outbox().finish_delivery_batch(batch, &attempts).await?;
        batch_ended.notify_one();
        Ok(())
    }
}

//! A queue that processes its items in batches.

use std::{mem, time::Duration};

use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

/// Items that arrive during one batch form the next batch. So an item never waits while the queue
/// is idle, and batches grow with the load. The queue is unbounded: its users must bound it.
pub struct Batcher<T>(mpsc::UnboundedSender<T>);

impl<T: Send + 'static> Batcher<T> {
    /// Starts a task that runs until the last clone is dropped. A batch that takes longer than
    /// `batch_timeout` continues in the background, and does not delay the next one.
    pub fn start<F: Future<Output = ()> + Send + 'static>(
        max_batch_size: usize,
        batch_timeout: Duration,
        delay_after_batch: Option<Duration>,
        process_batch: impl Fn(Vec<T>) -> F + Send + 'static,
    ) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut items = Vec::new();
            while queue.recv_many(&mut items, max_batch_size).await > 0 {
                let task = tokio::spawn(process_batch(mem::take(&mut items)));
                let _ = timeout(batch_timeout, task).await;
                if let Some(delay) = delay_after_batch {
                    sleep(delay).await;
                }
            }
        });
        Self(sender)
    }

    /// If the runtime has shut down, the item is dropped.
    pub fn push(&self, item: T) {
        let _ = self.0.send(item);
    }
}

impl<T> Clone for Batcher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

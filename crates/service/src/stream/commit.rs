//! Moving offsets past what the broker has acknowledged, and no further.

use std::sync::Arc;
use std::time::{Duration, Instant};

use precedent_store::Checkpoint;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::Stream;
use super::batch::Batch;
use super::intake::GroupConsumer;
use super::lease::Lease;
use crate::error::Result;
use crate::kafka::Pending;
use crate::metrics::{METRICS, Stage};
use crate::work::blocking;

/// At most this much work is done again after a crash or a rebalance.
const INTERVAL: Duration = Duration::from_millis(250);

/// Waits for each batch's acknowledgements in turn, and notes the progress in its leases.
pub(super) async fn confirm(
    mut published: mpsc::Receiver<(Batch, Pending)>,
    drained: CancellationToken,
) -> Result<()> {
    while let Some((batch, pending)) = Stage::Confirm.next(&mut published).await {
        let began = Instant::now();
        pending.acknowledged().await?;
        Stage::Confirm.finished(batch.len(), began);
        METRICS.stream_latency.record(batch.read_at.elapsed());
        for run in batch.runs {
            let mut progress = run.lease.progress.lock();
            progress.windows.extend(run.windows);
            if let Some(last) = run.records.last() {
                progress.mark.next = last.offset + 1;
            }
        }
    }
    drained.cancel();
    Ok(())
}

pub(super) async fn run(
    stream: Arc<Stream>,
    consumer: Arc<GroupConsumer>,
    drained: CancellationToken,
) -> Result<()> {
    loop {
        let last = tokio::time::timeout(INTERVAL, drained.cancelled())
            .await
            .is_ok();
        let (stream, consumer) = (stream.clone(), consumer.clone());
        if let Err(error) = blocking(move || stream.commit(&consumer)).await {
            tracing::warn!(%error, "offsets were not committed; their records may be answered again");
        }
        if last {
            return Ok(());
        }
    }
}

impl Stream {
    fn commit(&self, consumer: &GroupConsumer) -> Result<()> {
        let (mut offsets, mut moved) = (TopicPartitionList::new(), Vec::new());
        for lease in consumer.context().leases.held() {
            if let Some(next) = self.checkpoint(&lease)? {
                offsets.add_partition_offset(
                    &self.topics.problems,
                    lease.partition,
                    Offset::Offset(next),
                )?;
                moved.push((lease, next));
            }
        }
        if !moved.is_empty() {
            consumer.commit(&offsets, CommitMode::Sync)?;
        }
        for (lease, next) in moved {
            lease.progress.lock().mark.committed = next;
        }
        Ok(())
    }

    /// Saves the windows that have changed, and returns the offset that may now be committed.
    fn checkpoint(&self, lease: &Lease) -> Result<Option<i64>> {
        let resume = lease.windows.lock().as_ref().map(|windows| windows.resume);
        let checkpoint = {
            let mut progress = lease.progress.lock();
            if progress.mark.next == progress.mark.committed || lease.is_revoked() {
                return Ok(None);
            }
            let windows = std::mem::take(&mut progress.windows);
            Checkpoint {
                mark: progress.mark,
                windows,
            }
        };
        // Until the records that the saved windows already hold are passed, its mark must stand.
        if resume.is_some_and(|resume| checkpoint.mark.next > resume)
            && let Err(error) = self
                .node
                .store
                .checkpoints
                .save(&self.source(lease), &checkpoint)
        {
            let mut progress = lease.progress.lock();
            let newer = std::mem::replace(&mut progress.windows, checkpoint.windows);
            progress.windows.extend(newer);
            return Err(error.into());
        }
        Ok(Some(checkpoint.mark.next))
    }
}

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
            progress.changes.extend(run.changes);
            if let Some(last) = run.records.last() {
                progress.mark.next = last.offset + 1;
            }
        }
    }
    drained.cancel();
    Ok(())
}

pub(super) async fn run(stream: Arc<Stream>, drained: CancellationToken) -> Result<()> {
    loop {
        let last = tokio::time::timeout(INTERVAL, drained.cancelled())
            .await
            .is_ok();
        let stream = stream.clone();
        if let Err(error) = blocking(move || stream.commit()).await {
            tracing::warn!(%error, "offsets were not committed; their records may be answered again");
        }
        if last {
            return Ok(());
        }
    }
}

impl Stream {
    fn commit(&self) -> Result<()> {
        let (mut due, mut saved) = (Vec::new(), Ok(()));
        for lease in self.consumer.context().leases.held() {
            match self.checkpoint(&lease) {
                Ok(next) => due.extend(next.map(|next| (lease, next))),
                // One partition's trouble does not hold back the others.
                Err(error) => saved = Err(error),
            }
        }
        if !due.is_empty() {
            self.commit_offsets(due.iter().map(|(lease, next)| (lease.partition, *next)))?;
        }
        for (lease, next) in due {
            let mark = {
                let mark = &mut lease.progress.lock().mark;
                mark.committed = next;
                *mark
            };
            // A mark that stayed ahead would have a new group, or a rewind, pass its records over.
            if mark.next == next && lease.resume.get().is_some() && !lease.has_ended() {
                let settled = Checkpoint {
                    mark,
                    ..Checkpoint::default()
                };
                saved = saved.and(self.save(&lease, settled));
            }
        }
        saved
    }

    pub(super) fn commit_offset(&self, partition: i32, offset: i64) -> Result<()> {
        self.commit_offsets([(partition, offset)])
    }

    fn commit_offsets(&self, due: impl IntoIterator<Item = (i32, i64)>) -> Result<()> {
        let mut offsets = TopicPartitionList::new();
        for (partition, offset) in due {
            offsets.add_partition_offset(
                &self.topics.problems,
                partition,
                Offset::Offset(offset),
            )?;
        }
        Ok(self.consumer.commit(&offsets, CommitMode::Sync)?)
    }

    /// Saves the assets that have changed, and returns the offset that may now be committed.
    fn checkpoint(&self, lease: &Lease) -> Result<Option<i64>> {
        let checkpoint = {
            let mut progress = lease.progress.lock();
            // Until the records that the saved state holds are passed, its mark must stand.
            let caught_up = lease
                .resume
                .get()
                .is_none_or(|&resume| progress.mark.next >= resume);
            if progress.mark.next == progress.mark.committed || !caught_up || lease.has_ended() {
                return Ok(None);
            }
            let changes = std::mem::take(&mut progress.changes);
            Checkpoint {
                mark: progress.mark,
                changes,
            }
        };
        let next = checkpoint.mark.next;
        if lease.resume.get().is_some() {
            self.save(lease, checkpoint)?;
        }
        Ok(Some(next))
    }
}

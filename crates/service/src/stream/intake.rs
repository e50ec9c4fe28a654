//! Reading records, and pausing when the stages are full.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use precedent_store::Changes;
use rdkafka::consumer::Consumer;
use rdkafka::error::KafkaResult;
use rdkafka::message::{BorrowedHeaders, BorrowedMessage};
use rdkafka::{Message, Offset, TopicPartitionList};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::Stream;
use super::batch::{Batch, Fate, Record, Run};
use super::group::{GroupConsumer, numbers};
use super::lease::Lease;
use crate::error::Result;
use crate::kafka::is_fatal;
use crate::metrics::METRICS;

const BATCH_RECORDS: usize = 1_000;
const BATCH_BYTES: usize = 2 << 20;
const POLL: Duration = Duration::from_millis(100);
/// Pausing discards what has been fetched, so a short stall is sat out instead.
const STALL: Duration = Duration::from_secs(1);
const LOOKUP: Duration = Duration::from_secs(2);

pub(super) struct Intake {
    consumer: Arc<GroupConsumer>,
    topic: String,
    /// For each partition, its lease and the offset that should come next.
    reading: BTreeMap<i32, (Arc<Lease>, i64)>,
    /// A pause outlasts a rebalance, so these are resumed whether or not they are still ours.
    paused: BTreeSet<i32>,
    checked_gap: Option<Instant>,
}

impl Intake {
    pub fn subscribe(stream: &Stream) -> KafkaResult<Self> {
        stream.consumer.subscribe(&[&stream.topics.problems])?;
        Ok(Self {
            consumer: stream.consumer.clone(),
            topic: stream.topics.problems.clone(),
            reading: BTreeMap::new(),
            paused: BTreeSet::new(),
            checked_gap: None,
        })
    }

    /// Blocks until `stop`, or until the next stage is gone.
    pub fn run(mut self, next: &mpsc::Sender<Batch>, stop: &CancellationToken) -> Result<()> {
        let mut runs = Vec::new();
        while !stop.is_cancelled() && !next.is_closed() {
            self.rewind();
            // Polling goes on while paused, or the group would take this node for dead.
            let wait = if runs.is_empty() {
                POLL
            } else {
                Duration::ZERO
            };
            self.read(&mut runs, wait)?;
            if runs.is_empty() {
                continue;
            }
            let read_at = Instant::now();
            match Handle::current()
                .block_on(async { tokio::time::timeout(STALL, next.reserve()).await })
            {
                Ok(Ok(room)) => {
                    room.send(Batch {
                        read_at,
                        runs: std::mem::take(&mut runs),
                    });
                    self.resume()?;
                }
                Ok(Err(_)) => break,
                Err(_) => self.pause()?,
            }
        }
        Ok(())
    }

    /// Waits for one record, then takes only those that are there already.
    fn read(&mut self, runs: &mut Vec<Run>, mut wait: Duration) -> KafkaResult<()> {
        let consumer = self.consumer.clone();
        let mut bytes = 0;
        for _ in 0..BATCH_RECORDS {
            match consumer.poll(std::mem::take(&mut wait)) {
                Some(Ok(message)) => {
                    bytes += message.key_len() + message.payload_len();
                    self.take(&message, runs);
                }
                Some(Err(error)) if is_fatal(&error) => return Err(error),
                // The context has logged it, and librdkafka retries.
                Some(Err(_)) => {}
                None => break,
            }
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn take(&mut self, message: &BorrowedMessage, runs: &mut Vec<Run>) {
        let (partition, offset) = (message.partition(), message.offset());
        let (lease, expected) = match self.reading.remove(&partition) {
            Some(abandoned) if abandoned.0.awaits_rewind() => {
                self.reading.insert(partition, abandoned);
                return;
            }
            Some((lease, expected)) if !lease.is_revoked() && offset >= expected => {
                (lease, expected)
            }
            // Going backwards means that the offset was reset, which is a new start too.
            _ => {
                self.checked_gap = None;
                let lease = self.consumer.context().leases.grant(partition, offset);
                (lease, self.committed(partition).unwrap_or(offset))
            }
        };
        if offset > expected {
            self.check_gap(partition, expected, offset);
        }
        let record = Record {
            offset,
            timestamp: message.timestamp().to_millis(),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: message.headers().map(BorrowedHeaders::detach),
            fate: Fate::Undecoded,
        };
        match runs.last_mut() {
            Some(run) if Arc::ptr_eq(&run.lease, &lease) => run.records.push(record),
            _ => runs.push(Run {
                lease: lease.clone(),
                records: vec![record],
                changes: Changes::default(),
            }),
        }
        self.reading.insert(partition, (lease, offset + 1));
    }

    fn rewind(&mut self) {
        for (lease, _) in self
            .reading
            .values()
            .filter(|(lease, _)| lease.awaits_rewind())
        {
            let offset = Offset::Offset(lease.progress.lock().mark.committed);
            if self
                .consumer
                .seek(&self.topic, lease.partition, offset, LOOKUP)
                .is_ok()
            {
                self.consumer.context().leases.revoke(lease.partition);
            }
        }
    }

    fn committed(&self, partition: i32) -> Option<i64> {
        let offsets = self
            .consumer
            .committed_offsets(self.list([partition]), LOOKUP)
            .ok()?;
        match offsets.elements().first()?.offset() {
            Offset::Offset(offset) => Some(offset),
            _ => None,
        }
    }

    /// Compaction and transactions also skip offsets, and often, so asking the broker is rationed.
    fn check_gap(&mut self, partition: i32, expected: i64, found: i64) {
        if self.checked_gap.is_some_and(|at| at.elapsed() < STALL) {
            return;
        }
        self.checked_gap = Some(Instant::now());
        if let Ok((earliest, _)) = self
            .consumer
            .fetch_watermarks(&self.topic, partition, LOOKUP)
            && earliest > expected
        {
            let records = earliest.min(found) - expected;
            tracing::error!(
                partition,
                from = expected,
                records,
                "records left retention before they were read"
            );
            METRICS.expired_records.increment(records as u64);
        }
    }

    fn pause(&mut self) -> KafkaResult<()> {
        if self.paused.is_empty() {
            METRICS.pauses.increment(1);
        }
        let assigned = self.consumer.assignment()?;
        self.paused.extend(numbers(&assigned));
        self.consumer.pause(&assigned)
    }

    fn resume(&mut self) -> KafkaResult<()> {
        if self.paused.is_empty() {
            return Ok(());
        }
        let paused = std::mem::take(&mut self.paused);
        self.consumer.resume(&self.list(paused))
    }

    fn list(&self, partitions: impl IntoIterator<Item = i32>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for partition in partitions {
            list.add_partition(&self.topic, partition);
        }
        list
    }
}

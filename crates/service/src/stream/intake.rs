//! Reading records, and pausing when the stages are full.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::{BorrowedHeaders, BorrowedMessage};
use rdkafka::{ClientContext, Message, Offset, Statistics, TopicPartitionList};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::Stream;
use super::batch::{Batch, Fate, Record, Run};
use super::lease::{Lease, Leases};
use crate::error::Result;
use crate::kafka::Logged;
use crate::metrics::METRICS;

const BATCH_RECORDS: usize = 1_000;
const BATCH_BYTES: usize = 2 << 20;
const POLL: Duration = Duration::from_millis(100);
/// Pausing discards what has been fetched, so a short stall is sat out instead.
const STALL: Duration = Duration::from_secs(1);
const LOOKUP: Duration = Duration::from_secs(2);

pub(super) type GroupConsumer = BaseConsumer<Membership>;

#[derive(Default)]
pub(super) struct Membership {
    pub leases: Leases,
}

impl ClientContext for Membership {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        Logged.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        Logged.error(error, reason);
    }

    fn stats(&self, statistics: Statistics) {
        let partitions = statistics
            .topics
            .values()
            .flat_map(|topic| topic.partitions.values());
        let owned = partitions.filter(|partition| partition.desired && partition.ls_offset >= 0);
        let lag = owned.map(|p| (p.ls_offset - p.committed_offset.max(p.lo_offset).max(0)).max(0));
        METRICS.consumer_lag.set(lag.sum::<i64>() as f64);
    }
}

impl ConsumerContext for Membership {
    fn pre_rebalance(&self, _: &GroupConsumer, rebalance: &Rebalance<'_>) {
        match rebalance {
            Rebalance::Assign(gained) => tracing::info!(partitions = ?numbers(gained), "assigned"),
            Rebalance::Revoke(lost) => {
                tracing::info!(partitions = ?numbers(lost), "revoked");
                numbers(lost)
                    .into_iter()
                    .for_each(|partition| self.leases.revoke(partition));
            }
            Rebalance::Error(error) => tracing::warn!(%error, "rebalance failed"),
        }
    }
}

fn numbers(list: &TopicPartitionList) -> Vec<i32> {
    list.elements()
        .iter()
        .map(|element| element.partition())
        .collect()
}

pub(super) struct Intake {
    consumer: Arc<GroupConsumer>,
    topic: String,
    /// For each partition, its lease and the offset that should come next.
    reading: HashMap<i32, (Arc<Lease>, i64)>,
    /// A pause outlasts a rebalance, so these are resumed whether or not they are still ours.
    paused: BTreeSet<i32>,
    checked_gap: Option<Instant>,
}

impl Intake {
    pub fn subscribe(stream: &Stream) -> KafkaResult<Self> {
        let config = &stream.node.config;
        let mut client = config
            .kafka
            .consumer_client(config.kafka.group.as_ref().unwrap_or(&config.name));
        if client.get("statistics.interval.ms").is_none() {
            client.set("statistics.interval.ms", "1000");
        }
        let consumer: GroupConsumer = client.create_with_context(Membership::default())?;
        consumer.subscribe(&[&stream.topics.problems])?;
        Ok(Self {
            consumer: Arc::new(consumer),
            topic: stream.topics.problems.clone(),
            reading: HashMap::new(),
            paused: BTreeSet::new(),
            checked_gap: None,
        })
    }

    pub fn consumer(&self) -> Arc<GroupConsumer> {
        self.consumer.clone()
    }

    /// Blocks until `stop`, or until the next stage is gone.
    pub fn run(mut self, next: &mpsc::Sender<Batch>, stop: &CancellationToken) -> Result<()> {
        let mut runs = Vec::new();
        while !stop.is_cancelled() && !next.is_closed() {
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
                windows: HashMap::new(),
            }),
        }
        self.reading.insert(partition, (lease, offset + 1));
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

/// Errors after which the consumer would stay alive but read nothing.
fn is_fatal(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{
        AutoOffsetReset, Fatal, GroupAuthorizationFailed, TopicAuthorizationFailed,
    };
    matches!(error, KafkaError::MessageConsumptionFatal(_))
        || matches!(
            error.rdkafka_error_code(),
            Some(Fatal | AutoOffsetReset | GroupAuthorizationFailed | TopicAuthorizationFailed)
        )
}

//! Reading one partition from a chosen offset, outside any group.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};

use super::Logged;
use crate::config::KafkaConfig;

pub(super) const PATIENCE: Duration = Duration::from_secs(10);
pub(super) const TIMED_OUT: KafkaError =
    KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut);

/// Every method blocks.
pub(crate) struct Reader {
    consumer: BaseConsumer<Logged>,
    topic: String,
    partition: i32,
}

impl Reader {
    pub fn new(config: &KafkaConfig, topic: &str, partition: i32) -> KafkaResult<Self> {
        let mut client = config.consumer_client(topic);
        client
            .set("auto.offset.reset", "error")
            .set("isolation.level", "read_committed");
        client
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "100");
        Ok(Self {
            consumer: client.create_with_context(Logged)?,
            topic: topic.into(),
            partition,
        })
    }

    pub fn partitions(&self) -> KafkaResult<usize> {
        let cluster = self.consumer.fetch_metadata(Some(&self.topic), PATIENCE)?;
        Ok(cluster
            .topics()
            .first()
            .map_or(0, |topic| topic.partitions().len()))
    }

    /// The first offset, and the one after the last.
    pub fn watermarks(&self) -> KafkaResult<(i64, i64)> {
        self.consumer
            .fetch_watermarks(&self.topic, self.partition, PATIENCE)
    }

    pub fn seek(&self, offset: i64) -> KafkaResult<()> {
        self.assign(Offset::Offset(offset))
    }

    pub fn poll(&self, wait: Duration) -> Option<KafkaResult<BorrowedMessage<'_>>> {
        self.consumer.poll(wait)
    }

    /// The value at `offset`, unless the topic has none there or no longer has it.
    pub fn get(&self, offset: i64) -> KafkaResult<Option<Vec<u8>>> {
        self.seek(offset)?;
        let value = self.next().map(|message| {
            let message = message.filter(|message| message.offset() == offset)?;
            message.payload().map(<[u8]>::to_vec)
        });
        self.consumer.unassign()?;
        value
    }

    /// Visits every message from the start to the present end.
    pub fn scan<E: From<KafkaError>>(
        &self,
        mut visit: impl FnMut(&BorrowedMessage) -> Result<(), E>,
    ) -> Result<(), E> {
        self.assign(Offset::Beginning)?;
        while let Some(message) = self.next()? {
            visit(&message)?;
        }
        Ok(())
    }

    /// Visits the messages from the first that is dated `time` or later, until told to stop.
    pub fn scan_since<E: From<KafkaError>>(
        &self,
        time: Timestamp,
        mut visit: impl FnMut(&BorrowedMessage) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let mut times = TopicPartitionList::new();
        let millis = Offset::Offset(time.as_millisecond().max(0));
        times.add_partition_offset(&self.topic, self.partition, millis)?;
        let found = self.consumer.offsets_for_times(times, PATIENCE)?;
        for place in found.elements() {
            place.error()?;
            // If every message is older, the answer is `End`.
            let Offset::Offset(first) = place.offset() else {
                continue;
            };
            let (_, end) = self.watermarks()?;
            self.seek(first)?;
            while let Some(message) = self.next()? {
                if message.offset() >= end || visit(&message)?.is_break() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn assign(&self, offset: Offset) -> KafkaResult<()> {
        let mut place = TopicPartitionList::new();
        place.add_partition_offset(&self.topic, self.partition, offset)?;
        self.consumer.assign(&place)
    }

    /// `None` at the end of the partition, or outside it.
    fn next(&self) -> KafkaResult<Option<BorrowedMessage<'_>>> {
        let deadline = Instant::now() + PATIENCE;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.poll(left) {
                Some(Ok(message)) => return Ok(Some(message)),
                Some(Err(
                    KafkaError::PartitionEOF(_)
                    | KafkaError::MessageConsumption(RDKafkaErrorCode::AutoOffsetReset),
                )) => {
                    return Ok(None);
                }
                // Reports of past connection trouble queue up while the reader is idle.
                Some(Err(_)) | None => {}
            }
        }
        Err(TIMED_OUT)
    }
}

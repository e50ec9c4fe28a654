//! Reading a stretch of every partition of a topic, without joining a group.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use precedent_formats::Record;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};

use crate::config::KafkaConfig;
use crate::error::{Error, Result};
use crate::kafka::{Logged, is_fatal, readable};

pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// Offsets, by partition.
pub(super) type Stretches = BTreeMap<i32, Range<i64>>;

/// A record with its partition and offset.
pub(super) type Placed = (i32, i64, Record);

/// Its group only serves as a bookmark.
pub(super) struct Scanner {
    consumer: BaseConsumer<Logged>,
    topic: String,
}

impl Scanner {
    pub fn new(config: &KafkaConfig, topic: &str, group: &str) -> Result<Self> {
        if config.brokers.is_none() {
            return Err(Error::field(
                "kafka.brokers",
                "is not set, so there is no topic to read",
            ));
        }
        let mut client = config.consumer_client(group);
        client
            .set("group.id", group)
            .set("auto.offset.reset", "earliest")
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "100");
        Ok(Self {
            consumer: client.create_with_context(Logged)?,
            topic: topic.into(),
        })
    }

    pub fn partitions(&self, topic: &str) -> Result<i32> {
        let cluster = self.consumer.fetch_metadata(Some(topic), PATIENCE)?;
        match cluster
            .topics()
            .first()
            .map_or(0, |topic| topic.partitions().len())
        {
            0 => Err(Error::BadInput(format!(
                "there is no topic {topic}, or it may not be read"
            ))),
            count => Ok(count as i32),
        }
    }

    /// All that the topic holds now.
    pub fn whole(&self) -> Result<Stretches> {
        let stretch = |partition| {
            let (first, end) = self
                .consumer
                .fetch_watermarks(&self.topic, partition, PATIENCE)?;
            Ok((partition, first..end))
        };
        (0..self.partitions(&self.topic)?).map(stretch).collect()
    }

    pub fn after_bookmark(&self) -> Result<Stretches> {
        let mut stretches = self.whole()?;
        let partitions = self.list(&stretches, |stretch| stretch.start)?;
        for mark in self
            .consumer
            .committed_offsets(partitions, PATIENCE)?
            .elements()
        {
            mark.error()?;
            if let (Offset::Offset(offset), Some(stretch)) = (mark.offset(), stretches.get_mut(&mark.partition()))
                // A bookmark past the end belongs to an earlier topic of this name.
                && (stretch.start..=stretch.end).contains(&offset)
            {
                stretch.start = offset;
            }
        }
        Ok(stretches)
    }

    pub fn bookmark_ends(&self, stretches: &Stretches) -> Result<()> {
        let ends = self.list(stretches, |stretch| stretch.end)?;
        Ok(self.consumer.commit(&ends, CommitMode::Sync)?)
    }

    pub fn scan(
        &self,
        stretches: &Stretches,
        mut visit: impl FnMut(Placed) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut open = stretches.clone();
        open.retain(|_, stretch| !stretch.is_empty());
        self.consumer
            .assign(&self.list(&open, |stretch| stretch.start)?)?;
        let mut deadline = Instant::now() + PATIENCE;
        while !open.is_empty() {
            let timed_out = KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut);
            let left = deadline.checked_duration_since(Instant::now());
            match self.consumer.poll(left.ok_or(timed_out)?) {
                Some(Ok(message)) => {
                    let (partition, offset) = (message.partition(), message.offset());
                    let Some(end) = open.get(&partition).map(|stretch| stretch.end) else {
                        continue;
                    };
                    if offset + 1 >= end {
                        open.remove(&partition);
                    }
                    if offset < end && visit((partition, offset, record(&message)))?.is_break() {
                        break;
                    }
                    deadline = Instant::now() + PATIENCE;
                }
                // The last offsets may be those of transaction markers.
                Some(Err(KafkaError::PartitionEOF(partition))) => _ = open.remove(&partition),
                Some(Err(error)) if is_fatal(&error) => return Err(error.into()),
                Some(Err(_)) | None => {}
            }
        }
        Ok(self.consumer.unassign()?)
    }

    fn list(
        &self,
        stretches: &Stretches,
        offset: fn(&Range<i64>) -> i64,
    ) -> KafkaResult<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        for (&partition, stretch) in stretches {
            list.add_partition_offset(&self.topic, partition, Offset::Offset(offset(stretch)))?;
        }
        Ok(list)
    }
}

fn record(message: &BorrowedMessage) -> Record {
    let headers = message.headers().into_iter().flat_map(readable);
    Record {
        topic: message.topic().into(),
        key: message.key().map(Vec::from),
        headers: headers
            .map(|h| (h.key.into(), h.value.unwrap_or_default().into()))
            .collect(),
        value: message.payload().map(Vec::from),
        timestamp: message.timestamp().to_millis(),
    }
}

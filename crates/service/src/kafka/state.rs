//! One partition's assets on the compacted state topic, from which its next owner takes them.

use std::time::Duration;

use precedent_store::Checkpoint;
use rdkafka::Message;
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};

use super::{Logged, MESSAGE_BYTES, Reader, Topics};
use crate::config::Config;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(15);

/// Every method blocks.
pub(crate) struct StatePartition {
    topic: String,
    partition: i32,
    prefix: String,
    producer: FutureProducer<Logged>,
}

impl StatePartition {
    /// Fences the partition's last owner, should it still be running, and reads what it left.
    pub fn claim(config: &Config, partition: i32) -> Result<(Self, Checkpoint)> {
        let Topics {
            state: topic,
            problems,
            ..
        } = Topics::new(config);
        let reader = Reader::new(&config.kafka, &topic, partition)?;
        if (1..=partition as usize).contains(&reader.partitions()?) {
            return Err(Error::TopicGrew(problems));
        }
        let mut client = config.kafka.producer_client();
        client
            .set("transactional.id", format!("{topic}.{partition}"))
            .remove("message.timeout.ms");
        let producer: FutureProducer<Logged> = client.create_with_context(Logged)?;
        producer.init_transactions(PATIENCE)?;

        let prefix = prefix(&problems);
        let checkpoint = read(&reader, &prefix)?;
        Ok((
            Self {
                topic,
                partition,
                prefix,
                producer,
            },
            checkpoint,
        ))
    }

    /// Reads the last checkpoint, and fences nobody.
    pub fn peek(config: &Config, partition: i32) -> Result<Checkpoint> {
        let topics = Topics::new(config);
        let reader = Reader::new(&config.kafka, &topics.state, partition)?;
        read(&reader, &prefix(&topics.problems))
    }

    /// Writes the changes and their mark in one transaction.
    pub fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.producer.begin_transaction()?;
        for record in checkpoint.records() {
            let (key, mut value) = record?;
            // The broker would refuse it at every try, and the partition would never move on.
            if value.take_if(|value| value.len() > MESSAGE_BYTES).is_some() {
                tracing::warn!(
                    key,
                    "too large to checkpoint, so it will not outlast this owner"
                );
            }
            let key = format!("{}{key}", self.prefix);
            let mut record = FutureRecord::to(&self.topic)
                .partition(self.partition)
                .key(&key);
            record.payload = value.as_ref();
            // The commit fails if any delivery does.
            drop(
                self.producer
                    .send_result(record)
                    .map_err(|(error, _)| error)?,
            );
        }
        Ok(self.producer.commit_transaction(PATIENCE)?)
    }
}

/// Before each key, so that state is not carried over to another topic of events.
fn prefix(problems: &str) -> String {
    format!("{problems}/")
}

fn read(reader: &Reader, prefix: &str) -> Result<Checkpoint> {
    let mut checkpoint = Checkpoint::default();
    reader.scan(|message| {
        let key = message.key().unwrap_or_default();
        match key.strip_prefix(prefix.as_bytes()) {
            Some(key) => Ok::<_, Error>(checkpoint.absorb(key, message.payload())?),
            None => Ok(()),
        }
    })?;
    Ok(checkpoint)
}

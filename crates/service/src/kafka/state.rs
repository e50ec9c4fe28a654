//! One partition's windows on the compacted state topic, from which its next owner takes them.

use std::time::Duration;

use precedent_store::Checkpoint;
use rdkafka::Message;
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};

use super::{Logged, Reader, Topics};
use crate::config::Config;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(15);

/// Every method blocks.
pub(crate) struct StatePartition {
    topic: String,
    partition: i32,
    /// Before each key, so that windows are not carried over to another topic of events.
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

        let (prefix, mut checkpoint) = (format!("{problems}/"), Checkpoint::default());
        reader.scan(|message| {
            match message
                .key()
                .and_then(|key| key.strip_prefix(prefix.as_bytes()))
            {
                Some(key) => checkpoint
                    .absorb(key, message.payload())
                    .map_err(Error::from),
                None => Ok(()),
            }
        })?;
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

    /// Writes the windows and their mark in one transaction.
    pub fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.producer.begin_transaction()?;
        for record in checkpoint.records() {
            let (key, value) = record?;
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

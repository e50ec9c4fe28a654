//! Pages of proposals on Kafka, where they outlast the node that issued them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::util::Timeout;
use rdkafka::{Message, Offset, TopicPartitionList};

use super::{Logged, Topics};
use crate::config::Config;

const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct PageTopic {
    topic: String,
    producer: FutureProducer<Logged>,
    reader: Mutex<BaseConsumer<Logged>>,
}

impl PageTopic {
    pub fn new(config: &Config) -> KafkaResult<Arc<Self>> {
        let topic = Topics::new(config).pages;
        let mut reader = config.kafka.consumer_client(&topic);
        reader
            .set("auto.offset.reset", "error")
            .set("enable.partition.eof", "true");
        reader
            .set("queued.min.messages", "1")
            .set("fetch.wait.max.ms", "10");
        Ok(Arc::new(Self {
            producer: config
                .kafka
                .producer_client()
                .set("linger.ms", "0")
                .create_with_context(Logged)?,
            reader: Mutex::new(reader.create_with_context(Logged)?),
            topic,
        }))
    }

    /// Returns the page's offset once the broker has it.
    pub async fn put(&self, page: &[u8]) -> KafkaResult<i64> {
        let record = FutureRecord::<(), _>::to(&self.topic)
            .partition(0)
            .payload(page);
        let delivery = self.producer.send(record, Timeout::Never).await;
        Ok(delivery.map_err(|(error, _)| error)?.offset)
    }

    /// Blocks. `None` if the topic has no such offset, or no longer has it.
    pub fn get(&self, offset: i64) -> KafkaResult<Option<Vec<u8>>> {
        let deadline = Instant::now() + PATIENCE;
        let timed_out = KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut);
        let reader = self
            .reader
            .try_lock_until(deadline)
            .ok_or(timed_out.clone())?;
        let mut place = TopicPartitionList::new();
        place.add_partition_offset(&self.topic, 0, Offset::Offset(offset))?;
        reader.assign(&place)?;
        let page = loop {
            match reader.poll(deadline.saturating_duration_since(Instant::now())) {
                Some(Ok(page)) => {
                    break Ok(page
                        .payload()
                        .filter(|_| page.offset() == offset)
                        .map(<[u8]>::to_vec));
                }
                Some(Err(
                    KafkaError::PartitionEOF(_)
                    | KafkaError::MessageConsumption(RDKafkaErrorCode::AutoOffsetReset),
                )) => break Ok(None),
                // Reports of past connection trouble queue up while the reader is idle.
                Some(Err(_)) if Instant::now() < deadline => {}
                Some(Err(_)) | None => break Err(timed_out),
            }
        };
        reader.unassign()?;
        page
    }
}

//! Pages of proposals on Kafka, where they outlast the node that issued them.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::error::KafkaResult;
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::util::Timeout;

use super::reader::{PATIENCE, TIMED_OUT};
use super::{Logged, Reader, Topics};
use crate::config::Config;

pub(crate) struct PageTopic {
    topic: String,
    producer: FutureProducer<Logged>,
    reader: Mutex<Reader>,
}

impl PageTopic {
    pub fn new(config: &Config) -> KafkaResult<Arc<Self>> {
        let topic = Topics::new(config).pages;
        let producer = config
            .kafka
            .producer_client()
            .set("linger.ms", "0")
            .create_with_context(Logged)?;
        let reader = Mutex::new(Reader::new(&config.kafka, &topic, 0)?);
        Ok(Arc::new(Self {
            topic,
            producer,
            reader,
        }))
    }

    /// Returns the page's offset once the broker has it. Without `patience`, that may take for ever.
    pub async fn put(&self, page: &[u8], patience: Option<Duration>) -> KafkaResult<i64> {
        let record = FutureRecord::<(), _>::to(&self.topic)
            .partition(0)
            .payload(page);
        let sending = self.producer.send(record, Timeout::Never);
        let delivery = tokio::time::timeout(patience.unwrap_or(Duration::MAX), sending).await;
        Ok(delivery
            .map_err(|_| TIMED_OUT)?
            .map_err(|(error, _)| error)?
            .offset)
    }

    /// Blocks. `None` if the topic has no such offset, or no longer has it.
    pub fn get(&self, offset: i64) -> KafkaResult<Option<Vec<u8>>> {
        self.reader
            .try_lock_for(PATIENCE)
            .ok_or(TIMED_OUT)?
            .get(offset)
    }
}

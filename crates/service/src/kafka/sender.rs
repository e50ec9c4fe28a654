//! Pipelined sending, with one acknowledgement for a whole batch.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, OwnedHeaders};
use rdkafka::producer::{BaseRecord, ProducerContext, ThreadedProducer};
use tokio::sync::Semaphore;

use super::Logged;
use crate::config::KafkaConfig;

pub(crate) struct Message<'a> {
    pub topic: &'a str,
    pub key: Option<&'a [u8]>,
    pub value: &'a [u8],
    pub headers: Option<OwnedHeaders>,
}

/// The messages of one batch that are on their way.
#[derive(Default)]
pub(crate) struct Pending {
    sent: u32,
    reports: Arc<Reports>,
}

struct Reports {
    /// One permit for each delivery report.
    received: Semaphore,
    failure: OnceLock<KafkaError>,
}

impl Default for Reports {
    fn default() -> Self {
        Self {
            received: Semaphore::new(0),
            failure: OnceLock::new(),
        }
    }
}

impl Pending {
    /// Succeeds only once the broker has acknowledged every message.
    pub async fn acknowledged(self) -> KafkaResult<()> {
        let all = self.reports.received.acquire_many(self.sent).await;
        all.map_err(|_| KafkaError::Canceled)?.forget();
        self.reports.failure.get().cloned().map_or(Ok(()), Err)
    }
}

pub(crate) struct Sender(ThreadedProducer<Reporter>);

impl Sender {
    pub fn new(config: &KafkaConfig) -> KafkaResult<Self> {
        config
            .producer_client()
            .create_with_context(Reporter)
            .map(Self)
    }

    /// Queues a message. This blocks while the producer's queue is full.
    pub fn send(&self, message: Message, pending: &mut Pending) -> KafkaResult<()> {
        let mut record = BaseRecord::with_opaque_to(message.topic, pending.reports.clone())
            .payload(message.value);
        record.key = message.key;
        record.headers = message.headers;
        loop {
            match self.0.send(record) {
                Ok(()) => break,
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), unsent)) => {
                    record = unsent
                }
                Err((error, _)) => return Err(error),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        pending.sent += 1;
        Ok(())
    }
}

struct Reporter;

impl ClientContext for Reporter {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        Logged.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        Logged.error(error, reason);
    }
}

impl ProducerContext for Reporter {
    type DeliveryOpaque = Arc<Reports>;

    fn delivery(&self, result: &DeliveryResult<'_>, reports: Arc<Reports>) {
        if let Err((error, _)) = result {
            let _ = reports.failure.set(error.clone());
        }
        reports.received.add_permits(1);
    }
}

//! The limit of any service on rdkafka: passing each message on untouched.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use precedent_tests::{Kafka, PATIENCE};
use rdkafka::Message;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};

pub type Sender = ThreadedProducer<DefaultProducerContext>;

/// The clients have the service's own settings.
pub fn sender(kafka: &Kafka) -> Sender {
    (kafka.client())
        .set("socket.nagle.disable", "true")
        .set("enable.idempotence", "true")
        .set("compression.type", "lz4")
        .set("linger.ms", "1")
        .set("queue.buffering.max.messages", "0")
        .create()
        .unwrap()
}

pub fn reader(kafka: &Kafka, topic: &str) -> BaseConsumer {
    let consumer: BaseConsumer = (kafka.client())
        .set("socket.nagle.disable", "true")
        .set("group.id", uuid::Uuid::new_v4())
        .set("enable.auto.commit", "false")
        .set("auto.offset.reset", "earliest")
        .set("fetch.queue.backoff.ms", "10")
        .create()
        .unwrap();
    consumer.subscribe(&[topic]).unwrap();
    consumer
}

/// Ends after `count` messages, or once told to `stop`.
pub fn relay(kafka: &Kafka, from: &str, to: &str, count: usize, stop: &AtomicBool) {
    let (consumer, producer, mut done) = (reader(kafka, from), sender(kafka), 0);
    while done < count && !stop.load(Relaxed) {
        if let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
            let mut record = BaseRecord::to(to);
            (record.key, record.payload) = (message.key(), message.payload());
            producer.send(record).map_err(|(error, _)| error).unwrap();
            done += 1;
        }
    }
    producer.flush(PATIENCE).unwrap();
}

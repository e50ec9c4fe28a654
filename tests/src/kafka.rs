use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures::executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Headers;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::Value;

use crate::{PATIENCE, Project, until};

pub struct Kafka {
    pub brokers: String,
    producer: FutureProducer,
    pub mock: Option<MockCluster<'static, DefaultProducerContext>>,
}

#[derive(Debug)]
pub struct Record {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    pub headers: HashMap<String, String>,
}

impl Record {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.value).unwrap()
    }
}

impl Kafka {
    /// The real broker if there is one, or else a mock cluster.
    pub fn any() -> Self {
        match std::env::var("KAFKA_BROKERS") {
            Ok(brokers) => Self::at(&brokers),
            Err(_) => Self::mock(),
        }
    }

    pub fn real() -> Self {
        Self::at(&std::env::var("KAFKA_BROKERS").expect("KAFKA_BROKERS names a real broker"))
    }

    pub fn mock() -> Self {
        let mock = MockCluster::new(1).unwrap();
        let kafka = Self::at(&mock.bootstrap_servers());
        Self {
            mock: Some(mock),
            ..kafka
        }
    }

    pub fn at(brokers: &str) -> Self {
        let mut client = ClientConfig::new();
        client
            .set("bootstrap.servers", brokers)
            .set("enable.idempotence", "true");
        client
            .set("message.max.bytes", "2000000")
            .set("compression.type", "lz4");
        Self {
            brokers: brokers.into(),
            producer: client.create().unwrap(),
            mock: None,
        }
    }

    /// Creates the project's topic of events, and points its service at it.
    pub fn connect(&self, project: &mut Project, partitions: i32) -> String {
        let events = project.topic("events");
        self.create(&events, partitions, &[]);
        project.set("kafka__brokers", &self.brokers);
        project.set("kafka__problems", &events);
        project.set("kafka__consumer__session_timeout_ms", 6000);
        project.set("kafka__consumer__heartbeat_interval_ms", 500);
        if self.mock.is_some() {
            // The mock cluster has no admin API, and holds every empty fetch for its whole wait.
            for suffix in [
                "proposals",
                "outcomes",
                "dead-letters",
                "incidents",
                "recall",
            ] {
                self.create(&project.topic(suffix), 1, &[]);
            }
            project.set("kafka__consumer__fetch_wait_max_ms", 20);
        }
        events
    }

    pub fn client(&self) -> ClientConfig {
        let mut client = ClientConfig::new();
        client.set("bootstrap.servers", &self.brokers);
        client
    }

    pub fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client().create().unwrap()
    }

    pub fn create(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        if let Some(mock) = &self.mock {
            return mock.create_topic(topic, partitions, 1).unwrap();
        }
        let mut topic = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        topic.config = settings.to_vec();
        let options = AdminOptions::new().operation_timeout(Some(PATIENCE));
        block_on(self.admin().create_topics([&topic], &options))
            .unwrap()
            .remove(0)
            .unwrap();
    }

    /// Does to the first partition what retention would.
    pub fn delete_before(&self, topic: &str, offset: i64) {
        let mut before = TopicPartitionList::new();
        before
            .add_partition_offset(topic, 0, Offset::Offset(offset))
            .unwrap();
        let options = AdminOptions::new().operation_timeout(Some(Duration::from_secs(30)));
        block_on(self.admin().delete_records(&before, &options)).unwrap();
    }

    /// Sends keys with values, where no value is a tombstone, and waits until they are stored.
    pub fn produce<K: AsRef<str>>(
        &self,
        topic: &str,
        records: impl IntoIterator<Item = (K, Option<Vec<u8>>)>,
    ) {
        let send = |(key, value): &(K, Option<Vec<u8>>)| {
            let mut record = FutureRecord::to(topic).key(key.as_ref());
            record.payload = value.as_ref();
            self.producer.send_result(record).ok()
        };
        // A broker that has just restarted denies for a moment that the topic exists.
        let mut unsent: Vec<_> = records.into_iter().collect();
        until("the broker to take the records", || {
            let mut deliveries = unsent.iter().map(send).collect::<Vec<_>>().into_iter();
            unsent
                .retain(|_| !matches!(deliveries.next().flatten().map(block_on), Some(Ok(Ok(_)))));
            unsent.is_empty().then_some(())
        });
    }

    pub fn produce_json(&self, topic: &str, key: &str, events: impl IntoIterator<Item = Value>) {
        self.produce(
            topic,
            events
                .into_iter()
                .map(|event| (key, Some(event.to_string().into()))),
        );
    }

    /// Reads a topic from its start until `enough` says so.
    pub fn read_until(
        &self,
        topic: &str,
        mut enough: impl FnMut(&[Record]) -> bool,
    ) -> Vec<Record> {
        let (consumer, partitions) = self.consumer("reader", topic);
        consumer.assign(&partitions).unwrap();
        let (mut records, mut deadline) = (Vec::new(), Instant::now() + PATIENCE);
        while !enough(&records) {
            let message = loop {
                assert!(
                    Instant::now() < deadline,
                    "{topic} stops at {} records",
                    records.len()
                );
                if let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
                    break message;
                }
            };
            deadline = Instant::now() + PATIENCE;
            let headers = message
                .headers()
                .into_iter()
                .flat_map(|headers| headers.iter());
            let text = |bytes: Option<&[u8]>| {
                String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned()
            };
            records.push(Record {
                key: message.key().unwrap_or_default().into(),
                value: message.payload().unwrap_or_default().into(),
                headers: headers
                    .map(|header| (header.key.into(), text(header.value)))
                    .collect(),
            });
        }
        records
    }

    pub fn read(&self, topic: &str, count: usize) -> Vec<Record> {
        self.read_until(topic, |records| records.len() == count)
    }

    pub fn read_json(&self, topic: &str, count: usize) -> Vec<Value> {
        self.read(topic, count).iter().map(Record::json).collect()
    }

    /// How many records were ever written to a topic.
    pub fn length(&self, topic: &str) -> i64 {
        let (consumer, partitions) = self.consumer("reader", topic);
        let end = |partition| {
            until("watermarks", || {
                consumer.fetch_watermarks(topic, partition, PATIENCE).ok()
            })
            .1
        };
        (0..partitions.count() as i32).map(end).sum()
    }

    /// The sum of a group's committed offsets.
    pub fn committed(&self, group: &str, topic: &str) -> i64 {
        let (consumer, partitions) = self.consumer(group, topic);
        let offsets = until("offsets", || {
            consumer
                .committed_offsets(partitions.clone(), PATIENCE)
                .ok()
        });
        offsets
            .elements()
            .iter()
            .map(|at| at.offset().to_raw().unwrap().max(0))
            .sum()
    }

    #[track_caller]
    pub fn await_committed(&self, group: &str, topic: &str, records: i64) {
        until("the offsets to be committed", || {
            (self.committed(group, topic) == records).then_some(())
        });
    }

    fn consumer(&self, group: &str, topic: &str) -> (BaseConsumer, TopicPartitionList) {
        let mut client = self.client();
        client
            .set("group.id", group)
            .set("enable.auto.commit", "false");
        let consumer: BaseConsumer = client
            .set("fetch.wait.max.ms", "20")
            .set("fetch.queue.backoff.ms", "10")
            .create()
            .unwrap();
        let count = until(topic, || {
            let cluster = consumer
                .fetch_metadata(Some(topic), Duration::from_secs(5))
                .ok()?;
            Some(cluster.topics()[0].partitions().len()).filter(|&count| count > 0)
        });
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, count as i32 - 1);
        partitions.set_all_offsets(Offset::Beginning).unwrap();
        (consumer, partitions)
    }
}

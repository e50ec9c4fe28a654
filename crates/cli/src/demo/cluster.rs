//! The Kafka that the demo runs over: librdkafka's in-process mock, or the user's own.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::mocking::MockCluster;

const NAME: &str = "pump-station";
/// The mock has no admin API for the service to create its own with.
const TOPICS: [&str; 6] = [
    "events",
    "proposals",
    "incidents",
    "outcomes",
    "dead-letters",
    "recall",
];
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Cluster {
    pub brokers: String,
    /// Begins every topic's name. On real brokers it is new for each run.
    pub name: String,
    /// For real brokers.
    admin: Option<AdminClient<DefaultClientContext>>,
}

impl Cluster {
    pub async fn open(brokers: Option<&str>) -> Result<Self> {
        let Some(brokers) = brokers else {
            let mock = MockCluster::new(1)?;
            for topic in TOPICS {
                mock.create_topic(&format!("{NAME}.{topic}"), 1, 1)?;
            }
            let brokers = mock.bootstrap_servers();
            // It lasts as long as the process, since its clients would warn of its going.
            std::mem::forget(mock);
            return Ok(Self {
                brokers,
                name: NAME.into(),
                admin: None,
            });
        };
        let admin: AdminClient<_> = ClientConfig::new()
            .set("bootstrap.servers", brokers)
            .create()?;
        let name = format!("{NAME}-{:08x}", uuid::Uuid::new_v4().as_fields().0);
        let names = TOPICS.map(|topic| format!("{name}.{topic}"));
        let advice = || {
            format!("cannot reach Kafka at {brokers}; the demo needs no broker without --brokers")
        };
        let known = admin
            .inner()
            .fetch_metadata(None, PATIENCE)
            .with_context(advice)?;
        let copies = known.brokers().len().min(3) as i32;
        let topics = names
            .each_ref()
            .map(|name| NewTopic::new(name, 1, TopicReplication::Fixed(copies)));
        for topic in admin.create_topics(&topics, &patient()).await? {
            topic.map_err(|(topic, code)| anyhow!("cannot create {topic}: {code}"))?;
        }
        Ok(Self {
            brokers: brokers.into(),
            name,
            admin: Some(admin),
        })
    }

    pub fn topic(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.name)
    }

    /// Deletes the topics that [`Self::open`] created.
    pub async fn close(self) -> Result<()> {
        let Some(admin) = &self.admin else {
            return Ok(());
        };
        let names = TOPICS.map(|topic| self.topic(topic));
        let deleted = admin
            .delete_topics(&names.each_ref().map(String::as_str), &patient())
            .await;
        for topic in deleted.with_context(|| format!("cannot delete the topics {}.*", self.name))? {
            topic.map_err(|(topic, code)| anyhow!("cannot delete {topic}: {code}"))?;
        }
        Ok(())
    }
}

fn patient() -> AdminOptions {
    AdminOptions::new()
        .request_timeout(Some(2 * PATIENCE))
        .operation_timeout(Some(PATIENCE))
}

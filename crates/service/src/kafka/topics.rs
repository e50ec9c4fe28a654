//! The names of the topics, and creating those that are missing.

use std::sync::Arc;
use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use super::Logged;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::work::blocking;

const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Topics {
    pub problems: String,
    pub proposals: String,
    pub outcomes: String,
    pub dead_letters: String,
    pub pages: String,
}

impl Topics {
    pub fn new(config: &Config) -> Self {
        let own = |suffix| format!("{}.{suffix}", config.name);
        Self {
            problems: config.kafka.problems.clone().unwrap_or_default(),
            proposals: own("proposals"),
            outcomes: own("outcomes"),
            dead_letters: own("dead-letters"),
            pages: own("recall"),
        }
    }

    pub fn is_output(&self, topic: &str) -> bool {
        [
            &self.proposals,
            &self.outcomes,
            &self.dead_letters,
            &self.pages,
        ]
        .iter()
        .any(|own| *own == topic)
    }

    /// Creates the missing topics, waiting for a broker as long as it takes.
    pub async fn create(&self, config: &Config) -> Result<()> {
        let admin: AdminClient<Logged> = config
            .kafka
            .client(&[], &Default::default())
            .create_with_context(Logged)?;
        let admin = Arc::new(admin);
        loop {
            match self.try_create(config, admin.clone()).await {
                Err(Error::Kafka(error)) => tracing::warn!(%error, "waiting for Kafka"),
                done => return done,
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn try_create(&self, config: &Config, admin: Arc<AdminClient<Logged>>) -> Result<()> {
        let client = admin.clone();
        let (brokers, existing) = blocking(move || {
            let cluster = client.inner().fetch_metadata(None, PATIENCE)?;
            let names: Vec<String> = cluster
                .topics()
                .iter()
                .map(|topic| topic.name().to_owned())
                .collect();
            Ok::<_, KafkaError>((cluster.brokers().len(), names))
        })
        .await?;

        let copies = brokers.clamp(1, 3) as i32;
        let retention = config.proposals.keep_for.as_millis().to_string();
        let topic =
            |name, partitions| NewTopic::new(name, partitions, TopicReplication::Fixed(copies));
        let kept = |name, partitions| topic(name, partitions).set("retention.ms", &retention);
        let partitions = config.kafka.partitions.into();
        let mut missing = vec![
            topic(&self.problems, partitions),
            kept(&self.proposals, partitions),
            kept(&self.outcomes, 1),
            kept(&self.dead_letters, 1),
            kept(&self.pages, 1),
        ];
        missing.retain(|topic| !existing.iter().any(|name| name == topic.name));
        if missing.is_empty() {
            return Ok(());
        }
        let options = AdminOptions::new().operation_timeout(Some(PATIENCE));
        for result in admin.create_topics(&missing, &options).await? {
            match result {
                Ok(topic) => tracing::info!(topic, "created topic"),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((
                    _,
                    code @ (RDKafkaErrorCode::RequestTimedOut | RDKafkaErrorCode::NotController),
                )) => {
                    return Err(KafkaError::AdminOp(code).into());
                }
                Err((topic, code)) => {
                    return Err(Error::Unavailable(format!(
                        "cannot create the topic {topic}: {code}; create it yourself"
                    )));
                }
            }
        }
        Ok(())
    }
}

//! The names of the topics, and creating those that are missing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::admin::{
    AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication, TopicResult,
};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use super::Logged;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::work::blocking;

const PATIENCE: Duration = Duration::from_secs(5);

/// What keeps a journal topic whole for ever.
pub(crate) const JOURNAL_SETTINGS: [(&str, &str); 4] = [
    ("cleanup.policy", "delete"),
    ("retention.ms", "-1"),
    ("retention.bytes", "-1"),
    ("unclean.leader.election.enable", "false"),
];

pub(crate) struct Topics {
    pub problems: String,
    pub proposals: String,
    pub outcomes: String,
    pub dead_letters: String,
    pub incidents: String,
    pub pages: String,
    pub journal: String,
    pub state: String,
}

impl Topics {
    pub fn new(config: &Config) -> Self {
        let own = |suffix| format!("{}.{suffix}", config.name);
        Self {
            problems: config.kafka.problems.clone().unwrap_or_default(),
            proposals: own("proposals"),
            outcomes: own("outcomes"),
            dead_letters: own("dead-letters"),
            incidents: own("incidents"),
            pages: own("recall"),
            journal: own("journal"),
            state: own("state"),
        }
    }

    pub fn is_output(&self, topic: &str) -> bool {
        [
            &self.proposals,
            &self.outcomes,
            &self.dead_letters,
            &self.incidents,
            &self.pages,
            &self.journal,
            &self.state,
        ]
        .iter()
        .any(|own| *own == topic)
    }

    /// Creates the missing topics, waiting for a broker as long as it takes.
    pub async fn create(&self, config: &Config) -> Result<()> {
        let admin = Arc::new(config.kafka.admin()?);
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
            let topics = cluster
                .topics()
                .iter()
                .map(|topic| (topic.name().to_owned(), topic.partitions().len()));
            Ok::<_, KafkaError>((cluster.brokers().len(), topics.collect::<HashMap<_, _>>()))
        })
        .await?;

        let copies = brokers.clamp(1, 3) as i32;
        // With three copies, an acknowledged message survives the loss of any one broker.
        let in_sync = if copies == 3 { "2" } else { "1" };
        let topic = |name, partitions: usize| {
            NewTopic::new(name, partitions as i32, TopicReplication::Fixed(copies))
                .set("min.insync.replicas", in_sync)
        };
        let retention = config.proposals.keep_for.as_millis().to_string();
        let kept = |name, partitions| topic(name, partitions).set("retention.ms", &retention);
        let partitions = config.kafka.partitions.into();
        let of_problems = existing.get(&self.problems).copied().unwrap_or(partitions);
        let mut missing = vec![
            topic(&self.problems, partitions),
            kept(&self.proposals, partitions),
            kept(&self.outcomes, 1),
            kept(&self.dead_letters, 1),
            kept(&self.pages, 1),
        ];
        if config.incidents.is_some() {
            missing.push(kept(&self.incidents, 1));
        }
        let options = AdminOptions::new().operation_timeout(Some(PATIENCE));
        if config.kafka.replicated {
            let settings = JOURNAL_SETTINGS.into_iter();
            missing.push(
                settings.fold(topic(&self.journal, 1), |topic, (key, value)| {
                    topic.set(key, value)
                }),
            );
            // Only closed segments are compacted, and a new owner reads all that are not.
            let state = topic(&self.state, of_problems).set("cleanup.policy", "compact");
            missing.push(
                state
                    .set("segment.bytes", "16777216")
                    .set("delete.retention.ms", "3600000"),
            );
            if existing
                .get(&self.state)
                .is_some_and(|&count| count < of_problems)
            {
                let grown = NewPartitions::new(&self.state, of_problems);
                check(admin.create_partitions([&grown], &options).await?)?;
            }
        }
        missing.retain(|topic| !existing.contains_key(topic.name));
        if missing.is_empty() {
            return Ok(());
        }
        check(admin.create_topics(&missing, &options).await?)
    }
}

fn check(results: Vec<TopicResult>) -> Result<()> {
    use RDKafkaErrorCode::{InvalidPartitions, NotController, RequestTimedOut, TopicAlreadyExists};
    for result in results {
        match result {
            Ok(topic) => tracing::info!(topic, "created topic"),
            // Another replica was quicker.
            Err((_, TopicAlreadyExists | InvalidPartitions)) => {}
            Err((_, code @ (RequestTimedOut | NotController))) => {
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

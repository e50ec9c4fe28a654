//! This node's membership of the consumer group.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::{ClientContext, Statistics, TopicPartitionList};
use tokio::sync::watch;

use super::lease::Leases;
use crate::kafka::Logged;
use crate::metrics::METRICS;
use crate::node::Node;

pub(super) type GroupConsumer = BaseConsumer<Membership>;

pub(super) struct Membership {
    pub leases: Leases,
    /// Among replicas, set while this one owns partition 0.
    leading: Option<watch::Sender<bool>>,
    owned: Mutex<BTreeSet<i32>>,
}

impl Membership {
    pub fn owned(&self) -> BTreeSet<i32> {
        self.owned.lock().clone()
    }

    fn change(&self, change: impl FnOnce(&mut BTreeSet<i32>)) {
        let mut owned = self.owned.lock();
        change(&mut owned);
        METRICS.partitions.set(owned.len() as f64);
        if let Some(leading) = &self.leading {
            leading.send_replace(owned.contains(&0));
        }
    }
}

/// A consumer that is assigned partitions while it closes never hears them revoked.
impl Drop for Membership {
    fn drop(&mut self) {
        self.change(BTreeSet::clear);
    }
}

impl ClientContext for Membership {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        Logged.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        Logged.error(error, reason);
    }

    fn stats(&self, statistics: Statistics) {
        let partitions = statistics
            .topics
            .values()
            .flat_map(|topic| topic.partitions.values());
        let owned = partitions.filter(|partition| partition.desired && partition.ls_offset >= 0);
        let lag = owned.map(|p| (p.ls_offset - p.committed_offset.max(p.lo_offset).max(0)).max(0));
        METRICS.consumer_lag.set(lag.sum::<i64>() as f64);
    }
}

impl ConsumerContext for Membership {
    fn pre_rebalance(&self, _: &GroupConsumer, rebalance: &Rebalance<'_>) {
        match rebalance {
            Rebalance::Assign(gained) => {
                let partitions = numbers(gained);
                tracing::info!(?partitions, "assigned");
                self.change(|owned| owned.extend(partitions));
            }
            Rebalance::Revoke(lost) => {
                let partitions = numbers(lost);
                tracing::info!(?partitions, "revoked");
                self.change(|owned| owned.retain(|partition| !partitions.contains(partition)));
                partitions
                    .into_iter()
                    .for_each(|partition| self.leases.revoke(partition));
            }
            Rebalance::Error(error) => tracing::warn!(%error, "rebalance failed"),
        }
    }
}

pub(super) fn numbers(list: &TopicPartitionList) -> Vec<i32> {
    list.elements()
        .iter()
        .map(|element| element.partition())
        .collect()
}

pub(super) fn consumer(node: &Node) -> KafkaResult<GroupConsumer> {
    let config = &node.config;
    let mut client = config.kafka.consumer_client(config.group());
    if client.get("statistics.interval.ms").is_none() {
        client.set("statistics.interval.ms", "1000");
    }
    client.create_with_context(Membership {
        leases: Leases::default(),
        owned: Mutex::default(),
        leading: node.is_replica().then(|| node.leading.clone()),
    })
}

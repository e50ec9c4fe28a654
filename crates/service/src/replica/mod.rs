//! The journal as a Kafka topic, which every replica applies in the same order.

mod follower;
mod frames;
mod join;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use precedent_core::Applied;
use precedent_store::{Journal, StoreError};
use rdkafka::error::KafkaError;
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord};
use tokio::time::timeout;

pub(crate) use self::follower::Follower;
use self::frames::{PART_BYTES, Submission};
pub(crate) use self::join::join;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::{Logged, Topics};
use crate::node::{Change, Queued};

/// How long a write waits for the broker before it fails.
const DELIVERY: Duration = Duration::from_secs(8);
/// How many parts of one submission may be on their way.
const PIPELINE: usize = 64;

/// Why this store and this topic must not be put together.
#[derive(Debug, thiserror::Error)]
pub enum JournalFault {
    #[error("it has {0} partitions, and must have one")]
    Partitions(usize),
    #[error("it could lose entries, because {key} is {found}; set that to {safe}")]
    Setting {
        key: &'static str,
        found: String,
        safe: &'static str,
    },
    #[error("it is truncated: its first {0} messages are gone. {REBUILD}")]
    Truncated(i64),
    #[error("it ends at offset {end}, but this store has read up to {read}. {REBUILD}")]
    Shorter { end: i64, read: i64 },
    #[error(
        "it belongs to another case base. Choose another `name`, or move this store away to follow that one"
    )]
    Foreign,
    #[error("this store has entries that the topic lacks. Move the store away to follow the topic")]
    Diverged,
    #[error("the message at offset {0} cannot be read by this version")]
    Unreadable(i64),
}

const REBUILD: &str = "Back up the best replica, restore it with --detach, delete the topic, and start that node first";

/// The writing side of the topic.
pub(crate) struct JournalTopic {
    name: String,
    producer: FutureProducer<Logged>,
    /// This node's changes that are on their way round through the topic.
    waiting: Mutex<HashMap<u128, Change>>,
}

impl JournalTopic {
    fn new(config: &Config) -> Result<Arc<Self>> {
        let mut client = config.kafka.producer_client();
        client
            .set("message.timeout.ms", DELIVERY.as_millis().to_string())
            .set("linger.ms", "0");
        // A broker's limit applies to a whole batch.
        client.set("batch.size", (PART_BYTES + 4096).to_string());
        Ok(Arc::new(Self {
            name: Topics::new(config).journal,
            producer: client.create_with_context(Logged)?,
            waiting: Mutex::default(),
        }))
    }

    /// Gives a change its place in the queue to the broker. The future that is returned resolves
    /// once every in-sync broker has the change and this node has applied it.
    pub async fn submit(
        self: &Arc<Self>,
        base: u128,
        change: Change,
        queued: Queued,
    ) -> Result<impl Future<Output = Result<Applied>> + use<>> {
        let id = uuid::Uuid::new_v4().as_u128();
        let entries = change
            .entries
            .iter()
            .map(Journal::encode)
            .collect::<Result<_, _>>()?;
        let frames = Submission {
            seed: None,
            entries,
        }
        .frames(base, id)
        .map_err(StoreError::from)?;
        let patience = DELIVERY + Duration::from_millis(50) * frames.len() as u32;
        self.waiting.lock().insert(id, change);
        let waiting = Waiting(self.clone(), id);
        let sent = self.send(frames).await?;
        Ok(async move {
            let _waiting = waiting;
            acknowledged(sent).await?;
            let late = |_| {
                Error::Unavailable(
                    "the change is in the journal, but this replica has yet to apply it".into(),
                )
            };
            timeout(patience, queued.applied()).await.map_err(late)?
        })
    }

    /// Returns the deliveries that are still to be awaited.
    async fn send(&self, frames: Vec<Vec<u8>>) -> Result<VecDeque<DeliveryFuture>> {
        let mut sent = VecDeque::new();
        for frame in frames {
            if sent.len() == PIPELINE {
                acknowledged(sent.pop_front()).await?;
            }
            let record = FutureRecord::<(), _>::to(&self.name)
                .partition(0)
                .payload(&frame);
            sent.push_back(
                self.producer
                    .send_result(record)
                    .map_err(|(error, _)| error)?,
            );
        }
        Ok(sent)
    }
}

async fn acknowledged(deliveries: impl IntoIterator<Item = DeliveryFuture>) -> Result<()> {
    for delivery in deliveries {
        delivery
            .await
            .map_err(|_| KafkaError::Canceled)?
            .map_err(|(error, _)| error)?;
    }
    Ok(())
}

/// Forgets a change when its caller gives up. If it arrives after all, it is applied like another
/// replica's.
struct Waiting(Arc<JournalTopic>, u128);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.waiting.lock().remove(&self.1);
    }
}

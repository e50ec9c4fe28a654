//! Putting a store and a journal topic together, or refusing to.

use std::sync::Arc;
use std::time::Duration;

use precedent_core::Entry;
use precedent_store::{Cursor, Head, Store, StoreError};
use rdkafka::admin::{AdminOptions, ResourceSpecifier};
use rdkafka::error::KafkaError;
use tokio::runtime::Handle;

use xxhash_rust::xxh3::xxh3_64;

use super::frames::{Frame, Seed, Submission};
use super::{Follower, JournalFault, JournalTopic, PIPELINE, acknowledged};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::kafka::{JOURNAL_SETTINGS, Reader, StatePartition, Topics};
use crate::work::blocking;

const RETRY: Duration = Duration::from_secs(1);

/// Returns once the store holds all that the topic did. An empty topic is seeded from the store,
/// and a store that was never taught anything takes on the topic's case base.
pub(crate) async fn join(config: &Config, store: Arc<Store>) -> Result<Follower> {
    Topics::new(config).create(config).await?;
    let topic = JournalTopic::new(config)?;
    loop {
        let (owned, topic, store) = (config.clone(), topic.clone(), store.clone());
        let attempt = async {
            check_settings(config, &topic.name).await?;
            blocking(move || try_join(&owned, topic, store)).await
        };
        match attempt.await {
            Err(Error::Kafka(error)) => tracing::warn!(%error, "waiting for the journal topic"),
            joined => return joined,
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn check_settings(config: &Config, topic: &str) -> Result<()> {
    let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(10)));
    let described = config
        .kafka
        .admin()?
        .describe_configs([&ResourceSpecifier::Topic(topic)], &options)
        .await?;
    for settings in described {
        let settings = settings.map_err(KafkaError::AdminOp)?;
        for (key, safe) in JOURNAL_SETTINGS {
            // A topic that this broker has yet to hear of has no settings.
            let unknown = KafkaError::AdminOpCreation(format!("{key} of {topic} cannot be read"));
            let found = settings
                .get(key)
                .ok_or(unknown)?
                .value
                .clone()
                .unwrap_or_default();
            if found != safe {
                return Err(JournalFault::Setting { key, found, safe }.into());
            }
        }
    }
    Ok(())
}

fn try_join(config: &Config, topic: Arc<JournalTopic>, store: Arc<Store>) -> Result<Follower> {
    let reader = Reader::new(&config.kafka, &topic.name, 0)?;
    let (partitions, (first, end)) = (reader.partitions()?, reader.watermarks()?);
    let read = store.journal.head().cursor.unwrap_or_default().next;
    match () {
        () if partitions != 1 => return Err(JournalFault::Partitions(partitions).into()),
        () if first > 0 => return Err(JournalFault::Truncated(first).into()),
        () if end < read => return Err(JournalFault::Shorter { end, read }.into()),
        () if end == 0 => seed(config, &topic, &store)?,
        () => {}
    }
    let genesis = reader.get(0)?.ok_or(JournalFault::Unreadable(0))?;
    let Frame::V1 { base, .. } =
        postcard::from_bytes(&genesis).map_err(|_| JournalFault::Unreadable(0))?;
    if base != store.journal.head().base {
        adopt(&store, base)?;
    }
    if let Some(Cursor {
        next: next @ 1..,
        last,
        ..
    }) = store.journal.head().cursor
        && reader
            .get(next - 1)?
            .is_none_or(|message| xxh3_64(&message) != last)
    {
        return Err(JournalFault::Diverged.into());
    }
    let mut follower = Follower::new(topic, store.clone(), reader)?;
    loop {
        let (_, end) = follower.reader().watermarks()?;
        follower.catch_up(end)?;
        if follower.cursor().seeded {
            tracing::info!(
                position = store.journal.head().position,
                "caught up with the journal"
            );
            return Ok(follower);
        }
        if store.journal.head().seeds > 0 {
            seed(config, &follower.topic, &store)?;
        } else {
            tracing::warn!("waiting for the first node to finish seeding the journal");
            std::thread::sleep(RETRY);
        }
    }
}

fn seed(config: &Config, topic: &JournalTopic, store: &Store) -> Result<()> {
    // Marked first, so that the store cannot go on alone once any of it may be on the topic.
    let head = store.journal.append([], |head| {
        head.cursor.get_or_insert_default();
        head.seeds = head.position;
    })?;
    tracing::info!(entries = head.position, "seeding the journal topic");
    hand_over_windows(config, store)?;
    let positions: Vec<_> = (1..=head.position).collect();
    for positions in positions.chunks(PIPELINE) {
        let mut frames = Vec::new();
        for &position in positions {
            let submission = Submission {
                seed: Some(Seed {
                    position,
                    total: head.position,
                }),
                entries: vec![store.journal.encoded(position)?],
            };
            frames.extend(
                submission
                    .frames(head.base, uuid::Uuid::new_v4().as_u128())
                    .map_err(StoreError::from)?,
            );
        }
        Handle::current().block_on(async { acknowledged(topic.send(frames).await?).await })?;
    }
    Ok(())
}

/// No replica reads events until the seeding is done, so this takes no partition from another.
fn hand_over_windows(config: &Config, store: &Store) -> Result<()> {
    let topics = Topics::new(config);
    for partition in 0..Reader::new(&config.kafka, &topics.state, 0)?.partitions()? as i32 {
        let checkpoint = store.checkpoints.load(&topics.problems, partition)?;
        if !checkpoint.changes.is_empty() {
            let (state, known) = StatePartition::claim(config, partition)?;
            if known.mark.next < checkpoint.mark.next {
                state.save(&checkpoint)?;
            }
        }
    }
    Ok(())
}

fn adopt(store: &Store, base: u128) -> Result<()> {
    let head = store.journal.head();
    for entry in store.journal.read(1..=head.position) {
        if !matches!(entry?, Entry::Schema { .. }) {
            if head.cursor == Some(Cursor::default()) {
                // It lost the race to seed the topic, and is a case base of its own again.
                store
                    .journal
                    .append([], |head| (head.cursor, head.seeds) = (None, 0))?;
            }
            return Err(JournalFault::Foreign.into());
        }
    }
    let empty = Head {
        base,
        cursor: Some(Cursor::default()),
        ..Head::default()
    };
    store.journal.append([], |head| *head = empty)?;
    Ok(())
}

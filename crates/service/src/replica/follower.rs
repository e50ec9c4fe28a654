//! Reading the journal topic.

use std::sync::Arc;
use std::time::Duration;

use precedent_core::Position;
use precedent_store::{Cursor, Journal, Store};
use rdkafka::Message;
use rdkafka::error::KafkaError;
use rdkafka::producer::Producer;
use tokio_util::sync::CancellationToken;

use super::frames::{Assembler, Seed};
use super::{JournalFault, JournalTopic};
use crate::error::Result;
use crate::kafka::{Reader, is_fatal};
use crate::node::{Change, Node};

const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Follower {
    pub topic: Arc<JournalTopic>,
    store: Arc<Store>,
    reader: Reader,
    assembler: Assembler,
    /// The position of the last entry that was handed on.
    position: Position,
    seeded: bool,
}

impl Follower {
    pub(super) fn new(topic: Arc<JournalTopic>, store: Arc<Store>, reader: Reader) -> Result<Self> {
        let head = store.journal.head();
        let cursor = head.cursor.unwrap_or_default();
        reader.seek(cursor.rewind)?;
        Ok(Self {
            topic,
            store,
            reader,
            assembler: Assembler::new(head.base, cursor),
            position: head.position,
            seeded: cursor.seeded,
        })
    }

    /// Feeds the node's writer until `stop`. Blocks.
    pub fn run(mut self, node: &Node, stop: &CancellationToken) -> Result<()> {
        while !stop.is_cancelled() {
            if let Some(change) = self.next(POLL)? {
                node.apply_replicated(change)?;
            }
            if let Some((code, _)) = self.topic.producer.client().fatal_error() {
                return Err(KafkaError::Global(code).into());
            }
        }
        Ok(())
    }

    /// Copies the topic into the store as far as `end`, before there is a writer. Blocks.
    pub(super) fn catch_up(&mut self, end: i64) -> Result<()> {
        while self.cursor().next < end {
            let mut entries = Vec::new();
            while entries.len() < 256 && self.cursor().next < end {
                entries.extend(
                    self.next(POLL)?
                        .into_iter()
                        .flat_map(|change| change.entries),
                );
            }
            self.store
                .journal
                .append(&entries, |head| head.cursor = Some(self.cursor()))?;
        }
        Ok(())
    }

    pub(super) fn cursor(&self) -> Cursor {
        self.assembler.cursor(self.seeded)
    }

    pub(super) fn reader(&self) -> &Reader {
        &self.reader
    }

    fn next(&mut self, wait: Duration) -> Result<Option<Change>> {
        let (offset, taken) = match self.reader.poll(wait) {
            Some(Ok(message)) => (
                message.offset(),
                self.assembler
                    .take(message.offset(), message.payload().unwrap_or_default()),
            ),
            Some(Err(error)) if is_fatal(&error) => return Err(error.into()),
            Some(Err(_)) | None => return Ok(None),
        };
        let unreadable = || JournalFault::Unreadable(offset);
        let Some((id, submission)) = taken.map_err(|_| unreadable())? else {
            return Ok(None);
        };
        if let Some(seed) = submission.seed
            && !self.wants(seed, &submission.entries)?
        {
            return Ok(None);
        }
        let mut change = match self.topic.waiting.lock().remove(&id) {
            Some(own) => own,
            None => {
                let entries = submission
                    .entries
                    .iter()
                    .map(|entry| Journal::decode(entry));
                Change::of(
                    entries
                        .collect::<Result<_, _>>()
                        .map_err(|_| unreadable())?,
                )
            }
        };
        self.position += change.entries.len() as Position;
        change.cursor = Some(self.cursor());
        Ok(Some(change))
    }

    /// Seeds may be sent twice, and a store that was copied before replication has some already.
    fn wants(&mut self, seed: Seed, entries: &[Vec<u8>]) -> Result<bool> {
        if self.seeded || seed.position > self.position + 1 {
            return Ok(false);
        }
        let stored = self.store.journal.head().position;
        if stored > seed.total
            || (seed.position <= stored
                && entries != [self.store.journal.encoded(seed.position)?])
        {
            return Err(JournalFault::Diverged.into());
        }
        self.seeded = seed.position == seed.total;
        Ok(seed.position > self.position)
    }
}

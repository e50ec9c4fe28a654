//! From records to questions. A record holds any number of events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use precedent_core::revise::Proposed;
use precedent_formats::{Headers, Message, MessageError};
use tokio::sync::mpsc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::Stream;
use super::batch::{Batch, Fate, Record, Run};
use crate::error::{Error, Result};
use crate::kafka::readable;
use crate::metrics::{METRICS, Stage};
use crate::node::{Question, View};
use crate::work::blocking;

/// A batch is cut once it has this many events, since a small record can hold thousands.
const BATCH_EVENTS: usize = 5_000;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(3);

pub(super) async fn run(
    stream: Arc<Stream>,
    mut read: mpsc::Receiver<Batch>,
    next: mpsc::Sender<(Batch, Vec<Question>)>,
) -> Result<()> {
    let mut rest = None;
    while let Some(batch) = match rest.take() {
        None => Stage::Decode.next(&mut read).await,
        rest => rest,
    } {
        let questions = Vec::with_capacity(batch.len());
        let (mut work, mut retry) = ((batch, questions), FIRST_RETRY);
        // The partitions wait for the registry in order, and the intake pauses meanwhile.
        loop {
            let (stream, is_stopping) = (stream.clone(), read.is_closed());
            let outage;
            (work, outage) = blocking(move || {
                let outage = stream.decode(&mut work.0, &mut work.1, is_stopping)?;
                Ok::<_, Error>((work, outage))
            })
            .await?;
            let Some(error) = outage else { break };
            METRICS.registry_failures.increment(1);
            tracing::warn!(%error, "waiting to decode");
            tokio::time::sleep(retry).await;
            retry = LONGEST_RETRY.min(2 * retry);
        }
        rest = work.0.undecoded();
        if next.send(work).await.is_err() {
            break;
        }
    }
    Ok(())
}

impl Stream {
    /// Decodes what is left of a batch, and returns the outage that cut it short, if any.
    fn decode(
        &self,
        batch: &mut Batch,
        questions: &mut Vec<Question>,
        is_stopping: bool,
    ) -> Result<Option<MessageError>> {
        let (began, view) = (Instant::now(), self.node.view());
        for run in batch.runs.iter_mut().filter(|run| !run.lease.has_ended()) {
            match self.decode_run(&view, run, questions)? {
                // Its offsets stay uncommitted, so it is read again after the restart.
                Some(_) if is_stopping => run.lease.abandon(),
                Some(outage) => return Ok(Some(outage)),
                None => {}
            }
        }
        let records = batch.runs.iter().flat_map(|run| &run.records);
        let decoded = records.filter(|record| !record.is_undecoded());
        Stage::Decode.finished(decoded.count(), began);
        Ok(None)
    }

    fn decode_run(
        &self,
        view: &View,
        run: &mut Run,
        questions: &mut Vec<Question>,
    ) -> Result<Option<MessageError>> {
        let Some(mut follower) = self.follow(&run.lease, view, &mut run.changes)? else {
            return Ok(None);
        };
        let (topic, partition) = (self.topics.problems.as_str(), run.lease.partition);
        let (seed, mut events) = (xxh3_64(topic.as_bytes()), Vec::new());
        for record in run
            .records
            .iter_mut()
            .filter(|record| record.is_undecoded())
        {
            if questions.len() >= BATCH_EVENTS {
                break;
            }
            if follower.has_seen(record.offset) {
                record.fate = Fate::PassedOver;
                continue;
            }
            let Some(message) = record.message(topic) else {
                METRICS.tombstones.increment(1);
                record.fate = Fate::PassedOver;
                continue;
            };
            record.fate = match view.decoder.events(&message, &mut events) {
                Ok(()) => {
                    if events.is_empty() {
                        METRICS.without_event.increment(1);
                    }
                    follower.observe(&mut events, record.offset);
                    Fate::Asked(events.len())
                }
                Err(MessageError::Rejected(error)) => {
                    Fate::Rejected(error.reason(), error.to_string())
                }
                Err(outage) => return Ok(Some(outage)),
            };
            for (place, event) in (0..).zip(events.drain(..)) {
                let id = proposal_id(seed, partition, record, place);
                questions.push(Question { id, event });
            }
        }
        Ok(None)
    }
}

impl Record {
    fn message<'a>(&'a self, topic: &'a str) -> Option<Message<'a>> {
        Some(Message {
            topic,
            key: self.key.as_deref(),
            headers: self,
            value: self.value.as_deref()?,
            timestamp: self.timestamp,
        })
    }
}

impl Headers for Record {
    fn last(&self, name: &str) -> Option<&[u8]> {
        readable(self.headers.as_ref()?)
            .rfind(|header| header.key == name)?
            .value
    }
}

/// The same on every redelivery. The timestamp tells a recreated topic's records from the old.
fn proposal_id(topic: u64, partition: i32, record: &Record, place: i64) -> u128 {
    let origin = [
        partition.into(),
        record.offset,
        record.timestamp.unwrap_or(-1),
        place,
    ];
    let bytes = origin.map(i64::to_le_bytes);
    Proposed::streamed_id(xxh3_128_with_seed(bytes.as_flattened(), topic))
}

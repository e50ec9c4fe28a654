//! Sending each record's proposal or dead letter.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use precedent_formats::Rejection;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use tokio::sync::mpsc;

use super::Stream;
use super::batch::{Batch, Fate, Record};
use crate::error::Result;
use crate::kafka::{MESSAGE_BYTES, Message, Pending, readable};
use crate::metrics::{METRICS, Stage};
use crate::node::{Drafts, Proposals};
use crate::work::blocking;

/// The most of a record's key, and of its headers, that is passed on.
const ENVELOPE_BYTES: usize = 16 << 10;

pub(super) async fn run(
    stream: Arc<Stream>,
    mut answered: mpsc::Receiver<(Batch, Proposals)>,
    next: mpsc::Sender<(Batch, Pending)>,
) -> Result<()> {
    while let Some((mut batch, proposals)) = Stage::Publish.next(&mut answered).await {
        let stream = stream.clone();
        let published = blocking(move || {
            stream
                .publish(&mut batch, proposals)
                .map(|pending| (batch, pending))
        });
        if next.send(published.await?).await.is_err() {
            break;
        }
    }
    Ok(())
}

impl Stream {
    fn publish(&self, batch: &mut Batch, proposals: Proposals) -> Result<Pending> {
        let began = Instant::now();
        let (mut next, mut pending, mut value) = (0, Pending::default(), Vec::new());
        for run in &mut batch.runs {
            let (partition, first) = (run.lease.partition, next);
            for record in &run.records {
                let own = next;
                if let Fate::Asked(count) = record.fate {
                    next += count;
                }
                if run.lease.has_ended() {
                    continue;
                }
                match &record.fate {
                    Fate::Asked(_) => {
                        let all_fit = self.propose(
                            record,
                            &proposals.drafts,
                            own..next,
                            &mut value,
                            &mut pending,
                        )?;
                        if !all_fit {
                            let error =
                                format!("the proposal would be larger than {MESSAGE_BYTES} bytes");
                            self.reject(
                                partition,
                                record,
                                Rejection::TooLarge,
                                &error,
                                &mut pending,
                            )?;
                        }
                    }
                    Fate::Rejected(reason, error) => {
                        self.reject(partition, record, *reason, error, &mut pending)?
                    }
                    Fate::PassedOver => {}
                    Fate::Undecoded => {
                        unreachable!("no offset may pass unfinished work")
                    }
                }
            }
            if self.node.config.incidents.is_some() {
                let own = &proposals.whole[first..next];
                self.fold(&run.lease, own, &mut run.changes, &mut pending)?;
            }
        }
        Stage::Publish.finished(batch.len(), began);
        Ok(pending)
    }

    /// Sends a record's proposals, and says whether all were small enough.
    fn propose(
        &self,
        record: &Record,
        drafts: &Drafts,
        places: Range<usize>,
        value: &mut Vec<u8>,
        pending: &mut Pending,
    ) -> Result<bool> {
        let (topic, mut all_fit) = (&self.topics.proposals, true);
        let key = short_key(record);
        for place in places {
            let asset = drafts.finish(place, value)?;
            let key = key.or(asset.map(|asset| asset.as_bytes()));
            if key.map_or(0, <[u8]>::len) + value.len() > MESSAGE_BYTES {
                all_fit = false;
                continue;
            }
            self.sender.send(
                Message {
                    topic,
                    key,
                    value,
                    headers: None,
                },
                pending,
            )?;
        }
        Ok(all_fit)
    }

    /// A dead letter is the record as it came, with its origin and the reason in headers.
    fn reject(
        &self,
        partition: i32,
        record: &Record,
        reason: Rejection,
        error: &str,
        pending: &mut Pending,
    ) -> Result<()> {
        METRICS.dead_letters.of(reason).increment(1);
        tracing::debug!(partition, offset = record.offset, error, "dead letter");
        let kept = record
            .headers
            .as_ref()
            .filter(|headers| can_pass_on(headers));
        let key = short_key(record);
        let whole = record.value.as_deref().unwrap_or_default();
        let value = &whole[..whole.len().min(MESSAGE_BYTES)];
        let cut = value.len() < whole.len()
            || key.is_some() != record.key.is_some()
            || kept.is_some() != record.headers.is_some();

        let notes = [
            ("precedent.reason", <&str>::from(reason)),
            ("precedent.error", error),
            ("precedent.topic", &self.topics.problems),
            ("precedent.partition", &partition.to_string()),
            ("precedent.offset", &record.offset.to_string()),
        ];
        let timestamp = record.timestamp.map(|time| time.to_string());
        let mut headers = kept.cloned().unwrap_or_default();
        for (key, value) in notes
            .into_iter()
            .chain(
                timestamp
                    .as_deref()
                    .map(|time| ("precedent.timestamp", time)),
            )
            .chain(cut.then_some(("precedent.truncated", "true")))
        {
            headers = headers.insert(Header {
                key,
                value: Some(value),
            });
        }
        let topic = &self.topics.dead_letters;
        Ok(self.sender.send(
            Message {
                topic,
                key,
                value,
                headers: Some(headers),
            },
            pending,
        )?)
    }
}

fn short_key(record: &Record) -> Option<&[u8]> {
    let key = record.key.as_deref();
    key.filter(|key| key.len() <= ENVELOPE_BYTES)
}

fn can_pass_on(headers: &OwnedHeaders) -> bool {
    let size = |header: Header<&[u8]>| 8 + header.key.len() + header.value.map_or(0, <[u8]>::len);
    let sizes: Vec<usize> = readable(headers).map(size).collect();
    sizes.len() == headers.count() && sizes.iter().sum::<usize>() <= ENVELOPE_BYTES
}

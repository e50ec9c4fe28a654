//! From records to questions, advancing each asset's window on the way.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use precedent_core::{Asset, Event, limits};
use precedent_formats::{DecodeError, protobuf};
use precedent_store::StoreError;
use tokio::sync::mpsc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::Stream;
use super::batch::{Batch, Fate, Record, Run};
use crate::config::Encoding;
use crate::error::{Error, Result};
use crate::metrics::{METRICS, Stage};
use crate::node::{Question, View};
use crate::work::blocking;

const RETRY: Duration = Duration::from_millis(200);

pub(super) async fn run(
    stream: Arc<Stream>,
    mut read: mpsc::Receiver<Batch>,
    next: mpsc::Sender<(Batch, Vec<Question>)>,
) -> Result<()> {
    while let Some(mut batch) = Stage::Decode.next(&mut read).await {
        let stream = stream.clone();
        let decoded = blocking(move || {
            let (began, view) = (Instant::now(), stream.node.view());
            let mut questions = Vec::with_capacity(batch.len());
            for run in &mut batch.runs {
                stream.decode_run(&view, run, &mut questions)?;
            }
            Stage::Decode.finished(batch.len(), began);
            Ok::<_, Error>((batch, questions))
        });
        if next.send(decoded.await?).await.is_err() {
            break;
        }
    }
    Ok(())
}

impl Stream {
    fn decode_run(&self, view: &View, run: &mut Run, questions: &mut Vec<Question>) -> Result<()> {
        if run.lease.has_ended() {
            return Ok(());
        }
        let mut trails = run.lease.trails.lock();
        if trails.is_none() && view.snapshot.schema().window.is_some() {
            match self.load_windows(&run.lease) {
                Ok(loaded) => *trails = Some(loaded),
                Err(
                    error @ (Error::Kafka(_) | Error::Store(StoreError::Io(_) | StoreError::Full)),
                ) => {
                    tracing::warn!(%error, partition = run.lease.partition, "cannot load the windows yet");
                    std::thread::sleep(RETRY);
                    run.lease.abandon();
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
        }
        let topic = xxh3_64(self.topics.problems.as_bytes());
        for record in &mut run.records {
            record.fate = Fate::PassedOver;
            if run
                .lease
                .resume
                .get()
                .is_some_and(|&resume| record.offset < resume)
            {
                continue;
            }
            let Some(value) = &record.value else {
                METRICS.tombstones.increment(1);
                continue;
            };
            let mut event = match self.decode(view, value) {
                Ok(event) => event,
                Err(error) => {
                    record.fate = Fate::Rejected(error.reason(), error.to_string());
                    continue;
                }
            };
            event.asset = event.asset.or_else(|| asset(record.key.as_deref()?));
            event.time = event
                .time
                .or_else(|| Timestamp::from_millisecond(record.timestamp?).ok());
            if let (Some(trails), Some(asset)) = (trails.as_mut(), event.asset.clone()) {
                let forgotten = trails.observe(&view.snapshot, &mut event, record.offset as u64);
                run.windows.extend(forgotten.map(|asset| (asset, None)));
                let log = trails.log(&asset).cloned();
                run.windows.insert(asset, log);
            }
            record.fate = Fate::Asked(1);
            let id = proposal_id(topic, run.lease.partition, record);
            questions.push(Question { id, event });
        }
        Ok(())
    }

    fn decode(&self, view: &View, value: &[u8]) -> Result<Event, DecodeError> {
        match self.node.config.kafka.format {
            Encoding::Json => view.decoder.json(value),
            Encoding::Protobuf => protobuf::decode_event(&view.decoder, value),
        }
    }
}

/// A binary key is written in base64, which keeps different keys apart.
fn asset(key: &[u8]) -> Option<Asset> {
    if !(1..=limits::NAME_BYTES).contains(&key.len()) {
        return None;
    }
    Some(Asset::from_utf8(key).unwrap_or_else(|_| BASE64_STANDARD.encode(key).into()))
}

/// The same on every redelivery. The timestamp tells a recreated topic's records from the old.
fn proposal_id(topic: u64, partition: i32, record: &Record) -> u128 {
    let place = [
        partition.into(),
        record.offset,
        record.timestamp.unwrap_or(-1),
    ];
    xxh3_128_with_seed(place.map(i64::to_le_bytes).as_flattened(), topic)
}

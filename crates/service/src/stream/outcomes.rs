//! Announcing each learned report on the outcomes topic, at least once.
//!
//! The journal is the queue, so reports taken while Kafka was away are announced when it is back.

use std::sync::Arc;
use std::time::Duration;

use precedent_core::{Entry, Learned, Position, Snapshot};
use precedent_formats::{output, protobuf};
use prost::Message as _;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::Stream;
use crate::config::Encoding;
use crate::error::Result;
use crate::kafka::{MESSAGE_BYTES, Message, Pending};
use crate::work::blocking;

const BATCH: usize = 1_000;
/// How often the journal is told how far the topic has got.
const INTERVAL: Duration = Duration::from_secs(2);

pub(super) async fn run(stream: Arc<Stream>, stop: CancellationToken) -> Result<()> {
    let node = &stream.node;
    while !stop.is_cancelled() {
        let announced = node.view().snapshot.announced();
        let (mut through, until) = (announced, Instant::now() + INTERVAL);
        while Instant::now() < until {
            let waiting = timeout_at(
                until,
                node.when_leading(|snapshot| {
                    unannounced(snapshot, through.max(snapshot.announced()))
                }),
            );
            let Some(Ok(batch)) = stop.run_until_cancelled(waiting).await else {
                break;
            };
            let (stream, batch) = (stream.clone(), batch?);
            through = batch.last().map_or(through, |last| last.position);
            blocking(move || stream.announce(&batch))
                .await?
                .acknowledged()
                .await?;
        }
        if through > announced
            && let Err(error) = node.append(Entry::Announced { through }).await
        {
            tracing::warn!(%error, "some outcomes will be announced again");
        }
    }
    Ok(())
}

fn unannounced(snapshot: &Snapshot, through: Position) -> Option<Vec<Learned>> {
    let batch: Vec<Learned> = snapshot
        .learned_after(through)
        .take(BATCH)
        .cloned()
        .collect();
    (!batch.is_empty()).then_some(batch)
}

impl Stream {
    fn announce(&self, batch: &[Learned]) -> Result<Pending> {
        let (view, mut pending) = (self.node.view(), Pending::default());
        let schema = view.snapshot.schema();
        for learned in batch {
            let mut value = Vec::new();
            match self.node.config.kafka.output {
                Encoding::Json => output::write_learned(schema, learned, &mut value)?,
                Encoding::Protobuf => value = protobuf::learned(schema, learned).encode_to_vec(),
            }
            if value.len() > MESSAGE_BYTES {
                tracing::error!(
                    position = learned.position,
                    "a report is learned, but too large to announce"
                );
                continue;
            }
            let key = learned
                .feedback
                .event
                .asset
                .as_ref()
                .map(|asset| asset.as_bytes());
            let topic = &self.topics.outcomes;
            self.sender.send(
                Message {
                    topic,
                    key,
                    value: &value,
                    headers: None,
                },
                &mut pending,
            )?;
        }
        Ok(pending)
    }
}

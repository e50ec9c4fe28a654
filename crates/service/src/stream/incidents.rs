//! Folding proposals into incidents, announcing them, and hearing of the other replicas'.
//!
//! A partition's incidents follow from its records alone, so they are checkpointed with its
//! offset. Closing one whose asset has fallen silent takes a clock. That is therefore only
//! announced, and if late events show that the incident went on, it opens again.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use precedent_core::assets::{Incident, Sighting};
use precedent_formats::output::{self, Proposal};
use precedent_formats::protobuf;
use precedent_store::{Changes, StoreError};
use prost::Message as _;
use rdkafka::Message as _;
use rdkafka::consumer::Consumer;
use rdkafka::message::{BorrowedMessage, Header, OwnedHeaders};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::Stream;
use super::lease::Lease;
use crate::config::Encoding;
use crate::error::{Error, Result};
use crate::kafka::{Message, Pending, Reader, is_fatal, readable};
use crate::metrics::METRICS;
use crate::node::Notice;

/// Holds the notice in the service's own encoding, whatever the consumers have chosen.
const NOTICE_HEADER: &str = "precedent.notice";
const POLL: Duration = Duration::from_millis(100);
const SWEEP: Duration = Duration::from_millis(500);
/// An event from further in the future than this has no say in when an incident ends.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

impl Stream {
    /// Takes consecutive proposals of one partition.
    pub(super) fn fold(
        &self,
        lease: &Lease,
        proposals: &[Proposal],
        changes: &mut Changes,
        pending: &mut Pending,
    ) -> Result<()> {
        let mut incidents = lease.incidents.lock();
        let Some(incidents) = incidents.as_mut().filter(|_| !lease.has_ended()) else {
            return Ok(());
        };
        let credible = Timestamp::now().checked_add(CLOCK_SKEW).ok();
        let (mut news, mut touched) = (Vec::new(), HashSet::new());
        for proposal in proposals {
            let Some(asset) = &proposal.event.asset else {
                continue;
            };
            let sighting = Sighting {
                id: proposal.id,
                reference: &proposal.reference,
                position: proposal.position,
                asset,
                time: proposal.event.time.filter(|&time| Some(time) <= credible),
                answer: &proposal.answer,
            };
            let had_one = incidents.of(asset).is_some();
            touched.extend(incidents.fold(&proposal.schema, &sighting, &mut news));
            if had_one || incidents.of(asset).is_some() {
                touched.insert(asset.clone());
            }
        }
        for asset in touched {
            let incident = incidents.of(&asset).cloned();
            news.extend(incident.clone().filter(Incident::is_open));
            changes.incidents.insert(asset, incident);
        }
        let partition = lease.partition;
        news.into_iter().try_for_each(|incident| {
            let notice = Notice {
                partition,
                incident,
            };
            self.post(&notice, pending)
        })
    }

    /// Puts a notice on the board, and announces it if it is news.
    fn post(&self, notice: &Notice, pending: &mut Pending) -> Result<()> {
        if !self.node.board.post(notice) {
            return Ok(());
        }
        let (view, incident) = (self.node.view(), &notice.incident);
        let (schema, mut value) = (view.snapshot.schema(), Vec::new());
        match self.node.config.kafka.output {
            Encoding::Json => output::write_incident(schema, incident, &mut value)?,
            Encoding::Protobuf => value = protobuf::incident(schema, incident).encode_to_vec(),
        }
        let header = Header {
            key: NOTICE_HEADER,
            value: Some(&postcard::to_stdvec(notice).map_err(StoreError::from)?),
        };
        let message = Message {
            topic: &self.topics.incidents,
            key: Some(incident.asset.as_bytes()),
            value: &value,
            headers: Some(OwnedHeaders::new().insert(header)),
        };
        Ok(self.sender.send(message, pending)?)
    }

    fn hear(&self, message: &BorrowedMessage) {
        let mut headers = message.headers().into_iter().flat_map(readable);
        let notice = headers.find(|header| header.key == NOTICE_HEADER);
        match notice
            .and_then(|header| header.value)
            .map(postcard::from_bytes)
        {
            Some(Ok(notice)) => _ = self.node.board.post(&notice),
            _ => tracing::warn!(
                offset = message.offset(),
                "the incidents topic holds something else"
            ),
        }
    }
}

/// Keeps the board up to date, and closes the incidents that fall silent. Every method blocks.
pub(super) struct Watch {
    stream: Arc<Stream>,
    reader: Reader,
    quiet: Duration,
    owned: HashSet<i32>,
}

impl Watch {
    /// Reads what has been announced so far, which must come before any folding.
    pub fn start(stream: Arc<Stream>) -> Result<Option<Self>> {
        let config = &stream.node.config;
        let Some(quiet) = config.incidents.as_ref().map(|incidents| incidents.quiet) else {
            return Ok(None);
        };
        let reader = Reader::new(&config.kafka, &stream.topics.incidents, 0)?;
        stream.node.board.rebuild(|| {
            reader.scan(|message| {
                stream.hear(message);
                Ok::<_, Error>(())
            })
        })?;
        Ok(Some(Self {
            stream,
            reader,
            quiet,
            owned: HashSet::new(),
        }))
    }

    pub fn run(mut self, stop: &CancellationToken) -> Result<()> {
        while !stop.is_cancelled() {
            let began = Instant::now();
            while began.elapsed() < SWEEP && !stop.is_cancelled() {
                match self.reader.poll(POLL) {
                    Some(Ok(message)) => self.stream.hear(&message),
                    Some(Err(error)) if is_fatal(&error) => return Err(error.into()),
                    Some(Err(_)) | None => {}
                }
            }
            let closed = self.sweep()?.acknowledged();
            (Handle::current().block_on(stop.run_until_cancelled(closed))).transpose()?;
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<Pending> {
        let owned = self.stream.consumer.context().owned();
        self.owned.retain(|partition| owned.contains(partition));
        for partition in owned {
            if !self.owned.contains(&partition) {
                match self.take_over(partition) {
                    Ok(()) => _ = self.owned.insert(partition),
                    Err(error) => {
                        tracing::warn!(%error, partition, "cannot load the incidents yet")
                    }
                }
            }
        }
        let (open, closing) = self.stream.node.board.survey(&self.owned, self.quiet);
        METRICS.open_incidents.set(open as f64);
        let mut pending = Pending::default();
        for notice in closing {
            self.stream.post(&notice, &mut pending)?;
        }
        Ok(pending)
    }

    /// The checkpoint has the full counts, and a partition that stays silent would never load it.
    fn take_over(&self, partition: i32) -> Result<()> {
        let board = &self.stream.node.board;
        let open = board.take_over(partition);
        if open.is_empty() {
            return Ok(());
        }
        let saved = self.stream.peek(partition)?.changes.incidents;
        for incident in saved.into_values().flatten() {
            if incident.is_open() && open.contains(&incident.id) {
                board.post(&Notice {
                    partition,
                    incident,
                });
            }
        }
        Ok(())
    }
}

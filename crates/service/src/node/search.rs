//! Finding proposals by asset and time.
//!
//! Pages are in the order in which they were issued, which is after their events, by next to
//! nothing or by the length of a backlog. So the search begins just before the period and reads on.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use precedent_core::assets::{Period, Search};
use precedent_store::{Issued, Page, StoreError};
use rdkafka::Message;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Node;
use crate::error::{Error, Result};
use crate::kafka::{Reader, Topics};
use crate::work::blocking;

/// How far a device's clock may be from this node's without its proposals being missed.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);
/// How much is read of what was issued after that, for the answers to a backlog.
const BACKLOG_BYTES: usize = 256 << 20;
/// Each search has a Kafka client and a thread. Others wait.
static SEARCHES: Semaphore = Semaphore::const_new(2);

impl Node {
    /// The proposal that each period stands for, if there is one.
    pub async fn search(self: &Arc<Self>, periods: Vec<Period>) -> Result<Vec<Option<Issued>>> {
        let (node, turn) = (self.clone(), SEARCHES.acquire().await);
        let abandoned = CancellationToken::new();
        let _if_the_caller_leaves = abandoned.clone().drop_guard();
        blocking(move || {
            let (_turn, view) = (turn, node.view());
            let schema = view.snapshot.schema();
            let diagnoses = node.config.diagnoses(schema);
            let mut search = Search::new(schema, &diagnoses, &periods);
            let from = periods.iter().map(|period| period.from).min();
            if let Some((from, to)) = from.zip(periods.iter().map(|period| period.to).max()) {
                let from = from.checked_sub(CLOCK_SKEW).unwrap_or(Timestamp::MIN);
                let to = to.checked_add(CLOCK_SKEW).unwrap_or(Timestamp::MAX);
                node.search_pages(&mut search, (from, to), &abandoned)?;
            }
            let found = |(event, proposed)| Issued { event, proposed };
            Ok(search.finish().map(|best| best.map(found)).collect())
        })
        .await
    }

    fn search_pages(
        &self,
        search: &mut Search,
        (from, to): (Timestamp, Timestamp),
        abandoned: &CancellationToken,
    ) -> Result<()> {
        let (kafka, now) = (&self.config.kafka, Timestamp::now());
        for shelf in [&self.store.proposals, &self.store.streamed] {
            shelf.since(from, now, |issued, page| offer(search, issued, page))?;
        }
        if kafka.brokers.is_none() {
            return Ok(());
        }
        let mut late_bytes = 0;
        let reader = Reader::new(kafka, &Topics::new(&self.config).pages, 0)?;
        reader.scan_since(from, |message| {
            let issued = message.timestamp().to_millis();
            let issued = issued.and_then(|millis| Timestamp::from_millisecond(millis).ok());
            let (issued, page) = (issued.unwrap_or(now), message.payload().unwrap_or_default());
            offer(search, issued, page)?;
            late_bytes += if issued > to { page.len() } else { 0 };
            let is_done = late_bytes > BACKLOG_BYTES || late_bytes > 0 && search.is_settled();
            Ok::<_, Error>(match is_done || abandoned.is_cancelled() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        })
    }
}

fn offer(search: &mut Search, issued: Timestamp, page: &[u8]) -> Result<(), StoreError> {
    for Issued { event, proposed } in Page::read(page)? {
        search.offer(&event, &proposed, issued);
    }
    Ok(())
}

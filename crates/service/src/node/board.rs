//! The incidents of every replica, as this one has heard of them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use precedent_core::assets::{AssetKey, Closure, Incident};
use precedent_formats::protobuf;
use precedent_proto as pb;
use serde::{Deserialize, Serialize};

use super::Node;
use crate::error::{Error, Result};

/// How many closed incidents are remembered.
const MOST_CLOSED: usize = 10_000;
const USUALLY_LISTED: usize = 100;
const MOST_LISTED: usize = 1_000;

/// An incident, and the partition whose owner looks after it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub partition: i32,
    pub incident: Incident,
}

#[derive(Default)]
pub(crate) struct Board(Mutex<Posts>);

#[derive(Default)]
struct Posts {
    is_complete: bool,
    by_id: HashMap<u128, Post>,
    /// Oldest first.
    closed: VecDeque<u128>,
}

struct Post {
    notice: Notice,
    /// When it last grew, by this node's clock.
    heard: Instant,
}

impl Board {
    /// Starts afresh from what `fill` posts.
    pub fn rebuild(&self, fill: impl FnOnce() -> Result<()>) -> Result<()> {
        *self.0.lock() = Posts::default();
        fill()?;
        self.0.lock().is_complete = true;
        Ok(())
    }

    /// Takes a notice unless it has a later one, and returns whether the others need to hear it:
    /// a redelivery is no news, nor is a count that has merely grown.
    pub fn post(&self, notice: &Notice) -> bool {
        let progress = |incident: &Incident| (incident.proposals, !incident.is_open());
        let gist = |incident: &Incident| (incident.finding.proposal, incident.is_open());
        let (mut posts, new) = (self.0.lock(), &notice.incident);
        let old = posts.by_id.get(&new.id).map(|post| &post.notice.incident);
        if old.is_some_and(|old| progress(old) >= progress(new)) {
            return false;
        }
        let is_news = old.is_none_or(|old| gist(old) != gist(new) || !new.is_open());
        let (notice, heard) = (notice.clone(), Instant::now());
        posts.by_id.insert(new.id, Post { notice, heard });
        if !new.is_open() {
            posts.retire(new.id);
        }
        is_news
    }

    /// The open incidents of a partition that has just been gained. Their silence starts now,
    /// because its last owner did not announce each alarm.
    pub fn take_over(&self, partition: i32) -> HashSet<u128> {
        let mut posts = self.0.lock();
        let open = posts
            .open()
            .filter(|post| post.notice.partition == partition);
        open.map(|post| {
            post.heard = Instant::now();
            post.notice.incident.id
        })
        .collect()
    }

    /// How many incidents of these partitions are open, and a closing notice for each that has
    /// been silent for `quiet`.
    pub fn survey(&self, partitions: &HashSet<i32>, quiet: Duration) -> (usize, Vec<Notice>) {
        let (mut posts, mut open, mut closing) = (self.0.lock(), 0, Vec::new());
        for post in posts.open() {
            let partition = post.notice.partition;
            if !partitions.contains(&partition) {
                continue;
            }
            if post.heard.elapsed() < quiet {
                open += 1;
            } else {
                let incident = post.notice.incident.clone().closed(Closure::Quiet);
                closing.push(Notice {
                    partition,
                    incident,
                });
            }
        }
        (open, closing)
    }

    /// How many incidents are `wanted`, and the first of them.
    fn list(
        &self,
        wanted: impl Fn(&Incident) -> bool,
        limit: usize,
    ) -> Result<(usize, Vec<Incident>)> {
        let posts = self.0.lock();
        if !posts.is_complete {
            return Err(Error::Unavailable(
                "the incidents have not been read from Kafka yet".into(),
            ));
        }
        let all = posts.by_id.values().map(|post| &post.notice.incident);
        let mut found: Vec<_> = all.filter(|incident| wanted(incident)).collect();
        found.sort_unstable_by_key(|it| Reverse((it.is_open(), it.first, it.id)));
        Ok((
            found.len(),
            found.into_iter().take(limit).cloned().collect(),
        ))
    }
}

impl Posts {
    fn open(&mut self) -> impl Iterator<Item = &mut Post> {
        let all = self.by_id.values_mut();
        all.filter(|post| post.notice.incident.is_open())
    }

    fn retire(&mut self, id: u128) {
        self.closed.push_back(id);
        if self.closed.len() > MOST_CLOSED
            && let Some(oldest) = self.closed.pop_front()
            && (self.by_id.get(&oldest)).is_some_and(|post| !post.notice.incident.is_open())
        {
            self.by_id.remove(&oldest);
        }
    }
}

impl Node {
    /// Blocks.
    pub fn incidents(
        &self,
        request: &pb::ListIncidentsRequest,
    ) -> Result<pb::ListIncidentsResponse> {
        let limit = match request.limit as usize {
            0 => USUALLY_LISTED,
            limit @ ..=MOST_LISTED => limit,
            _ => return Err(Error::field("limit", format!("is more than {MOST_LISTED}"))),
        };
        if self.config.incidents.is_none() || self.config.kafka.brokers.is_none() {
            return Ok(pb::ListIncidentsResponse::default());
        }
        let asset = AssetKey::new(&request.asset);
        let wanted = |incident: &Incident| {
            (incident.is_open() || !request.open_only)
                && (request.asset.is_empty() || AssetKey::new(&incident.asset) == asset)
        };
        let (total, incidents) = self.board.list(wanted, limit)?;

        let snapshot = &self.view().snapshot;
        let earliest = incidents.iter().map(|it| it.finding.position).min();
        let reviewed: HashSet<u128> = snapshot
            .learned_after(earliest.unwrap_or(snapshot.position()))
            .filter(|learned| learned.retraction.is_none())
            .filter_map(|learned| Some(learned.feedback.proposed.as_ref()?.id))
            .collect();
        let listed = incidents.iter().map(|incident| pb::Incident {
            reviewed: reviewed.contains(&incident.finding.proposal),
            ..protobuf::incident(snapshot.schema(), incident)
        });
        Ok(pb::ListIncidentsResponse {
            incidents: listed.collect(),
            enabled: true,
            total: total as u64,
        })
    }
}

//! Following a partition's assets, and loading and saving their state: in the store alone, or on
//! Kafka among replicas.

use std::time::Duration;

use parking_lot::MutexGuard;
use precedent_core::assets::Incidents;
use precedent_core::{Event, Schema, Snapshot, Trails};
use precedent_formats::MESSAGE_EVENTS;
use precedent_store::{Changes, Checkpoint, Mark, StoreError};

use super::Stream;
use super::lease::Lease;
use crate::error::{Error, Result};
use crate::kafka::StatePartition;
use crate::metrics::METRICS;
use crate::node::View;

const RETRY: Duration = Duration::from_millis(200);

/// A partition's assets, held while one run of its records is decoded.
pub(super) struct Follower<'a> {
    lease: &'a Lease,
    snapshot: &'a Snapshot,
    trails: MutexGuard<'a, Option<Trails>>,
    /// Only the keys are right until the follower is dropped.
    changes: &'a mut Changes,
    /// Otherwise only incidents are kept.
    keeps_logs: bool,
}

impl Follower<'_> {
    /// Whether the record is in the assets' state already.
    pub fn has_seen(&self, offset: i64) -> bool {
        self.lease
            .resume
            .get()
            .is_some_and(|&resume| offset < resume)
    }

    /// Takes in one record's events, and leaves those that are to be answered.
    pub fn observe(&mut self, events: &mut Vec<Event>, offset: i64) {
        let Some(trails) = self.trails.as_mut().filter(|_| self.keeps_logs) else {
            return;
        };
        let mut sequence = offset as u64 * MESSAGE_EVENTS as u64;
        events.retain_mut(|event| {
            let followed = trails.follow(self.snapshot, event, sequence);
            sequence += 1;
            for asset in followed.forgotten.into_iter().chain(event.asset.clone()) {
                self.changes.logs.insert(asset, None);
            }
            if !followed.is_due {
                METRICS.held_events.increment(1);
            }
            followed.is_due
        });
    }
}

/// An asset's log is copied once for the run, however many events it had.
impl Drop for Follower<'_> {
    fn drop(&mut self) {
        let Some(trails) = &*self.trails else { return };
        for (asset, log) in &mut self.changes.logs {
            *log = trails.log(asset).cloned();
        }
    }
}

impl Stream {
    /// Blocks. If the state cannot be loaded yet, the lease is abandoned, to be read again.
    pub(super) fn follow<'a>(
        &self,
        lease: &'a Lease,
        view: &'a View,
        changes: &'a mut Changes,
    ) -> Result<Option<Follower<'a>>> {
        let (config, snapshot, mut trails) =
            (&self.node.config, &view.snapshot, lease.trails.lock());
        let keeps_logs = snapshot.schema().window.is_some() || config.assembly.is_some();
        if trails.is_none() && (keeps_logs || config.incidents.is_some()) {
            match self.claim(lease) {
                Ok(saved) => *trails = Some(self.take_up(lease, snapshot.schema(), saved)),
                Err(
                    error @ (Error::Kafka(_) | Error::Store(StoreError::Io(_) | StoreError::Full)),
                ) => {
                    tracing::warn!(%error, partition = lease.partition, "cannot load the assets yet");
                    std::thread::sleep(RETRY);
                    lease.abandon();
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Some(Follower {
            lease,
            snapshot,
            trails,
            changes,
            keeps_logs,
        }))
    }

    /// Blocks. The last checkpoint, for reading only.
    pub(super) fn peek(&self, partition: i32) -> Result<Checkpoint> {
        let (config, checkpoints) = (&self.node.config, &self.node.store.checkpoints);
        match config.kafka.replicated {
            true => StatePartition::peek(config, partition),
            false => Ok(checkpoints.load(&self.topics.problems, partition)?),
        }
    }

    fn claim(&self, lease: &Lease) -> Result<Checkpoint> {
        if !self.node.config.kafka.replicated {
            return self.peek(lease.partition);
        }
        // Only a member of the group's current generation can commit, so a replica that was
        // frozen stops here, and does not fence the partition's rightful owner.
        self.commit_offset(lease.partition, lease.start)?;
        let (state, checkpoint) = StatePartition::claim(&self.node.config, lease.partition)?;
        lease.state.get_or_init(|| state);
        Ok(checkpoint)
    }

    fn take_up(&self, lease: &Lease, schema: &Schema, saved: Checkpoint) -> Trails {
        // The checkpoint is ahead if the commit after it was lost. From anywhere else, someone
        // has moved the group's offset on purpose.
        let Mark { committed, next } = saved.mark;
        let is_ahead = (committed..next).contains(&lease.start);
        (lease.resume).get_or_init(|| if is_ahead { next } else { lease.start });

        let (config, mut dropped) = (&self.node.config, Changes::default());
        let (mut trails, logs) = (config.trails(), saved.changes.logs.into_iter());
        let mut logs: Vec<_> = logs
            .filter_map(|(asset, log)| Some((asset, log?)))
            .collect();
        logs.sort_by_key(|(_, log)| log.sequence());
        for (asset, log) in logs {
            let forgotten = trails.restore(asset, log);
            dropped.logs.extend(forgotten.map(|asset| (asset, None)));
        }

        let folding = config.folding(schema);
        let mut incidents = folding.map(|folding| Incidents::new(folding, config.window.assets));
        for incident in saved.changes.incidents.into_values().flatten() {
            // After a rewind, its proposals would be counted twice.
            let forgotten = match incidents.as_mut().filter(|_| lease.start >= committed) {
                Some(incidents) => incidents.restore(incident),
                None => Some(incident.asset),
            };
            dropped
                .incidents
                .extend(forgotten.map(|asset| (asset, None)));
        }
        *lease.incidents.lock() = incidents;
        lease.progress.lock().changes.extend(dropped);
        trails
    }

    /// Blocks.
    pub(super) fn save(&self, lease: &Lease, checkpoint: Checkpoint) -> Result<()> {
        if let Some(state) = lease.state.get() {
            // The transaction may have failed or not, or a new owner has fenced this one.
            return state.save(&checkpoint).inspect_err(|_| lease.abandon());
        }
        let checkpoints = &self.node.store.checkpoints;
        if let Err(error) = checkpoints.save(&self.topics.problems, lease.partition, &checkpoint) {
            let mut progress = lease.progress.lock();
            let newer = std::mem::replace(&mut progress.changes, checkpoint.changes);
            progress.changes.extend(newer);
            return Err(error.into());
        }
        Ok(())
    }
}

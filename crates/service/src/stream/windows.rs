//! Loading and saving a partition's windows: in the store alone, or on Kafka among replicas.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::MutexGuard;
use precedent_core::{Asset, Event, Snapshot, Trails, Window};
use precedent_formats::MESSAGE_EVENTS;
use precedent_store::{Checkpoint, Mark, StoreError};

use super::Stream;
use super::lease::Lease;
use crate::error::{Error, Result};
use crate::kafka::StatePartition;
use crate::node::View;

const RETRY: Duration = Duration::from_millis(200);

/// A partition's assets, held while one run of its records is decoded.
pub(super) struct Follower<'a> {
    lease: &'a Lease,
    snapshot: &'a Snapshot,
    trails: MutexGuard<'a, Option<Trails>>,
}

impl Follower<'_> {
    /// Whether the record is in the windows already.
    pub fn has_seen(&self, offset: i64) -> bool {
        self.lease
            .resume
            .get()
            .is_some_and(|&resume| offset < resume)
    }

    /// Gives one record's events their windows, and notes those in `changed`.
    pub fn observe(
        &mut self,
        events: &mut [Event],
        offset: i64,
        changed: &mut HashMap<Asset, Option<Window>>,
    ) {
        let Some(trails) = self.trails.as_mut() else {
            return;
        };
        for (sequence, event) in (offset as u64 * MESSAGE_EVENTS as u64..).zip(events) {
            let Some(asset) = event.asset.clone() else {
                continue;
            };
            let forgotten = trails.observe(self.snapshot, event, sequence);
            changed.extend(forgotten.map(|asset| (asset, None)));
            let log = trails.log(&asset).cloned();
            changed.insert(asset, log);
        }
    }
}

impl Stream {
    /// Blocks. If the windows cannot be loaded yet, the lease is abandoned, to be read again.
    pub(super) fn follow<'a>(
        &self,
        lease: &'a Lease,
        view: &'a View,
    ) -> Result<Option<Follower<'a>>> {
        let (snapshot, mut trails) = (&view.snapshot, lease.trails.lock());
        if trails.is_none() && snapshot.schema().window.is_some() {
            match self.load_windows(lease) {
                Ok(loaded) => *trails = Some(loaded),
                Err(
                    error @ (Error::Kafka(_) | Error::Store(StoreError::Io(_) | StoreError::Full)),
                ) => {
                    tracing::warn!(%error, partition = lease.partition, "cannot load the windows yet");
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
        }))
    }

    fn load_windows(&self, lease: &Lease) -> Result<Trails> {
        let (config, checkpoints) = (&self.node.config, &self.node.store.checkpoints);
        let checkpoint = if config.kafka.replicated {
            // Only a member of the group's current generation can commit, so a replica that was
            // frozen stops here, and does not fence the partition's rightful owner.
            self.commit_offset(lease.partition, lease.start)?;
            let (state, checkpoint) = StatePartition::claim(config, lease.partition)?;
            lease.state.get_or_init(|| state);
            checkpoint
        } else {
            checkpoints.load(&self.topics.problems, lease.partition)?
        };

        let mut trails = Trails::new(config.window.assets);
        let windows = checkpoint
            .windows
            .into_iter()
            .filter_map(|(asset, window)| Some((asset, window?)));
        let mut windows: Vec<_> = windows.collect();
        windows.sort_by_key(|(_, window)| {
            window.newest_first().next().map(|reading| reading.sequence)
        });
        for (asset, window) in windows {
            let forgotten = trails.restore(asset, window);
            lease
                .progress
                .lock()
                .windows
                .extend(forgotten.map(|asset| (asset, None)));
        }
        // The checkpoint is ahead if the commit after it was lost. From anywhere else, someone
        // has moved the group's offset on purpose.
        let Mark { committed, next } = checkpoint.mark;
        let resume = if (committed..next).contains(&lease.start) {
            next
        } else {
            lease.start
        };
        lease.resume.get_or_init(|| resume);
        Ok(trails)
    }

    /// Blocks.
    pub(super) fn save_windows(&self, lease: &Lease, checkpoint: Checkpoint) -> Result<()> {
        if let Some(state) = lease.state.get() {
            // The transaction may have failed or not, or a new owner has fenced this one.
            return state.save(&checkpoint).inspect_err(|_| lease.abandon());
        }
        if let Err(error) =
            self.node
                .store
                .checkpoints
                .save(&self.topics.problems, lease.partition, &checkpoint)
        {
            let mut progress = lease.progress.lock();
            let newer = std::mem::replace(&mut progress.windows, checkpoint.windows);
            progress.windows.extend(newer);
            return Err(error.into());
        }
        Ok(())
    }
}

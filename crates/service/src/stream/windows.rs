//! Loading and saving a partition's windows: in the store alone, or on Kafka among replicas.

use precedent_core::Trails;
use precedent_store::{Checkpoint, Mark};

use super::Stream;
use super::lease::Lease;
use crate::error::Result;
use crate::kafka::StatePartition;

impl Stream {
    /// Blocks.
    pub(super) fn load_windows(&self, lease: &Lease) -> Result<Trails> {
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

//! One spell of owning a partition, and all the state that goes with it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use precedent_core::Trails;
use precedent_core::assets::Incidents;
use precedent_store::{Checkpoint, Mark};

use crate::kafka::StatePartition;

pub(super) struct Lease {
    pub partition: i32,
    /// The offset of the first record read.
    pub start: i64,
    revoked: AtomicBool,
    abandoned: AtomicBool,
    /// Loaded by the decode stage when it first needs them.
    pub trails: Mutex<Option<Trails>>,
    /// Loaded with the trails if they are configured, and advanced by the publish stage.
    pub incidents: Mutex<Option<Incidents>>,
    /// Set with the trails. Records before this one are in them already.
    pub resume: OnceLock<i64>,
    /// Where the assets' state is saved, among replicas.
    pub state: OnceLock<StatePartition>,
    /// What has been acknowledged but not yet committed.
    pub progress: Mutex<Checkpoint>,
}

impl Lease {
    /// Work for a lease that has ended is dropped, and whoever holds the next one does it again.
    pub fn has_ended(&self) -> bool {
        self.is_revoked() || self.abandoned.load(Ordering::Acquire)
    }

    pub fn is_revoked(&self) -> bool {
        self.revoked.load(Ordering::Acquire)
    }

    /// Ends the lease although the partition may still be ours, because its state is in doubt.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Release);
    }

    /// Whether the partition must be rewound to its committed offset before more is read.
    pub fn awaits_rewind(&self) -> bool {
        self.abandoned.load(Ordering::Acquire) && !self.is_revoked()
    }
}

#[derive(Default)]
pub(super) struct Leases(Mutex<HashMap<i32, Arc<Lease>>>);

impl Leases {
    pub fn grant(&self, partition: i32, start: i64) -> Arc<Lease> {
        let mark = Mark {
            committed: start,
            next: start,
        };
        let lease = Arc::new(Lease {
            partition,
            start,
            revoked: AtomicBool::new(false),
            abandoned: AtomicBool::new(false),
            state: OnceLock::new(),
            trails: Mutex::new(None),
            incidents: Mutex::new(None),
            resume: OnceLock::new(),
            progress: Mutex::new(Checkpoint {
                mark,
                ..Checkpoint::default()
            }),
        });
        self.revoke(partition);
        self.0.lock().insert(partition, lease.clone());
        lease
    }

    pub fn revoke(&self, partition: i32) {
        if let Some(lease) = self.0.lock().remove(&partition) {
            lease.revoked.store(true, Ordering::Release);
        }
    }

    pub fn held(&self) -> Vec<Arc<Lease>> {
        self.0.lock().values().cloned().collect()
    }
}

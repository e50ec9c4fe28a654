//! One spell of owning a partition, and all the state that goes with it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use precedent_core::Trails;
use precedent_store::{Checkpoint, Mark};

pub(super) struct Lease {
    pub partition: i32,
    /// The offset of the first record read.
    pub start: i64,
    revoked: AtomicBool,
    /// Loaded by the decode stage when it first needs them.
    pub windows: Mutex<Option<Windows>>,
    /// What has been acknowledged but not yet committed.
    pub progress: Mutex<Checkpoint>,
}

pub(super) struct Windows {
    pub trails: Trails,
    /// Records before this one are in the windows already.
    pub resume: i64,
}

impl Lease {
    /// Work for a revoked lease is dropped: the partition's new owner does it again.
    pub fn is_revoked(&self) -> bool {
        self.revoked.load(Ordering::Acquire)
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
            windows: Mutex::new(None),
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

use std::sync::Arc;
use std::time::Instant;

use precedent_formats::Rejection;
use precedent_store::Changes;
use rdkafka::message::OwnedHeaders;

use super::lease::Lease;

/// Whatever records were waiting, in the order in which they were read.
pub(super) struct Batch {
    pub read_at: Instant,
    pub runs: Vec<Run>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.records.len()).sum()
    }
}

/// Consecutive records of one partition.
pub(super) struct Run {
    pub lease: Arc<Lease>,
    pub records: Vec<Record>,
    /// Their assets' state, as these records leave it.
    pub changes: Changes,
}

pub(super) struct Record {
    pub offset: i64,
    /// In milliseconds.
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Option<OwnedHeaders>,
    pub fate: Fate,
}

/// What the decode stage made of a record.
pub(super) enum Fate {
    Undecoded,
    /// It gets this many of the batch's proposals, in their order.
    Asked(usize),
    Rejected(Rejection, String),
    /// A tombstone, or a record that was answered before.
    PassedOver,
}

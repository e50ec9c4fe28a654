use std::iter::once;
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

    /// Splits off the records that still have to be decoded, if there are any.
    pub fn undecoded(&mut self) -> Option<Self> {
        let (at, first) = (self.runs.iter().enumerate())
            .filter(|(_, run)| !run.lease.has_ended())
            .find_map(|(at, run)| Some((at, run.records.iter().position(Record::is_undecoded)?)))?;
        let rest = Run {
            lease: self.runs[at].lease.clone(),
            records: self.runs[at].records.split_off(first),
            changes: Changes::default(),
        };
        Some(Self {
            read_at: self.read_at,
            runs: once(rest).chain(self.runs.drain(at + 1..)).collect(),
        })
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

impl Record {
    pub fn is_undecoded(&self) -> bool {
        matches!(self.fate, Fate::Undecoded)
    }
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

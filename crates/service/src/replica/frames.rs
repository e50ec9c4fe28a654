//! Journal entries as Kafka messages.
//!
//! A submission, such as a whole import, is cut into parts that any broker accepts. It takes its
//! place in the journal where its last part lies, so parts from several replicas may interleave,
//! and one that is never finished changes nothing.

use std::collections::HashMap;

use precedent_core::Position;
use precedent_store::Cursor;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub(super) const PART_BYTES: usize = 60 << 10;
/// A submission whose next part is further on than this is void, for every replica alike.
const PATIENCE: i64 = 100_000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Submission {
    /// For an entry that was made before the case base was replicated.
    pub seed: Option<Seed>,
    pub entries: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seed {
    pub position: Position,
    pub total: Position,
}

/// One message. A later layout is a further variant, on which an older replica halts.
#[derive(Serialize, Deserialize)]
pub(super) enum Frame<'a> {
    V1 {
        base: u128,
        submission: u128,
        part: usize,
        parts: usize,
        bytes: &'a [u8],
    },
}

impl Submission {
    pub fn frames(&self, base: u128, submission: u128) -> postcard::Result<Vec<Vec<u8>>> {
        let whole = postcard::to_stdvec(self)?;
        let parts = whole.len().div_ceil(PART_BYTES);
        let frame = |(part, bytes)| {
            postcard::to_stdvec(&Frame::V1 {
                base,
                submission,
                part,
                parts,
                bytes,
            })
        };
        whole.chunks(PART_BYTES).enumerate().map(frame).collect()
    }
}

struct Partial {
    first: i64,
    latest: i64,
    parts: usize,
    bytes: Vec<u8>,
}

/// Puts submissions together again, from a cursor's `rewind` offset on.
pub(super) struct Assembler {
    base: u128,
    next: i64,
    last: u64,
    partials: HashMap<u128, Partial>,
}

impl Assembler {
    pub fn new(base: u128, cursor: Cursor) -> Self {
        Self {
            base,
            next: cursor.next,
            last: cursor.last,
            partials: HashMap::new(),
        }
    }

    /// The submission that this message completes, with its id, unless it was taken before.
    pub fn take(
        &mut self,
        offset: i64,
        message: &[u8],
    ) -> postcard::Result<Option<(u128, Submission)>> {
        let Frame::V1 {
            base,
            submission,
            part,
            parts,
            bytes,
        } = postcard::from_bytes(message)?;
        let is_new = offset >= self.next;
        if is_new {
            (self.next, self.last) = (offset + 1, xxh3_64(message));
        }
        self.partials
            .retain(|_, partial| offset - partial.latest <= PATIENCE);
        // Replicas that all start at once each offer a first entry, and only one wins.
        if base != self.base {
            return Ok(None);
        }
        let mut partial = match self.partials.remove(&submission) {
            Some(partial) if partial.parts == part => partial,
            None if part == 0 => Partial {
                first: offset,
                latest: offset,
                parts: 0,
                bytes: Vec::new(),
            },
            _ => return Ok(None),
        };
        partial.bytes.extend_from_slice(bytes);
        (partial.latest, partial.parts) = (offset, part + 1);
        if partial.parts < parts {
            self.partials.insert(submission, partial);
        } else if is_new {
            return Ok(Some((submission, postcard::from_bytes(&partial.bytes)?)));
        }
        Ok(None)
    }

    pub fn cursor(&self, seeded: bool) -> Cursor {
        let rewind = self.partials.values().map(|partial| partial.first).min();
        Cursor {
            next: self.next,
            last: self.last,
            rewind: rewind.unwrap_or(self.next),
            seeded,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_first_layout_is_still_read() {
        let message = [0, 7, 9, 0, 1, 7, 1, 1, 3, 1, 2, 42, 43];
        let submission = Submission {
            seed: Some(Seed {
                position: 1,
                total: 3,
            }),
            entries: vec![vec![42, 43]],
        };
        assert_eq!(
            Assembler::new(7, Cursor::default())
                .take(0, &message)
                .unwrap(),
            Some((9, submission))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Writers interleave, some lose a part, and the reader restarts wherever it likes.
        #[test]
        fn exactly_the_whole_submissions_come_out_in_order_of_their_last_parts(
            writers in prop::collection::vec((0..3usize, prop::option::weighted(0.3, 0..3usize)), 1..5),
            turns in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>()), 12),
        ) {
            let submission = |id: usize| Submission { seed: None, entries: vec![vec![id as u8; writers[id].0 * PART_BYTES]] };
            let mut unsent: Vec<_> = (0..writers.len()).map(|id| {
                let mut frames = submission(id).frames(1, id as u128).unwrap();
                let lost = writers[id].1.filter(|&part| part < frames.len()).map(|part| frames.remove(part));
                (id, lost.is_none(), frames)
            }).collect();
            let (mut log, mut expected, mut taken) = (Vec::new(), Vec::new(), Vec::new());
            let mut assembler = Assembler::new(1, Cursor::default());
            for (turn, restart) in turns {
                unsent.retain(|(_, _, frames)| !frames.is_empty());
                if unsent.is_empty() {
                    break;
                }
                let (id, whole, frames) = turn.get_mut(&mut unsent);
                log.push(frames.remove(0));
                if *whole && frames.is_empty() {
                    expected.push((*id as u128, submission(*id)));
                }
                let mut from = log.len() - 1;
                if restart {
                    let cursor = assembler.cursor(true);
                    (assembler, from) = (Assembler::new(1, cursor), cursor.rewind as usize);
                }
                for (offset, message) in log.iter().enumerate().skip(from) {
                    taken.extend(assembler.take(offset as i64, message).unwrap());
                }
            }
            prop_assert!(taken == expected);
        }
    }
}

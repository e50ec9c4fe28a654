//! An immutable batch of cases, and the removals that one snapshot has made from it.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use hashbrown::HashTable;

use crate::Metric;
use crate::cases::{Case, Rows};
use crate::search::{Candidates, Search};
use crate::tombstones::Tombstones;
use crate::tree::{Scratch, Tree};

#[derive(Clone)]
pub(crate) struct Shard {
    contents: Arc<Contents>,
    removed: Tombstones,
}

struct Contents {
    rows: Rows,
    /// Ascending by key.
    partitions: Vec<Partition>,
    /// Slots, found by the hash of their id.
    by_id: HashTable<u32>,
}

struct Partition {
    key: u64,
    slots: Range<usize>,
    tree: Option<Box<Tree>>,
}

impl Shard {
    pub fn build(metric: &Metric, mut cases: Vec<Case>) -> Self {
        let len = u32::try_from(cases.len()).expect("a shard holds fewer than 2^32 cases");
        cases.sort_by_key(|case| case.partition);
        let mut rows = Rows::with_capacity(metric.width(), cases.len());
        let mut partitions = Vec::new();
        for cases in cases.chunk_by_mut(|a, b| a.partition == b.partition) {
            let tree = Tree::suits(cases.len(), metric.width()).then(|| {
                Box::new(dispatch!(Level::new(), simd => Tree::build(simd, metric, cases)))
            });
            partitions.push(Partition {
                tree,
                key: cases[0].partition,
                slots: rows.len()..rows.len() + cases.len(),
            });
            rows.extend(cases);
        }
        let mut by_id = HashTable::with_capacity(rows.len());
        let hash_of = |&slot: &u32| hash(rows.ids()[slot as usize]);
        for slot in 0..len {
            by_id.insert_unique(hash_of(&slot), slot, hash_of);
        }
        Self {
            removed: Tombstones::new(rows.len()),
            contents: Arc::new(Contents {
                rows,
                partitions,
                by_id,
            }),
        }
    }

    /// The number of cases that have not been removed.
    pub fn len(&self) -> usize {
        self.contents.rows.len() - self.removed()
    }

    pub fn removed(&self) -> usize {
        self.removed.count()
    }

    pub fn remove(&mut self, id: u64) -> bool {
        self.slot(id).is_some_and(|slot| self.removed.insert(slot))
    }

    pub fn point(&self, id: u64) -> Option<&[f32]> {
        let slot = self.slot(id).filter(|&slot| !self.removed.contains(slot))?;
        Some(self.contents.rows.case(slot, 0).point)
    }

    fn slot(&self, id: u64) -> Option<usize> {
        let Contents { rows, by_id, .. } = &*self.contents;
        let slot = by_id.find(hash(id), |&slot| rows.ids()[slot as usize] == id)?;
        Some(*slot as usize)
    }

    /// Whether both come from the same build, whatever has been removed from either.
    pub fn shares_cases_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
    }

    /// The ids that are removed here but not in `other`, which shares this shard's cases.
    pub fn removed_beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> + 'a {
        let slots = self.removed.without(&other.removed);
        slots.map(|slot| self.contents.rows.ids()[slot])
    }

    #[inline(always)]
    pub fn search<S: Simd>(&self, simd: S, key: u64, search: &mut Search, scratch: &mut Scratch) {
        let Some(partition) = self.partition(key) else {
            return;
        };
        let candidates = Candidates {
            rows: &self.contents.rows,
            removed: &self.removed,
            first: partition.slots.start,
        };
        match &partition.tree {
            Some(tree) => tree.search(simd, candidates, search, scratch),
            None => search.consider(
                simd,
                search.metric.norm(),
                candidates,
                0..partition.slots.len(),
            ),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        let partitions = self.contents.partitions.iter();
        partitions.flat_map(|partition| self.live(partition))
    }

    pub fn cases_in(&self, key: u64) -> impl Iterator<Item = Case<'_>> {
        let partition = self.partition(key).into_iter();
        partition.flat_map(|partition| self.live(partition))
    }

    fn live(&self, partition: &Partition) -> impl Iterator<Item = Case<'_>> {
        (partition.slots.clone())
            .filter(|&slot| !self.removed.contains(slot))
            .map(|slot| self.contents.rows.case(slot, partition.key))
    }

    fn partition(&self, key: u64) -> Option<&Partition> {
        let partitions = &self.contents.partitions;
        let at = partitions.binary_search_by_key(&key, |partition| partition.key);
        at.ok().map(|at| &partitions[at])
    }
}

fn hash(id: u64) -> u64 {
    foldhash::fast::FixedState::default().hash_one(id)
}

//! Which slots of a shard are removed: a bit set that shares its pages with its clones.

use std::sync::Arc;

const WORDS: usize = 64;
const PAGE: usize = WORDS * 64;

#[derive(Clone)]
pub(crate) struct Tombstones {
    pages: Arc<[Arc<[u64; WORDS]>]>,
    count: usize,
}

impl Tombstones {
    pub fn new(slots: usize) -> Self {
        Self {
            pages: std::iter::repeat_n(Arc::new([0; WORDS]), slots.div_ceil(PAGE)).collect(),
            count: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn contains(&self, slot: usize) -> bool {
        self.count > 0 && self.pages[slot / PAGE][slot % PAGE / 64] >> (slot % 64) & 1 == 1
    }

    /// Marks a slot, and says whether it was unmarked before.
    pub fn insert(&mut self, slot: usize) -> bool {
        if self.contains(slot) {
            return false;
        }
        let page = &mut Arc::make_mut(&mut self.pages)[slot / PAGE];
        Arc::make_mut(page)[slot % PAGE / 64] |= 1 << (slot % 64);
        self.count += 1;
        true
    }

    /// The slots that are marked here but not in `other`, a set for the same shard.
    pub fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let words = self.words().zip(other.words()).enumerate();
        words
            .map(|(at, (ours, theirs))| (at, ours & !theirs))
            .flat_map(|(at, word)| ones(word).map(move |bit| at * 64 + bit))
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.pages.iter().flat_map(|page| page.iter().copied())
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

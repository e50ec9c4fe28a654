//! A few bits that stand for a collection, and bound what two collections can share.

use std::collections::HashMap;

use unicase::UniCase;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Stands for a word or a label, whatever its letter case. Models store it, so it must not change.
pub(crate) fn key(text: &str) -> u64 {
    xxh3_64(UniCase::new(text).to_folded_case().as_bytes())
}

/// Each item sets one of 128 bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sketch {
    bits: [u64; 2],
    len: u32,
}

impl Sketch {
    /// Of distinct keys.
    pub fn of_set(keys: impl IntoIterator<Item = u64>) -> Self {
        let mut sketch = Self::default();
        for key in keys {
            sketch.bits[(key >> 6) as usize % 2] |= 1 << (key % 64);
            sketch.len += 1;
        }
        sketch
    }

    /// An item's second occurrence counts as another item.
    pub fn of_bag(items: impl Iterator<Item = u64>) -> Self {
        let mut seen = HashMap::<u64, u64>::new();
        Self::of_set(items.map(|item| {
            let before = seen.entry(item).and_modify(|n| *n += 1).or_default();
            xxh3_64_with_seed(&item.to_le_bytes(), *before)
        }))
    }

    pub fn len(self) -> f64 {
        self.len.into()
    }

    #[inline]
    pub fn may_hold(self, key: u64) -> bool {
        self.bits[(key >> 6) as usize % 2] >> (key % 64) & 1 == 1
    }

    /// A bit that only one has is an item that the other lacks.
    #[inline]
    pub fn most_shared(self, other: Self) -> f64 {
        let kept = |a: Self, b: Self| {
            a.len - (a.bits[0] & !b.bits[0]).count_ones() - (a.bits[1] & !b.bits[1]).count_ones()
        };
        kept(self, other).min(kept(other, self)).into()
    }
}

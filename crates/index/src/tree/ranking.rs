//! Taking a leaf's points nearest first, without sorting the many that are never wanted.

use fearless_simd::{i32x8, prelude::*};

use super::Kernel;
use super::codes::{LEAF, Sums, least};
use crate::metric::LANES;

const POINT_BITS: u32 = LEAF.ilog2();

pub(super) struct Ranking<S: Simd> {
    /// A sum in the high bits and a point's number in the low ones.
    keys: Sums<S>,
    /// The keys below this have been taken.
    floor: u32,
}

impl<S: Simd> Ranking<S> {
    #[inline(always)]
    pub fn new<K: Kernel>(simd: S, sums: Sums<S>) -> Self {
        let mut keys = sums;
        for (vector, key) in keys.iter_mut().enumerate() {
            let sums = (*key >> dropped::<K>()).min(i32::MAX >> POINT_BITS);
            *key = sums << POINT_BITS | (lane_numbers(simd) + (vector * LANES) as i32);
        }
        Self { keys, floor: 0 }
    }

    /// The nearest point not yet taken, unless its sum is sure to exceed `limit`.
    #[inline(always)]
    pub fn next<K: Kernel>(&mut self, limit: i32) -> Option<usize> {
        // Keys below the floor wrap round to the top, and overflow when it is added back.
        let mut keys = [self.keys[0].cast_unsigned(); LEAF / LANES];
        for (wrapped, key) in keys.iter_mut().zip(&self.keys) {
            *wrapped = key.cast_unsigned() - self.floor;
        }
        let key = least(keys).reduce_min().checked_add(self.floor)?;
        self.floor = key + 1;
        (key >> POINT_BITS <= limit.cast_unsigned() >> dropped::<K>())
            .then_some(key as usize % LEAF)
    }
}

/// The low bits that a sum loses in its key. Sums of squares are large enough to spare them.
#[inline(always)]
fn dropped<K: Kernel>() -> u32 {
    if K::SQUARED { POINT_BITS } else { 0 }
}

#[inline(always)]
pub(super) fn lane_numbers<S: Simd>(simd: S) -> i32x8<S> {
    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

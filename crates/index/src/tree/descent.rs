//! Walking a tree nearest child first, skipping whatever is proved too far.

use fearless_simd::{i32x8, mask32x8, prelude::*};

use super::boxes::Boxes;
use super::layout::Child;
use super::leaves::LEAF;
use super::{Kernel, NEAR, Tree};
use crate::metric::LANES;
use crate::probe::Probe;
use crate::search::{Candidates, Search};

const LANE_NUMBERS: [i32; LANES] = [0, 1, 2, 3, 4, 5, 6, 7];

/// One query's walk through one tree.
pub(super) struct Descent<'a> {
    pub tree: &'a Tree,
    pub candidates: Candidates<'a>,
    pub boxes: &'a Boxes,
    /// The query in the coordinates of `boxes`, with caps and gaps as lengths.
    pub probes: &'a [Probe],
    /// Whether the leaves are in those coordinates too.
    pub use_leaves: bool,
    /// The query's length from the centre of rotation, or zero.
    pub offset: f32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pending {
    bound: f32,
    child: Child,
}

impl Descent<'_> {
    #[inline(always)]
    pub fn run<S: Simd, K: Kernel>(&self, simd: S, search: &mut Search, stack: &mut Vec<Pending>) {
        simd.vectorize(
            #[inline(always)]
            || {
                stack.push(Pending {
                    bound: 0.0,
                    child: Child::node(self.tree.nodes.len() - 1),
                });
                let mut radius = self.radius::<K>(search);
                while let Some(Pending { bound, child }) = stack.pop() {
                    let limit = if K::SQUARED { radius * radius } else { radius };
                    if bound > limit {
                        continue;
                    }
                    if child.is_leaf() {
                        self.leaf::<S, K>(simd, child.number(), &mut radius, search);
                    } else {
                        self.node::<S, K>(simd, child.number(), limit, stack);
                    }
                }
            },
        );
    }

    /// The length within which every possible result lies, widened to cover all the rounding in
    /// the distance, in the bounds and in the rotation.
    #[inline(always)]
    fn radius<K: Kernel>(&self, search: &Search) -> f32 {
        let worst = search.nearest.worst();
        let length = if K::SQUARED { worst.sqrt() } else { worst };
        length + (length + 2.0 * self.offset) * self.tree.tolerance + NEAR
    }

    /// Pushes the children within `limit`, nearest last. Nothing here branches on a bound.
    #[inline(always)]
    fn node<S: Simd, K: Kernel>(&self, simd: S, at: usize, limit: f32, stack: &mut Vec<Pending>) {
        let node = &self.tree.nodes[at];
        let bounds = self.boxes.bounds::<S, K>(simd, at, self.probes);
        let lanes = i32x8::load_array(simd, LANE_NUMBERS);
        let near: mask32x8<S> = bounds.simd_le(limit) & lanes.simd_lt(node.len as i32);
        let count = near.to_bitmask().count_ones() as usize;

        // Lane numbers make the keys distinct, and children that are out of reach sort last.
        let keys = near.select(bounds.bitcast(), i32x8::splat(simd, -1));
        let keys = keys & !(LANES as i32 - 1) | lanes;
        let mut places = i32x8::splat(simd, 0);
        for &key in keys.iter() {
            places -= keys.simd_lt(key).to_vector();
        }
        let first = stack.len();
        stack.extend([Pending::default(); LANES]);
        let pushed = &mut stack[first..first + LANES];
        for lane in 0..LANES {
            pushed[places[lane] as usize % LANES] = Pending {
                bound: bounds[lane],
                child: node.children[lane],
            };
        }
        stack.truncate(first + count);
        for pending in stack[first..].iter().rev() {
            if pending.child.is_leaf() {
                self.tree.leaves.prefetch(pending.child.number());
            } else {
                prefetch_index::prefetch_index(&self.tree.nodes, pending.child.number());
                self.boxes.prefetch(pending.child.number());
            }
        }
    }

    /// Measures the points that the grid cannot rule out, nearest first.
    #[inline(always)]
    fn leaf<S: Simd, K: Kernel>(&self, simd: S, at: usize, radius: &mut f32, search: &mut Search) {
        let leaves = &self.tree.leaves;
        let leaf = leaves.get(at);
        let (first, len) = (leaf.first as usize, leaf.len as usize);
        if !self.use_leaves {
            for at in first..first + len {
                search.consider(simd, self.candidates, at);
            }
            *radius = self.radius::<K>(search);
            return;
        }
        let mut limit = leaves.limit::<K>(leaf, *radius);
        let Some(mut keys) = leaves.sums::<S, K>(simd, at, self.probes, limit) else {
            return;
        };

        // A key is a sum above a point's number, so the least key names the nearest point.
        let lanes = i32x8::load_array(simd, LANE_NUMBERS);
        for (vector, key) in keys.iter_mut().enumerate() {
            let sums = if K::SQUARED {
                *key & !(LEAF as i32 - 1)
            } else {
                key.min(i32::MAX / LEAF as i32) << LEAF.ilog2()
            };
            *key = sums | (lanes + (vector * LANES) as i32);
        }
        let mut floor = 0u32;
        loop {
            // Keys below the floor wrap round to the top.
            let mut least = keys[0].cast_unsigned() - floor;
            for key in &keys[1..] {
                least = least.min(key.cast_unsigned() - floor);
            }
            let Some(key) = least.reduce_min().checked_add(floor) else {
                return;
            };
            let sum = if K::SQUARED {
                key & !(LEAF as u32 - 1)
            } else {
                key / LEAF as u32
            };
            if sum > limit as u32 {
                return;
            }
            floor = key + 1;
            let point = key as usize % LEAF;
            if point < len {
                search.consider(simd, self.candidates, first + point);
                *radius = self.radius::<K>(search);
                limit = leaves.limit::<K>(leaf, *radius);
            }
        }
    }
}

//! Walking a tree nearest child first, skipping whatever is proved too far.

use fearless_simd::{i32x8, prelude::*};
use prefetch_index::prefetch_index;

use super::boxes::Boxes;
use super::codes::Steps;
use super::layout::Child;
use super::ranking::{Ranking, lane_numbers};
use super::{Kernel, NEAR, Tree};
use crate::metric::LANES;
use crate::probe::Probe;
use crate::search::{Candidates, Search};

/// The most points that wait to be measured while their rows are fetched from memory.
const BATCH: usize = 16;

/// One query's walk through one tree.
pub(super) struct Descent<'a, 'search> {
    pub tree: &'a Tree,
    pub candidates: Candidates<'a>,
    pub search: &'a mut Search<'search>,
    pub boxes: &'a Boxes,
    /// The query in the coordinates of `boxes`, with caps and gaps as lengths.
    pub box_probes: &'a [Probe],
    /// The same in the coordinates of the leaves, unless those are rotated and it cannot be.
    pub leaf_probes: Option<&'a [Probe]>,
    /// The query's length from the centre of rotation, or zero.
    pub offset: f32,
    pub stack: &'a mut Vec<Pending>,
    pub steps: &'a mut [Steps],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pending {
    bound: f32,
    child: Child,
}

/// The points that no bound has ruled out, and that are not yet measured.
struct Survivors {
    rows: [usize; BATCH],
    len: usize,
    /// Every result lies within this length of the query, as of the last batch measured.
    radius: f32,
}

impl Descent<'_, '_> {
    /// Each kernel gets a function of its own, which leaves it all the registers.
    #[inline(never)]
    pub fn run<S: Simd, K: Kernel>(self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || self.walk::<S, K>(simd),
        );
    }

    #[inline(always)]
    fn walk<S: Simd, K: Kernel>(mut self, simd: S) {
        let mut survivors = Survivors {
            rows: [0; BATCH],
            len: 0,
            radius: self.radius::<K>(),
        };
        self.stack.push(Pending {
            bound: 0.0,
            child: Child::node(self.tree.nodes.len() - 1),
        });
        while let Some(Pending { bound, child }) = self.stack.pop() {
            let limit = K::NORM.term(survivors.radius);
            if bound > limit {
                continue;
            }
            if child.is_leaf() {
                self.leaf::<S, K>(simd, child.number(), &mut survivors);
            } else {
                self.node::<S, K>(simd, child.number(), limit);
            }
        }
        self.measure::<S, K>(simd, &mut survivors);
    }

    /// The length of the worst result, widened to cover all the rounding in the distance, in the
    /// bounds and in the rotation.
    #[inline(always)]
    fn radius<K: Kernel>(&self) -> f32 {
        let length = K::NORM.length(self.search.nearest.worst());
        length + (length + 2.0 * self.offset) * self.tree.tolerance + NEAR
    }

    /// Pushes the children within `limit`, nearest last. It sorts them by counting, because
    /// branches on bounds are mispredicted half the time.
    #[inline(always)]
    fn node<S: Simd, K: Kernel>(&mut self, simd: S, number: usize, limit: f32) {
        let node = &self.tree.nodes[number];
        let bounds = self.boxes.bounds::<S, K>(simd, number, self.box_probes);
        let lanes = lane_numbers(simd);
        let near = bounds.simd_le(limit) & lanes.simd_lt(node.len as i32);

        // Lane numbers make the keys distinct. Children out of reach land past the stack's top.
        let keys = near.select(bounds.bitcast(), i32x8::splat(simd, -1));
        let keys = keys & !(LANES as i32 - 1) | lanes;
        let mut places = i32x8::splat(simd, 0);
        for &key in keys.iter() {
            places -= keys.simd_lt(key).to_vector();
        }
        let first = self.stack.len();
        self.stack.extend([Pending::default(); LANES]);
        let pushed = &mut self.stack[first..first + LANES];
        for lane in 0..LANES {
            pushed[places[lane] as usize % LANES] = Pending {
                bound: bounds[lane],
                child: node.children[lane],
            };
        }
        let count = near.to_bitmask().count_ones() as usize;
        self.stack.truncate(first + count);

        for Pending { child, .. } in self.stack[first..].iter().rev() {
            if child.is_leaf() {
                self.tree.leaves.prefetch(child.number());
            } else {
                prefetch_index(&self.tree.nodes, child.number());
                self.boxes.prefetch(child.number());
            }
        }
    }

    /// Adds the points that the grid cannot rule out to the survivors, nearest first.
    #[inline(always)]
    fn leaf<S: Simd, K: Kernel>(&mut self, simd: S, number: usize, survivors: &mut Survivors) {
        let leaves = &self.tree.leaves;
        let rows = leaves.rows(number);
        let Some(probes) = self.leaf_probes else {
            self.search.consider(simd, K::NORM, self.candidates, rows);
            survivors.radius = self.radius::<K>();
            return;
        };
        let sums = leaves.sums::<S, K>(simd, number, probes, self.steps, survivors.radius);
        // The rows of the last leaf's survivors have had time to arrive.
        self.measure::<S, K>(simd, survivors);
        let Some(sums) = sums else { return };

        let batch = self.search.nearest.k().min(BATCH);
        let mut ranking = Ranking::new::<K>(simd, sums);
        let mut limit = leaves.limit::<K>(number, survivors.radius);
        while let Some(point) = ranking.next::<K>(limit) {
            if point < rows.len() {
                self.candidates.prefetch(rows.start + point);
                survivors.rows[survivors.len] = rows.start + point;
                survivors.len += 1;
            }
            if survivors.len == batch {
                self.measure::<S, K>(simd, survivors);
                limit = leaves.limit::<K>(number, survivors.radius);
            }
        }
    }

    #[inline(always)]
    fn measure<S: Simd, K: Kernel>(&mut self, simd: S, survivors: &mut Survivors) {
        if survivors.len > 0 {
            let rows = survivors.rows[..survivors.len].iter().copied();
            self.search.consider(simd, K::NORM, self.candidates, rows);
            survivors.len = 0;
            survivors.radius = self.radius::<K>();
        }
    }
}

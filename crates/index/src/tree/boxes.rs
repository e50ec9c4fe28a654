//! A box around each child of each node, and the least distance from a query to anything in it.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use prefetch_index::prefetch_index;

use super::layout::Node;
use super::{FAR, Kernel};
use crate::metric::LANES;
use crate::probe::{Lanes, Probe, load};

/// The range of some points in each of [`LANES`] columns.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Above `high` in a column that has no values.
    pub low: Lanes,
    pub high: Lanes,
    /// A bit for each column in which a value is missing.
    pub gaps: u8,
}

impl Extent {
    pub const EMPTY: Self = Self {
        low: [FAR; LANES],
        high: [-FAR; LANES],
        gaps: 0,
    };

    #[inline(always)]
    pub fn include<S: Simd>(&mut self, simd: S, values: f32x8<S>) {
        let (low, high) = (load(simd, &self.low), load(simd, &self.high));
        self.low = *values.simd_lt(low).select(values, low);
        self.high = *values.simd_gt(high).select(values, high);
        self.gaps |= values.is_nan().to_bitmask() as u8;
    }

    /// Each column's centre, and how far its values lie from that.
    #[inline(always)]
    pub fn ball<S: Simd>(&self, simd: S) -> (f32x8<S>, f32x8<S>) {
        let (low, high) = (load(simd, &self.low), load(simd, &self.high));
        let centre = (low + high) * 0.5;
        (centre, (high - centre).max(centre - low))
    }
}

/// One column of the boxes of a node's children, on one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sides {
    low: Lanes,
    high: Lanes,
}

pub(super) struct Boxes {
    /// How many leading columns the boxes cover.
    columns: usize,
    /// Node by node, then column by column.
    sides: Vec<Sides>,
    /// Beside `sides`, a bit for each child that holds a gap.
    gaps: Vec<u8>,
}

impl Boxes {
    /// `extents` holds `groups` for each leaf.
    pub fn new(nodes: &[Node], extents: &[Extent], groups: usize, columns: usize) -> Self {
        let mut sides: Vec<Sides> = Vec::with_capacity(nodes.len() * columns);
        let mut gaps = Vec::with_capacity(nodes.len() * columns);
        for node in nodes {
            for column in 0..columns {
                let Extent { low, high, .. } = Extent::EMPTY;
                let (mut side, mut gap) = (Sides { low, high }, 0);
                for (at, child) in node.children[..node.len].iter().enumerate() {
                    if child.is_leaf() {
                        let extent = &extents[child.number() * groups + column / LANES];
                        let lane = column % LANES;
                        (side.low[at], side.high[at]) = (extent.low[lane], extent.high[lane]);
                        gap |= (extent.gaps >> lane & 1) << at;
                    } else {
                        let below = child.number() * columns + column;
                        side.low[at] = sides[below].low.into_iter().fold(FAR, f32::min);
                        side.high[at] = sides[below].high.into_iter().fold(-FAR, f32::max);
                        gap |= u8::from(gaps[below] != 0) << at;
                    }
                }
                sides.push(side);
                gaps.push(gap);
            }
        }
        Self {
            columns,
            sides,
            gaps,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, node: usize) {
        for column in 0..self.columns.min(LANES) {
            prefetch_index(&self.sides, node * self.columns + column);
        }
    }

    /// A lower bound for each child of `node`. The caps and gaps in `probes` are lengths.
    #[inline(always)]
    pub fn bounds<S: Simd, K: Kernel>(&self, simd: S, node: usize, probes: &[Probe]) -> f32x8<S> {
        let first = node * self.columns;
        // Two sums take turns, so that no addition waits for the one before it.
        let (mut sums, mut others) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        for (column, side) in self.sides[first..][..self.columns].iter().enumerate() {
            let (probe, lane) = (&probes[column / LANES], column % LANES);
            let value = f32x8::splat(simd, probe.value[lane]);
            let mut length = value - value.max(load(simd, &side.low)).min(load(simd, &side.high));
            if K::CAPS {
                length = length.abs().min(probe.cap[lane]);
            }
            if K::GAPS {
                let gaps = mask32x8::from_bitmask(simd, self.gaps[first + column].into());
                length = gaps.select(length.min(probe.gap[lane]), length);
            }
            sums = if K::SQUARED {
                length.mul_add(length, sums)
            } else {
                sums + length
            };
            (sums, others) = (others, sums);
        }
        sums + others
    }
}

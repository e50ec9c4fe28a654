//! Leaves: up to 64 points at one byte a coordinate, stored column by column.
//!
//! Each leaf has its own grid, so the rounding error is small beside the leaf whatever the scale
//! of the data. A *smooth* leaf has one step for all columns. A *rough* leaf has gaps, or a column
//! that is wide beyond its cap, as a category is. Such a column takes several steps to a code, its
//! *stride*, so that it does not coarsen the others.

use std::ops::Range;

use fearless_simd::{f32x8, i16x8, i32x8, prelude::*};
use prefetch_index::prefetch_index;

use super::boxes::Extent;
use super::codes::{self, EDGE, LEAF, MISSING, Pair, Steps, Sums};
use super::points::Points;
use super::{Kernel, NEAR};
use crate::Norm;
use crate::metric::LANES;
use crate::probe::{Lanes, Limits, Probe, load};

/// Makes a rough leaf's codes a little wider than they are counted as, to cover float rounding.
const STRETCH: f32 = 1.001;

pub(super) struct Leaves {
    groups: usize,
    pairs: usize,
    grids: Vec<Grid>,
    /// Leaf by leaf, then group by group.
    centres: Vec<Lanes>,
    /// Like `centres`, for the rough leaves alone.
    strides: Vec<Lanes>,
    /// Leaf by leaf, then pair by pair.
    codes: Vec<Pair>,
    /// The most steps that one column counts for, so that no sum overflows.
    reach: f32,
    /// The most that rounding adds to a length in a smooth leaf: a step in every column.
    error: f32,
}

struct Grid {
    rows: Range<u32>,
    /// Steps to a unit of length.
    scale: f32,
    /// For a rough leaf, how many rough ones come before it.
    rough: Option<u32>,
}

impl Leaves {
    pub fn with_capacity(leaves: usize, width: usize, norm: Norm) -> Self {
        let (groups, pairs, columns) = (width.div_ceil(LANES), width.div_ceil(2), width as f32);
        let longest = (i32::MAX as f32 / (columns + 2.0)).sqrt();
        Self {
            groups,
            pairs,
            grids: Vec::with_capacity(leaves),
            centres: Vec::with_capacity(leaves * groups),
            strides: Vec::new(),
            codes: Vec::with_capacity(leaves * pairs),
            reach: (longest - 2.0 * EDGE).floor(),
            error: 1.02 * norm.length(columns),
        }
    }

    /// Adds a leaf of `rows`, which lie within `extents`. The caps in `limits` are lengths.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        points: &Points,
        rows: &[u32],
        extents: &[Extent],
        limits: &[Limits],
    ) {
        let (mut radius, mut widest, mut gaps) = (NEAR, NEAR, 0);
        for (extent, limits) in extents.iter().zip(limits) {
            let (_, half) = extent.ball(simd);
            radius = radius.max(half.min(load(simd, &limits.cap)).reduce_max());
            widest = widest.max(half.reduce_max());
            gaps |= extent.gaps;
        }
        let (scale, rough) = (EDGE / radius, gaps != 0 || widest > radius);
        let first = self.grids.last().map_or(0, |grid| grid.rows.end);
        self.grids.push(Grid {
            rows: first..first + rows.len() as u32,
            scale,
            rough: rough.then_some((self.strides.len() / self.groups) as u32),
        });

        let missing = f32x8::splat(simd, MISSING.into());
        for (group, extent) in extents.iter().enumerate() {
            let (centre, half) = extent.ball(simd);
            self.centres.push(*centre);
            let mut scales = f32x8::splat(simd, scale);
            if rough {
                let strides = (half / radius).ceil().max(1.0);
                self.strides.push(*strides);
                scales /= strides * STRETCH;
            }
            let mut pairs = [Pair([0; 2 * LEAF]); LANES / 2];
            for at in 0..LEAF {
                // Spare places repeat the last row, so that they never keep a sum going.
                let values = load(simd, &points.row(rows[at.min(rows.len() - 1)])[group]);
                let codes = ((values - centre) * scales).round_ties_even();
                let words = i16x8::load_array(simd, narrow(values.is_nan().select(missing, codes)));
                let bytes: [i8; 2 * LANES] = *words.narrow(words);
                for (pair, two) in pairs.iter_mut().zip(bytes.as_chunks::<2>().0) {
                    pair.0.as_chunks_mut().0[at] = *two;
                }
            }
            let wanted = self.pairs - group * pairs.len();
            self.codes.extend(pairs.into_iter().take(wanted));
        }
    }

    #[inline(always)]
    pub fn rows(&self, leaf: usize) -> Range<usize> {
        let rows = &self.grids[leaf].rows;
        rows.start as usize..rows.end as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, leaf: usize) {
        prefetch_index(&self.grids, leaf);
        prefetch_index(&self.centres, leaf * self.groups);
        prefetch_index(&self.centres, (leaf + 1) * self.groups - 1);
        for pair in self.codes[leaf * self.pairs..].iter().take(LANES / 2) {
            prefetch_index(pair.0.as_slice(), 0);
            prefetch_index(pair.0.as_slice(), LEAF);
        }
    }

    /// The largest sum that a point of `leaf` can have and still lie within `radius`.
    #[inline(always)]
    pub fn limit<K: Kernel>(&self, leaf: usize, radius: f32) -> i32 {
        let grid = &self.grids[leaf];
        // The rough kernel takes the rounding off each column itself.
        let error = if K::CAPS && grid.rough.is_some() {
            0.0
        } else {
            self.error
        };
        K::NORM.term(radius * grid.scale + error) as i32
    }

    /// The distance on the grid to each point of `leaf`, or `None` if all are beyond `radius`.
    /// The caps and gaps in `probes` are lengths, and `steps` is working space.
    #[inline(always)]
    pub fn sums<S: Simd, K: Kernel>(
        &self,
        simd: S,
        leaf: usize,
        probes: &[Probe],
        steps: &mut [Steps],
        radius: f32,
    ) -> Option<Sums<S>> {
        let Grid { scale, rough, .. } = self.grids[leaf];
        let rough = rough.filter(|_| K::CAPS);
        let centres = &self.centres[leaf * self.groups..][..self.groups];
        for (group, ((probe, centre), steps)) in
            probes.iter().zip(centres).zip(&mut *steps).enumerate()
        {
            let mut scales = f32x8::splat(simd, scale);
            let cap = (load(simd, &probe.cap) * scale).min(self.reach);
            if let Some(rough) = rough {
                let strides = load(simd, &self.strides[rough as usize * self.groups + group]);
                scales /= strides * STRETCH;
                let strides = strides.min(self.reach);
                steps.stride = narrow(strides);
                steps.codes_to_cap = narrow((cap / strides).ceil());
                steps.gap = narrow((load(simd, &probe.gap) * scale).min(self.reach));
            }
            if K::CAPS {
                steps.cap = narrow(cap);
            }
            let value = (load(simd, &probe.value) - load(simd, centre)) * scales;
            // Clamping brings the query nearer to every point, so a bound stays a bound.
            steps.value = narrow(value.max(-self.reach).min(self.reach).round_ties_even());
        }

        let codes = &self.codes[leaf * self.pairs..][..self.pairs];
        let limit = self.limit::<K>(leaf, radius);
        match (rough, K::NORM) {
            (Some(_), _) => codes::word_sums::<S, K, true>(simd, steps, codes, limit),
            (None, Norm::Euclidean) => codes::word_sums::<S, K, false>(simd, steps, codes, limit),
            (None, Norm::Manhattan) => codes::byte_sums(simd, steps, codes, limit),
        }
    }
}

/// Rounds towards zero.
#[inline(always)]
fn narrow<S: Simd>(steps: f32x8<S>) -> [i16; LANES] {
    let (front, back) = steps.to_int::<i32x8<S>>().split();
    *front.saturating_narrow(back)
}

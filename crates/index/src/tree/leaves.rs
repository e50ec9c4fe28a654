//! Leaves: up to 64 points at one byte a coordinate, stored column by column.
//!
//! Each leaf has its own grid, with a centre and one step for all columns, so the rounding error
//! is small beside the leaf whatever the scale of the data.

use fearless_simd::{f32x8, i8x32, i16x8, i16x16, i32x4, i32x8, mask32x8, prelude::*};
use prefetch_index::prefetch_index;

use super::boxes::Extent;
use super::points::Points;
use super::{Kernel, NEAR};
use crate::metric::LANES;
use crate::probe::{Lanes, Limits, Probe, load};

pub(super) const LEAF: usize = 64;
const VECTORS: usize = LEAF / LANES;
/// Codes run from `-STEPS` to `STEPS`.
const STEPS: f32 = 127.0;
const MISSING: i8 = i8::MIN;

/// Two columns of a leaf, interleaved, because CPUs multiply and add integers in pairs.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Pair([i8; 2 * LEAF]);

#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub first: u32,
    pub len: u32,
    /// Steps of the grid to a unit of length.
    scale: f32,
}

pub(super) struct Leaves {
    pairs: usize,
    leaves: Vec<Leaf>,
    /// Leaf by leaf, then group by group.
    centres: Vec<Lanes>,
    /// Beside `centres`, a bit for each column whose values run off the grid and are clamped.
    clamped: Vec<u8>,
    /// Leaf by leaf, then pair by pair.
    codes: Vec<Pair>,
    /// The most steps that a query is placed from a centre, so that no sum overflows.
    reach: f32,
    /// The most that rounding lengthens a distance, in steps: by one in every column.
    error: f32,
}

impl Leaves {
    pub fn with_capacity(leaves: usize, width: usize, squared: bool) -> Self {
        let (pairs, columns) = (width.div_ceil(2), width as f32);
        Self {
            pairs,
            leaves: Vec::with_capacity(leaves),
            centres: Vec::with_capacity(leaves * width.div_ceil(LANES)),
            clamped: Vec::with_capacity(leaves * width.div_ceil(LANES)),
            codes: Vec::with_capacity(leaves * pairs),
            reach: ((i32::MAX as f32 / (columns + 2.0)).sqrt() - 130.0).clamp(0.0, 32_000.0),
            error: 1.02 * if squared { columns.sqrt() } else { columns },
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
        // Beyond its cap a column need not be told apart, so a category cannot coarsen the grid.
        let mut radius = f32x8::splat(simd, NEAR);
        for (extent, limits) in extents.iter().zip(limits) {
            radius = radius.max(extent.ball(simd).1.min(load(simd, &limits.cap)));
        }
        let scale = STEPS / radius.reduce_max();
        self.leaves.push(Leaf {
            first: self.leaves.last().map_or(0, |leaf| leaf.first + leaf.len),
            len: rows.len() as u32,
            scale,
        });

        let missing = f32x8::splat(simd, MISSING.into());
        let all_pairs = self.codes.len() + self.pairs;
        for (group, extent) in extents.iter().enumerate() {
            let (centre, half) = extent.ball(simd);
            let mut pairs = [Pair([0; 2 * LEAF]); LANES / 2];
            for at in 0..LEAF {
                // Spare places repeat the last row, so that they never keep a sum going.
                let values = load(simd, &points.row(rows[at.min(rows.len() - 1)])[group]);
                let steps = on_grid((values - centre) * scale, f32x8::splat(simd, STEPS));
                let codes: i32x8<S> = values.is_nan().select(missing, steps).to_int();
                for (lane, &code) in codes.iter().enumerate() {
                    pairs[lane / 2].0[2 * at + lane % 2] = code as i8;
                }
            }
            self.clamped
                .push((half * scale).simd_gt(STEPS + 0.5).to_bitmask() as u8);
            self.centres.push(*centre);
            let wanted = all_pairs - self.codes.len();
            self.codes.extend(pairs.into_iter().take(wanted));
        }
    }

    #[inline(always)]
    pub fn get(&self, leaf: usize) -> Leaf {
        self.leaves[leaf]
    }

    #[inline(always)]
    pub fn prefetch(&self, leaf: usize) {
        prefetch_index(&self.leaves, leaf);
        prefetch_index(&self.centres, leaf * self.pairs.div_ceil(LANES / 2));
        if let Some(codes) = self.codes.get(leaf * self.pairs..) {
            for pair in codes.iter().take(LANES / 2) {
                prefetch_index(pair.0.as_slice(), 0);
                prefetch_index(pair.0.as_slice(), LEAF);
            }
        }
    }

    /// The largest sum that a point of `leaf` can have and still lie within `radius` of the query.
    #[inline(always)]
    pub fn limit<K: Kernel>(&self, leaf: Leaf, radius: f32) -> i32 {
        let steps = radius * leaf.scale + self.error;
        (if K::SQUARED { steps * steps } else { steps }) as i32
    }

    /// The distance on the grid to each point of `leaf`, or `None` as soon as all exceed `limit`.
    /// The caps and gaps in `probes` are lengths.
    #[inline(always)]
    pub fn sums<S: Simd, K: Kernel>(
        &self,
        simd: S,
        leaf: usize,
        probes: &[Probe],
        limit: i32,
    ) -> Option<[i32x8<S>; VECTORS]> {
        let scale = self.leaves[leaf].scale;
        let centres = &self.centres[leaf * probes.len()..][..probes.len()];
        let codes = self.codes[leaf * self.pairs..][..self.pairs].chunks(LANES / 2);
        let mut sums = [i32x8::splat(simd, 0); VECTORS];
        for (group, ((probe, centre), pairs)) in probes.iter().zip(centres).zip(codes).enumerate() {
            let offset = load(simd, &probe.value) - load(simd, centre);
            let mut most = f32x8::splat(simd, self.reach);
            if K::CAPS {
                let clamped = self.clamped[leaf * probes.len() + group];
                let clamped = mask32x8::from_bitmask(simd, clamped.into()) & offset.is_finite();
                most = clamped.select(f32x8::splat(simd, STEPS), most);
            }
            let values = paired(on_grid(offset * scale, most));
            let caps = paired((load(simd, &probe.cap) * scale).min(i16::MAX as f32));
            let gaps = paired((load(simd, &probe.gap) * scale).min(self.reach));
            for (at, pair) in pairs.iter().enumerate() {
                let terms = Terms {
                    value: i32x8::splat(simd, values[at]).bitcast(),
                    cap: i32x8::splat(simd, caps[at]).bitcast(),
                    gap: i32x8::splat(simd, gaps[at]).bitcast(),
                };
                for (at, codes) in pair.0.as_chunks().0.iter().enumerate() {
                    let (front, back) = i8x32::load_array_ref(simd, codes).widen();
                    sums[2 * at] += terms.of::<K>(simd, front);
                    sums[2 * at + 1] += terms.of::<K>(simd, back);
                }
            }
            let mut least = sums[0];
            for &sum in &sums[1..] {
                least = least.min(sum);
            }
            if least.simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(sums)
    }
}

/// A query's value, cap and gap in a pair of columns, in steps, repeated for eight points.
struct Terms<S: Simd> {
    value: i16x16<S>,
    cap: i16x16<S>,
    gap: i16x16<S>,
}

impl<S: Simd> Terms<S> {
    #[inline(always)]
    fn of<K: Kernel>(&self, simd: S, codes: i16x16<S>) -> i32x8<S> {
        let mut length = self.value - codes;
        if K::CAPS {
            length = length.abs().min(self.cap);
        }
        if K::GAPS {
            length = codes.simd_eq(i16::from(MISSING)).select(self.gap, length);
        }
        let factor = if K::SQUARED {
            length
        } else {
            i16x16::splat(simd, 1)
        };
        length.pairwise_dot_product(factor)
    }
}

/// Clamping two values to one range never moves them apart, so a bound stays a bound.
#[inline(always)]
fn on_grid<S: Simd>(steps: f32x8<S>, most: f32x8<S>) -> f32x8<S> {
    steps.max(-most).min(most).round_ties_even()
}

/// Rounds eight values towards zero, and packs them two to a word.
#[inline(always)]
fn paired<S: Simd>(steps: f32x8<S>) -> [i32; LANES / 2] {
    let (front, back) = steps.to_int::<i32x8<S>>().split();
    let words: i16x8<S> = front.saturating_narrow(back);
    *words.bitcast::<i32x4<S>>()
}

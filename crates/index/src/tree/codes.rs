//! The integer kernels: distances on a leaf's grid, from one query to all of its points at once.

use fearless_simd::{i8x32, i16x8, i16x16, i32x4, i32x8, prelude::*, u8x32, u16x16};

use super::Kernel;
use crate::metric::LANES;

/// The most points in a leaf.
pub(super) const LEAF: usize = 64;
/// Codes run from `-EDGE` to `EDGE`.
pub(super) const EDGE: f32 = i8::MAX as f32;
pub(super) const MISSING: i8 = i8::MIN;

/// Two columns of a leaf, interleaved, because CPUs multiply and add integers in pairs.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Pair(pub [i8; 2 * LEAF]);

/// A [`Probe`](crate::probe::Probe) in steps of a leaf's grid.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    pub value: [i16; LANES],
    pub cap: [i16; LANES],
    /// Rough leaves alone use this and the next two.
    pub gap: [i16; LANES],
    pub stride: [i16; LANES],
    /// The fewest codes that span the cap. Stopping there keeps a product within 16 bits.
    pub codes_to_cap: [i16; LANES],
    /// For [`byte_sums`]: eight values and then eight caps, a pair of columns to an element.
    bytes: [i16; LANES],
}

/// A distance for each point of a leaf.
pub(super) type Sums<S> = [i32x8<S>; LEAF / LANES];

/// The distances from `query` to a leaf's points, or `None` as soon as all exceed `limit`.
#[inline(always)]
pub(super) fn word_sums<S: Simd, K: Kernel, const ROUGH: bool>(
    simd: S,
    query: &[Steps],
    codes: &[Pair],
    limit: i32,
) -> Option<Sums<S>> {
    let ones = i16x16::splat(simd, 1);
    let mut sums = [i32x8::splat(simd, 0); _];
    for (steps, pairs) in query.iter().zip(codes.chunks(LANES / 2)) {
        for (at, pair) in pairs.iter().enumerate() {
            let value = repeat(simd, &steps.value, at).cast_signed();
            let cap = repeat(simd, &steps.cap, at);
            let gap = repeat(simd, &steps.gap, at);
            let stride = repeat(simd, &steps.stride, at);
            let codes_to_cap = repeat(simd, &steps.codes_to_cap, at);
            for (sums, codes) in sums.chunks_exact_mut(2).zip(pair.0.as_chunks().0) {
                let (front, back) = i8x32::load_array_ref(simd, codes).widen();
                for (sum, codes) in sums.iter_mut().zip([front, back]) {
                    let mut length = codes - value;
                    if ROUGH {
                        // One code of the difference may be rounding.
                        let sure = length.unsigned_abs().saturating_sub(1);
                        let present = (sure.min(codes_to_cap) * stride).min(cap);
                        let missing = codes.simd_eq(i16::from(MISSING));
                        length = missing.select(gap, present).cast_signed();
                    } else if K::CAPS {
                        length = length.unsigned_abs().min(cap).cast_signed();
                    }
                    *sum += length.pairwise_dot_product(if K::SQUARED { length } else { ones });
                }
            }
        }
        if least(sums).simd_gt(limit).all_true() {
            return None;
        }
    }
    Some(sums)
}

/// [`word_sums`] for Manhattan distance in a smooth leaf. Its terms fit in bytes, at twice the
/// speed, because the way from the query to the edge of the grid is the same for every point.
#[inline(always)]
pub(super) fn byte_sums<S: Simd>(
    simd: S,
    query: &mut [Steps],
    codes: &[Pair],
    limit: i32,
) -> Option<Sums<S>> {
    let mut shared = i32x4::splat(simd, 0);
    for steps in &mut *query {
        let value = i16x8::load_array(simd, steps.value);
        let cap = i16x8::load_array(simd, steps.cap);
        let inside = value.max(-EDGE as i16).min(EDGE as i16);
        let outside = (value - inside).abs().min(cap);
        shared += outside.pairwise_widening_add();
        steps.bytes = *inside
            .narrow((cap - outside).min(i16::from(u8::MAX)))
            .bitcast::<i16x8<S>>();
    }
    let shared = shared.reduce_sum();
    let limit = (limit - shared).clamp(0, u16::MAX.into()) as u16;

    // Past 257 columns a sum can wrap, which only makes it a weaker bound.
    let mut sums = [u16x16::splat(simd, 0); LEAF / 16];
    for (steps, pairs) in query.iter().zip(codes.chunks(LANES / 2)) {
        for (at, pair) in pairs.iter().enumerate() {
            let value: i8x32<S> = i16x16::splat(simd, steps.bytes[at]).bitcast();
            let cap: u8x32<S> = i16x16::splat(simd, steps.bytes[at + LANES / 2]).bitcast();
            for (sum, codes) in sums.iter_mut().zip(pair.0.as_chunks().0) {
                let codes = i8x32::load_array_ref(simd, codes);
                let length = (codes.max(value) - codes.min(value))
                    .cast_unsigned()
                    .min(cap);
                *sum += length.pairwise_widening_add();
            }
        }
        if least(sums).simd_gt(limit).all_true() {
            return None;
        }
    }
    let mut wide = [i32x8::splat(simd, shared); _];
    for (wide, sum) in wide.chunks_exact_mut(2).zip(sums) {
        let (front, back) = sum.widen();
        wide[0] += front.cast_signed();
        wide[1] += back.cast_signed();
    }
    Some(wide)
}

/// One pair of a group's columns, repeated for eight points.
#[inline(always)]
fn repeat<S: Simd>(simd: S, lanes: &[i16; LANES], pair: usize) -> u16x16<S> {
    let word = i32::from(lanes[2 * pair] as u16) | i32::from(lanes[2 * pair + 1]) << 16;
    i32x8::splat(simd, word).bitcast()
}

/// The least of some vectors, lane by lane.
#[inline(always)]
pub(super) fn least<S: Simd, V: SimdInt<S>, const N: usize>(vectors: [V; N]) -> V {
    let mut least = vectors[0];
    for &vector in &vectors[1..] {
        least = least.min(vector);
    }
    least
}

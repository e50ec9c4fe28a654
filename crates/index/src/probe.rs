//! A query laid out for vector arithmetic, and the vector form of [`Metric::distance`].
//!
//! [`Metric::distance`]: crate::Metric::distance

use fearless_simd::{f32x8, prelude::*};

use crate::metric::{LANES, total};
use crate::{Column, Norm};

/// One value for each of [`LANES`] neighbouring columns, or for as many boxes.
pub(crate) type Lanes = [f32; LANES];

/// The caps and gaps of [`LANES`] columns. Lanes past the last column are zero, and so add nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    pub cap: Lanes,
    case_gap: Lanes,
    query_gap: Lanes,
}

impl Limits {
    pub fn pack(columns: &[Column]) -> Vec<Self> {
        let mut packed = vec![Self::default(); columns.len().div_ceil(LANES)];
        for (at, column) in columns.iter().enumerate() {
            let (limits, lane) = (&mut packed[at / LANES], at % LANES);
            limits.cap[lane] = column.cap;
            limits.case_gap[lane] = column.case_gap;
            limits.query_gap[lane] = column.query_gap;
        }
        packed
    }
}

/// [`LANES`] columns of a query. A term is `gap` where the case lacks a value, and otherwise
/// comes from the difference to `value`, held to `cap`.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub value: Lanes,
    pub cap: Lanes,
    pub gap: Lanes,
}

impl Probe {
    /// A missing value becomes an infinite one capped at the query gap, so that no kernel needs
    /// to treat it apart.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, query: f32x8<S>, limits: &Limits) -> Self {
        let missing = query.is_nan();
        let (zero, far) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, f32::INFINITY));
        Self {
            value: *missing.select(far, query),
            cap: *missing.select(load(simd, &limits.query_gap), load(simd, &limits.cap)),
            gap: *missing.select(zero, load(simd, &limits.case_gap)),
        }
    }

    #[inline(always)]
    pub fn terms<S: Simd>(&self, simd: S, norm: Norm, case: f32x8<S>) -> f32x8<S> {
        let difference = load(simd, &self.value) - case;
        let term = match norm {
            Norm::Manhattan => difference.abs(),
            Norm::Euclidean => difference * difference,
        };
        let cap = load(simd, &self.cap);
        let capped = term.simd_lt(cap).select(term, cap);
        case.is_nan().select(load(simd, &self.gap), capped)
    }
}

/// The distance to a case, bit for bit as the metric gives it.
#[inline(always)]
pub(crate) fn distance<S: Simd>(simd: S, norm: Norm, probes: &[Probe], case: &[Lanes]) -> f32 {
    let mut sums = f32x8::splat(simd, 0.0);
    for (probe, case) in probes.iter().zip(case) {
        sums += probe.terms(simd, norm, load(simd, case));
    }
    total(*sums)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, lanes: &Lanes) -> f32x8<S> {
    f32x8::load_array_ref(simd, lanes)
}

/// The `group`th [`LANES`] values of a point, with zeros past its end.
#[inline(always)]
pub(crate) fn load_group<S: Simd>(simd: S, point: &[f32], group: usize) -> f32x8<S> {
    let rest = &point[group * LANES..];
    match rest.first_chunk() {
        Some(lanes) => load(simd, lanes),
        None => f32x8::from_fn(simd, |lane| rest.get(lane).copied().unwrap_or(0.0)),
    }
}

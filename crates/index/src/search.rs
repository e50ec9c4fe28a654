//! The state of one search. Every result enters through [`Search::measure`], at its true distance.

use fearless_simd::prelude::*;

use crate::cases::Rows;
use crate::nearest::Nearest;
use crate::probe::{self, Probe, load_group};
use crate::tombstones::Tombstones;
use crate::{Metric, Norm};

pub(crate) struct Search<'a> {
    pub metric: &'a Metric,
    pub query: &'a [f32],
    pub has_gaps: bool,
    pub nearest: Nearest,
    probes: Vec<Probe>,
    keep: Filter<'a>,
}

/// Which ids may be results. `None` accepts all.
pub(crate) type Filter<'a> = Option<&'a dyn Fn(u64) -> bool>;

/// Consecutive rows of a shard, of which some may be removed.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub rows: &'a Rows,
    pub removed: &'a Tombstones,
    pub first: usize,
}

impl Candidates<'_> {
    #[inline(always)]
    pub fn prefetch(self, number: usize) {
        self.rows.prefetch(self.first + number);
    }
}

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        metric: &'a Metric,
        query: &'a [f32],
        k: usize,
        keep: Filter<'a>,
    ) -> Self {
        let mut probes = Vec::with_capacity(metric.limits().len());
        for (group, limits) in metric.limits().iter().enumerate() {
            probes.push(Probe::new(simd, load_group(simd, query, group), limits));
        }
        Self {
            metric,
            query,
            has_gaps: query.iter().fold(false, |any, value| any | value.is_nan()),
            nearest: Nearest::new(k),
            probes,
            keep,
        }
    }

    /// Measures the candidates with these numbers, apart from the removed ones.
    #[inline(always)]
    pub fn consider<S: Simd>(
        &mut self,
        simd: S,
        norm: Norm,
        candidates: Candidates,
        numbers: impl Iterator<Item = usize>,
    ) {
        for number in numbers {
            let slot = candidates.first + number;
            if !candidates.removed.contains(slot) {
                self.measure(simd, norm, candidates.rows, slot);
            }
        }
    }

    /// `norm` is the metric's, passed in so that it can be a constant.
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, norm: Norm, rows: &Rows, slot: usize) {
        let distance = probe::distance(simd, norm, &self.probes, rows.lanes(slot));
        if distance <= self.nearest.worst() {
            let id = rows.ids()[slot];
            if self.keep.is_none_or(|keep| keep(id)) {
                self.nearest.offer(id, distance);
            }
        }
    }
}

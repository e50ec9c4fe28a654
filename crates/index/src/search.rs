//! The state of one search. Every result enters through [`Search::measure`], at its true distance.

use fearless_simd::prelude::*;

use crate::cases::{Rows, Tail};
use crate::nearest::Nearest;
use crate::probe::{self, Probe, load, load_group};
use crate::tombstones::Tombstones;
use crate::{Metric, Neighbour, Norm};

pub(crate) struct Search<'a> {
    pub metric: &'a Metric,
    pub query: &'a [f32],
    pub has_gaps: bool,
    pub nearest: Nearest,
    probes: Vec<Probe>,
    refine: Refine<'a>,
}

/// See [`Index::search_by`](crate::Index::search_by). `None` takes every case as it is.
pub(crate) type Refine<'a> = Option<&'a dyn Fn(Neighbour, f32) -> Option<f32>>;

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
        refine: Refine<'a>,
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
            refine,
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

    /// Measures the cases of `partition` in a tail. Most are too far in some one of the first
    /// columns alone, which is much quicker to see than a sum.
    #[inline(always)]
    pub fn sift<S: Simd>(&mut self, simd: S, tail: &Tail, partition: u64) {
        let (norm, first) = (self.metric.norm(), self.probes.first().copied());
        for (slot, &key) in tail.partitions.iter().enumerate() {
            if let Some(first) = &first {
                let terms = first.terms(simd, norm, load(simd, &tail.rows.lanes(slot)[0]));
                if terms.simd_gt(self.nearest.worst()).any_true() {
                    continue;
                }
            }
            if key == partition {
                self.measure(simd, norm, &tail.rows, slot);
            }
        }
    }

    /// `norm` is the metric's, passed in so that it can be a constant.
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, norm: Norm, rows: &Rows, slot: usize) {
        let distance = probe::distance(simd, norm, &self.probes, rows.lanes(slot));
        let worst = self.nearest.worst();
        if distance <= worst {
            let id = rows.ids()[slot];
            let refined = match self.refine {
                None => Some(distance),
                Some(refine) => refine(Neighbour { id, distance }, worst).filter(|&d| d <= worst),
            };
            if let Some(distance) = refined {
                self.nearest.offer(id, distance);
            }
        }
    }
}

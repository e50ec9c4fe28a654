//! Series of numbers: dynamic time warping within a Sakoe-Chiba band.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// How many pairs of cases give the usual distance.
const PAIRS: usize = 200;

/// With `d` the least sum of absolute differences, similarity is `1 / (1 + d / scale)`. The
/// scale that is fitted is the median distance between two cases.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warping {
    /// How far a step may move, as a share of the longer series.
    pub band: f64,
}

impl Default for Warping {
    fn default() -> Self {
        Self { band: 0.1 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    /// The first, last, least and greatest value, which every warping must match with something.
    landmarks: [f64; 4],
    values: Arc<[f64]>,
}

impl Series {
    pub(super) fn new(values: Arc<[f64]>) -> Self {
        let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
        let (first, last) = (values.first().copied(), values.last().copied());
        Self {
            landmarks: [first, last, extreme(f64::min), extreme(f64::max)]
                .map(Option::unwrap_or_default),
            values,
        }
    }

    /// Kim's lower bound on the distance.
    #[inline]
    pub(super) fn least_distance(&self, case: &Self) -> f64 {
        let [first, last, least, most] =
            std::array::from_fn(|at| (self.landmarks[at] - case.landmarks[at]).abs());
        let ends = if self.values.len() > 1 {
            first + last
        } else {
            first
        };
        ends.max(least).max(most)
    }
}

impl Warping {
    pub(super) fn usual_distance(self, sample: &[&[f64]]) -> f64 {
        let pairs = sample.iter().zip(&sample[sample.len().div_ceil(2)..]);
        let pairs = pairs.step_by((sample.len() / (2 * PAIRS)).max(1));
        let mut distances: Vec<f64> = pairs
            .filter_map(|(a, b)| self.warp(a, b, f64::INFINITY))
            .filter(|distance| distance.is_normal())
            .collect();
        distances.sort_by(f64::total_cmp);
        distances.get(distances.len() / 2).copied().unwrap_or(1.0)
    }

    /// For each step, the least and greatest value that it can be matched with in `query`.
    pub(super) fn envelope(self, query: &Series) -> Vec<[f64; 2]> {
        let values = &query.values;
        let radius = self.radius(values.len(), values.len());
        let around = |step: usize| {
            let near = &values[step.saturating_sub(radius)..values.len().min(step + radius + 1)];
            let widen = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
            near.iter().fold([values[step]; 2], widen)
        };
        (0..values.len()).map(around).collect()
    }

    /// `None` if the distance is found to be above `limit`.
    pub(super) fn distance(
        self,
        (query, envelope): (&Series, &[[f64; 2]]),
        case: &Series,
        limit: f64,
    ) -> Option<f64> {
        // Keogh's lower bound.
        if envelope.len() == case.values.len() {
            let mut outside = 0.0;
            for (&[low, high], &value) in envelope.iter().zip(&*case.values) {
                outside += greater(greater(value - high, low - value), 0.0);
                if outside > limit {
                    return None;
                }
            }
        }
        self.warp(&query.values, &case.values, limit)
    }

    /// The band is at least wide enough for the two ends to meet.
    fn radius(self, a: usize, b: usize) -> usize {
        ((self.band * a.max(b) as f64).round() as usize).max(a.abs_diff(b))
    }

    fn warp(self, query: &[f64], case: &[f64], limit: f64) -> Option<f64> {
        let radius = self.radius(query.len(), case.len());
        // The cost of matching the query so far with each prefix of the case.
        let mut costs: SmallVec<[f64; 128]> = smallvec![f64::INFINITY; case.len() + 1];
        costs[0] = 0.0;
        for (step, &value) in query.iter().enumerate() {
            let (from, to) = (
                step.saturating_sub(radius),
                case.len().min(step + radius + 1),
            );
            let (mut left, mut least) = (f64::INFINITY, f64::INFINITY);
            let mut diagonal = std::mem::replace(&mut costs[from], left);
            for (above, &other) in costs[from + 1..].iter_mut().zip(&case[from..to]) {
                left = (value - other).abs() + lesser(lesser(diagonal, *above), left);
                diagonal = std::mem::replace(above, left);
                least = lesser(least, left);
            }
            if least > limit {
                return None;
            }
        }
        Some(costs[case.len()])
    }
}

/// One instruction, where `f64::min` takes several to handle NaN.
#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

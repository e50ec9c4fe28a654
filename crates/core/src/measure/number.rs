//! Numbers: a curve over the difference, which may differ on the two sides of the query.

use serde::{Deserialize, Serialize};

/// How many quantiles stand for the cases' distribution.
const QUANTILES: usize = 257;

/// How similarity falls as a difference grows. A `max` of `None` is the span of the axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Curve {
    /// 1 up to `min`, and 0 from `max`.
    Linear {
        min: f64,
        max: Option<f64>,
    },
    Threshold {
        within: f64,
    },
    Exponential {
        alpha: f64,
    },
    /// The logistic curve, raised so that it starts at 1.
    Sigmoid {
        midpoint: f64,
        width: f64,
    },
    Polynomial {
        degree: f64,
        max: Option<f64>,
    },
    /// Differences in rising order, each with its similarity. The curve starts at (0, 1), and stays
    /// level after the last.
    Piecewise(Vec<[f64; 2]>),
}

impl Default for Curve {
    fn default() -> Self {
        Self::Linear {
            min: 0.0,
            max: None,
        }
    }
}

impl Curve {
    #[inline]
    fn at(&self, difference: f64, span: f64) -> f64 {
        match *self {
            Self::Linear { min, .. } if difference <= min => 1.0,
            Self::Linear { min, max } => {
                (1.0 - (difference - min) / (max.unwrap_or(span) - min).max(0.0)).max(0.0)
            }
            Self::Threshold { within } => f64::from(difference <= within),
            Self::Exponential { alpha } => (-alpha * difference).exp(),
            Self::Sigmoid { midpoint, width } => {
                let inverse = |at: f64| 1.0 + ((at - midpoint) / width).exp();
                inverse(0.0) / inverse(difference)
            }
            Self::Polynomial { degree, max } => (1.0 - difference / max.unwrap_or(span))
                .max(0.0)
                .powf(degree),
            Self::Piecewise(ref points) => {
                let after = points.partition_point(|&[at, _]| at < difference);
                let [from, start] = after.checked_sub(1).map_or([0.0, 1.0], |at| points[at]);
                match points.get(after) {
                    Some(&[to, end]) if difference > from => {
                        start + (end - start) * ((difference - from) / (to - from))
                    }
                    _ => start,
                }
            }
        }
    }
}

/// Along what a difference is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Axis {
    #[default]
    Plain,
    /// The share of the cases that lie between the two values.
    Quantile,
    /// The shorter way round.
    Cyclic { period: f64 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slopes {
    pub axis: Axis,
    /// For a case whose value is below the query's.
    pub below: Curve,
    pub above: Curve,
}

impl Slopes {
    /// The same curve on both sides.
    pub fn even(axis: Axis, curve: Curve) -> Self {
        Self {
            axis,
            below: curve.clone(),
            above: curve,
        }
    }

    /// Where a number lies on the axis.
    pub(super) fn place(&self, number: f64, quantiles: &[f64]) -> f64 {
        match self.axis {
            Axis::Plain => number,
            Axis::Quantile => rank(number, quantiles),
            Axis::Cyclic { period } => number.rem_euclid(period),
        }
    }

    /// Takes places on the axis, and the range of the cases' numbers.
    #[inline]
    pub(super) fn similarity(&self, query: f64, case: f64, range: f64) -> f64 {
        let (rise, span) = match (self.axis, case - query) {
            (Axis::Plain, rise) => (rise, range),
            (Axis::Quantile, rise) => (rise, 1.0),
            (Axis::Cyclic { period }, rise) if rise.abs() > period / 2.0 => {
                (rise - period.copysign(rise), period / 2.0)
            }
            (Axis::Cyclic { period }, rise) => (rise, period / 2.0),
        };
        let curve = if rise < 0.0 { &self.below } else { &self.above };
        curve.at(rise.abs(), span)
    }

    /// The greatest similarity at a difference or any greater one.
    pub(super) fn most_beyond(&self, difference: f64, range: f64) -> f64 {
        let difference = match self.axis {
            Axis::Cyclic { period } => difference.min(period / 2.0),
            Axis::Plain | Axis::Quantile => difference,
        };
        // Only a piecewise curve can rise again.
        let peaks = [&self.below, &self.above]
            .into_iter()
            .flat_map(|curve| match curve {
                Curve::Piecewise(points) => &points[..],
                _ => &[],
            });
        let beyond = peaks
            .filter(|[at, _]| *at > difference)
            .map(|&[_, peak]| peak);
        let here = [-difference, difference].map(|case| self.similarity(0.0, case, range));
        beyond.chain(here).fold(0.0, f64::max)
    }
}

pub(super) fn quantiles(mut numbers: Vec<f64>) -> Vec<f64> {
    numbers.sort_by(f64::total_cmp);
    if numbers.len() <= QUANTILES {
        return numbers;
    }
    let quantile = |rank| numbers[rank * (numbers.len() - 1) / (QUANTILES - 1)];
    (0..QUANTILES).map(quantile).collect()
}

/// From 0 to 1. A value that many cases share lies in their middle.
fn rank(number: f64, quantiles: &[f64]) -> f64 {
    let below = quantiles.partition_point(|&quantile| quantile < number);
    let through = quantiles.partition_point(|&quantile| quantile <= number);
    let place = match below {
        _ if through > below => (below + through - 1) as f64 / 2.0,
        0 => return 0.0,
        _ if below == quantiles.len() => return 1.0,
        _ => {
            // Halved, so that no difference overflows.
            let [low, at, high] = [quantiles[below - 1], number, quantiles[below]].map(|n| n / 2.0);
            (below - 1) as f64 + ((at - low) / (high - low)).min(1.0)
        }
    };
    place / (quantiles.len() - 1).max(1) as f64
}

//! The fitted maps from a profile to coordinates.
//!
//! Each is a sum of one vector for each feature, and hands over the terms of that sum rather than
//! its total. Coordinates and reasons are both made from those terms, so they cannot disagree.

use serde::{Deserialize, Serialize};

/// Takes the terms of a map: `feature` moves the coordinates from `offset` on by `scale * vector`.
pub(crate) trait Terms: FnMut(usize, usize, f32, &[f32]) {}

impl<F: FnMut(usize, usize, f32, &[f32])> Terms for F {}

/// The coordinates that are fitted to the solutions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Head {
    Trees(Forest),
    Curves(Curves),
}

impl Head {
    pub fn width(&self) -> usize {
        match self {
            Self::Trees(forest) => forest.width,
            Self::Curves(curves) => curves.width,
        }
    }

    pub fn terms(&self, values: &[f32], take: &mut impl Terms) {
        match self {
            Self::Trees(forest) => forest.terms(values, take),
            Self::Curves(curves) => curves.terms(values, take),
        }
    }

    pub fn scale(&mut self, factor: f32) {
        let values = match self {
            Self::Trees(forest) => &mut forest.steps,
            Self::Curves(curves) => &mut curves.heights,
        };
        values.iter_mut().for_each(|value| *value *= factor);
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Split {
    pub feature: u32,
    /// Greater values go to the second child.
    pub threshold: f32,
}

/// Boosted trees with a vector at each node. The children of node `n` are `2n` and `2n + 1`, and
/// every tree is padded to the same depth, so that a walk has no branch to mispredict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Forest {
    pub width: usize,
    pub depth: u32,
    /// `2^depth` for each tree.
    pub splits: Vec<Split>,
    /// For each node, how its mean output differs from its parent's. The split that led there is
    /// credited with it.
    pub steps: Vec<f32>,
}

impl Forest {
    fn terms(&self, values: &[f32], take: &mut impl Terms) {
        let inner = 1 << self.depth;
        let steps = self.steps.chunks_exact(2 * inner * self.width);
        for (splits, steps) in self.splits.chunks_exact(inner).zip(steps) {
            let mut node = 1;
            while node < inner {
                let Split { feature, threshold } = splits[node];
                node = 2 * node + usize::from(values[feature as usize] > threshold);
                take(
                    feature as usize,
                    0,
                    1.0,
                    &steps[node * self.width..][..self.width],
                );
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub feature: usize,
    /// At least two, ascending. The curve is level beyond them.
    pub knots: Vec<f32>,
}

impl Curve {
    /// The segment that holds `value`, and how far along it the value lies.
    pub fn locate(&self, value: f32) -> (usize, f32) {
        let inner = &self.knots[1..self.knots.len() - 1];
        let segment = inner.iter().filter(|&&knot| knot < value).count();
        let (from, to) = (self.knots[segment], self.knots[segment + 1]);
        (segment, ((value - from) / (to - from)).clamp(0.0, 1.0))
    }
}

/// A piecewise-linear curve through the space for each feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Curves {
    pub width: usize,
    pub curves: Vec<Curve>,
    /// A vector for each knot of each curve.
    pub heights: Vec<f32>,
}

impl Curves {
    fn terms(&self, values: &[f32], take: &mut impl Terms) {
        let mut first = 0;
        for curve in &self.curves {
            let (segment, along) = curve.locate(values[curve.feature]);
            for (knot, share) in [(first + segment, 1.0 - along), (first + segment + 1, along)] {
                take(
                    curve.feature,
                    0,
                    share,
                    &self.heights[knot * self.width..][..self.width],
                );
            }
            first += curve.knots.len();
        }
    }
}

/// One feature's part in the coordinates that take no account of the solutions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub feature: usize,
    pub mean: f32,
    pub offset: usize,
    pub direction: Vec<f32>,
}

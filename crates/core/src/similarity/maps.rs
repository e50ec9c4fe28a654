//! The fitted maps from a profile to coordinates.
//!
//! Each is a sum of one vector for each feature, and hands over those vectors rather than their
//! total. Coordinates and reasons are both made from them, so the two cannot disagree.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

/// The most coordinates that a head has.
pub(crate) const WIDEST: usize = 32;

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

    /// The length of a feature's vector: the width, padded with zeros for vector instructions.
    pub fn stride(&self) -> usize {
        self.width().next_power_of_two()
    }

    /// Each feature's vector, one after the other.
    pub fn parts(&self, values: &[f32]) -> Vec<f32> {
        match self.stride() {
            1 => self.parts_of::<1>(values),
            2 => self.parts_of::<2>(values),
            4 => self.parts_of::<4>(values),
            8 => self.parts_of::<8>(values),
            16 => self.parts_of::<16>(values),
            _ => self.parts_of::<WIDEST>(values),
        }
    }

    fn parts_of<const N: usize>(&self, values: &[f32]) -> Vec<f32> {
        let mut parts = vec![[0.0; N]; values.len()];
        match self {
            Self::Trees(forest) => forest.walk(values, &mut parts),
            Self::Curves(curves) => curves.trace(values, &mut parts),
        }
        parts.into_flattened()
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
    /// Takes all trees down one level at a time, so that no step waits for the one before it.
    fn walk<const N: usize>(&self, values: &[f32], parts: &mut [[f32; N]]) {
        let inner = 1 << self.depth;
        let steps = self.steps.as_chunks::<N>().0.chunks_exact(2 * inner);
        let trees = self.splits.chunks_exact(inner).zip(steps);
        let mut nodes = vec![1; trees.len()];
        for _ in 0..self.depth {
            for (node, (splits, steps)) in nodes.iter_mut().zip(trees.clone()) {
                let Split { feature, threshold } = splits[*node];
                *node = 2 * *node + usize::from(values[feature as usize] > threshold);
                let (part, step) = (&mut parts[feature as usize], steps[*node]);
                *part = from_fn(|lane| part[lane] + step[lane]);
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
    fn trace<const N: usize>(&self, values: &[f32], parts: &mut [[f32; N]]) {
        let mut heights = self.heights.as_chunks::<N>().0;
        for curve in &self.curves {
            let (segment, along) = curve.locate(values[curve.feature]);
            let (from, to) = (&heights[segment], &heights[segment + 1]);
            parts[curve.feature] = from_fn(|lane| from[lane] + along * (to[lane] - from[lane]));
            heights = &heights[curve.knots.len()..];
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

//! Principal axes. Euclidean distance is the same along any perpendicular axes, and along these a
//! few leading coordinates decide most of it, so boxes fit closely and sums can stop early.

use fearless_simd::{f32x8, prelude::*};
use nalgebra::DMatrix;

use super::FAR;
use crate::cases::Case;
use crate::metric::LANES;
use crate::probe::{Lanes, load};
use crate::{Metric, Norm};

/// With fewer cases than this for each column, rotating a query costs more than it saves.
const CASES_A_COLUMN: usize = 32;
const SAMPLE: usize = 1024;

pub(super) struct Rotation {
    /// Columns with a cap or with gaps. They come first, unchanged.
    kept: Vec<usize>,
    /// The columns that are rotated, each with its median.
    mixed: Vec<(usize, f32)>,
    /// For each group of outputs, what a unit of each mixed column adds to it.
    weights: Vec<Lanes>,
}

impl Rotation {
    /// `None` where a rotation would change distances, or would not pay.
    pub fn fit(metric: &Metric, cases: &[Case], gappy: &[bool]) -> Option<Self> {
        let width = metric.width();
        let (mixed, kept): (Vec<_>, Vec<_>) =
            (0..width).partition(|&at| metric.columns()[at].cap == f32::INFINITY && !gappy[at]);
        if metric.norm() != Norm::Euclidean
            || mixed.len() < 2
            || cases.len() < CASES_A_COLUMN * width
        {
            return None;
        }

        let rows = SAMPLE.min(cases.len() / 4);
        let mut sample = DMatrix::from_fn(rows, mixed.len(), |row, at| {
            f64::from(cases[row * cases.len() / rows].point[mixed[at]].clamp(-FAR, FAR))
        });
        let mut medians = Vec::new();
        for mut column in sample.column_iter_mut() {
            let middle = quantile(column.iter().copied().collect(), 0.5);
            column.add_scalar_mut(-middle);
            medians.push(middle as f32);
        }
        let axes = principal_axes(sample)?;

        let mut weights = vec![[0.0; LANES]; width.div_ceil(LANES) * mixed.len()];
        for (output, axis) in (kept.len()..).zip(axes.column_iter()) {
            for (input, &weight) in axis.iter().enumerate() {
                weights[output / LANES * mixed.len() + input][output % LANES] = weight as f32;
            }
        }
        Some(Self {
            kept,
            mixed: mixed.into_iter().zip(medians).collect(),
            weights,
        })
    }

    /// How many outputs are unchanged columns.
    pub fn kept(&self) -> usize {
        self.kept.len()
    }

    /// For each output, a column of the metric whose cap and gaps hold for it.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        let mixed = self.mixed.iter().map(|&(column, _)| column);
        self.kept.iter().copied().chain(mixed)
    }

    /// A point with a gap in a mixed column has no rotated form.
    pub fn accepts(&self, point: &[f32]) -> bool {
        self.mixed.iter().all(|&(at, _)| !point[at].is_nan())
    }

    /// Rotates a point, and returns its length from the centre, which rounding error grows with.
    /// `centred` is working space.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        point: &[f32],
        centred: &mut Vec<f32>,
        rotated: &mut [Lanes],
    ) -> f32 {
        centred.clear();
        let mixed = self.mixed.iter();
        centred.extend(mixed.map(|&(at, median)| point[at].clamp(-FAR, FAR) - median));
        let mut squares = f32x8::splat(simd, 0.0);
        for (output, weights) in rotated.iter_mut().zip(self.weights.chunks(centred.len())) {
            // Two sums take turns, so that no addition waits for the one before it.
            let (mut sum, mut other) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
            for (weights, &value) in weights.iter().zip(&*centred) {
                (sum, other) = (other, sum + load(simd, weights) * value);
            }
            sum += other;
            *output = *sum;
            squares += sum * sum;
        }
        for (output, &column) in rotated.as_flattened_mut().iter_mut().zip(&self.kept) {
            *output = point[column].clamp(-FAR, FAR);
        }
        squares.reduce_sum().sqrt()
    }
}

/// Orthonormal columns, widest axis first, for a centred sample.
fn principal_axes(mut sample: DMatrix<f64>) -> Option<DMatrix<f64>> {
    // Pulling in the farthest rows keeps a few wild readings from choosing the axes.
    let lengths: Vec<f64> = sample.row_iter().map(|row| row.norm()).collect();
    let usual = quantile(lengths.clone(), 0.9);
    for (mut row, length) in sample.row_iter_mut().zip(lengths) {
        if length > usual {
            row *= usual / length;
        }
    }
    let width = sample.ncols();
    let eigen = (sample.transpose() * sample).try_symmetric_eigen(f64::EPSILON, 30 * width)?;
    let mut order: Vec<usize> = (0..width).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let axes = eigen.eigenvectors.select_columns(&order);
    // Exactness rests on this, so it is checked and not assumed.
    (axes.transpose() * &axes)
        .is_identity(1e-10)
        .then_some(axes)
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let at = (values.len() as f64 * share) as usize;
    *values.select_nth_unstable_by(at, f64::total_cmp).1
}

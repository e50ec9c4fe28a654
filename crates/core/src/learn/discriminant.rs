//! Linear discriminant analysis over a piecewise-linear curve for each feature.
//!
//! It adds up weak evidence from hundreds of features, which trees on few cases cannot.

use nalgebra::{DMatrix, DVector};

use super::lessons::{Lessons, Targets};
use super::stats::{moments, quantiles};
use crate::similarity::maps::{Curve, Curves};

/// The quantiles of a feature at which its curve may bend or end.
const KNOTS: usize = 7;
/// The share of each ramp's variance that is added to its scatter, so that chance correlations
/// stay out of the fit.
const SHRINKAGE: f32 = 0.1;
/// The cost of the fit grows with the cube of this.
const MOST_FEATURES: usize = 400;
/// Rows that are expanded at a time, which bounds memory.
const BATCH: usize = 1_024;
/// Columns of the scatter matrix that are worked out at a time, so as to skip its upper half.
const STRIP: usize = 256;

pub(super) fn fit(lessons: &Lessons) -> Option<Curves> {
    let Targets::Classes { classes, sizes } = &lessons.targets else {
        return None;
    };
    let curve = |feature| {
        let mut knots = quantiles(lessons.column(feature).collect(), KNOTS);
        knots.dedup_by(|next, last| *next - *last < 1e-4);
        (knots.len() > 1).then_some(Curve { feature, knots })
    };
    let curves: Vec<Curve> = strongest(lessons, classes, sizes)
        .into_iter()
        .filter_map(curve)
        .collect();
    let width: usize = curves.iter().map(|curve| curve.knots.len() - 1).sum();
    let count = classes.len() as f32;

    let mut means = DMatrix::<f32>::zeros(width, sizes.len());
    for (profile, &class) in lessons.profiles.iter().zip(classes) {
        let ramps = DVector::from_iterator(width, ramps(&curves, &profile.values));
        means
            .column_mut(class)
            .axpy(1.0 / sizes[class] as f32, &ramps, 1.0);
    }
    let shares = DVector::from_iterator(sizes.len(), sizes.iter().map(|&size| size as f32 / count));
    let centre = &means * &shares;

    let mut within = DMatrix::<f32>::zeros(width, width);
    for (profiles, classes) in lessons.profiles.chunks(BATCH).zip(classes.chunks(BATCH)) {
        let rows = profiles
            .iter()
            .flat_map(|profile| ramps(&curves, &profile.values));
        let mut batch = DMatrix::from_iterator(width, profiles.len(), rows);
        for (mut ramps, &class) in batch.column_iter_mut().zip(classes) {
            ramps -= means.column(class);
        }
        let across = batch.transpose();
        for first in (0..width).step_by(STRIP) {
            let strip = first..width.min(first + STRIP);
            let mut part = within.view_range_mut(first.., strip.clone());
            part.gemm(
                1.0 / count,
                &batch.rows_range(first..),
                &across.columns_range(strip),
                1.0,
            );
        }
    }
    for mut mean in means.column_iter_mut() {
        mean -= &centre;
    }
    let variances = within.diagonal() + means.component_mul(&means) * &shares;
    within.set_diagonal(&(within.diagonal() + (variances * SHRINKAGE).add_scalar(1e-6)));

    // Once the scatter within classes is whitened, the class means span all that matters.
    let factor = within.cholesky()?.unpack_dirty();
    let whitened = factor.solve_lower_triangular(&means.columns_range(1..))?;
    let slopes = factor.tr_solve_lower_triangular(&whitened.qr().q())?;
    (!slopes.is_empty()).then(|| integrate(curves, &slopes, &centre))
}

/// For each segment of each curve, how much of it lies below the value.
fn ramps<'a>(curves: &'a [Curve], values: &'a [f32]) -> impl Iterator<Item = f32> + 'a {
    curves.iter().flat_map(|curve| {
        let (segment, along) = curve.locate(values[curve.feature]);
        (0..curve.knots.len() - 1)
            .map(move |ramp| (segment as f32 - ramp as f32 + along).clamp(0.0, 1.0))
    })
}

/// Turns each segment's rise into each knot's height, such that every curve has a mean of zero.
fn integrate(curves: Vec<Curve>, slopes: &DMatrix<f32>, centre: &DVector<f32>) -> Curves {
    let width = slopes.ncols();
    let slopes = slopes
        .clone()
        .resize_horizontally(width.next_power_of_two(), 0.0);
    let (mut heights, mut first) = (Vec::new(), 0);
    for curve in &curves {
        let segments = first..first + curve.knots.len() - 1;
        first = segments.end;
        let rises = slopes.rows_range(segments.clone());
        let mut height = -centre.rows_range(segments).tr_mul(&rises);
        heights.extend(height.iter());
        for rise in rises.row_iter() {
            height += rise;
            heights.extend(height.iter());
        }
    }
    Curves {
        width,
        curves,
        heights,
    }
}

/// The features whose class means differ most.
fn strongest(lessons: &Lessons, classes: &[usize], sizes: &[usize]) -> Vec<usize> {
    let separation = |feature: usize| {
        let (mean, variance) = moments(lessons.column(feature));
        let mut sums = vec![0.0; sizes.len()];
        for (value, &class) in lessons.column(feature).zip(classes) {
            sums[class] += value - mean;
        }
        let between = sums
            .iter()
            .zip(sizes)
            .map(|(sum, &size)| sum * sum / size as f32);
        (
            feature,
            between.sum::<f32>() / variance.max(f32::MIN_POSITIVE),
        )
    };
    let mut ranked: Vec<(usize, f32)> = (0..lessons.width()).map(separation).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Fewer lessons support fewer curves, and are fitted in proportion.
    ranked.truncate(MOST_FEATURES.min(classes.len() / 4));
    let mut features: Vec<usize> = ranked.into_iter().map(|(feature, _)| feature).collect();
    features.sort_unstable();
    features
}

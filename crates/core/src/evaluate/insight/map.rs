//! Cases on a plane, by landmark multidimensional scaling (de Silva and Tenenbaum).
//!
//! It needs only distances, so it shows whichever similarity is live.

use nalgebra::{DMatrix, DVector};
use precedent_index::Norm;

use super::{sample, spread};
use crate::similarity::Placed;
use crate::{Case, Snapshot};

const LANDMARKS: usize = 128;

/// At most `most` of the active cases, each with its place.
pub fn map(snapshot: &Snapshot, most: usize) -> Vec<(&Case, [f32; 2])> {
    let (retriever, cases) = (&snapshot.retriever, sample(snapshot, most));
    if cases.is_empty() {
        return Vec::new();
    }
    let metric = retriever.index().metric();
    let locate = |case: &&Case| retriever.locate(case).placed;
    let points: Vec<_> = cases.iter().map(locate).collect();
    let points: Vec<&Placed> = points.iter().collect();
    // Gaps make the distance depend on which of the two asks.
    let squared = |a: &Placed, b: &Placed| {
        let distance = f64::from(retriever.distance(a, b) + retriever.distance(b, a)) / 2.0;
        match metric.norm() {
            Norm::Euclidean => distance,
            Norm::Manhattan => distance * distance,
        }
    };
    let landmarks: Vec<_> = spread(&points, LANDMARKS).collect();
    let count = landmarks.len();
    let between = DMatrix::from_fn(count, count, |a, b| squared(landmarks[a], landmarks[b]));
    let (usual, axes) = (between.column_mean(), axes(between));
    let place = |point: &&Placed| {
        let beyond = DVector::from_fn(count, |mark, _| squared(point, landmarks[mark])) - &usual;
        axes.each_ref()
            .map(|axis| (-0.5 * axis.dot(&beyond)) as f32)
    };
    cases.into_iter().zip(points.iter().map(place)).collect()
}

/// The two directions in which the landmarks spread most, each divided by that spread.
fn axes(squared: DMatrix<f64>) -> [DVector<f64>; 2] {
    let count = squared.nrows();
    let (means, mean) = (squared.column_mean(), squared.mean());
    let centred = DMatrix::from_fn(count, count, |a, b| {
        -0.5 * (squared[(a, b)] - means[a] - means[b] + mean)
    });
    let mut axes = [DVector::zeros(count), DVector::zeros(count)];
    let Some(eigen) = centred.try_symmetric_eigen(f64::EPSILON, 100 * count) else {
        return axes;
    };
    let values = &eigen.eigenvalues;
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    // What is left of a direction that the cases do not have is rounding.
    order.retain(|&place| values[place] > 1e-6 * mean);
    for (axis, place) in axes.iter_mut().zip(order) {
        *axis = eigen.eigenvectors.column(place) / values[place].sqrt();
    }
    axes
}

//! Vectors that the user supplies, such as embeddings or spectra: the cosine, from 0 up.

use std::sync::Arc;

/// How many coordinates lie beside the pointer to the rest, so that a bound need not follow it.
const AT_HAND: usize = 8;
/// How many coordinates are added up between two looks at the limit.
const STRIDE: usize = 32;

/// Between unit vectors, the cosine is one less half the squared distance. That sum only grows, so
/// any part of it is a bound, and it is exactly 0 between equal vectors.
#[derive(Clone, Debug)]
pub(crate) struct Direction {
    leading: [f32; AT_HAND],
    /// Empty for the zero vector, which is like no other.
    unit: Arc<[f32]>,
}

impl Direction {
    pub(super) fn new(vector: &[f64]) -> Self {
        // Scaled first, so that no square overflows.
        let largest = vector.iter().map(|x| x.abs()).fold(0.0, f64::max);
        let scaled = vector.iter().filter(|_| largest > 0.0).map(|x| x / largest);
        let length = scaled.clone().map(|x| x * x).sum::<f64>().sqrt();
        let unit: Arc<[f32]> = scaled.map(|x| (x / length) as f32).collect();
        Self {
            leading: std::array::from_fn(|at| unit.get(at).copied().unwrap_or(0.0)),
            unit,
        }
    }

    #[inline]
    pub(super) fn bound(&self, case: &Self) -> f64 {
        cosine(squared_distance(&self.leading, &case.leading))
    }

    /// `None` if the similarity is found to be under `floor`.
    pub(super) fn similarity(&self, case: &Self, floor: f64) -> Option<f64> {
        if self.unit.len() != case.unit.len() {
            return Some(0.0);
        }
        let mut squared = 0.0;
        for (a, b) in self.unit.chunks(STRIDE).zip(case.unit.chunks(STRIDE)) {
            squared += squared_distance(a, b);
            if cosine(squared) < floor {
                return None;
            }
        }
        Some(cosine(squared))
    }
}

fn cosine(squared_distance: f32) -> f64 {
    (1.0 - f64::from(squared_distance) / 2.0).max(0.0)
}

/// Summed in lanes, which the compiler can turn into vector instructions.
#[inline]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<AT_HAND>(), b.as_chunks::<AT_HAND>());
    let mut sums = [0.0; AT_HAND];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + (a[lane] - b[lane]).powi(2));
    }
    for ((sum, a), b) in sums.iter_mut().zip(a_rest).zip(b_rest) {
        *sum += (a - b).powi(2);
    }
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

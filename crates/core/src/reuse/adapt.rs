//! Adapting a number from case differences: how the solution changes as the problem does.

use nalgebra::{DMatrix, DVector};

use super::vote::Vote;
use crate::Snapshot;
use crate::retrieve::Query;

/// Past this many coordinates, a few dozen cases say too little about the slopes.
const WIDEST: usize = 64;

impl Snapshot {
    /// Moves each case's solution to the query along slopes fitted among the cases by ridge
    /// regression. Returns the weighted mean of the results, and their mean distance from it.
    pub(super) fn adapt<'a>(
        &self,
        query: &Query,
        votes: impl Iterator<Item = (&'a Vote<'a>, f64)>,
        damping: f64,
    ) -> Option<(f64, f64)> {
        let (index, diagnosis) = (self.retriever.index(), self.schema().diagnosis());
        let at = &query.placed.point;
        // Capped columns are categories or stop growing, and the last may be time.
        let timeless = at.len() - usize::from(self.model().horizon.is_some());
        let mut columns: Vec<usize> = (0..timeless)
            .filter(|&column| index.metric().columns()[column].cap.is_infinite())
            .collect();
        if columns.len() > WIDEST {
            columns.clear();
        }
        let (mut weights, mut solutions, mut differences) = (Vec::new(), Vec::new(), Vec::new());
        for (vote, weight) in votes.filter(|(_, weight)| *weight > 0.0) {
            if let Some(solution) = vote
                .case
                .solution
                .get(diagnosis)
                .and_then(|value| value.as_number())
            {
                let point = index.point(vote.case.id.0)?;
                let apart = columns
                    .iter()
                    .map(|&column| f64::from(point[column] - at[column]));
                differences.extend(apart.map(|apart| if apart.is_nan() { 0.0 } else { apart }));
                weights.push(weight);
                solutions.push(solution);
            }
        }
        let first = *solutions.first()?;
        let differences = DMatrix::from_vec(columns.len(), weights.len(), differences);
        let weights = DVector::from_vec(weights);
        let weights = &weights / weights.sum();
        let solutions = DVector::from_vec(solutions).add_scalar(-first);

        let slopes = slopes(&differences, &solutions, &weights, damping);
        let adapted = slopes.map_or(solutions.clone(), |slopes| {
            &solutions - differences.tr_mul(&slopes)
        });
        // Slopes are local, so they may not lead much further than the cases themselves go.
        let (least, most) = (solutions.min(), solutions.max());
        let change = adapted
            .dot(&weights)
            .max(2.0 * least - most)
            .min(2.0 * most - least);
        let scatter = adapted.add_scalar(-change).abs().mean();
        let value = first + change;
        Some(if value.is_finite() && scatter.is_finite() {
            (value, scatter)
        } else {
            (first, 0.0)
        })
    }
}

fn slopes(
    differences: &DMatrix<f64>,
    solutions: &DVector<f64>,
    weights: &DVector<f64>,
    damping: f64,
) -> Option<DVector<f64>> {
    let width = differences.nrows();
    let (middle, mean) = (differences * weights, solutions.dot(weights));
    let (mut gram, mut moments) = (DMatrix::zeros(width, width), DVector::zeros(width));
    let mut centred = DVector::zeros(width);
    for (case, difference) in differences.column_iter().enumerate() {
        difference.sub_to(&middle, &mut centred);
        gram.syger(weights[case], &centred, &centred, 1.0);
        moments.axpy(weights[case] * (solutions[case] - mean), &centred, 1.0);
    }
    let ridge = damping * gram.trace() / width as f64;
    gram.set_diagonal(&gram.diagonal().add_scalar(ridge));
    Some(gram.cholesky()?.solve(&moments))
}

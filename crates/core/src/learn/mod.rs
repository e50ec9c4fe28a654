//! Fitting a model to the cases.

use std::sync::Arc;

use crate::{Model, Problem, Snapshot};

const SAMPLE: usize = 20_000;
const PROBES: usize = 1_000;

/// Whether enough has changed since the last attempt, made at `tried` cases, to learn again.
pub fn due(snapshot: &Snapshot, tried: usize) -> bool {
    let known = tried.max(snapshot.model().fitted_on);
    snapshot.cases().len() > known + known / 5
}

/// A model that should replace the live one, if one is found.
pub fn learn(snapshot: &Snapshot) -> Option<Model> {
    let count = snapshot.cases().len();
    let step = count.div_ceil(SAMPLE).max(1);
    let sample: Vec<&Problem> = snapshot
        .cases()
        .step_by(step)
        .map(|case| &case.problem)
        .collect();
    if sample.is_empty() {
        return None;
    }
    let mut model = Model::scaled(snapshot.schema(), &sample);
    model.fitted_on = count;

    let retriever = snapshot.prepare(Arc::new(model.clone()));
    let probes = snapshot.cases().step_by(count.div_ceil(PROBES));
    let mut gaps: Vec<f32> = probes
        .filter_map(|case| {
            retriever
                .nearest_where(&retriever.query(&case.problem), 1, |id| id != case.id)
                .pop()
        })
        .map(|nearest| nearest.distance)
        .collect();
    gaps.sort_by(f32::total_cmp);
    if let Some(&usual) = gaps.get(gaps.len() * 95 / 100).filter(|gap| **gap > 0.0) {
        model.reach = 3.0 * usual;
    }
    Some(model)
}

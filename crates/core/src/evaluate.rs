//! Scoring answers against known solutions.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Detail, FieldKind, Row, Snapshot, Trails, Value};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub rows: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macro_f1: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
}

/// Answers each row in order and scores the top candidate. `tick` is called after each row.
pub fn holdout(snapshot: &Snapshot, rows: Vec<Row>, mut tick: impl FnMut()) -> Report {
    let diagnosis = snapshot.schema().diagnosis();
    let mut trails = Trails::unbounded();
    let mut pairs: Vec<(Value, Option<Value>)> = Vec::new();
    for (sequence, mut row) in (0..).zip(rows) {
        trails.observe(snapshot, &mut row.event, sequence);
        if let Some(truth) = row.solution.get(diagnosis) {
            let answer = snapshot.solve(&row.event.problem, Detail::NONE);
            let given = answer.top().and_then(|top| top.solution.get(diagnosis));
            pairs.push((truth.clone(), given.cloned()));
        }
        tick();
    }
    let mut report = Report {
        rows: pairs.len(),
        ..Report::default()
    };
    if diagnosis.kind == FieldKind::Number {
        let error = |(truth, given): &(Value, Option<Value>)| {
            Some((truth.as_number()? - given.as_ref()?.as_number()?).abs())
        };
        let errors: Vec<f64> = pairs.iter().filter_map(error).collect();
        report.mae = Some(errors.iter().sum::<f64>() / errors.len() as f64);
        return report;
    }
    // For each class: how often it was right, and how often it was the truth or the answer.
    let mut classes = BTreeMap::new();
    for (truth, given) in &pairs {
        for value in [Some(truth), given.as_ref()].into_iter().flatten() {
            let (right, seen) = classes.entry(value.as_label()).or_insert((0.0, 0.0));
            *right += f64::from(Some(truth) == given.as_ref());
            *seen += 1.0;
        }
    }
    let right = classes.values().map(|(right, _)| right).sum::<f64>() / 2.0;
    report.accuracy = Some(right / pairs.len() as f64);
    report.macro_f1 = Some(
        classes
            .values()
            .map(|(right, seen)| right / seen)
            .sum::<f64>()
            / classes.len() as f64,
    );
    report
}

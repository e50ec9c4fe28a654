//! Which cases are learned from. Sampling bounds the time that learning takes.

use std::collections::HashMap;

use crate::digest::digest;
use crate::reuse::support;
use crate::{Case, Label, Schema, Snapshot, State, Value};

/// The sample is as large as this many values allow, within [`SIZES`].
const VALUES: usize = 12_000_000;
const SIZES: (usize, usize) = (1_000, 30_000);

#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub case: &'a Case,
    pub diagnosis: &'a Value,
    /// How many cases it stands for.
    pub weight: f64,
}

impl<'a> Example<'a> {
    /// `None` for a number.
    pub fn class(&self) -> Option<&'a Label> {
        self.diagnosis.as_label()
    }

    /// How far off a number is, or else 1 for a wrong class and 0 for the right one.
    pub fn error(&self, answer: Option<&Value>) -> f64 {
        match (self.diagnosis, answer) {
            (Value::Number(truth), Some(Value::Number(answer))) => (truth - answer).abs(),
            // Whether a number gets an answer depends on the must-match attributes alone.
            (Value::Number(_), _) => 0.0,
            (truth, answer) => f64::from(answer != Some(truth)),
        }
    }
}

/// In order of id.
pub(super) fn of(snapshot: &Snapshot) -> Vec<Example<'_>> {
    let (schema, cases) = (snapshot.schema(), snapshot.cases().map(|case| &**case));
    among(schema, cases.filter(|case| teaches(schema, case)))
}

pub(super) fn among<'a>(
    schema: &Schema,
    cases: impl Iterator<Item = &'a Case>,
) -> Vec<Example<'a>> {
    let examples = cases.filter_map(|case| {
        Some(Example {
            case,
            diagnosis: case.solution.get(schema.diagnosis())?,
            weight: 1.0,
        })
    });
    let views = schema.window.map_or(2, |window| 8 + window.readings / 4);
    let most = VALUES / (views * schema.attributes().len());
    balanced(examples.collect(), most.clamp(SIZES.0, SIZES.1))
}

/// Whether a case's diagnosis may be learned from. Being archived takes nothing from it.
fn teaches(schema: &Schema, case: &Case) -> bool {
    matches!(case.state, State::Active | State::Archived { .. }) && support(schema, case) > 0.0
}

/// About `most` of the examples. Only the commonest classes are thinned, so rare ones stay whole.
pub(super) fn balanced(mut examples: Vec<Example>, most: usize) -> Vec<Example> {
    if examples.len() <= most {
        return examples;
    }
    let mut sizes = HashMap::<Option<&Label>, usize>::new();
    for example in &examples {
        *sizes.entry(example.class()).or_default() += 1;
    }
    let mut ascending: Vec<usize> = sizes.values().copied().collect();
    ascending.sort_unstable();
    let (mut room, mut quota) = (most as f64, 0.0);
    for (done, &size) in ascending.iter().enumerate() {
        quota = room / (ascending.len() - done) as f64;
        room -= quota.min(size as f64);
    }
    examples.retain_mut(|example| {
        let chance = (quota / sizes[&example.class()] as f64).min(1.0);
        example.weight /= chance;
        f64::from(digest(&(example.case.id, most)) as u32) <= chance * f64::from(u32::MAX)
    });
    examples
}

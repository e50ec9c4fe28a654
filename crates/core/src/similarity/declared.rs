//! The local-global model: a measure for each attribute, weights and an aggregate.
//!
//! `weighted` is the weighted mean of `1 - |difference| / range`, which stops at 0. `euclidean`
//! is the share of the squared distance to a typical case that this case closes. Either way each
//! attribute is one column of the index, and similarity is a sum over columns.

use std::collections::HashMap;

use precedent_index::{Column, Metric, Norm};
use serde::{Deserialize, Serialize};

use super::Codes;
use super::scale::Scale;
use crate::{Aspect, Attribute, Kind, Problem, Reason, Schema, Similarity, Value};

/// Readings beyond this many scale units are all just far, which keeps sums within `f32`.
const FURTHEST: f64 = 1e4;
/// The mean squared difference between two standardised values, taken as the cost of a mismatch.
const MISMATCH: f32 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Measure {
    /// A coordinate is `(value - centre) / unit`; `spread` is the cases' deviation in such units.
    Linear { centre: f64, unit: f64, spread: f32 },
    /// `variety` is the chance that two cases differ.
    Equality { variety: f32 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Local {
    /// The attribute's place in the schema.
    attribute: usize,
    weight: f32,
    measure: Measure,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Declared {
    weighted: bool,
    locals: Vec<Local>,
}

impl Declared {
    pub fn fit(schema: &Schema, sample: &[&Problem]) -> Self {
        let weighted = schema.reasoning.similarity == Similarity::Weighted;
        let compared = schema.attributes().iter().enumerate();
        let locals = compared
            .filter(|(_, attribute)| attribute.weight > 0.0 && !attribute.must_match)
            .map(|(place, attribute)| Local {
                attribute: place,
                weight: attribute.weight as f32,
                measure: Measure::fit(attribute, sample, weighted),
            });
        Self {
            weighted,
            locals: locals.collect(),
        }
    }

    pub fn metric(&self, _schema: &Schema) -> Metric {
        let column = |local: &Local| {
            let (cap, case_gap) = match (&local.measure, self.weighted) {
                (_, true) => (1.0, 0.5),
                (Measure::Linear { .. }, false) => (f32::INFINITY, MISMATCH),
                (Measure::Equality { .. }, false) => (MISMATCH, MISMATCH / 2.0),
            };
            // What the query lacks is left out; what only the case lacks is no match.
            Column {
                cap: cap * local.weight,
                case_gap: case_gap * local.weight,
                query_gap: 0.0,
            }
        };
        let norm = if self.weighted {
            Norm::Manhattan
        } else {
            Norm::Euclidean
        };
        Metric::new(norm, self.locals.iter().map(column).collect())
    }

    pub fn embed(&self, schema: &Schema, codes: &Codes, problem: &Problem) -> Vec<f32> {
        let coordinate = |local: &Local| {
            let attribute = &schema.attributes()[local.attribute];
            let plain = match local.measure {
                Measure::Linear { centre, unit, .. } => {
                    ((problem.number(attribute)? - centre) / unit).clamp(-FURTHEST, FURTHEST)
                }
                // Codes are two apart, so that any mismatch reaches the column's cap.
                Measure::Equality { .. } => match problem.label(attribute) {
                    Some(label) => 2.0 * f64::from(codes.get(label)),
                    None => 2.0 * problem.number(attribute)?,
                },
            };
            let stretch = if self.weighted {
                local.weight
            } else {
                local.weight.sqrt()
            };
            Some(plain as f32 * stretch)
        };
        let point = self.locals.iter().map(coordinate);
        point.map(|value| value.unwrap_or(f32::NAN)).collect()
    }

    /// The distance at which similarity reaches 0.
    pub fn whole(&self, query: &[f32]) -> f32 {
        let parts = self
            .locals
            .iter()
            .zip(query)
            .map(|(local, &at)| self.part(local, at));
        parts.sum::<f32>().max(f32::MIN_POSITIVE)
    }

    pub fn reasons(
        &self,
        schema: &Schema,
        metric: &Metric,
        (problem, query): (&Problem, &[f32]),
        (case, point): (&Problem, &[f32]),
        most: usize,
    ) -> Vec<Reason> {
        let term = |column: usize| metric.term(column, query[column], point[column]);
        // Agreement on what all cases share says little, however similar it makes them.
        let present = (0..query.len()).filter(|&column| !query[column].is_nan());
        let mut telling: Vec<(usize, f32)> = present
            .map(|column| {
                (
                    column,
                    self.typical(&self.locals[column], query[column]) - term(column),
                )
            })
            .collect();
        telling.sort_by(|a, b| b.1.total_cmp(&a.1));

        let whole = self.whole(query);
        let reason = |(column, _): (usize, f32)| {
            let local = &self.locals[column];
            let attribute = &schema.attributes()[local.attribute];
            Reason {
                attribute: attribute.name.clone(),
                aspect: Aspect::Reading,
                value: problem.get(attribute),
                case_value: case.get(attribute),
                contribution: (self.part(local, query[column]) - term(column)) / whole,
            }
        };
        telling.into_iter().take(most).map(reason).collect()
    }

    /// One column's part of [`Self::whole`].
    fn part(&self, local: &Local, at: f32) -> f32 {
        match (at.is_nan(), self.weighted) {
            (true, _) => 0.0,
            (false, true) => local.weight,
            (false, false) => self.typical(local, at),
        }
    }

    /// About the term between coordinate `at` and a case drawn at random.
    fn typical(&self, local: &Local, at: f32) -> f32 {
        match (&local.measure, self.weighted) {
            (Measure::Linear { spread, .. }, true) => {
                at.hypot(spread * local.weight).min(local.weight)
            }
            (Measure::Linear { spread, .. }, false) => at * at + spread * spread * local.weight,
            (Measure::Equality { variety }, true) => variety * local.weight,
            (Measure::Equality { variety }, false) => variety * MISMATCH * local.weight,
        }
    }
}

impl Measure {
    fn fit(attribute: &Attribute, sample: &[&Problem], weighted: bool) -> Self {
        if matches!(attribute.kind, Kind::Category | Kind::Boolean) {
            let mut counts = HashMap::<Value, u64>::new();
            for value in sample.iter().filter_map(|problem| problem.get(attribute)) {
                *counts.entry(value).or_default() += 1;
            }
            // One unseen value is counted in, so that no attribute is taken never to differ.
            let total = counts.values().sum::<u64>() as f32 + 1.0;
            let same = counts.values().map(|count| count * count).sum::<u64>() as f32;
            return Self::Equality {
                variety: 1.0 - same / (total * total),
            };
        }
        let values = sample
            .iter()
            .filter_map(|problem| problem.number(attribute));
        let scale = Scale::fit(values.collect());
        let fitted = match &attribute.kind {
            Kind::Ordered(levels) if weighted => levels.len().max(2) as f64 - 1.0,
            _ if weighted => scale.range,
            _ => scale.deviation,
        };
        let unit = attribute.scale.unwrap_or(fitted);
        Self::Linear {
            centre: scale.centre,
            unit,
            spread: (scale.deviation / unit).min(FURTHEST) as f32,
        }
    }
}

//! The local-global model: a measure for each attribute, weights and an aggregate.
//!
//! `weighted` is the weighted mean of `1 - |difference| / range`, which stops at 0. `euclidean`
//! is the share of the squared distance to a typical case that this case closes. Either way each
//! attribute, and each summary of its window, is one column of the index, and
//! similarity is a sum over columns.

use std::collections::HashMap;

use precedent_index::{Column, Metric, Norm};
use serde::{Deserialize, Serialize};

use super::scale::{FURTHEST, Scale};
use super::{Codes, Features, Profile, Source, Subject};
use crate::{Attribute, Kind, Problem, Schema, Similarity, Value};

/// The range of a window summary, in standard deviations.
const SUMMARY_RANGE: f64 = 6.0;
/// The mean squared difference between two standardised values, taken as the cost of a mismatch.
pub(super) const MISMATCH: f32 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Measure {
    /// A coordinate is `(value - centre) / unit`; `spread` is the cases' deviation in such units.
    Linear { centre: f64, unit: f64, spread: f32 },
    /// `variety` is the chance that two cases differ, and `gappy` says that some lack a value.
    Equality { variety: f32, gappy: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Local {
    /// The attribute's place in the schema.
    attribute: usize,
    /// The feature that is compared, where that is a window summary rather than the value.
    summary: Option<usize>,
    weight: f32,
    measure: Measure,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Declared {
    weighted: bool,
    locals: Vec<Local>,
}

impl Declared {
    pub fn fit(schema: &Schema, features: &Features, sample: &[&Problem]) -> Self {
        let weighted = schema.reasoning.similarity == Similarity::Weighted;
        let attributes = schema.attributes();
        let values = (0..attributes.len())
            .filter(|&place| !schema.is_measured(place))
            .map(|place| (place, None));
        let summaries = (features.list.iter().enumerate())
            .filter(|(_, feature)| matches!(feature.source, Source::Moment(..)))
            .map(|(place, feature)| (feature.attribute, Some(place)));
        let locals = (values.chain(summaries))
            .filter(|&(place, _)| attributes[place].weight > 0.0 && !attributes[place].must_match)
            .map(|(place, summary)| Local {
                attribute: place,
                summary,
                weight: attributes[place].weight as f32,
                measure: match summary {
                    Some(_) => Measure::standardised(weighted),
                    None => Measure::fit(&attributes[place], sample, weighted),
                },
            });
        Self {
            weighted,
            locals: locals.collect(),
        }
    }

    pub fn metric(&self) -> Metric {
        let column = |local: &Local| {
            let (cap, case_gap) = match (&local.measure, self.weighted) {
                (_, true) => (1.0, 0.5),
                (Measure::Linear { .. }, false) => (f32::INFINITY, MISMATCH),
                (Measure::Equality { .. }, false) => (MISMATCH, MISMATCH / 2.0),
            };
            // What only the case lacks is no match.
            Column {
                cap: cap * local.weight,
                case_gap: case_gap * local.weight,
                query_gap: self.query_gap(local),
            }
        };
        let norm = if self.weighted {
            Norm::Manhattan
        } else {
            Norm::Euclidean
        };
        Metric::new(norm, self.locals.iter().map(column).collect())
    }

    /// What the query lacks is left out, unless cases lack that category too: then a case with
    /// the same gap is the better match.
    fn query_gap(&self, local: &Local) -> f32 {
        match (&local.measure, self.weighted) {
            (Measure::Equality { gappy: true, .. }, false) => local.weight * MISMATCH / 2.0,
            _ => 0.0,
        }
    }

    pub fn embed(
        &self,
        schema: &Schema,
        codes: &Codes,
        problem: &Problem,
        profile: &Profile,
    ) -> Vec<f32> {
        let coordinate = |local: &Local| {
            let attribute = &schema.attributes()[local.attribute];
            let plain = match local.measure {
                Measure::Linear { centre, unit, .. } => {
                    let number = match local.summary {
                        Some(feature) => profile.get(feature)?.into(),
                        None => problem.number(attribute)?,
                    };
                    ((number - centre) / unit).clamp(-FURTHEST, FURTHEST)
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

    pub fn spread(&self) -> f32 {
        let parts = self.locals.iter().map(|local| self.typical(local, 0.0));
        parts.sum::<f32>().max(f32::MIN_POSITIVE)
    }

    pub fn width(&self) -> usize {
        self.locals.len()
    }

    pub fn weight(&self) -> f32 {
        self.locals.iter().map(|local| local.weight).sum()
    }

    pub fn lacking(&self, query: &[f32]) -> f32 {
        let weights = self.locals.iter().map(|local| local.weight);
        let gaps = weights.zip(query).filter(|(_, at)| at.is_nan());
        gaps.map(|(weight, _)| weight).sum::<f32>() / self.weight().max(f32::MIN_POSITIVE)
    }

    pub fn gains(&self, metric: &Metric, query: &[f32], case: &[f32]) -> Vec<f32> {
        let gain = |(column, local): (usize, &Local)| {
            self.typical(local, query[column]) - metric.term(column, query[column], case[column])
        };
        self.locals.iter().enumerate().map(gain).collect()
    }

    pub fn compares(&self, column: usize, query: &[f32]) -> bool {
        self.part(&self.locals[column], query[column]) > 0.0
    }

    /// What a column is about, and what it gives a case that gains nothing by it.
    pub(super) fn base(&self, column: usize, query: &[f32]) -> (Subject, f32) {
        let (local, at) = (&self.locals[column], query[column]);
        let subject = local
            .summary
            .map_or(Subject::Attribute(local.attribute), Subject::Feature);
        (subject, self.part(local, at) - self.typical(local, at))
    }

    /// One column's part of [`Self::whole`].
    fn part(&self, local: &Local, at: f32) -> f32 {
        match (at.is_nan(), self.weighted) {
            (true, _) => self.query_gap(local),
            (false, true) => local.weight,
            (false, false) => self.typical(local, at),
        }
    }

    /// About the term between coordinate `at` and a case drawn at random.
    fn typical(&self, local: &Local, at: f32) -> f32 {
        match (&local.measure, self.weighted) {
            _ if at.is_nan() => self.query_gap(local),
            (Measure::Linear { spread, .. }, true) => {
                at.hypot(spread * local.weight).min(local.weight)
            }
            (Measure::Linear { spread, .. }, false) => at * at + spread * spread * local.weight,
            (Measure::Equality { variety, .. }, true) => variety * local.weight,
            (Measure::Equality { variety, .. }, false) => variety * MISMATCH * local.weight,
        }
    }
}

impl Measure {
    fn standardised(weighted: bool) -> Self {
        let unit = if weighted { SUMMARY_RANGE } else { 1.0 };
        Self::Linear {
            centre: 0.0,
            unit,
            spread: (1.0 / unit) as f32,
        }
    }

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
                gappy: total <= sample.len() as f32,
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

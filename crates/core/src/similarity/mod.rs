//! How alike two problems are, and which attributes make them so.

mod codes;
mod declared;
mod scale;

use precedent_index::Metric;
use serde::{Deserialize, Serialize};

pub(crate) use self::codes::Codes;
pub(crate) use self::declared::Declared;
use crate::{Problem, Reason, Schema};

/// Everything that is fitted to the cases. It belongs to one schema.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub(crate) declared: Declared,
    /// How many cases vote.
    pub(crate) neighbours: usize,
    /// A problem further than this from its nearest case is unknown.
    pub(crate) reach: f32,
    /// How many cases there were when it was fitted.
    pub(crate) fitted_on: usize,
}

impl Model {
    pub(crate) const NEIGHBOURS: usize = 5;

    /// The model of a case base that has not been learned from yet.
    pub(crate) fn unfitted(schema: &Schema) -> Self {
        Self::scaled(schema, &[])
    }

    pub(crate) fn scaled(schema: &Schema, sample: &[&Problem]) -> Self {
        Self {
            declared: Declared::fit(schema, sample),
            neighbours: schema.reasoning.neighbours.unwrap_or(Self::NEIGHBOURS),
            reach: f32::MAX,
            fitted_on: sample.len(),
        }
    }

    /// One line for a log or a report.
    pub fn describe(&self) -> String {
        format!("declared similarity, {} neighbours", self.neighbours)
    }

    pub(crate) fn metric(&self, schema: &Schema) -> Metric {
        self.declared.metric(schema)
    }

    pub(crate) fn embed(&self, schema: &Schema, codes: &Codes, problem: &Problem) -> Vec<f32> {
        self.declared.embed(schema, codes, problem)
    }

    /// Turns distances from one query into similarities between 0 and 1.
    pub(crate) fn similarity(&self, query: &[f32]) -> impl Fn(f32) -> f32 + use<> {
        let whole = self.declared.whole(query);
        move |distance| (1.0 - distance / whole).max(0.0)
    }

    /// The split of a case's similarity by attribute, most telling first.
    pub(crate) fn reasons(
        &self,
        schema: &Schema,
        metric: &Metric,
        query: (&Problem, &[f32]),
        case: (&Problem, &[f32]),
        most: usize,
    ) -> Vec<Reason> {
        self.declared.reasons(schema, metric, query, case, most)
    }
}

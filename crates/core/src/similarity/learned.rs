//! Learned similarity: distance in a space where near problems share a solution.
//!
//! A point has the head's coordinates, then a smaller share of the plain features so that a fault
//! never seen still stands out, then how much of the problem is missing, then its categories.

use precedent_index::{Column, Metric, Norm};
use serde::{Deserialize, Serialize};

use super::maps::{Axis, Head, Terms};
use super::{Codes, Features, Profile, Seen, dot, most_telling};
use crate::{Problem, Reason, Schema};

/// A category that is compared for equality, so that a value never seen matches only itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Category {
    /// The first of its features.
    pub feature: usize,
    /// What a mismatch adds to the distance.
    pub cost: f32,
    /// The mean of that against a case drawn at random.
    pub typical: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learned {
    pub head: Head,
    pub axes: Vec<Axis>,
    /// The number of coordinates before the categories.
    pub dense: usize,
    /// How far a problem that lacks everything lies from a complete one.
    pub emptiness: f32,
    pub categories: Vec<Category>,
    /// Each feature's share of the variance of the dense coordinates.
    pub importance: Vec<f32>,
    /// That variance.
    pub variance: f32,
}

impl Learned {
    pub fn metric(&self) -> Metric {
        let mut columns = vec![Column::PLAIN; self.dense];
        columns.extend(self.categories.iter().map(|category| Column {
            cap: category.cost,
            case_gap: category.cost,
            query_gap: category.cost / 2.0,
        }));
        Metric::new(Norm::Euclidean, columns)
    }

    fn terms(&self, profile: &Profile, mut take: impl Terms) {
        self.head.terms(&profile.values, &mut take);
        for axis in &self.axes {
            take(
                axis.feature,
                axis.offset,
                profile.values[axis.feature] - axis.mean,
                &axis.direction,
            );
        }
        for &gap in &profile.gaps {
            take(gap, self.dense - 1, self.importance[gap], &[self.emptiness]);
        }
    }

    /// The dense coordinates, whose mean over the cases is about zero.
    pub fn place(&self, profile: &Profile) -> Vec<f32> {
        let mut point = Vec::with_capacity(self.dense + self.categories.len() + 1);
        point.resize(self.dense, 0.0);
        self.terms(profile, |_, offset, scale, vector: &[f32]| {
            for (coordinate, step) in point[offset..].iter_mut().zip(vector) {
                *coordinate += scale * step;
            }
        });
        point
    }

    /// Adds to each feature's total how far it moves the point along `direction`.
    pub fn credit(&self, profile: &Profile, direction: &[f32], totals: &mut [f32]) {
        self.terms(profile, |feature, offset, scale, vector: &[f32]| {
            totals[feature] += scale * dot(vector, &direction[offset..][..vector.len()]);
        });
    }

    pub fn embed(
        &self,
        schema: &Schema,
        features: &Features,
        codes: &Codes,
        seen: Seen,
    ) -> Vec<f32> {
        let (problem, profile): (&Problem, _) = seen;
        let mut point = self.place(profile);
        point.extend(self.categories.iter().map(|category| {
            let label =
                problem.label(&schema.attributes()[features.list[category.feature].attribute]);
            // Codes are far enough apart that any mismatch reaches the column's cap.
            label.map_or(f32::NAN, |label| {
                2.0 * category.cost.sqrt() * codes.get(label) as f32
            })
        }));
        point
    }

    /// The mean distance from `query` to the cases, at which similarity reaches 0.
    pub fn whole(&self, query: &[f32]) -> f32 {
        let dense = &query[..self.dense];
        dot(dense, dense) + self.spread()
    }

    pub fn spread(&self) -> f32 {
        self.variance
            + self
                .categories
                .iter()
                .map(|category| category.typical)
                .sum::<f32>()
    }

    pub fn lacking(&self, profile: &Profile) -> f32 {
        profile.gaps.iter().map(|&gap| self.importance[gap]).sum()
    }

    /// With `q` the query and `c` the case, similarity is `variance + q·q - (q-c)·(q-c)` over the
    /// whole, and `q·q - (q-c)·(q-c) = q·c + c·(q-c)` is linear in the terms of `q` and of `c`.
    pub fn reasons(
        &self,
        (schema, features, metric): (&Schema, &Features, &Metric),
        (query, at): (Seen, &[f32]),
        (case, point): (Seen, &[f32]),
        most: usize,
    ) -> Vec<Reason> {
        let apart: Vec<f32> = at
            .iter()
            .zip(&point[..self.dense])
            .map(|(q, c)| q - c)
            .collect();
        let mut gained = vec![0.0; features.list.len()];
        self.credit(query.1, point, &mut gained);
        self.credit(case.1, &apart, &mut gained);
        for (column, category) in (self.dense..).zip(&self.categories) {
            gained[category.feature] +=
                category.typical - metric.term(column, at[column], point[column]);
        }

        let mut parts = Vec::with_capacity(gained.len());
        let mut first = 0;
        for alike in features
            .list
            .chunk_by(|a, b| (a.attribute, a.aspect) == (b.attribute, b.aspect))
        {
            let total = |values: &[f32]| values[first..][..alike.len()].iter().sum::<f32>();
            parts.push((
                (first, total(&self.importance) * self.variance),
                total(&gained),
            ));
            first += alike.len();
        }
        let whole = self.whole(at);
        let reason = |((feature, base), gained)| {
            features.reason(schema, feature, query, case, (base + gained) / whole)
        };
        most_telling(parts, most).map(reason).collect()
    }
}

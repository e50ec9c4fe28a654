//! Learned similarity: distance in a space where near problems share a solution.
//!
//! A point has the head's coordinates, then a smaller share of the plain features so that a fault
//! never seen still stands out, then how much of the problem is missing, then its categories.

use std::ops::Range;

use precedent_index::{Column, Metric, Norm};
use serde::{Deserialize, Serialize};

use super::maps::{Axis, Head};
use super::{Codes, Features, Placed, Profile, Subject, dot};
use crate::{Problem, Schema};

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

    /// Hands over each term of a point: a feature moves the coordinates from an offset on by a
    /// multiple of a vector.
    fn terms(
        &self,
        (profile, parts): (&Profile, &[f32]),
        mut take: impl FnMut(usize, usize, f32, &[f32]),
    ) {
        let width = self.head.width();
        for (feature, part) in parts.chunks_exact(self.head.stride()).enumerate() {
            take(feature, 0, 1.0, &part[..width]);
        }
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

    /// Gives the dense coordinates, whose mean over the cases is about zero.
    pub fn place(&self, profile: Profile) -> Placed {
        let parts = self.head.parts(&profile.values);
        let mut point = Vec::with_capacity(self.dense + self.categories.len() + 1);
        point.resize(self.dense, 0.0);
        self.terms((&profile, &parts), |_, offset, scale, vector| {
            for (coordinate, step) in point[offset..].iter_mut().zip(vector) {
                *coordinate += scale * step;
            }
        });
        Placed {
            profile,
            parts,
            point,
            forms: Vec::new(),
        }
    }

    /// Adds to each feature's total how far it moves the point along `direction`.
    pub fn credit(&self, placed: &Placed, direction: &[f32], totals: &mut [f32]) {
        self.terms(
            (&placed.profile, &placed.parts),
            |feature, offset, scale, vector| {
                totals[feature] += scale * dot(vector, &direction[offset..][..vector.len()]);
            },
        );
    }

    /// Gives every coordinate.
    pub fn embed(
        &self,
        (schema, features): (&Schema, &Features),
        codes: &Codes,
        problem: &Problem,
    ) -> Placed {
        let mut placed = self.place(features.profile(schema, problem));
        placed.point.extend(self.categories.iter().map(|category| {
            let label =
                problem.label(&schema.attributes()[features.list[category.feature].attribute]);
            // Codes are far enough apart that any mismatch reaches the column's cap.
            label.map_or(f32::NAN, |label| {
                2.0 * category.cost.sqrt() * codes.get(label) as f32
            })
        }));
        placed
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
    pub fn gains(
        &self,
        features: &Features,
        metric: &Metric,
        query: &Placed,
        case: &Placed,
    ) -> Vec<f32> {
        let (at, point) = (&query.point, &case.point);
        let apart: Vec<f32> = at
            .iter()
            .zip(&point[..self.dense])
            .map(|(q, c)| q - c)
            .collect();
        let mut gains = vec![0.0; features.list.len()];
        self.credit(query, point, &mut gains);
        self.credit(case, &apart, &mut gains);
        for (column, category) in (self.dense..).zip(&self.categories) {
            gains[category.feature] +=
                category.typical - metric.term(column, at[column], point[column]);
        }
        features
            .groups()
            .map(|group| gains[group].iter().sum())
            .collect()
    }

    /// What a group of features is about, and what it gives a case that gains nothing by it.
    pub(super) fn base(&self, group: Range<usize>) -> (Subject, f32) {
        let share: f32 = self.importance[group.clone()].iter().sum();
        (Subject::Feature(group.start), share * self.variance)
    }
}

//! Cases in the form that the fitting methods take.

use std::collections::HashMap;

use super::sample::Example;
use crate::similarity::{Features, Profile, Scale, maps};
use crate::{FieldKind, Label, Schema, Value};

/// The rarest classes beyond this many are fitted as one. They are still told apart by the vote.
const MOST_CLASSES: usize = maps::WIDEST;
/// A solution further than this many deviations from the rest is fitted as if it were not.
const WILDEST: f64 = 8.0;

pub(super) enum Targets {
    /// Each case's class, and the size of each class. None is empty.
    Classes {
        classes: Vec<usize>,
        sizes: Vec<usize>,
    },
    /// Standardised.
    Numbers(Vec<f32>),
}

pub(super) struct Lessons {
    /// Never empty.
    pub profiles: Vec<Profile>,
    pub targets: Targets,
}

impl Lessons {
    pub fn new(schema: &Schema, features: &Features, examples: &[Example]) -> Self {
        let values = examples.iter().map(|example| example.diagnosis);
        let profile = |example: &Example| features.profile(schema, &example.case.problem);
        Self {
            profiles: examples.iter().map(profile).collect(),
            targets: match schema.diagnosis().kind {
                FieldKind::Number => numbers(values.filter_map(Value::as_number).collect()),
                _ => classes(values.filter_map(Value::as_label).collect()),
            },
        }
    }

    pub fn width(&self) -> usize {
        self.profiles[0].values.len()
    }

    pub fn column(&self, feature: usize) -> impl Iterator<Item = f32> + Clone {
        self.profiles
            .iter()
            .map(move |profile| profile.values[feature])
    }
}

fn numbers(values: Vec<f64>) -> Targets {
    let Scale {
        centre, deviation, ..
    } = Scale::fit(values.clone());
    let standardise = |value: f64| ((value - centre) / deviation).clamp(-WILDEST, WILDEST) as f32;
    Targets::Numbers(values.into_iter().map(standardise).collect())
}

fn classes(labels: Vec<&Label>) -> Targets {
    let ranked = commonest(labels.iter().copied());
    let mut sizes = vec![0; ranked.len().min(MOST_CLASSES)];
    let ranks: HashMap<&Label, usize> = ranked
        .into_iter()
        .map(|(label, _)| label)
        .zip(0..)
        .collect();
    let classes: Vec<usize> = labels
        .iter()
        .map(|label| ranks[label].min(MOST_CLASSES - 1))
        .collect();
    for &class in &classes {
        sizes[class] += 1;
    }
    Targets::Classes { classes, sizes }
}

/// Each distinct label with its count, the most common first.
pub(super) fn commonest<'a>(labels: impl Iterator<Item = &'a Label>) -> Vec<(&'a Label, usize)> {
    let mut counts = HashMap::<&Label, usize>::new();
    for label in labels {
        *counts.entry(label).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    ranked
}

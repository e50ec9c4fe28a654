//! A problem as a row of numbers: its readings, their residuals and their window summaries.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Outline, Running, Signals};
use crate::{Aspect, Label, Problem, Schema, Value};

/// Values beyond this many scale units grow only with the logarithm.
const LINEAR: f32 = 2.0;
/// The most scale units by which two values can differ and still be practically the same.
pub(crate) const HAIR: f32 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Source {
    Signal(usize),
    /// A signal's mean, deviation or trend, in that order.
    Moment(usize, usize),
    /// A boolean, or the rank of an ordered category.
    Rank,
    /// Whether a category has this value.
    Level(Label),
    /// Whether the attribute is missing, which can itself be a symptom.
    Gap,
    /// Whether a text has this word, or a set or a sequence this item.
    Mention(u64),
    /// One of the figures that outline a series or a vector.
    Figure(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Feature {
    /// The attribute's place in the schema.
    pub attribute: usize,
    pub aspect: Aspect,
    pub source: Source,
    pub centre: f32,
    pub unit: f32,
}

impl Feature {
    /// Whether the feature has a size, rather than being a yes or no about a label.
    pub fn is_measured(&self) -> bool {
        !matches!(
            self.source,
            Source::Level(_) | Source::Gap | Source::Mention(_)
        )
    }

    pub fn standardise(&self, value: f32) -> f32 {
        let z = (value - self.centre) / self.unit;
        match z.abs() - LINEAR {
            excess if excess > 0.0 => (LINEAR + excess.ln_1p()).copysign(z),
            _ => z,
        }
    }

    fn restore(&self, z: f32) -> f32 {
        let z = match z.abs() - LINEAR {
            excess if excess > 0.0 => (LINEAR + excess.exp_m1()).copysign(z),
            _ => z,
        };
        z * self.unit + self.centre
    }
}

/// One value for each feature. What is missing holds an estimate.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub values: Vec<f32>,
    /// The features that are missing, ascending.
    pub gaps: Vec<usize>,
}

impl Profile {
    pub fn get(&self, feature: usize) -> Option<f32> {
        self.gaps
            .binary_search(&feature)
            .is_err()
            .then(|| self.values[feature])
    }
}

/// Features of one attribute and aspect are adjacent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Features {
    pub signals: Signals,
    pub list: Vec<Feature>,
}

impl Features {
    pub fn profile(&self, schema: &Schema, problem: &Problem) -> Profile {
        let mut profile = self.unscaled(schema, problem);
        for (value, feature) in profile.values.iter_mut().zip(&self.list) {
            *value = feature.standardise(*value);
        }
        profile
    }

    pub fn unscaled(&self, schema: &Schema, problem: &Problem) -> Profile {
        let (signals, estimated) = self.signals.read(problem.numbers());
        let summary = schema.window.map(|spec| match &problem.window.summary {
            Some(summary) if summary.fingerprint == self.signals.fingerprint() => summary.clone(),
            _ => Arc::new(Running::default().follow(&problem.window, &self.signals, spec.duration)),
        });
        let moments = summary.as_ref().map_or(&[][..], |summary| &summary.moments);

        let (mut gaps, mut outline) = (Vec::new(), (usize::MAX, None));
        let value = |(place, feature): (usize, &Feature)| {
            let attribute = &schema.attributes()[feature.attribute];
            let known = match &feature.source {
                &Source::Signal(j) => estimated.binary_search(&j).is_err().then(|| signals[j]),
                &Source::Moment(j, moment) => {
                    Some(moments[j][moment]).filter(|value| !value.is_nan())
                }
                Source::Rank => problem.number(attribute).map(|rank| rank as f32),
                Source::Level(level) => problem
                    .label(attribute)
                    .map(|label| f32::from(label == level)),
                Source::Gap => Some(f32::from(!problem.has(attribute))),
                Source::Mention(_) | Source::Figure(_) => {
                    if outline.0 != feature.attribute {
                        outline = (feature.attribute, Outline::of(attribute, problem));
                    }
                    (outline.1.as_ref()).and_then(|outline| outline.read(&feature.source))
                }
            };
            known.unwrap_or_else(|| {
                gaps.push(place);
                match feature.source {
                    Source::Signal(j) | Source::Moment(j, 0) => signals[j],
                    _ => feature.centre,
                }
            })
        };
        let values = self.list.iter().enumerate().map(value).collect();
        Profile { values, gaps }
    }

    /// A summary or a residual in its attribute's own unit.
    pub fn value(&self, place: usize, profile: &Profile) -> Option<Value> {
        let (feature, gauges) = (&self.list[place], self.signals.gauges());
        let (Source::Signal(j) | Source::Moment(j, _)) = feature.source else {
            return None;
        };
        let gauge = &gauges[j % gauges.len()];
        let origin = if feature.aspect == Aspect::Mean {
            gauge.centre
        } else {
            0.0
        };
        let value = origin + f64::from(feature.restore(profile.get(place)?)) * gauge.unit;
        // Digits past a ten-thousandth of the usual spread are only rounding.
        let steps = 10f64.powf(4.0 - gauge.unit.log10().floor());
        let rounded = (value * steps).round() / steps;
        rounded.is_finite().then_some(Value::Number(rounded))
    }

    /// The places of the features of each attribute and aspect.
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        let groups = self
            .list
            .chunk_by(|a, b| (a.attribute, a.aspect) == (b.attribute, b.aspect));
        groups.scan(0, |end, group| {
            *end += group.len();
            Some(*end - group.len()..*end)
        })
    }

    /// Whether no number differs by more than an instrument's error: 0.2% of its value, but at
    /// least a hundredth and at most a quarter of its usual spread. Labels are not compared.
    pub fn within_a_hair(&self, a: &Profile, b: &Profile) -> bool {
        let hair = |place: usize, feature: &Feature| match feature.source {
            Source::Signal(j) | Source::Moment(j, 0) if j < self.signals.gauges().len() => {
                let gauge = &self.signals.gauges()[j];
                let size = (gauge.centre / gauge.unit) as f32 + feature.restore(a.values[place]);
                (0.002 * size.abs() / feature.unit).clamp(0.01, HAIR)
            }
            Source::Moment(..) => HAIR,
            _ => 0.01,
        };
        let mut features = self.list.iter().enumerate();
        features.all(|(place, feature)| {
            feature.aspect.is_residual()
                || (a.values[place] - b.values[place]).abs() <= hair(place, feature)
        })
    }
}

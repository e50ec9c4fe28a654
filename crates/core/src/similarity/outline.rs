//! What a learned head sees of a rich value: the words or items that it mentions, or a few figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Source;
use crate::measure::{key, words};
use crate::{Attribute, Kind, Problem, Value};

/// The most features of one attribute. A vector that is longer has none.
const MOST_FEATURES: usize = 256;
/// What fewer cases mention can teach nothing.
const FEWEST_MENTIONS: usize = 3;

pub(crate) enum Outline {
    /// Ascending.
    Mentions(Vec<u64>),
    Figures(Vec<f64>),
}

impl Outline {
    /// Figures are held between this and its inverse, which keeps their ratios within `f32`.
    pub const FINEST: f32 = 1e-15;

    pub fn of(attribute: &Attribute, problem: &Problem) -> Option<Self> {
        let mut keys = match problem.get(attribute)? {
            Value::Label(text) => words(text.as_str()),
            Value::Labels(items) => items.iter().map(|item| key(item.as_str())).collect(),
            Value::Numbers(series) if attribute.kind == Kind::Series => return summary(&series),
            Value::Numbers(vector) if vector.len() <= MOST_FEATURES => {
                return Some(Self::Figures(vector.to_vec()));
            }
            _ => return None,
        };
        keys.sort_unstable();
        keys.dedup();
        Some(Self::Mentions(keys))
    }

    /// The features that the sample has most often, up to `most`.
    pub fn sources(attribute: &Attribute, sample: &[&Problem], most: usize) -> Vec<Source> {
        let (mut counts, mut figures) = (BTreeMap::<u64, usize>::new(), 0);
        for outline in sample.iter().filter_map(|p| Self::of(attribute, p)) {
            match outline {
                Self::Mentions(keys) => {
                    (keys.into_iter()).for_each(|key| *counts.entry(key).or_default() += 1)
                }
                Self::Figures(own) => figures = figures.max(own.len()),
            }
        }
        let mut common = Vec::from_iter(counts);
        common.retain(|&(_, count)| count >= FEWEST_MENTIONS);
        common.sort_by_key(|&(_, count)| Reverse(count));
        let mentions = common.into_iter().map(|(key, _)| Source::Mention(key));
        let all = mentions.chain((0..figures).map(Source::Figure));
        all.take(most.min(MOST_FEATURES)).collect()
    }

    pub fn read(&self, source: &Source) -> Option<f32> {
        let largest = Self::FINEST.recip();
        match (self, source) {
            (Self::Mentions(keys), Source::Mention(key)) => {
                Some(keys.binary_search(key).is_ok().into())
            }
            (Self::Figures(figures), &Source::Figure(place)) => {
                let figure = figures.get(place).filter(|figure| !figure.is_nan())?;
                Some((*figure as f32).clamp(-largest, largest))
            }
            _ => None,
        }
    }
}

/// The mean, deviation, roughness, extremes, ends and net change.
fn summary(series: &[f64]) -> Option<Outline> {
    let (first, last, count) = (*series.first()?, *series.last()?, series.len() as f64);
    let values = series.iter().copied();
    let mean = values.clone().sum::<f64>() / count;
    let squares = values.clone().map(|value| (value - mean).powi(2));
    let steps = series.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    Some(Outline::Figures(vec![
        mean,
        (squares.sum::<f64>() / count).sqrt(),
        steps.sum::<f64>() / count,
        values.clone().fold(first, f64::min),
        values.fold(first, f64::max),
        first,
        last,
        last - first,
    ]))
}

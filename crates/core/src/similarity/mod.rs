//! How alike two problems are, and which attributes make them so.

mod codes;
mod declared;
mod features;
mod learned;
pub(crate) mod maps;
mod scale;
mod signals;
mod summary;

use precedent_index::Metric;
use serde::{Deserialize, Serialize};

pub(crate) use self::codes::Codes;
pub(crate) use self::declared::Declared;
pub(crate) use self::features::{Feature, Features, HAIR, Profile, Seen, Source};
pub(crate) use self::learned::{Category, Learned};
use self::maps::Head;
pub(crate) use self::scale::Scale;
pub(crate) use self::signals::{Gauge, Signals};
pub(crate) use self::summary::{Running, Summary};
use crate::{Problem, Reason, Schema};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Measure {
    Declared(Declared),
    Learned(Learned),
}

/// Where problems lie, such that distance means dissimilarity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Space {
    pub features: Features,
    pub measure: Measure,
}

/// A problem's place in a space.
pub(crate) struct Placed {
    pub profile: Profile,
    pub point: Vec<f32>,
}

impl Space {
    pub fn metric(&self) -> Metric {
        match &self.measure {
            Measure::Declared(declared) => declared.metric(),
            Measure::Learned(learned) => learned.metric(),
        }
    }

    pub fn place(&self, schema: &Schema, codes: &Codes, problem: &Problem) -> Placed {
        let profile = self.features.profile(schema, problem);
        let seen = (problem, &profile);
        let point = match &self.measure {
            Measure::Declared(declared) => declared.embed(schema, codes, seen),
            Measure::Learned(learned) => learned.embed(schema, &self.features, codes, seen),
        };
        Placed { profile, point }
    }

    /// The distance from `query` at which similarity reaches 0.
    pub fn whole(&self, query: &Placed) -> f32 {
        match &self.measure {
            Measure::Declared(declared) => declared.whole(&query.point),
            Measure::Learned(learned) => learned.whole(&query.point),
        }
    }

    /// About the distance from the middle of the cases to one of them.
    pub fn spread(&self) -> f32 {
        match &self.measure {
            Measure::Declared(declared) => declared.spread(),
            Measure::Learned(learned) => learned.spread(),
        }
    }

    /// The share of what the comparison rests on that a problem lacks.
    pub fn lacking(&self, query: &Placed) -> f32 {
        match &self.measure {
            Measure::Declared(declared) => declared.lacking(&query.point),
            Measure::Learned(learned) => learned.lacking(&query.profile),
        }
    }

    /// The part of the distance to a case that tells nothing about novelty. Trees give a problem
    /// never seen the same coordinates as a familiar one, and put mere borderline cases far out.
    pub fn head_distance<'a>(
        &self,
        query: &Placed,
        case: impl FnOnce() -> Option<&'a [f32]>,
    ) -> f32 {
        match &self.measure {
            Measure::Learned(Learned {
                head: Head::Trees(forest),
                ..
            }) => {
                let pairs = query.point[..forest.width]
                    .iter()
                    .zip(case().unwrap_or_default());
                pairs.map(|(query, case)| (query - case).powi(2)).sum()
            }
            _ => 0.0,
        }
    }

    /// How far its gaps alone put a problem from any complete case.
    pub fn slack(&self, metric: &Metric, query: &Placed) -> f32 {
        let gaps = metric
            .columns()
            .iter()
            .zip(&query.point)
            .filter(|(_, at)| at.is_nan());
        let emptiness = match &self.measure {
            Measure::Declared(_) => 0.0,
            Measure::Learned(learned) => query.point[learned.dense - 1].powi(2),
        };
        emptiness + gaps.map(|(column, _)| column.query_gap).sum::<f32>()
    }

    /// The split of a case's similarity by attribute, most telling first.
    pub fn reasons(
        &self,
        (schema, metric): (&Schema, &Metric),
        query: (&Problem, &Placed),
        case: (&Problem, &Placed),
        most: usize,
    ) -> Vec<Reason> {
        let context = (schema, &self.features, metric);
        let [query, case] =
            [query, case].map(|(problem, at)| ((problem, &at.profile), &at.point[..]));
        match &self.measure {
            Measure::Declared(declared) => declared.reasons(context, query, case, most),
            Measure::Learned(learned) => learned.reasons(context, query, case, most),
        }
    }
}

/// The `most` parts that bring a case furthest ahead of one drawn at random. Agreement on what all
/// cases share says little, however similar it makes them.
fn most_telling<T>(mut parts: Vec<(T, f32)>, most: usize) -> impl Iterator<Item = (T, f32)> {
    let ahead = |a: &(T, f32), b: &(T, f32)| b.1.total_cmp(&a.1);
    if most < parts.len() {
        parts.select_nth_unstable_by(most, ahead);
        parts.truncate(most);
    }
    parts.sort_by(ahead);
    parts.into_iter()
}

/// Summed in lanes, which the compiler can turn into vector instructions.
#[inline]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

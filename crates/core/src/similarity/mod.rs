//! How alike two problems are, and which attributes make them so.

mod codes;
mod declared;
mod features;
mod forms;
mod learned;
pub(crate) mod maps;
mod outline;
mod scale;
mod separation;
mod signals;
mod summary;
mod terms;

use precedent_index::{Metric, Norm};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::codes::Codes;
pub(crate) use self::declared::Declared;
pub(crate) use self::features::{Feature, Features, HAIR, Profile, Source};
pub(crate) use self::forms::Forms;
pub(crate) use self::learned::{Category, Learned};
use self::maps::Head;
pub(crate) use self::outline::Outline;
pub(crate) use self::scale::Scale;
pub(crate) use self::separation::separation;
pub(crate) use self::signals::{Gauge, Signals};
pub(crate) use self::summary::{Running, Summary};
pub(crate) use self::terms::Terms;
use crate::measure::Form;
use crate::{Aspect, Problem, Reason, Schema};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Measure {
    Declared(Declared),
    Learned(Learned),
}

/// Where problems lie, such that distance means dissimilarity. A distance is that between two
/// points, plus the terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Space {
    pub features: Features,
    pub measure: Measure,
    pub terms: Terms,
}

/// A problem's place in a space.
pub(crate) struct Placed {
    pub profile: Profile,
    /// What each feature adds to the coordinates of a learned head.
    parts: Vec<f32>,
    pub point: Vec<f32>,
    /// The values that the terms compare.
    pub forms: Vec<Form>,
}

/// A problem with its place.
type Seen<'a> = (&'a Problem, &'a Placed);

impl Space {
    pub fn metric(&self) -> Metric {
        let plain = match &self.measure {
            Measure::Declared(declared) => declared.metric(),
            Measure::Learned(learned) => learned.metric(),
        };
        let columns = plain.columns().iter().copied();
        Metric::new(
            plain.norm(),
            columns.chain(self.terms.guide_columns()).collect(),
        )
    }

    pub fn place(&self, schema: &Schema, codes: &Codes, problem: &Problem) -> Placed {
        let mut placed = match &self.measure {
            Measure::Declared(declared) => {
                // Only the summaries of a window are read from it.
                let profile = match schema.window {
                    Some(_) => self.features.profile(schema, problem),
                    None => Profile::default(),
                };
                Placed {
                    point: declared.embed(schema, codes, problem, &profile),
                    profile,
                    parts: Vec::new(),
                    forms: Vec::new(),
                }
            }
            Measure::Learned(learned) => learned.embed((schema, &self.features), codes, problem),
        };
        placed.forms = self.terms.forms(schema, problem);
        placed
            .point
            .extend(self.terms.guide_coordinates(&placed.forms));
        placed
    }

    /// The distance from `query` at which similarity reaches 0.
    pub fn whole(&self, query: &Placed) -> f32 {
        let plain = match &self.measure {
            Measure::Declared(declared) => declared.whole(&query.point),
            Measure::Learned(learned) => learned.whole(&query.point),
        };
        plain + self.terms.whole(&query.forms)
    }

    /// About the distance from the middle of the cases to one of them.
    pub fn spread(&self) -> f32 {
        let plain = match &self.measure {
            Measure::Declared(declared) => declared.spread(),
            Measure::Learned(learned) => learned.spread(),
        };
        plain + self.terms.spread()
    }

    /// Twice as far as the spread, beyond which no case is a precedent.
    pub fn remote(&self) -> f32 {
        match self.metric().norm() {
            Norm::Euclidean => 4.0 * self.spread(),
            Norm::Manhattan => 2.0 * self.spread(),
        }
    }

    /// The share of what the comparison rests on that a problem lacks.
    pub fn lacking(&self, query: &Placed) -> f32 {
        let (share, weight) = match &self.measure {
            Measure::Declared(declared) => (declared.lacking(&query.point), declared.weight()),
            Measure::Learned(learned) => (learned.lacking(&query.profile), learned.spread()),
        };
        match self.terms.lacking(&query.forms) {
            Some((lacking, of)) => (share * weight + lacking) / (weight + of),
            None => share,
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

    /// For each attribute and aspect, how much nearer it brings a case than one drawn at random.
    /// Agreement on what all cases share gains little, however similar it makes them.
    pub fn gains(&self, metric: &Metric, query: &Placed, case: &Placed) -> Vec<f32> {
        let mut gains = match &self.measure {
            Measure::Declared(declared) => declared.gains(metric, &query.point, &case.point),
            Measure::Learned(learned) => learned.gains(&self.features, metric, query, case),
        };
        if let Measure::Declared(_) = self.measure {
            gains.extend(self.terms.attributes().map(|_| 0.0));
        }
        let credit = |local, gain| gains[self.part_of(local)] += gain;
        self.terms.credit(&query.forms, &case.forms, credit);
        gains
    }

    /// The part that a local measure counts towards. A head may have a view of its attribute too.
    fn part_of(&self, local: usize) -> usize {
        match &self.measure {
            Measure::Declared(declared) => declared.width() + local,
            Measure::Learned(_) => {
                let attribute = self.terms.attribute(local);
                let mut groups = self.features.groups();
                groups
                    .position(|group| self.features.list[group.start].attribute == attribute)
                    .expect("a feature for each attribute that is compared")
            }
        }
    }

    /// The split of a case's similarity by attribute. The parts that gain most come first, after
    /// each gain is multiplied by its `emphasis`, if any.
    pub fn reasons(
        &self,
        (schema, metric): (&Schema, &Metric),
        [query, case]: [Seen; 2],
        emphasis: &[f32],
        most: usize,
    ) -> Vec<Reason> {
        let gains = self.gains(metric, query.1, case.1);
        let telling = |part: usize| gains[part] * emphasis.get(part).unwrap_or(&1.0);
        let ahead = |a: &usize, b: &usize| telling(*b).total_cmp(&telling(*a)).then(a.cmp(b));
        let mut parts: Vec<usize> = (0..gains.len()).collect();
        if let Measure::Declared(declared) = &self.measure {
            parts.retain(|&part| match part.checked_sub(declared.width()) {
                Some(local) => !matches!(query.1.forms[local], Form::Missing),
                None => declared.compares(part, &query.1.point),
            });
        }
        if most < parts.len() {
            parts.select_nth_unstable_by(most, ahead);
            parts.truncate(most);
        }
        parts.sort_unstable_by(ahead);

        let whole = self.whole(query.1);
        let groups: SmallVec<[_; 32]> = match self.measure {
            Measure::Learned(_) => self.features.groups().collect(),
            Measure::Declared(_) => SmallVec::new(),
        };
        let reason = |part: usize| {
            let (subject, base) = match &self.measure {
                Measure::Declared(declared) => match part.checked_sub(declared.width()) {
                    Some(local) => (
                        Subject::Attribute(self.terms.attribute(local)),
                        self.terms.base(local, &query.1.forms),
                    ),
                    None => declared.base(part, &query.1.point),
                },
                Measure::Learned(learned) => learned.base(groups[part].clone()),
            };
            let (attribute, aspect) = match subject {
                Subject::Attribute(place) => (place, Aspect::Reading),
                Subject::Feature(place) => (
                    self.features.list[place].attribute,
                    self.features.list[place].aspect,
                ),
            };
            let attribute = &schema.attributes()[attribute];
            let value = |(problem, placed): Seen| match subject {
                Subject::Feature(place) if aspect != Aspect::Reading => {
                    self.features.value(place, &placed.profile)
                }
                _ => problem.get(attribute),
            };
            Reason {
                attribute: attribute.name.clone(),
                aspect,
                value: value(query),
                case_value: value(case),
                contribution: (base + gains[part]) / whole,
            }
        };
        parts.into_iter().map(reason).collect()
    }
}

/// What one part of a similarity is about, by its place in the schema or among the features.
#[derive(Clone, Copy)]
enum Subject {
    Attribute(usize),
    Feature(usize),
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

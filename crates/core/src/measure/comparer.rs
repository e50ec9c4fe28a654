//! A measure that is fitted to the cases, and the forms in which it compares their values.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::series::Series;
use super::sets::{self, Set, Tversky};
use super::sketch::{Sketch, key};
use super::spelling::{self, Spelt};
use super::text::{Bag, Corpus};
use super::vector::Direction;
use super::{Axis, Measure, number};
use crate::digest::bits;
use crate::similarity::Scale;
use crate::{Label, Value};

/// Every bound and floor gives way by this much, which is far more than any rounding.
const ALLOWANCE: f64 = 1e-9;

/// A value made ready for one measure. What its bound needs is held inline.
#[derive(Clone, Debug, Default)]
pub(crate) enum Form {
    #[default]
    Missing,
    Number(f64),
    /// With its place in the table or the taxonomy, if it has one.
    Key(u64, Option<u32>),
    Spelt(Spelt),
    Set(Set),
    Bag(Bag),
    Items(Sketch, Arc<[Form]>),
    Series(Series),
    Direction(Direction),
}

/// The query's side of many comparisons.
pub(crate) struct Probe<'a> {
    pub form: &'a Form,
    envelope: Vec<[f64; 2]>,
}

impl<'a> From<&'a Form> for Probe<'a> {
    fn from(form: &'a Form) -> Self {
        Self {
            form,
            envelope: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparer {
    measure: Measure,
    /// The range of the numbers, or the usual distance between two series.
    scale: f64,
    quantiles: Vec<f64>,
    corpus: Corpus,
    /// For the items of a set or a sequence.
    items: Option<Box<Comparer>>,
}

impl Comparer {
    /// `scale` replaces the one that is otherwise fitted to the sample.
    pub fn fit(measure: &Measure, scale: Option<f64>, sample: &[Value]) -> Self {
        let mut comparer = Self {
            measure: measure.clone(),
            scale: 1.0,
            quantiles: Vec::new(),
            corpus: Corpus::default(),
            items: None,
        };
        let numbers = || sample.iter().filter_map(Value::as_number).collect();
        match measure {
            Measure::Number(slopes) if slopes.axis == Axis::Quantile => {
                comparer.quantiles = number::quantiles(numbers());
            }
            Measure::Number(_) => {
                comparer.scale = scale.unwrap_or_else(|| Scale::fit(numbers()).range);
            }
            Measure::Text(_) => {
                let texts = sample.iter().filter_map(Value::as_label);
                comparer.corpus = Corpus::new(texts.map(Label::as_str));
            }
            Measure::Warping(warping) => {
                let series: Vec<_> = sample.iter().filter_map(Value::as_numbers).collect();
                comparer.scale = scale.unwrap_or_else(|| warping.usual_distance(&series));
            }
            Measure::Mapping { items, .. } | Measure::Alignment { items, .. } => {
                comparer.items = Some(Box::new(Self::fit(items, None, &[])));
            }
            _ => {}
        }
        comparer
    }

    /// 0 where a value is not of a kind that the measure suits.
    pub fn similarity(&self, query: &Value, case: &Value) -> f64 {
        self.compare(&self.form(query), &self.form(case))
    }

    /// Whether retrieval would go on to measure a case that needs this similarity to be a result.
    /// It may for one that falls short, and always does for one that does not.
    pub fn admits(&self, query: &Value, case: &Value, needed: f64) -> bool {
        let (query, case) = (self.form(query), self.form(case));
        self.bound(&query, &case) >= needed
            && self.above(&self.probe(&query), &case, needed).is_some()
    }

    /// For numbers: the least of one less the similarity, at a difference or beyond.
    pub(crate) fn least_loss(&self) -> Option<impl Fn(f64) -> f64> {
        match &self.measure {
            Measure::Number(slopes) => {
                Some(|difference| 1.0 - slopes.most_beyond(difference, self.scale))
            }
            _ => None,
        }
    }

    /// A number's place on a line, where no two are further apart than the measure takes them to
    /// be. A cycle is folded in half.
    pub(crate) fn along_a_line(&self, form: &Form) -> Option<f64> {
        match (&self.measure, form) {
            (Measure::Number(slopes), &Form::Number(place)) => Some(match slopes.axis {
                Axis::Cyclic { period } => place.min(period - place),
                Axis::Plain | Axis::Quantile => place,
            }),
            _ => None,
        }
    }

    pub(crate) fn form(&self, value: &Value) -> Form {
        match (&self.measure, value) {
            (Measure::Number(slopes), &Value::Number(number)) => {
                Form::Number(slopes.place(number, &self.quantiles))
            }
            (Measure::Equality, &Value::Number(number)) => Form::Key(bits(number), None),
            (Measure::Equality, &Value::Boolean(flag)) => Form::Key(flag.into(), None),
            (_, Value::Label(label)) => self.label_form(label),
            (_, Value::Labels(labels)) => self.list_form(labels),
            (Measure::Warping(_), Value::Numbers(numbers)) => {
                Form::Series(Series::new(numbers.clone()))
            }
            (Measure::Cosine, Value::Numbers(numbers)) => Form::Direction(Direction::new(numbers)),
            _ => Form::Missing,
        }
    }

    fn label_form(&self, label: &Label) -> Form {
        let text = label.as_str();
        let cased = |sensitive| match sensitive {
            true => Cow::Borrowed(text),
            false => Cow::Owned(text.to_lowercase()),
        };
        match self.measure {
            Measure::Equality => Form::Key(key(text), None),
            Measure::Table(ref table) => Form::Key(key(text), table.place(label)),
            Measure::Taxonomy(ref taxonomy, _) => Form::Key(key(text), taxonomy.place(label)),
            Measure::Spelling { case_sensitive, .. } => {
                Form::Spelt(Spelt::new(&cased(case_sensitive)))
            }
            Measure::Ngrams { n, case_sensitive } => {
                Form::Set(spelling::ngrams(&cased(case_sensitive), n))
            }
            Measure::Text(weighting) => Form::Bag(self.corpus.bag(weighting, text)),
            _ => Form::Missing,
        }
    }

    fn list_form(&self, labels: &[Label]) -> Form {
        let mut labels: Vec<&Label> = labels.iter().collect();
        if let Measure::Mapping { .. } = self.measure {
            labels.sort();
            labels.dedup();
        }
        let keys = labels.iter().map(|label| key(label.as_str()));
        match (&self.measure, &self.items) {
            (Measure::Overlap(_), _) => Form::Set(keys.collect()),
            (_, Some(items)) => {
                let forms = labels.iter().map(|label| items.label_form(label));
                Form::Items(Sketch::of_bag(keys), forms.collect())
            }
            _ => Form::Missing,
        }
    }

    pub(crate) fn probe<'a>(&self, form: &'a Form) -> Probe<'a> {
        match (&self.measure, form) {
            (Measure::Warping(warping), Form::Series(series)) => Probe {
                form,
                envelope: warping.envelope(series),
            },
            _ => form.into(),
        }
    }

    /// At least the similarity, in a few instructions. A measure that is cheap is its own bound.
    #[inline]
    pub(crate) fn bound(&self, query: &Form, case: &Form) -> f64 {
        let bound = match (&self.measure, query, case) {
            (Measure::Number(slopes), &Form::Number(query), &Form::Number(case)) => {
                slopes.similarity(query, case, self.scale)
            }
            (Measure::Spelling { method, .. }, Form::Spelt(query), Form::Spelt(case)) => {
                method.bound(query, case)
            }
            (_, Form::Set(query), Form::Set(case)) => self.overlap().bound(query, case),
            (_, Form::Bag(query), Form::Bag(case)) => query.bound(case),
            (_, &Form::Items(query, _), &Form::Items(case, _)) => self.items_bound(query, case),
            (_, Form::Series(query), Form::Series(case)) => {
                self.closeness(query.least_distance(case))
            }
            (_, Form::Direction(query), Form::Direction(case)) => query.bound(case),
            _ => self.compare(query, case),
        };
        bound + ALLOWANCE
    }

    /// Each of the query's items scores at most 1, and under equality only if the case has it.
    fn items_bound(&self, query: Sketch, case: Sketch) -> f64 {
        let by_equality = |items: &Self| matches!(items.measure, Measure::Equality);
        let scoring = match self.measure {
            _ if query.len() == 0.0 => return 1.0,
            _ if case.len() == 0.0 => 0.0,
            _ if self.items.as_deref().is_some_and(by_equality) => query.most_shared(case),
            Measure::Mapping {
                exclusive: false, ..
            } => query.len(),
            _ => query.len().min(case.len()),
        };
        scoring / query.len()
    }

    #[inline]
    pub(crate) fn compare(&self, query: &Form, case: &Form) -> f64 {
        match (query, case) {
            (&Form::Key(query, _), &Form::Key(case, _)) if query == case => 1.0,
            (&Form::Key(_, query), &Form::Key(_, case)) => match (&self.measure, query.zip(case)) {
                (Measure::Table(table), places) => table.similarity(places),
                (Measure::Taxonomy(taxonomy, kinship), Some((query, case))) => {
                    taxonomy.similarity(*kinship, query, case)
                }
                _ => 0.0,
            },
            _ => self.above(&query.into(), case, 0.0).unwrap_or(0.0),
        }
    }

    /// The similarity, or `None` if on the way it turns out to be under `floor`.
    pub(crate) fn above(&self, probe: &Probe, case: &Form, floor: f64) -> Option<f64> {
        let floor = floor - ALLOWANCE;
        Some(match (&self.measure, probe.form, case) {
            (Measure::Number(slopes), &Form::Number(query), &Form::Number(case)) => {
                slopes.similarity(query, case, self.scale)
            }
            (_, Form::Key(..), Form::Key(..)) => self.compare(probe.form, case),
            (Measure::Spelling { method, .. }, Form::Spelt(query), Form::Spelt(case)) => {
                method.similarity(query, case)
            }
            (_, Form::Set(query), Form::Set(case)) => self.overlap().similarity(query, case),
            (_, Form::Bag(query), Form::Bag(case)) => query.similarity(case),
            (_, Form::Items(_, query), Form::Items(_, case)) => self.pair(query, case, floor)?,
            (Measure::Warping(warping), Form::Series(query), Form::Series(case)) => {
                let limit = self.scale * (floor.max(0.0).recip() - 1.0);
                self.closeness(warping.distance((query, &probe.envelope), case, limit)?)
            }
            (_, Form::Direction(query), Form::Direction(case)) => query.similarity(case, floor)?,
            _ => 0.0,
        })
    }

    fn pair(&self, query: &[Form], case: &[Form], floor: f64) -> Option<f64> {
        let items = self.items.as_deref()?;
        let alike = |query: &Form, case: &Form| items.compare(query, case);
        match self.measure {
            _ if query.is_empty() || case.is_empty() => Some(f64::from(query.len() == case.len())),
            Measure::Mapping { exclusive, .. } => {
                sets::mapping([query, case], exclusive, floor, alike)
            }
            Measure::Alignment { scoring, .. } => scoring.similarity([query, case], floor, alike),
            _ => None,
        }
    }

    fn overlap(&self) -> Tversky {
        match self.measure {
            Measure::Overlap(tversky) => tversky,
            _ => Tversky::JACCARD,
        }
    }

    fn closeness(&self, distance: f64) -> f64 {
        1.0 / (1.0 + distance / self.scale)
    }
}

use std::hash::{Hash, Hasher};
use std::iter::repeat_n;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use crate::digest::bits;
use crate::{Asset, Attribute, Kind, Label, Reading, Schema, Value, Window};

/// The values that describe one situation. Any of them may be missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// By slot, with NaN for a gap. Shared with the windows that hold this reading.
    numbers: Arc<[f64]>,
    /// Every other value, by slot.
    labels: Box<[Option<Value>]>,
    /// The asset's latest readings, ending with this one. Empty where none were followed.
    pub window: Window,
}

impl Problem {
    /// A problem with every value missing.
    pub fn new(schema: &Schema) -> Self {
        Self {
            numbers: repeat_n(f64::NAN, schema.slots(false)).collect(),
            labels: repeat_n(None, schema.slots(true)).collect(),
            window: Window::default(),
        }
    }

    /// Sets an attribute of the schema that the problem was made for to a value of its kind.
    pub fn set(&mut self, attribute: &Attribute, value: Value) {
        let slot = attribute.slot();
        match value {
            Value::Number(number) => self.numbers_mut()[slot] = number,
            Value::Boolean(flag) => self.numbers_mut()[slot] = f64::from(flag),
            other => self.labels[slot] = Some(other),
        }
    }

    /// Every number and boolean by slot, for a decoder that sets many at once.
    pub fn numbers_mut(&mut self) -> &mut [f64] {
        Arc::make_mut(&mut self.numbers)
    }

    pub fn get(&self, attribute: &Attribute) -> Option<Value> {
        match attribute.kind {
            Kind::Number => self.number(attribute).map(Value::Number),
            Kind::Boolean => self.number(attribute).map(|n| Value::Boolean(n != 0.0)),
            _ => self.other(attribute).cloned(),
        }
    }

    /// A number, a boolean as 0 or 1, or the rank of an ordered category.
    pub fn number(&self, attribute: &Attribute) -> Option<f64> {
        match &attribute.kind {
            Kind::Number | Kind::Boolean => {
                let number = self.numbers.get(attribute.slot()).copied();
                number.filter(|number| !number.is_nan())
            }
            Kind::Ordered(levels) => {
                let label = self.label(attribute)?;
                let rank = levels.iter().position(|level| level == label)?;
                Some(rank as f64)
            }
            _ => None,
        }
    }

    pub fn label(&self, attribute: &Attribute) -> Option<&Label> {
        self.other(attribute)?.as_label()
    }

    fn other(&self, attribute: &Attribute) -> Option<&Value> {
        let value = self.labels.get(attribute.slot())?.as_ref();
        value.filter(|_| attribute.kind.is_label())
    }

    pub fn has(&self, attribute: &Attribute) -> bool {
        self.other(attribute).is_some() || self.number(attribute).is_some()
    }

    /// The problem as if these attributes had never been reported.
    pub fn without(&self, attributes: &[&Attribute]) -> Self {
        let (labels, numbers): (Vec<&Attribute>, Vec<_>) =
            attributes.iter().partition(|a| a.kind.is_label());
        let blank = |values: &[f64]| -> Arc<[f64]> {
            let kept = |slot| numbers.iter().all(|attribute| attribute.slot() != slot);
            (0..values.len())
                .map(|slot| if kept(slot) { values[slot] } else { f64::NAN })
                .collect()
        };
        let readings = self.window.newest_first().map(|reading| Reading {
            numbers: blank(&reading.numbers),
            ..*reading
        });
        let mut problem = Self {
            numbers: blank(&self.numbers),
            labels: self.labels.clone(),
            window: Window::from_newest_first(readings.collect()),
        };
        for attribute in labels {
            problem.labels.get_mut(attribute.slot()).map(Option::take);
        }
        problem
    }

    pub(crate) fn numbers(&self) -> &Arc<[f64]> {
        &self.numbers
    }
}

/// Gaps are left out, so that a problem hashes the same after an attribute is added.
impl Hash for Problem {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash_numbers(&self.numbers, state);
        for (slot, label) in self.labels.iter().enumerate() {
            if let Some(label) = label {
                (slot, label).hash(state);
            }
        }
        for earlier in self.window.newest_first().skip(1) {
            hash_numbers(&earlier.numbers, state);
        }
    }
}

fn hash_numbers(numbers: &[f64], state: &mut impl Hasher) {
    let present = numbers.iter().rposition(|n| !n.is_nan());
    let numbers = &numbers[..present.map_or(0, |last| last + 1)];
    state.write_usize(numbers.len());
    for &number in numbers {
        state.write_u64(bits(if number.is_nan() { f64::NAN } else { number }));
    }
}

/// Why a value that was sent could not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Flaw {
    /// NaN or infinite.
    NotFinite,
    /// Not a value of the attribute's type.
    Invalid,
    TooLong,
    /// Its producer flagged it as bad or uncertain.
    BadQuality,
    /// A value that stands for a fault, such as -9999.
    Sentinel,
    /// Outside the range that the sensor can measure.
    OutOfRange,
    /// The tag's latest value is too old.
    Stale,
    NeverReceived,
}

/// An attribute, or the time or asset, that counts as missing although a value was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub attribute: Label,
    pub reason: Flaw,
}

/// A problem as it arrived.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Its producer's name for it, if the feed has one.
    pub id: Option<Box<str>>,
    pub asset: Option<Asset>,
    #[serde(with = "jiff::fmt::serde::timestamp::nanosecond::optional")]
    pub time: Option<Timestamp>,
    pub problem: Problem,
    pub gaps: Vec<Gap>,
}

impl From<Problem> for Event {
    fn from(problem: Problem) -> Self {
        Self {
            id: None,
            asset: None,
            time: None,
            problem,
            gaps: Vec::new(),
        }
    }
}

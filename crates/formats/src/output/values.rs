use std::fmt;

use precedent_core::{CaseId, Problem, Schema, Solution, Value};
use serde::{Serialize, Serializer};

/// Past this, not every whole number is an `f64`.
const EXACT: f64 = (1u64 << 53) as f64;

/// A value as a JSON scalar, with whole numbers as they were most likely sent.
pub struct Scalar<V>(pub V);

impl<V: std::borrow::Borrow<Value>> Serialize for Scalar<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.borrow() {
            &Value::Number(n) if n.abs() < EXACT && n as i64 as f64 == n => {
                serializer.serialize_i64(n as i64)
            }
            Value::Number(number) => number.serialize(serializer),
            Value::Boolean(flag) => flag.serialize(serializer),
            Value::Label(label) => label.serialize(serializer),
            Value::Labels(labels) => labels.serialize(serializer),
            Value::Numbers(numbers) => {
                serializer.collect_seq(numbers.iter().map(|&number| Scalar(Value::Number(number))))
            }
        }
    }
}

/// A problem or a solution as an object of the values that it has.
pub struct Named<'a, T>(pub &'a Schema, pub &'a T);

impl Serialize for Named<'_, Problem> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let attributes = self.0.attributes().iter();
        serializer.collect_map(attributes.filter_map(|a| Some((&a.name, Scalar(self.1.get(a)?)))))
    }
}

impl Serialize for Named<'_, Solution> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.1
                .entries(self.0)
                .map(|(field, value)| (&field.name, Scalar(value))),
        )
    }
}

/// An array that is made while it is written.
pub struct Each<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Ids are text, which JavaScript cannot round.
#[derive(Clone, Copy)]
pub enum Id {
    Proposal(u128),
    Case(CaseId),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proposal(id) => write!(f, "{id:032x}"),
            Self::Case(id) => id.fmt(f),
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Writes one member of an object, or none for an absent `Option`.
macro_rules! members {
    ($map:ident; $($key:literal $($optional:ident)? : $value:expr),* $(,)?) => {
        $(members!(@one $map $key $($optional)? : $value);)*
    };
    (@one $map:ident $key:literal : $value:expr) => { $map.serialize_entry($key, &$value)? };
    (@one $map:ident $key:literal if_some : $value:expr) => {
        if let Some(value) = $value {
            $map.serialize_entry($key, &value)?;
        }
    };
}
pub(super) use members;

use std::fmt;

use precedent_core::{CaseId, Problem, Schema, Solution, Value};
use serde::{Serialize, Serializer};
use uuid::Uuid;

use super::json::{Entries, Json, Result};
use crate::scalar::number::EXACT;

/// A value as a JSON scalar, with whole numbers as they were most likely sent.
pub struct Scalar<V>(pub V);

impl<V: std::borrow::Borrow<Value>> Serialize for Scalar<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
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

impl Json for Named<'_, Problem> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let attributes = self.0.attributes().iter();
        Entries(attributes.filter_map(|a| Some((&a.name, Scalar(self.1.get(a)?))))).write(out)
    }
}

impl Json for Named<'_, Solution> {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let entries = self.1.entries(self.0);
        Entries(entries.map(|(field, value)| (&field.name, Scalar(value)))).write(out)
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
            Self::Proposal(id) => Uuid::from_u128(*id).simple().fmt(f),
            Self::Case(id) => id.fmt(f),
        }
    }
}

impl Json for Id {
    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        out.push(b'"');
        match self {
            Self::Proposal(id) => {
                let (id, digits) = (Uuid::from_u128(*id).simple(), &mut [0; 32]);
                out.extend_from_slice(id.encode_lower(digits).as_bytes());
            }
            Self::Case(id) => id.write(out)?,
        }
        out.push(b'"');
        Ok(())
    }
}

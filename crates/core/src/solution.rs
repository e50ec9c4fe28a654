use std::iter::repeat_n;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Field, FieldKind, Schema, Value};

/// A value for some or all of a schema's solution fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Solution {
    /// By slot. Never ends with a gap, so that equal solutions compare equal.
    /// Shared by the cases that have it, which keeps it in the cache during a vote.
    values: Arc<[Option<Value>]>,
}

impl Solution {
    #[inline]
    pub fn get(&self, field: &Field) -> Option<&Value> {
        self.values.get(field.slot())?.as_ref()
    }

    pub fn set(&mut self, field: &Field, value: Value) {
        match field.slot().checked_sub(self.values.len()) {
            None => Arc::make_mut(&mut self.values)[field.slot()] = Some(value),
            Some(gaps) => {
                let before = self.values.iter().cloned().chain(repeat_n(None, gaps));
                self.values = before.chain([Some(value)]).collect();
            }
        }
    }

    /// Sets a field, or with `None` leaves it out.
    pub(crate) fn put(&mut self, field: &Field, value: Option<Value>) {
        if let Some(value) = value {
            return self.set(field, value);
        }
        let mut values = self.values.to_vec();
        values.get_mut(field.slot()).map(Option::take);
        while values.pop_if(|last| last.is_none()).is_some() {}
        self.values = values.into();
    }

    #[must_use]
    pub fn with(mut self, field: &Field, value: impl Into<Value>) -> Self {
        self.set(field, value.into());
        self
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The fields that have a value, in the schema's order.
    pub fn entries<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (&'a Field, &'a Value)> + Clone {
        let fields = schema.fields().iter();
        fields.filter_map(|field| Some((field, self.get(field)?)))
    }

    /// Whether both say the same of `field`, numbers within its tolerance.
    pub fn agrees_on(&self, other: &Self, field: &Field) -> bool {
        match (self.get(field), other.get(field)) {
            (Some(Value::Number(a)), Some(Value::Number(b))) if field.kind == FieldKind::Number => {
                (a - b).abs() <= field.tolerance
            }
            (a, b) => a == b,
        }
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        Arc::make_mut(&mut self.values).iter_mut().flatten()
    }
}

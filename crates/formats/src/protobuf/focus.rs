//! The weights and filters of one call.

use precedent_core::{FieldKind, Filter, Focus, FocusError, Kind, Label, Schema, Value};
use precedent_proto as pb;

use super::read::{BadField, raw};
use crate::scalar::Notation;

/// The most filters, and the most values in them all. Each is tried on every case that is near.
const CONDITIONS: usize = 256;

/// Values are read by the same rules as those of events, so `"3"` is the number 3.
pub fn focus(schema: &Schema, message: &pb::Focus) -> Result<Focus, BadField> {
    let values = message
        .filters
        .iter()
        .map(|f| f.any_of.len() + f.none_of.len());
    if message.filters.len().max(values.sum()) > CONDITIONS {
        let cause = format!("has more than {CONDITIONS} filters or values");
        return Err(BadField::new("focus.filters", cause));
    }
    let weights = message.weights.iter();
    let mut focus = Focus {
        weights: weights
            .map(|(name, &weight)| (Label::new(name), weight))
            .collect(),
        filters: (message.filters.iter().map(|each| filter(schema, each)))
            .collect::<Result<_, _>>()?,
    };
    focus.weights.sort_by(|a, b| a.0.cmp(&b.0));
    focus.check(schema)?;
    Ok(focus)
}

fn filter(schema: &Schema, message: &pb::CaseFilter) -> Result<Filter, BadField> {
    let name = Label::new(&message.name);
    // A filter names single items of a list.
    let kind = match (schema.attribute(name.as_str()), schema.field(name.as_str())) {
        (Some(attribute), _) if matches!(attribute.kind, Kind::Set | Kind::Sequence) => {
            &Kind::Category
        }
        (Some(attribute), _) => &attribute.kind,
        (_, Some(field)) if field.kind == FieldKind::Number => &Kind::Number,
        (_, Some(field)) if field.kind == FieldKind::Category => &Kind::Category,
        (_, Some(_)) => &Kind::Text,
        _ => return Err(FocusError::NothingToFilter(name).into()),
    };
    let value = |value| -> Result<Value, BadField> {
        let bad =
            |why: String| BadField::new("focus.filters", format!("a value for `{name}` {why}"));
        let read = Notation::default().attribute(kind, raw(value));
        read.map_err(|why| bad(why.to_string()))?
            .ok_or_else(|| bad("is empty".into()))
    };
    Ok(Filter {
        any_of: message.any_of.iter().map(value).collect::<Result<_, _>>()?,
        none_of: message
            .none_of
            .iter()
            .map(value)
            .collect::<Result<_, _>>()?,
        min: message.min,
        max: message.max,
        name,
    })
}

impl From<FocusError> for BadField {
    fn from(error: FocusError) -> Self {
        Self::new("focus", error)
    }
}

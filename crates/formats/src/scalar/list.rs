//! Sets, sequences, series and vectors, from a JSON array or from items with separators.

use precedent_core::limits::{LIST_LABELS, LIST_NUMBERS};
use precedent_core::{Label, Value};

use super::{Notation, Parsed, Raw, Unreadable, category};
use crate::{DecimalMark, json};

const NO_LIST: Unreadable = Unreadable::Expected("a list of single values");

/// An empty array is a value: no alarm is active. An empty cell is none.
pub(crate) fn labels(raw: Raw) -> Parsed<Vec<Label>> {
    items(raw, LIST_LABELS, |c| c == ',', category)
}

/// A step is a sentence, so a comma does not end it.
pub(super) fn steps(raw: Raw) -> Parsed<Value> {
    let steps = items(raw, LIST_LABELS, |c| c == '\n', category)?;
    Ok((steps.filter(|steps| !steps.is_empty())).map(|steps| Value::Labels(steps.into())))
}

impl Notation {
    /// A hole would shift all that follows it, so it spoils the whole list.
    pub(crate) fn numbers(&self, raw: Raw) -> Parsed<Value> {
        let has_decimal_comma = self.decimal_mark == Some(DecimalMark::Comma);
        let separates = |c: char| c.is_whitespace() || c == ',' && !has_decimal_comma;
        let hole = Unreadable::Expected("a list with a number in every place");
        let number = |raw: Raw| self.number(raw)?.ok_or(hole).map(Some);
        let numbers = items(raw, LIST_NUMBERS, separates, number)?;
        let numbers = numbers.filter(|numbers| !numbers.is_empty());
        Ok(numbers.map(|numbers| Value::Numbers(numbers.into())))
    }
}

/// Bars and semicolons separate items. In a text that has neither, `otherwise` says what does.
fn items<T>(
    raw: Raw,
    limit: usize,
    otherwise: impl Fn(char) -> bool,
    read: impl Fn(Raw) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    let mut take = |raw: Raw| {
        items.extend(read(raw)?);
        match items.len() > limit {
            true => Err(Unreadable::TooMany(limit)),
            false => Ok(()),
        }
    };
    match raw {
        _ if raw.is_missing() => return Ok(None),
        Raw::Text(text) if text.trim_start().starts_with('[') => array(text, take)?,
        Raw::Text(text) if text.contains(['|', ';']) => {
            let mut parts = text.trim_end().split_terminator(['|', ';']);
            parts.try_for_each(|part| take(Raw::Text(part)))?;
        }
        Raw::Text(text) => {
            let mut parts = text.split(otherwise).filter(|part| !part.is_empty());
            parts.try_for_each(|part| take(Raw::Text(part)))?;
        }
        single => take(single)?,
    }
    Ok(Some(items))
}

fn array(
    text: &str,
    mut take: impl FnMut(Raw) -> Result<(), Unreadable>,
) -> Result<(), Unreadable> {
    let parser = &mut json::parser(text.as_bytes());
    let mut next = parser.next_array().map_err(|_| NO_LIST)?;
    while next.is_some() {
        take(json::scalar(parser).map_err(|_| NO_LIST)?)?;
        next = parser.array_step().map_err(|_| NO_LIST)?;
    }
    parser.finish().map_err(|_| NO_LIST)
}

use jiff::Timestamp;
use precedent_core::{Event, FieldKind, Flaw, Gap, Outcome, Schema, Solution, Verdict, limits};
use precedent_proto as pb;
use prost::Message;
use prost_types::value::Kind;
use prost_types::{Struct, Value};

use crate::datum::Datum;
use crate::{DecodeError, Decoder, EventBuilder, Raw, field_value};

/// A field of a request that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct BadField {
    field: String,
    cause: String,
}

impl BadField {
    pub fn new(field: &str, cause: impl ToString) -> Self {
        Self {
            field: field.into(),
            cause: cause.to_string(),
        }
    }

    #[must_use]
    pub fn within(self, outer: &str) -> Self {
        Self {
            field: format!("{outer}.{}", self.field),
            ..self
        }
    }
}

/// Reads the value of a Kafka record.
pub fn decode_event(decoder: &Decoder, bytes: &[u8]) -> Result<Event, DecodeError> {
    DecodeError::check_size(bytes)?;
    let message =
        pb::Event::decode(bytes).map_err(|error| DecodeError::Malformed(error.to_string()))?;
    Ok(event(
        decoder,
        &message.asset,
        message.time,
        message.problem.as_ref(),
    ))
}

/// Reads the event of a call, which brings its own window.
pub fn whole_event(decoder: &Decoder, message: &pb::Event) -> Result<Event, BadField> {
    if message.window.len() > limits::WINDOW_READINGS {
        let cause = format!("has more than {} readings", limits::WINDOW_READINGS);
        return Err(BadField::new("event.window", cause));
    }
    let mut current = event(
        decoder,
        &message.asset,
        message.time,
        message.problem.as_ref(),
    );
    if current.asset.is_some() || !message.window.is_empty() {
        let earlier = message
            .window
            .iter()
            .map(|reading| event(decoder, "", reading.time, reading.values.as_ref()));
        decoder.attach_window(&mut current, earlier);
    }
    Ok(current)
}

fn event(
    decoder: &Decoder,
    asset: &str,
    time: Option<prost_types::Timestamp>,
    values: Option<&Struct>,
) -> Event {
    let mut builder = decoder.event();
    for (name, value) in values.into_iter().flat_map(|values| &values.fields) {
        set(decoder, &mut builder, name, value);
    }
    builder.set_asset(Raw::Text(asset));
    let mut event = builder.finish();
    match time.map(|time| Timestamp::new(time.seconds, time.nanos)) {
        Some(Ok(time)) => event.time = Some(time),
        Some(Err(_)) => event.gaps.push(Gap {
            attribute: "time".into(),
            reason: Flaw::Invalid,
        }),
        None => {}
    }
    event
}

fn set(decoder: &Decoder, event: &mut EventBuilder, name: &str, value: &Value) {
    let takes_lists = || decoder.column(name).is_some_and(|column| column.is_list);
    match &value.kind {
        Some(Kind::StructValue(object)) if decoder.is_parent(name) => {
            for (member, value) in &object.fields {
                set(decoder, event, &format!("{name}.{member}"), value);
            }
        }
        Some(Kind::ListValue(_)) if takes_lists() => {
            event.set(name, array(value).as_deref().map_or(Raw::Other, Raw::Text));
        }
        _ => _ = event.set(name, raw(value)),
    }
}

/// A solution is taught, so a bad value in it is an error where a bad reading would be a gap.
pub fn solution(schema: &Schema, values: Option<&Struct>) -> Result<Solution, BadField> {
    let mut solution = Solution::default();
    for (name, value) in values.into_iter().flat_map(|values| &values.fields) {
        let bad = |cause: String| BadField::new(name, cause).within("solution");
        let Some(field) = schema.field(name) else {
            let names: Vec<_> = schema
                .fields()
                .iter()
                .map(|field| field.name.as_str())
                .collect();
            return Err(bad(format!(
                "is not in the solution, whose fields are: {}",
                names.join(", ")
            )));
        };
        let steps = array(value).filter(|_| field.kind == FieldKind::Steps);
        match field_value(field, steps.as_deref().map_or(raw(value), Raw::Text)) {
            Ok(Some(value)) => solution.set(field, value),
            Ok(None) => {}
            Err(Flaw::TooLong) => return Err(bad("is too long".into())),
            Err(_) => return Err(bad(format!("is not a valid {}", field.kind))),
        }
    }
    Ok(solution)
}

pub fn verdict(code: i32) -> Result<Verdict, BadField> {
    match pb::Verdict::try_from(code) {
        Ok(pb::Verdict::Confirm) => Ok(Verdict::Confirm),
        Ok(pb::Verdict::Correct) => Ok(Verdict::Correct),
        Ok(pb::Verdict::Reject) => Ok(Verdict::Reject),
        _ => Err(BadField::new(
            "verdict",
            "must be VERDICT_CONFIRM, VERDICT_CORRECT or VERDICT_REJECT",
        )),
    }
}

pub fn outcome(code: i32) -> Result<Option<Outcome>, BadField> {
    match pb::Outcome::try_from(code) {
        Ok(pb::Outcome::Unspecified) => Ok(None),
        Ok(pb::Outcome::Worked) => Ok(Some(Outcome::Worked)),
        Ok(pb::Outcome::Failed) => Ok(Some(Outcome::Failed)),
        Err(_) => Err(BadField::new(
            "outcome",
            "must be OUTCOME_WORKED, OUTCOME_FAILED or left out",
        )),
    }
}

/// A list as a JSON array, which is how it reaches the rules for values.
fn array(value: &Value) -> Option<String> {
    let Some(Kind::ListValue(list)) = &value.kind else {
        return None;
    };
    let item = |item| match raw(item) {
        Raw::Null => Datum::Null,
        Raw::Number(number) => Datum::Number(number),
        Raw::Boolean(flag) => Datum::Boolean(flag),
        Raw::Text(text) => Datum::text(text),
        Raw::Other => Datum::List(Vec::new()),
    };
    Some(Datum::List(list.values.iter().map(item).collect()).to_json())
}

pub(super) fn raw(value: &Value) -> Raw<'_> {
    match &value.kind {
        None | Some(Kind::NullValue(_)) => Raw::Null,
        Some(Kind::NumberValue(number)) => Raw::Number(*number),
        Some(Kind::BoolValue(flag)) => Raw::Boolean(*flag),
        Some(Kind::StringValue(text)) => Raw::Text(text),
        Some(Kind::StructValue(_) | Kind::ListValue(_)) => Raw::Other,
    }
}

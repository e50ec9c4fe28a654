//! Short ways to write and read messages.

use precedent_proto as pb;
use prost_types::Struct;
use prost_types::value::Kind;
use serde_json::{Value, json};

pub fn reading(temperature: f64, vibration: f64) -> Value {
    json!({"temperature": temperature, "vibration": vibration, "mode": "auto"})
}

pub fn object(values: Value) -> Struct {
    let field = |(name, value): (&String, &Value)| {
        let value = match value {
            Value::String(text) => text.as_str().into(),
            Value::Bool(flag) => (*flag).into(),
            number => number.as_f64().unwrap().into(),
        };
        (name.clone(), value)
    };
    Struct {
        fields: values.as_object().unwrap().iter().map(field).collect(),
    }
}

pub fn event(problem: Value) -> pb::Event {
    pb::Event {
        problem: Some(object(problem)),
        ..pb::Event::default()
    }
}

/// The text of one field, or nothing if there is none.
pub fn field<'a>(values: &'a Option<Struct>, name: &str) -> &'a str {
    match values
        .as_ref()
        .and_then(|values| values.fields.get(name)?.kind.as_ref())
    {
        Some(Kind::StringValue(text)) => text,
        _ => "",
    }
}

pub fn feedback(id: &str, reference: &str, verdict: pb::Verdict) -> pb::Feedback {
    pb::Feedback {
        id: id.into(),
        r#ref: reference.into(),
        verdict: verdict.into(),
        ..pb::Feedback::default()
    }
}

pub fn correction(id: &str, reference: &str, fault: &str) -> pb::Feedback {
    pb::Feedback {
        solution: Some(object(json!({"fault": fault}))),
        ..feedback(id, reference, pb::Verdict::Correct)
    }
}

/// A correction that brings its own problem.
pub fn lesson(id: &str, problem: Value, fault: &str) -> pb::Feedback {
    pb::Feedback {
        event: Some(event(problem)),
        ..correction(id, "", fault)
    }
}

/// What a JSON proposal says, without what names this issue of it.
pub fn answer(proposal: &Value) -> Value {
    let mut answer = proposal.clone();
    let issue = ["id", "ref", "asset", "time", "journal_position"];
    answer
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !issue.contains(&key.as_str()));
    answer
}

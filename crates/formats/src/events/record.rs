//! A whole Kafka record as a line of JSON, for samples and for listing dead letters.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::Message;
use crate::DecodeError;
use crate::datum::Datum;

/// In JSON, the key, the value and each header are text, or else under a name that ends `_base64`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub topic: String,
    pub key: Option<Vec<u8>>,
    pub headers: Vec<(String, Vec<u8>)>,
    /// `None` for a tombstone.
    pub value: Option<Vec<u8>>,
    /// In milliseconds.
    pub timestamp: Option<i64>,
}

impl Record {
    /// An object is a record if it has all of these.
    pub(crate) const PARTS: [&str; 4] = ["topic", "key", "headers", "value"];

    pub fn of_value(value: impl Into<Vec<u8>>) -> Self {
        Self {
            value: Some(value.into()),
            ..Self::default()
        }
    }

    pub fn message(&self) -> Option<Message<'_>> {
        Some(Message {
            topic: &self.topic,
            key: self.key.as_deref(),
            headers: &self.headers,
            value: self.value.as_deref()?,
            timestamp: self.timestamp,
        })
    }

    pub fn from_json(line: &[u8]) -> Result<Self, DecodeError> {
        let mut record = Self::default();
        for (name, datum) in Datum::from_json(line)?.members() {
            let part = name.strip_suffix("_base64");
            let bytes = |datum: &Datum| match datum {
                Datum::Null => Ok(None),
                Datum::Text(text) if part.is_none() => Ok(Some(text.as_bytes().to_vec())),
                Datum::Text(text) => (BASE64_STANDARD.decode(text).map(Some))
                    .map_err(|error| DecodeError::malformed(format!("`{name}`: {error}"))),
                _ => Err(DecodeError::malformed(format!("`{name}` must hold text"))),
            };
            match (part.unwrap_or(name), datum) {
                ("topic", Datum::Text(topic)) => record.topic = topic.to_string(),
                ("timestamp", Datum::Number(time)) => record.timestamp = Some(*time as i64),
                ("key", _) => record.key = bytes(datum)?.or(record.key),
                ("value", _) => record.value = bytes(datum)?.or(record.value),
                ("headers", _) => {
                    for (name, value) in datum.members() {
                        let value = bytes(value)?.unwrap_or_default();
                        record.headers.push((name.to_string(), value));
                    }
                }
                _ => {}
            }
        }
        Ok(record)
    }

    pub fn to_json(&self) -> Map<String, Value> {
        let mut line = Map::new();
        line.insert("topic".into(), self.topic.as_str().into());
        line.insert("headers".into(), Map::new().into());
        for (name, value) in &self.headers {
            let (part, value) = spell("headers", Some(value));
            line.entry(part).or_insert(Value::Null)[name] = value;
        }
        line.extend([
            spell("key", self.key.as_deref()),
            spell("value", self.value.as_deref()),
        ]);
        line.extend(self.timestamp.map(|time| ("timestamp".into(), time.into())));
        line
    }
}

fn spell(part: &str, bytes: Option<&[u8]>) -> (String, Value) {
    match bytes.map(|bytes| (bytes, str::from_utf8(bytes))) {
        None => (part.into(), Value::Null),
        Some((_, Ok(text))) => (part.into(), text.into()),
        Some((bytes, Err(_))) => (
            format!("{part}_base64"),
            BASE64_STANDARD.encode(bytes).into(),
        ),
    }
}

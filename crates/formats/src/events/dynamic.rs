//! Protobuf messages whose schema is only known at run time.

use std::path::Path;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MapKey};
use prost_reflect::{MessageDescriptor, ReflectMessage, Value};
use protox::Compiler;

use super::{Feed, Layout};
use crate::DecodeError;
use crate::datum::{Datum, SECOND};

/// Two bytes can stand for a message of any number of fields, all at their defaults.
const MOST_VALUES: usize = 1 << 20;

/// `precedent.v1.Event`, which serves where the feed names no schema.
pub(super) const OWN_EVENT: Layout = Layout {
    values: &["/problem"],
    asset: Some("/asset"),
    time: Some("/time"),
    id: None,
    is_keyed_by_asset: true,
};

static OWN: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(precedent_proto::DESCRIPTORS).ok();
    let event = pool.and_then(|pool| pool.get_message_by_name("precedent.v1.Event"));
    event.expect("the descriptors were compiled into the program")
});

#[derive(Debug, thiserror::Error)]
pub enum BadSchema {
    #[error("cannot be compiled: {0}")]
    Compile(#[from] protox::Error),
    #[error("must name one of the file's messages: {0}")]
    Message(String),
}

/// Compiles a `.proto` file, whose imports are beside it. Of one message, no name is needed.
pub fn compile_message(file: &Path, name: Option<&str>) -> Result<MessageDescriptor, BadSchema> {
    let mut compiler = Compiler::new(file.parent())?;
    let pool = compiler.open_file(file)?.descriptor_pool();
    // A file comes after all that it imports.
    let messages = pool.files().last().map(|file| file.messages().collect());
    let messages: Vec<_> = messages.unwrap_or_default();
    let found = match (name, &messages[..]) {
        (None, [only]) => Some(only.clone()),
        (None, _) => None,
        (Some(name), _) => (pool.get_message_by_name(name))
            .or_else(|| messages.iter().find(|m| m.name() == name).cloned()),
    };
    found.ok_or_else(|| {
        let names: Vec<_> = messages.iter().map(MessageDescriptor::full_name).collect();
        BadSchema::Message(crate::error::list(&names))
    })
}

pub(super) fn value(feed: &Feed, bytes: &[u8]) -> Result<Datum, DecodeError> {
    decode(feed.descriptor.as_ref().unwrap_or_else(|| &OWN), bytes)
}

pub(super) fn decode(descriptor: &MessageDescriptor, bytes: &[u8]) -> Result<Datum, DecodeError> {
    let decoded = DynamicMessage::decode(descriptor.clone(), bytes);
    Budget(MOST_VALUES).message(&decoded.map_err(DecodeError::malformed)?)
}

/// How many more values may be made.
struct Budget(usize);

impl Budget {
    /// A proto3 zero is absent from the bytes and still means zero. Only an optional field is missing.
    fn message(&mut self, message: &DynamicMessage) -> Result<Datum, DecodeError> {
        let (descriptor, mut members) = (message.descriptor(), Vec::new());
        for field in descriptor.fields() {
            if !field.supports_presence() || message.has_field(&field) {
                let value = self.value(&field, &message.get_field(&field))?;
                members.push((field.name().into(), value));
            }
        }
        Ok(well_known(message, descriptor.full_name(), members))
    }

    fn value(&mut self, field: &FieldDescriptor, value: &Value) -> Result<Datum, DecodeError> {
        let spent = || DecodeError::malformed(format!("it has more than {MOST_VALUES} values"));
        self.0 = self.0.checked_sub(1).ok_or_else(spent)?;
        Ok(match value {
            Value::Bool(flag) => Datum::Boolean(*flag),
            Value::I32(number) => Datum::integer(*number),
            Value::I64(number) => Datum::integer(*number),
            Value::U32(number) => Datum::integer(*number),
            Value::U64(number) => Datum::integer(*number),
            Value::F32(number) => Datum::float(*number),
            Value::F64(number) => Datum::Number(*number),
            Value::String(text) => Datum::text(text),
            Value::Bytes(bytes) => Datum::bytes(bytes),
            Value::EnumNumber(number) => {
                let known = field.kind().as_enum().and_then(|of| of.get_value(*number));
                known.map_or(Datum::integer(*number), |known| Datum::text(known.name()))
            }
            Value::Message(message) => self.message(message)?,
            Value::List(items) => {
                let items = items.iter().map(|item| self.value(field, item));
                Datum::List(items.collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let Kind::Message(entry) = field.kind() else {
                    return Ok(Datum::Null);
                };
                let field = entry.map_entry_value_field();
                // In order, so that a redelivery is read alike even if two keys name one attribute.
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|&(key, _)| key);
                let members = (entries.into_iter())
                    .map(|(key, value)| Ok((name(key).into(), self.value(&field, value)?)));
                Datum::Object(members.collect::<Result<_, DecodeError>>()?)
            }
        })
    }
}

fn name(key: &MapKey) -> String {
    match key {
        MapKey::Bool(key) => key.to_string(),
        MapKey::I32(key) => key.to_string(),
        MapKey::I64(key) => key.to_string(),
        MapKey::U32(key) => key.to_string(),
        MapKey::U64(key) => key.to_string(),
        MapKey::String(key) => key.clone(),
    }
}

/// Reads the messages that stand for a single value as that value.
fn well_known(
    message: &DynamicMessage,
    name: &str,
    mut members: Vec<(compact_str::CompactString, Datum)>,
) -> Datum {
    let field = |name| message.get_field_by_name(name);
    let whole = |name| {
        let value = field(name)?;
        value.as_i64().or(value.as_i32().map(i64::from))
    };
    let nanoseconds = || Some(i128::from(whole("seconds")?) * SECOND + i128::from(whole("nanos")?));
    let single = match name.strip_prefix("google.protobuf.") {
        Some("Timestamp") => nanoseconds().map(|count| Datum::instant(count, 1)),
        Some("Duration") => nanoseconds().map(|count| Datum::Number(count as f64 / 1e9)),
        Some("Value") if members.iter().all(|(name, _)| name == "null_value") => Some(Datum::Null),
        Some(name) if name == "Struct" || name.ends_with("Value") => members.pop().map(|m| m.1),
        _ if name == "confluent.type.Decimal" => (field("value").zip(whole("scale")))
            .and_then(|(value, scale)| Some(Datum::decimal(value.as_bytes()?, scale))),
        _ => None,
    };
    single.unwrap_or(Datum::Object(members))
}

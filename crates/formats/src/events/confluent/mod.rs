//! The wire format of Confluent's serializers: a schema's id, then Avro, Protobuf or JSON.

mod avro;
mod proto;
mod schemas;

use self::schemas::Compiled;
pub use self::schemas::{Reference, Registered, Registry, SchemaKey, SchemaType, Schemas};
use super::{Feed, Message, MessageError, connect};
use crate::DecodeError;
use crate::datum::Datum;

const VALUE_HEADER: &str = "__value_schema_id";
const KEY_HEADER: &str = "__key_schema_id";

struct Frame<'a> {
    key: SchemaKey,
    /// What follows the id when that is in a header. Protobuf's message indexes are then here.
    header: Option<&'a [u8]>,
    body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The id leads the bytes, or in the newer form is in a header. No JSON starts like either.
    fn of(header: Option<&'a [u8]>, bytes: &'a [u8]) -> Option<Self> {
        let (key, rest) = match header.unwrap_or(bytes).split_first()? {
            (0, rest) => {
                let (id, rest) = rest.split_first_chunk()?;
                (SchemaKey::Id(u32::from_be_bytes(*id)), rest)
            }
            (1, rest) => {
                let (guid, rest) = rest.split_first_chunk()?;
                (SchemaKey::Guid(u128::from_be_bytes(*guid)), rest)
            }
            _ => return None,
        };
        Some(Self {
            key,
            header: header.map(|_| rest),
            body: if header.is_some() { bytes } else { rest },
        })
    }

    fn decode(mut self, schemas: &Schemas) -> Result<Datum, MessageError> {
        Ok(match &*schemas.get(self.key)? {
            Compiled::Json => Datum::from_json(self.body)?,
            Compiled::Avro(schema) => schema.decode(self.body)?,
            Compiled::Protobuf(file) => {
                let message = proto::message(file, self.header.as_mut().unwrap_or(&mut self.body))?;
                super::dynamic::decode(&message, self.body)?
            }
        })
    }
}

/// A value that must have a schema.
pub(super) fn framed_value(feed: &Feed, message: &Message) -> Result<Datum, MessageError> {
    let frame = Frame::of(message.headers.last(VALUE_HEADER), message.value);
    let frame = frame.ok_or_else(|| DecodeError::malformed("it has no schema id"))?;
    let unset = || MessageError::Outage("set `registry.url`".into());
    frame.decode(feed.schemas.as_deref().ok_or_else(unset)?)
}

/// A value that is JSON unless it names a schema, as Debezium's does under an Avro converter.
pub(super) fn value(feed: &Feed, message: &Message) -> Result<Datum, MessageError> {
    let frame = || Frame::of(message.headers.last(VALUE_HEADER), message.value);
    match feed.schemas.as_deref().and_then(|s| Some((s, frame()?))) {
        Some((schemas, frame)) => frame.decode(schemas),
        None => Ok(Datum::from_json(message.value)?),
    }
}

/// The key: by its schema, as a JSON object, or as text.
pub(super) fn key(feed: &Feed, message: &Message) -> Result<Datum, MessageError> {
    let Some(bytes) = message.key else {
        return Ok(Datum::Null);
    };
    if let Some(schemas) = &feed.schemas
        && let Some(frame) = Frame::of(message.headers.last(KEY_HEADER), bytes)
        // A small integer is zeros first, but ids start at 1.
        && frame.key != SchemaKey::Id(0)
    {
        match frame.decode(schemas) {
            Err(MessageError::Rejected(_)) => {}
            decoded => return decoded,
        }
    }
    let object = bytes
        .starts_with(b"{")
        .then(|| Datum::from_json(bytes).ok());
    Ok(match (object.flatten(), str::from_utf8(bytes)) {
        (Some(object), _) => connect::payload(object),
        (_, Ok(text)) => Datum::text(text),
        _ => Datum::bytes(bytes),
    })
}

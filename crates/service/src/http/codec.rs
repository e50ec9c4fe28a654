//! Messages as JSON on the outside, and as Protobuf on the inside.

use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, SerializeOptions};
use tonic::Status;
use tonic::codec::{DecodeBuf, Decoder, EncodeBuf, Encoder};

pub(super) const JSON: &str = "application/json";
pub(super) const JSON_LINES: &str = "application/jsonl";

/// Names and numbers as the proposals topic has them, and no field left for the reader to guess.
const STYLE: SerializeOptions = SerializeOptions::new()
    .use_proto_field_name(true)
    .stringify_64_bit_integers(false)
    .skip_default_fields(false);

/// Fails with the field that is at fault, and why.
pub(super) fn parse(kind: MessageDescriptor, json: &[u8]) -> Result<DynamicMessage, String> {
    let mut json = serde_json::Deserializer::from_slice(json);
    let mut track = serde_path_to_error::Track::new();
    let tracked = serde_path_to_error::Deserializer::new(&mut json, &mut track);
    let message = DynamicMessage::deserialize(kind, tracked);
    let message = message.and_then(|message| json.end().map(|()| message));
    message.map_err(|error| match (error.is_data(), track.path()) {
        (true, path) if path.iter().len() > 0 => format!("{path}: {error}"),
        _ => error.to_string(),
    })
}

pub(super) struct ToWire;

impl Encoder for ToWire {
    type Item = DynamicMessage;
    type Error = Status;

    fn encode(&mut self, message: DynamicMessage, wire: &mut EncodeBuf<'_>) -> Result<(), Status> {
        message.encode(wire).map_err(internal)
    }
}

/// Makes each reply of this kind a line of JSON.
pub(super) struct ToLine(pub MessageDescriptor);

impl Decoder for ToLine {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, wire: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        let message = DynamicMessage::decode(self.0.clone(), wire).map_err(internal)?;
        let mut line = Vec::new();
        let mut json = serde_json::Serializer::new(&mut line);
        message
            .serialize_with_options(&mut json, &STYLE)
            .map_err(internal)?;
        line.push(b'\n');
        Ok(Some(line))
    }
}

fn internal(error: impl ToString) -> Status {
    Status::internal(error.to_string())
}

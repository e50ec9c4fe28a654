//! The JSON messages of OPC UA PubSub (OPC 10000-14, 7.2.5), in the encodings of 1.04 and 1.05.

use jiff::Timestamp;

use super::Layout;
use crate::datum::Datum;
use crate::{DecodeError, parse_time, sensor};

pub(super) const LAYOUT: Layout = Layout {
    values: &["/Payload"],
    asset: Some("/DataSetWriterName"),
    time: Some("/Timestamp"),
    id: Some("/MessageId"),
    is_keyed_by_asset: true,
};

/// What a DataValue or a Variant may hold. An object with anything else is a structure.
const WRAPPING: [&str; 11] = [
    "Value",
    "Body",
    "Type",
    "UaType",
    "Dimensions",
    "Status",
    "StatusCode",
    "SourceTimestamp",
    "SourcePicoseconds",
    "ServerTimestamp",
    "ServerPicoseconds",
];

/// The DataSetMessages that carry readings. A publisher may leave out either header.
pub(super) fn data_sets(value: Datum) -> Result<Vec<Datum>, DecodeError> {
    let mut data_sets = Vec::new();
    for mut network in value.into_items() {
        // Every DataSetMessage gets a copy, so one too long to be a name is left behind.
        let shared = ["MessageId", "PublisherId", "WriterGroupName"].map(|name| {
            let text = network.get(name).and_then(Datum::as_str);
            let text = text.filter(|text| text.len() <= precedent_core::limits::NAME_BYTES);
            text.map(|text| (name, Datum::text(text)))
        });
        for message in network.take("Messages").unwrap_or(network).into_items() {
            if data_sets.len() > super::MESSAGE_EVENTS {
                return Err(DecodeError::TooMany(super::MESSAGE_EVENTS));
            }
            if let Some(mut data_set) = data_set(message)? {
                for (name, value) in shared.iter().flatten() {
                    data_set.push(name, value.clone());
                }
                data_sets.push(data_set);
            }
        }
    }
    Ok(data_sets)
}

/// `None` for a keep-alive, metadata or a publisher's status.
fn data_set(mut message: Datum) -> Result<Option<Datum>, DecodeError> {
    if !message.is_object() {
        return Err(DecodeError::NotAnObject);
    }
    if message.get("Payload").is_none() {
        let header = ["MessageType", "DataSetWriterId", "SequenceNumber"];
        if header.iter().any(|name| message.get(name).is_some()) {
            return Ok(None);
        }
        message = Datum::object([("Payload", message)]);
    }
    // A data set is uncertain when only some of its fields are bad, and those then say so.
    let all_bad = status(&message) >> 31 == 1;
    let mut measured: Option<Timestamp> = None;
    let fields = message.get_mut("Payload").map(Datum::members_mut);
    for (_, field) in fields.unwrap_or_default() {
        let time = field.get("SourceTimestamp").map(Datum::raw);
        measured = measured.max(time.and_then(|raw| parse_time(raw).ok()?));
        *field = match all_bad {
            true => Datum::Flagged,
            false => unwrap(std::mem::take(field)),
        };
    }
    if let Some(measured) = measured.filter(|_| message.get("Timestamp").is_none()) {
        message.push("Timestamp", Datum::text(measured));
    }
    Ok(Some(message))
}

fn unwrap(mut field: Datum) -> Datum {
    let is_wrapping = |(name, _): &(compact_str::CompactString, _)| WRAPPING.contains(&&**name);
    if !field.is_object() || !field.members().iter().all(is_wrapping) {
        return field;
    }
    if !sensor::is_good_status(status(&field)) {
        return Datum::Flagged;
    }
    let inner = field.take("Value").or_else(|| field.take("Body"));
    unwrap(inner.unwrap_or_default())
}

/// A status code is a number, an object or a symbol, and is left out when it is plainly good.
fn status(holder: &Datum) -> u32 {
    const BAD: u32 = 1 << 31;
    const UNCERTAIN: u32 = 1 << 30;
    let Some(status) = holder.get("Status").or(holder.get("StatusCode")) else {
        return 0;
    };
    match status
        .get("Code")
        .or(status.get("Symbol"))
        .unwrap_or(status)
    {
        Datum::Number(code) => *code as u32,
        Datum::Text(symbol) if symbol.starts_with("Good") => 0,
        Datum::Text(symbol) if symbol.starts_with("Uncertain") => UNCERTAIN,
        Datum::Text(text) => text.parse().unwrap_or(BAD),
        _ => 0,
    }
}

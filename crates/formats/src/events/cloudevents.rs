//! CloudEvents in the Kafka binding's binary and structured modes, and in JSON batches.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Layout, Message, MessageError};
use crate::DecodeError;
use crate::datum::Datum;

pub(super) const LAYOUT: Layout = Layout {
    values: &["/data"],
    asset: Some("/subject"),
    time: Some("/time"),
    id: Some("/id"),
    is_keyed_by_asset: true,
};

const CONTEXT: [&str; 6] = ["id", "source", "type", "subject", "time", "dataschema"];

/// Each event in the structured form. The mode is told by `ce_specversion`, since some clients
/// label a structured event as plain JSON.
pub(super) fn events(
    message: &Message,
    value: impl FnOnce() -> Result<Datum, MessageError>,
) -> Result<Vec<Datum>, MessageError> {
    let header = |name: &str| str::from_utf8(message.headers.last(name)?).ok();
    let is_structured =
        header("content-type").is_some_and(|t| t.starts_with("application/cloudevents"));
    if header("ce_specversion").is_some() && !is_structured {
        let context = CONTEXT
            .iter()
            .filter_map(|name| Some((*name, Datum::text(header(&format!("ce_{name}"))?))));
        return Ok(vec![Datum::object(context.chain([("data", value()?)]))]);
    }
    let events = value()?.into_items().into_iter().map(structured);
    Ok(events.collect::<Result<_, _>>()?)
}

fn structured(mut event: Datum) -> Result<Datum, DecodeError> {
    if event.get("specversion").is_none() {
        return Err(DecodeError::malformed(
            "a CloudEvent needs `specversion`, or the header `ce_specversion`",
        ));
    }
    let data = match (event.get("data_base64"), event.get("data")) {
        (Some(Datum::Text(base64)), _) => {
            let bytes = BASE64_STANDARD.decode(base64);
            Some(Datum::from_json(&bytes.map_err(DecodeError::malformed)?)?)
        }
        // JSON that its producer had serialised already.
        (_, Some(Datum::Text(text))) if text.starts_with('{') => {
            Some(Datum::from_json(text.as_bytes())?)
        }
        _ => None,
    };
    if let Some(data) = data {
        event.push("data", data);
    }
    Ok(event)
}

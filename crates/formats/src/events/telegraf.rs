//! Telegraf's metrics, as JSON or in InfluxDB's line protocol.

use influxdb_line_protocol::{FieldValue, ParsedLine, parse_lines};

use super::Layout;
use crate::datum::Datum;
use crate::error::excerpt;
use crate::{DecodeError, sensor};

pub(super) const LAYOUT: Layout = Layout {
    values: &["/tags", "/fields"],
    asset: None,
    time: Some("/timestamp"),
    id: None,
    is_keyed_by_asset: false,
};

/// One metric, or a batch of them.
pub(super) fn metrics(mut value: Datum) -> Result<Vec<Datum>, DecodeError> {
    let metrics = value.take("metrics").unwrap_or(value).into_items();
    metrics.into_iter().map(apply_quality).collect()
}

/// Each line becomes a metric as Telegraf's JSON would have it.
pub(super) fn lines(value: &[u8]) -> Result<Vec<Datum>, DecodeError> {
    let text = str::from_utf8(value).map_err(DecodeError::malformed)?;
    let refuse = |error: influxdb_line_protocol::Error| {
        DecodeError::malformed(format!("line protocol: {}", excerpt(&error.to_string())))
    };
    parse_lines(text.trim_end())
        .map(|line| apply_quality(metric(&line.map_err(refuse)?)))
        .collect()
}

fn metric(line: &ParsedLine) -> Datum {
    let tags = line.series.tag_set.iter().flatten();
    let tags = tags.map(|(name, value)| (name.as_str(), Datum::text(value)));
    let fields = line.field_set.iter().map(|(name, value)| {
        let value = match value {
            FieldValue::I64(number) => Datum::integer(*number),
            FieldValue::U64(number) => Datum::integer(*number),
            FieldValue::F64(number) => Datum::Number(*number),
            FieldValue::String(text) => Datum::text(text),
            FieldValue::Boolean(flag) => Datum::Boolean(*flag),
        };
        (name.as_str(), value)
    });
    Datum::object([
        ("name", Datum::text(&line.series.measurement)),
        ("tags", Datum::object(tags)),
        ("fields", Datum::object(fields)),
        (
            "timestamp",
            line.timestamp.map_or(Datum::Null, Datum::integer),
        ),
    ])
}

/// Telegraf's OPC UA inputs add a field such as `Quality="OK (0x0)"`.
fn apply_quality(mut metric: Datum) -> Result<Datum, DecodeError> {
    let Some(fields) = metric.get_mut("fields").filter(|found| found.is_object()) else {
        return Err(DecodeError::malformed("a Telegraf metric needs `fields`"));
    };
    let quality = fields.get("Quality").and_then(Datum::as_str);
    if let (Some(status), Datum::Object(members)) = (quality.and_then(sensor::status_in), fields) {
        members.retain(|(name, _)| name != "Quality");
        if !sensor::is_good_status(status) {
            // A failed read may have no field. `events.tag` then says whose value this is.
            if members.is_empty() {
                members.push(("value".into(), Datum::Null));
            }
            for (_, value) in members {
                *value = Datum::Flagged;
            }
        }
    }
    Ok(metric)
}

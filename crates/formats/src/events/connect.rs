//! Kafka Connect's JSON, and the change events that Debezium writes through it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashMap;

use super::Layout;
use crate::DecodeError;
use crate::datum::{DAY, Datum, MICROSECOND, MILLISECOND};

pub(super) const DEBEZIUM: Layout = Layout {
    values: &["/after"],
    asset: None,
    // When the database changed. The `ts_ms` beside it is when the connector noticed.
    time: Some("/source/ts_ms"),
    id: None,
    is_keyed_by_asset: false,
};

/// Takes off the schema envelope, if there is one, and reads the logical types that it declares.
pub(super) fn payload(mut value: Datum) -> Datum {
    let is_envelope =
        value.members().len() == 2 && ["schema", "payload"].iter().all(|n| value.get(n).is_some());
    if !is_envelope {
        return value;
    }
    let mut payload = value.take("payload").unwrap_or_default();
    if let Some(schema) = value.get("schema") {
        Type::of(schema).apply(&mut payload);
    }
    payload
}

/// A row that was created, updated or read in a snapshot. What removes rows is no event.
pub(super) fn change(value: Datum) -> Result<Vec<Datum>, DecodeError> {
    let change = payload(value);
    let has_row = change.get("after").is_some_and(Datum::is_object);
    match change.get("op").and_then(Datum::as_str) {
        Some("c" | "u" | "r") if has_row => Ok(vec![change]),
        Some("d" | "t" | "m") => Ok(Vec::new()),
        _ => Err(DecodeError::malformed(
            "a Debezium change needs `op` and `after`; for flattened rows, use the format `connect`",
        )),
    }
}

/// As much of a Connect schema as changes the meaning of its JSON.
enum Type<'s> {
    Plain,
    Decimal {
        scale: i64,
    },
    VariableDecimal,
    Instant {
        unit: i128,
    },
    /// A column without a time zone.
    LocalTime {
        unit: i128,
    },
    Struct(HashMap<&'s str, Type<'s>>),
    Array(Box<Type<'s>>),
}

impl<'s> Type<'s> {
    fn of(schema: &'s Datum) -> Self {
        let text = |pointer| schema.at(pointer).and_then(Datum::as_str);
        match text("/name").unwrap_or_default() {
            "org.apache.kafka.connect.data.Decimal" => Self::Decimal {
                scale: text("/parameters/scale")
                    .and_then(|s| s.parse().ok())
                    .unwrap_or(0),
            },
            "io.debezium.data.VariableScaleDecimal" => Self::VariableDecimal,
            "org.apache.kafka.connect.data.Timestamp" => Self::Instant { unit: MILLISECOND },
            "org.apache.kafka.connect.data.Date" | "io.debezium.time.Date" => {
                Self::LocalTime { unit: DAY }
            }
            "io.debezium.time.Timestamp" => Self::LocalTime { unit: MILLISECOND },
            "io.debezium.time.MicroTimestamp" => Self::LocalTime { unit: MICROSECOND },
            "io.debezium.time.NanoTimestamp" => Self::LocalTime { unit: 1 },
            _ => match (schema.get("fields"), schema.get("items")) {
                (Some(Datum::List(fields)), _) => {
                    let named =
                        |field: &'s Datum| Some((field.get("field")?.as_str()?, Self::of(field)));
                    Self::Struct(fields.iter().filter_map(named).collect())
                }
                (_, Some(items)) => Self::Array(Box::new(Self::of(items))),
                _ => Self::Plain,
            },
        }
    }

    fn apply(&self, value: &mut Datum) {
        let read = match (self, &mut *value) {
            (Self::Struct(fields), Datum::Object(members)) => {
                for (name, member) in members {
                    fields.get(name.as_str()).inspect(|of| of.apply(member));
                }
                None
            }
            (Self::Array(of), Datum::List(items)) => {
                items.iter_mut().for_each(|item| of.apply(item));
                None
            }
            // With `decimal.format=NUMERIC` it is a number already.
            (Self::Decimal { scale }, text @ Datum::Text(_)) => decimal(text, *scale),
            (Self::VariableDecimal, pair) => (pair.get("value"))
                .zip(pair.get("scale").and_then(whole))
                .and_then(|(value, scale)| decimal(value, scale)),
            (Self::Instant { unit }, count) => whole(count).map(|n| Datum::instant(n, *unit)),
            (Self::LocalTime { unit }, count) => whole(count).map(|n| Datum::local_time(n, *unit)),
            _ => None,
        };
        if let Some(read) = read {
            *value = read;
        }
    }
}

fn decimal(base64: &Datum, scale: i64) -> Option<Datum> {
    let bytes = BASE64_STANDARD.decode(base64.as_str()?).ok()?;
    Some(Datum::decimal(&bytes, scale))
}

fn whole(datum: &Datum) -> Option<i64> {
    match datum {
        Datum::Number(number) => Some(*number as i64),
        _ => datum.as_str()?.parse().ok(),
    }
}

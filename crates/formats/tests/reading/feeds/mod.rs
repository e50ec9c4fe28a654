//! Messages in each producer's format.

mod confluent;
mod hostile;
mod mapping;
mod producers;
mod sensors;

use precedent_formats::{Feed, MessageError, Record, Schemas};
use serde_json::{Value, json};

use self::confluent::Shelf;
use super::*;

const STANDARD: &str =
    "asset=pump-7 time=2026-03-01T12:00:00Z temperature=81.5 vibration=7.2 mode=auto";

/// Each standard sample that holds the whole event, with its format.
const SAMPLES: [(&str, &str); 15] = [
    ("plain.json", "json"),
    ("telegraf.json", "telegraf"),
    ("telegraf-batch.json", "telegraf"),
    ("telegraf.influx", "influx"),
    ("connect-envelope.json", "connect"),
    ("connect-envelope-decimal.json", "connect"),
    ("debezium.json", "debezium"),
    ("debezium-with-schema.json", "debezium"),
    ("cloudevents-binary.records.jsonl", "cloudevents"),
    ("cloudevents-structured.records.jsonl", "cloudevents"),
    ("opcua-pubsub.json", "opcua"),
    ("confluent-avro.bin", "confluent"),
    ("confluent-avro-header-guid.records.jsonl", "confluent"),
    ("confluent-jsonschema.bin", "confluent"),
    ("confluent-protobuf.bin", "confluent"),
];

fn sample(name: &str) -> Vec<u8> {
    fixture(&format!("events/{name}"))
}

fn records(name: &str) -> Vec<Record> {
    let bytes = sample(name);
    if !name.ends_with(".records.jsonl") {
        return vec![Record::of_value(bytes)];
    }
    let lines = bytes.trim_ascii().split(|&byte| byte == b'\n');
    lines.map(|line| Record::from_json(line).unwrap()).collect()
}

/// An `[events]` table, written as JSON.
fn feed_with(events: Value, registry: Shelf) -> Input {
    let mut feed: Feed = serde_json::from_value(events).unwrap();
    feed.schemas = Some(Schemas::new(registry).into());
    Input {
        feed,
        ..Input::default()
    }
}

fn feed(events: Value) -> Input {
    feed_with(events, Shelf::of_samples())
}

fn format(name: &str) -> Input {
    feed(json!({"format": name}))
}

fn decode_with(decoder: &Decoder, record: &Record) -> Result<Vec<String>, MessageError> {
    let mut events = Vec::new();
    if let Some(message) = record.message() {
        decoder.events(&message, &mut events)?;
    }
    let rows = events
        .into_iter()
        .map(|event| Row::new(event, Default::default()));
    Ok(rows.map(|row| show(&row)).collect())
}

#[track_caller]
fn decode(input: &Input, record: &Record) -> Vec<String> {
    decode_with(&decoder_with(input), record).unwrap()
}

#[track_caller]
fn value(input: &Input, value: impl ToString) -> Vec<String> {
    decode(input, &Record::of_value(value.to_string()))
}

#[track_caller]
fn rejection(input: &Input, value: impl Into<Vec<u8>>) -> String {
    match decode_with(&decoder_with(input), &Record::of_value(value)) {
        Err(MessageError::Rejected(error)) => error.to_string(),
        other => panic!("not rejected: {other:?}"),
    }
}

/// The events of a sample, which must be the same from the stream and from a file.
#[track_caller]
fn events_in(input: &Input, name: &str) -> Vec<String> {
    let (decoder, bytes) = (decoder_with(input), sample(name));
    let streamed: Vec<_> = records(name)
        .iter()
        .flat_map(|record| decode(input, record))
        .collect();
    let format = precedent_formats::Format::Events(decoder.format());
    let rows = read_rows(&decoder, &bytes[..], Some(format), Want::Problems).unwrap();
    assert_eq!(
        rows.map(|row| show(&row.unwrap().1)).collect::<Vec<_>>(),
        streamed,
        "{name}"
    );
    streamed
}

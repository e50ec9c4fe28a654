use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use precedent_formats::{Reference, Registered, Registry, SchemaKey};

use super::*;

/// A registry whose ids count from 1. A reference's version is an id.
#[derive(Clone, Debug, Default)]
pub struct Shelf {
    schemas: Vec<Registered>,
    is_down: Arc<AtomicBool>,
    calls: Arc<AtomicUsize>,
}

impl Shelf {
    pub fn of(schemas: Value) -> Self {
        Self {
            schemas: serde_json::from_value(schemas).unwrap(),
            ..Self::default()
        }
    }

    pub fn of_samples() -> Self {
        let text = |name| String::from_utf8(sample(&format!("schemas/pump_event.{name}"))).unwrap();
        Self::of(json!([
            {"schema": text("avsc")},
            {"schema": text("proto"), "schemaType": "PROTOBUF"},
            {"schema": text("schema.json"), "schemaType": "JSON"},
        ]))
    }
}

impl Registry for Shelf {
    fn schema(&self, key: SchemaKey) -> Result<Option<Registered>, String> {
        self.calls.fetch_add(1, SeqCst);
        let id = match key {
            _ if self.is_down.load(SeqCst) => return Err("down".into()),
            SchemaKey::Id(id) => id as usize,
            guid => usize::from(guid.to_string() == "8fab7c02-332d-4d3f-bc29-7670b02b1ddb"),
        };
        Ok(id
            .checked_sub(1)
            .and_then(|at| self.schemas.get(at).cloned()))
    }

    fn reference(&self, reference: &Reference) -> Result<Option<Registered>, String> {
        self.schema(SchemaKey::Id(reference.version as u32))
    }
}

fn framed(id: u8, body: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, 0, id], body].concat()
}

#[test]
fn an_outage_is_no_fault_of_the_message_and_a_schema_is_fetched_once() {
    let shelf = Shelf::of_samples();
    let decoder = decoder_with(&feed_with(json!({"format": "confluent"}), shelf.clone()));
    let record = Record::of_value(sample("confluent-avro.bin"));
    shelf.is_down.store(true, SeqCst);
    assert_eq!(
        decode_with(&decoder, &record),
        Err(MessageError::Outage("down".into()))
    );
    for is_down in [false, true] {
        shelf.is_down.store(is_down, SeqCst);
        assert_eq!(decode_with(&decoder, &record).unwrap(), [STANDARD]);
    }
    assert_eq!(shelf.calls.load(SeqCst), 2);
}

#[test]
fn what_no_retry_would_mend_is_rejected() {
    let mut longer = sample("confluent-avro.bin");
    longer.push(0);
    for (value, why) in [
        (framed(9, b""), "schema 9 is not in the registry"),
        ("{}".into(), "no schema id"),
        (framed(2, &[2, 4]), "message indexes"),
        (longer, "longer than its schema"),
    ] {
        assert_mentions(&rejection(&format("confluent"), value), &[why]);
    }
    let broken = feed_with(
        json!({"format": "confluent"}),
        Shelf::of(json!([{"schema": "{"}])),
    );
    assert_mentions(
        &rejection(&broken, framed(1, b"")),
        &["schema 1 cannot be compiled"],
    );
}

#[test]
fn debezium_may_write_avro_with_references_decimals_and_a_framed_key() {
    let row = json!({"type": "record", "name": "plant.Row", "fields": [
        {"name": "temperature", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 1}},
        {"name": "vibration", "type": "float"},
    ]});
    let change = json!({"type": "record", "name": "plant.Change", "fields": [
        {"name": "before", "type": ["null", "plant.Row"]},
        {"name": "after", "type": ["null", "plant.Row"]},
        {"name": "op", "type": "string"},
    ]});
    let shelf = Shelf::of(json!([
        {"schema": row.to_string()},
        {"schema": change.to_string(), "references": [{"name": "plant.Row", "subject": "row", "version": 1}]},
        {"schema": "\"string\""},
    ]));
    let body = [
        &[0, 2, 4, 0x03, 0x2f][..],
        &7.2f32.to_le_bytes(),
        &[2, b'c'],
    ]
    .concat();
    let record = Record {
        key: Some(framed(3, b"\x0cpump-7")),
        ..Record::of_value(framed(2, &body))
    };
    let input = feed_with(json!({"format": "debezium", "asset": "$key"}), shelf);
    assert_eq!(
        decode(&input, &record),
        ["asset=pump-7 temperature=81.5 vibration=7.2"]
    );
}

#[test]
fn protobuf_may_be_nested_and_import_other_files() {
    let event = r#"syntax = "proto3";
        import "modes.proto"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        message First {}
        message Station { message Event {
          confluent.type.Decimal temperature = 1 [(confluent.field_meta) = { doc: "°C" }];
          optional double vibration = 2;
          Mode mode = 3;
        } }"#;
    let shelf = Shelf::of(json!([
        {"schemaType": "PROTOBUF", "schema": r#"syntax = "proto3"; enum Mode { auto = 0; manual = 1; }"#},
        {"schemaType": "PROTOBUF", "schema": event, "references": [{"name": "modes.proto", "subject": "m", "version": 1}]},
    ]));
    let indexes = [4, 2, 0];
    let body = [&indexes[..], &[0x0a, 6, 0x0a, 2, 0x03, 0x2f, 0x18, 1]].concat();
    let input = feed_with(json!({"format": "confluent"}), shelf);
    assert_eq!(
        decode(&input, &Record::of_value(framed(2, &body))),
        ["temperature=81.5 mode=auto"]
    );
}

#[test]
fn a_few_bytes_cannot_stand_for_gigabytes() {
    let fields: String = (2..200).map(|n| format!("double f{n} = {n};")).collect();
    let shelf = Shelf::of(json!([
        {"schema": r#"{"type": "array", "items": "null"}"#},
        {"schema": r#"{"type": "record", "name": "R", "fields": [{"name": "next", "type": ["null", "R"]}]}"#},
        {"schemaType": "PROTOBUF", "schema": format!(r#"syntax = "proto3"; message M {{ repeated M all = 1; {fields} }}"#)},
    ]));
    let input = feed_with(json!({"format": "confluent"}), shelf);
    for (value, why) in [
        (framed(1, &[0xfe, 0xff, 0xff, 0x0f]), "allocate"),
        (framed(2, &[2; 100_000]), "recursion"),
        (
            framed(3, &[&[0][..], &[0x0a, 0].repeat(100_000)].concat()),
            "values",
        ),
    ] {
        assert_mentions(&rejection(&input, value), &[why]);
    }
}

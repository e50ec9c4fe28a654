//! Damaged and arbitrary bytes. A panic fails a test, and so does passing the cap on memory.

use precedent_formats::EventFormat;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// A decoder for each format, plain and with everything mapped.
fn decoders() -> Vec<Decoder> {
    let mapped = |name| json!({"format": name, "asset": "$key/id", "tag": "mode", "quality": "/q/0", "id": "$header.ce_id"});
    let feeds = EventFormat::NAMES
        .iter()
        .flat_map(|name| [format(name), feed(mapped(name))]);
    feeds
        .chain([Input::default()])
        .map(|input| decoder_with(&input))
        .collect()
}

fn seeds() -> Vec<Record> {
    let samples = SAMPLES.iter().flat_map(|(name, _)| records(name));
    samples
        .chain(records("telegraf-opcua-narrow.influx"))
        .collect()
}

/// An error is a rejection, and leaves no event behind.
fn survive(decoders: &[Decoder], record: &Record) {
    for decoder in decoders {
        let mut events = Vec::new();
        if let Err(error) = decoder.events(&record.message().unwrap(), &mut events) {
            assert!(
                matches!(error, MessageError::Rejected(_)) && events.is_empty(),
                "{error}"
            );
        }
    }
}

#[test]
fn a_message_that_was_cut_short_is_rejected_or_says_nothing_new() {
    for (name, of) in SAMPLES {
        let (decoder, whole) = (decoder_with(&format(of)), records(name).remove(0));
        let bytes = whole.value.as_deref().unwrap().trim_ascii_end();
        for length in 0..bytes.len() {
            let cut = Record {
                value: Some(bytes[..length].into()),
                ..whole.clone()
            };
            // Protobuf and the line protocol have no mark at their end.
            let is_open_ended = of == "influx" || name.contains("protobuf");
            match decode_with(&decoder, &cut) {
                Ok(events) => assert!(is_open_ended && events.len() <= 1, "{name} at {length}"),
                Err(error) => assert!(matches!(error, MessageError::Rejected(_))),
            }
        }
    }
}

#[test]
fn a_huge_length_anywhere_in_a_binary_message_is_not_believed() {
    let decoders = [
        decoder_with(&format("confluent")),
        decoder_with(&format("protobuf")),
    ];
    for name in ["confluent-avro.bin", "confluent-protobuf.bin"] {
        for bytes in with_huge_lengths(&sample(name)) {
            survive(&decoders, &Record::of_value(&bytes[6..]));
            survive(&decoders, &Record::of_value(bytes));
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    for opening in ["[", r#"{"Value":"#] {
        assert_mentions(
            &rejection(&format("opcua"), opening.repeat(100_000)),
            &["nests"],
        );
    }
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(1_000, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn no_decoder_panics_on_edited_samples_or_noise() {
    let pieces = [
        "null",
        "[]",
        "{}",
        "\"\"",
        "-1e999",
        "9223372036854775807",
        ",",
        "\\",
        "=",
        " ",
        "\n",
        "é",
    ];
    let insertion = prop_oneof![
        select(pieces.to_vec()).prop_map(Vec::from),
        vec(any::<u8>(), 0..6)
    ];
    let edits = vec((any::<Index>(), 0..12usize, insertion), 1..4);
    let decoders = decoders();
    proptest!(config(), |(mut record in select(seeds()), edits in edits, noise in vec(any::<u8>(), 0..64))| {
        let value = record.value.get_or_insert_default();
        for (at, removed, inserted) in edits {
            let at = at.index(value.len() + 1);
            value.splice(at..value.len().min(at + removed), inserted);
        }
        survive(&decoders, &record);
        survive(&decoders, &Record { key: Some(noise.clone()), ..Record::of_value(&*noise) });
        for id in 1..=3 {
            survive(&decoders, &Record::of_value([&[0, 0, 0, 0, id], &*noise].concat()));
        }
    });
}

/// Well-formed JSON of the wrong shape, which gets past the parser to each format's own code.
#[test]
fn no_decoder_panics_on_json_of_any_shape() {
    let names = "schema payload fields field name items parameters scale value op after source ts_ms metrics tags \
        Quality timestamp specversion data data_base64 Messages Payload Value Body Status Code SourceTimestamp \
        time vibration mode q";
    let texts = "c d Ay8= (0x80000000) { 9223372036854775807 -9223372036854775808 time vibration \
        org.apache.kafka.connect.data.Decimal io.debezium.time.Date io.debezium.data.VariableScaleDecimal";
    let words = |all: &'static str| select(all.split(' ').collect::<Vec<_>>());
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<f64>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        words(texts).prop_map(Value::from),
    ];
    let tree = leaf.prop_recursive(5, 60, 6, move |inner| {
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            4 => vec((words(names), inner), 0..6).prop_map(Value::from_iter),
        ]
    });
    let decoders = decoders();
    proptest!(config(), |(tree in tree, logical in words(texts))| {
        let schema = json!({"fields": [{"field": "time", "name": logical, "parameters": tree}]});
        let envelope = json!({"schema": schema, "payload": {"time": tree}});
        for value in [&tree, &envelope, &json!({"Payload": tree, "fields": tree, "specversion": "1.0", "data": tree})] {
            survive(&decoders, &Record::of_value(value.to_string()));
        }
    });
}

#[test]
fn the_flat_path_and_the_mapped_path_agree() {
    let values = [
        "7.2",
        "\"7,2\"",
        "NaN",
        "null",
        "true",
        "\"Low\"",
        "[1]",
        "1772366400",
        "\" \"",
        "9007199254740993",
    ];
    let names = vec![
        "asset",
        "time",
        "Temperature",
        "vibration",
        "mode",
        "running",
        "load",
        "other",
    ];
    let (flat, mapped) = (decoder(), decoder_with(&format("json")));
    proptest!(config(), |(members in proptest::collection::btree_map(select(names), select(values.to_vec()), 0..8))| {
        let members: Vec<_> = members.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
        let record = Record::of_value(format!("{{{}}}", members.join(",")));
        prop_assert_eq!(decode_with(&flat, &record), decode_with(&mapped, &record));
    });
}

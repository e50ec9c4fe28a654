//! Producers' formats through the binary: the recipes, the registry, previews and dead letters.

mod dead_letters;
mod export;
mod recipes;
mod registry;

use std::fs;

use precedent_tests::*;
use serde_json::{Value, json};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn sample(name: &str) -> String {
    format!("{ROOT}/tests/fixtures/events/{name}")
}

/// Ids 1 to 3 are the samples' schemas.
fn registry_of_samples() -> Registry {
    let registry = Registry::start();
    for (file, kind) in [
        ("avsc", "AVRO"),
        ("proto", "PROTOBUF"),
        ("schema.json", "JSON"),
    ] {
        let schema = fs::read_to_string(sample(&format!("schemas/pump_event.{file}"))).unwrap();
        registry.register(file, json!({"schema": schema, "schemaType": kind}));
    }
    registry
}

#[track_caller]
fn assert_standard(event: &Value) {
    assert_eq!(
        (&event["asset"], &event["time"], &event["problem"]),
        (
            &json!("pump-7"),
            &json!("2026-03-01T12:00:00Z"),
            &json!({"temperature": 81.5, "vibration": 7.2, "mode": "auto"})
        ),
        "{event}"
    );
}

//! Reading events and files through the public interface.

mod events;
mod feeds;
mod inference;
mod json_files;
mod lists;
mod parquet;
mod properties;
mod tables;
mod workbooks;

use std::alloc::System;
use std::sync::Arc;

use cap::Cap;
use precedent_core::{Attribute, Field, FieldKind, Kind, Row, Schema, WindowSpec};
use precedent_formats::{Decoder, FileError, Input, Want, read_rows};

/// A reader that believed a declared length would pass this, which ends the tests.
#[global_allocator]
static MEMORY: Cap<System> = Cap::new(System, 2 << 30);

fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/../../tests/fixtures/{path}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// Four copies for each byte: with a huge varint of 32 or 64 bits in its place, or written over it
/// and those that follow.
fn with_huge_lengths(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const HUGE: [&[u8]; 2] = [b"\xfe\xff\xff\xff\x0f", b"\xfe\xff\xff\xff\xff\xff\x0f"];
    let edits = HUGE
        .into_iter()
        .flat_map(|huge| [(huge, 1), (huge, huge.len())]);
    (0..bytes.len()).flat_map(move |at| {
        edits.clone().map(move |(huge, removed)| {
            [
                &bytes[..at],
                huge,
                bytes.get(at + removed..).unwrap_or_default(),
            ]
            .concat()
        })
    })
}

fn decoder_with(input: &Input) -> Decoder {
    let levels = ["low", "medium", "high"].map(Into::into).to_vec();
    let attributes = vec![
        Attribute::new("temperature", Kind::Number),
        Attribute::new("vibration", Kind::Number),
        Attribute::new("mode", Kind::Category),
        Attribute::new("running", Kind::Boolean),
        Attribute::new("load", Kind::Ordered(levels)),
    ];
    let fields = vec![Field::new("fault", FieldKind::Category)];
    let mut schema = Schema::new(attributes, fields).unwrap();
    schema.window = Some(WindowSpec {
        readings: 3,
        duration: None,
    });
    Decoder::new(Arc::new(schema), input)
}

fn decoder() -> Decoder {
    decoder_with(&Input::default())
}

/// An `[input]` table, written as JSON.
fn input(json: &str) -> Input {
    serde_json::from_str(json).unwrap()
}

/// Everything in a row but its window, as `name=value` with `name!flaw` for a gap.
fn show(row: &Row) -> String {
    let decoder = decoder();
    let (schema, event) = (decoder.schema(), &row.event);
    let values = schema
        .attributes()
        .iter()
        .filter_map(|a| Some((a, event.problem.get(a)?)));
    let mut parts: Vec<_> = event
        .asset
        .iter()
        .map(|asset| format!("asset={asset}"))
        .collect();
    parts.extend(event.time.map(|time| format!("time={time}")));
    parts.extend(values.map(|(attribute, value)| format!("{}={value}", attribute.name)));
    parts.extend(
        event
            .gaps
            .iter()
            .map(|gap| format!("{}!{:?}", gap.attribute, gap.reason)),
    );
    parts.extend(
        row.solution
            .entries(schema)
            .map(|(f, value)| format!("{}={value}", f.name)),
    );
    parts.extend(row.outcome.map(|outcome| format!("{outcome:?}")));
    parts.extend(row.rejected.then(|| "rejected".to_owned()));
    parts.join(" ")
}

fn event(json: &str) -> String {
    show(&Row::new(
        decoder().json(json.as_bytes()).unwrap(),
        Default::default(),
    ))
}

fn read_with(input: &Input, file: impl AsRef<[u8]>, want: Want) -> Result<Vec<String>, FileError> {
    let decoder = decoder_with(input);
    let rows = read_rows(&decoder, file.as_ref(), None, want)?;
    rows.map(|row| Ok(show(&row?.1))).collect()
}

#[track_caller]
fn cases(file: impl AsRef<[u8]>) -> Vec<String> {
    read_with(&Input::default(), file, Want::Cases).unwrap()
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>) -> String {
    read_with(&Input::default(), file, Want::Cases)
        .unwrap_err()
        .to_string()
}

/// The line of each good row, or the message of each bad one, and then the notes.
fn lines_and_notes(file: &str) -> (Vec<Result<u64, String>>, String) {
    let decoder = decoder();
    let mut rows = read_rows(&decoder, file.as_bytes(), None, Want::Cases).unwrap();
    let lines = rows
        .by_ref()
        .map(|row| row.map(|(line, _)| line).map_err(|e| e.to_string()));
    (lines.collect(), rows.notes().join("\n"))
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

//! CPU time to decode the sample event in each format that needs no registry.

use std::hint::black_box;

use anyhow::Result;
use cpu_time::ThreadTime;
use precedent_core::{Attribute, Field, FieldKind, Kind, Schema};
use precedent_formats::{Decoder, Input, Record};

const SAMPLES: [(&str, &str); 6] = [
    ("json", "plain.json"),
    ("influx", "telegraf.influx"),
    ("telegraf", "telegraf.json"),
    ("connect", "connect-envelope.json"),
    ("debezium", "debezium.json"),
    ("opcua", "opcua-pubsub.json"),
];

fn main() -> Result<()> {
    let rounds: u32 = std::env::var("ROUNDS").map_or(Ok(500_000), |rounds| rounds.parse())?;
    let attributes = vec![
        Attribute::new("temperature", Kind::Number),
        Attribute::new("vibration", Kind::Number),
        Attribute::new("mode", Kind::Category),
    ];
    let schema = Schema::new(attributes, vec![Field::new("fault", FieldKind::Category)])?;
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/events");
    for (format, file) in SAMPLES {
        let mut input = Input::default();
        input.feed.format = format.parse()?;
        let decoder = Decoder::new(schema.clone().into(), &input);
        let record = Record::of_value(std::fs::read(format!("{folder}/{file}"))?);
        let (mut events, began) = (Vec::new(), ThreadTime::now());
        for message in record.message().iter().cycle().take(rounds as usize) {
            decoder.events(black_box(message), &mut events)?;
            black_box(events.pop());
        }
        println!("{format:10}{:>8?} an event", began.elapsed() / rounds);
    }
    Ok(())
}

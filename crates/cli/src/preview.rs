//! Reads with the configuration alone, so a change can be tried while the service runs on.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use precedent_formats::output::Preview;
use precedent_formats::{Decoder, Format};
use precedent_service::Sample;
use precedent_service::config::Purpose;
use serde_json::json;

use crate::setup;

#[derive(clap::Args)]
pub struct Args {
    /// Sample events, or - for standard input [default: the topic's latest records]
    file: Option<PathBuf>,
    /// [default: as configured, or told from the file]
    #[arg(long, value_parser = PossibleValuesParser::new(Format::names()))]
    format: Option<String>,
    /// Kafka brokers, separated by commas
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "file")]
    brokers: Option<String>,
    /// The topic of events
    #[arg(long, value_name = "TOPIC", conflicts_with = "file")]
    problems: Option<String>,
    /// The most events to show
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
}

pub fn run(path: &Path, args: Args) -> Result<()> {
    setup::log_warnings();
    let config = setup::config(path, Purpose::Command, |config| {
        config.kafka.brokers = args.brokers.or(config.kafka.brokers.take());
        config.kafka.problems = args.problems.or(config.kafka.problems.take());
    })?;
    let decoder = Decoder::new(config.schema()?.into(), &config.input);
    let (format, limit) = (
        args.format.map(|name| name.parse()).transpose()?,
        args.limit as usize,
    );
    let sample = match args.file {
        None => Sample::of_topic(&decoder, &config.with_kafka_secrets()?, format, limit)?,
        Some(path) if path == Path::new("-") => {
            Sample::of_file(&decoder, io::stdin(), format, limit)?
        }
        Some(path) => {
            let file =
                File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
            Sample::of_file(&decoder, file, format.or(Format::of_path(&path)), limit)?
        }
    };
    let (schema, mut out) = (decoder.schema(), io::stdout());
    for (origin, event) in &sample.events {
        match event {
            Ok(event) => Preview {
                schema,
                origin,
                event,
            }
            .write_json(&mut out)?,
            Err(error) => write!(out, "{}", json!({"origin": origin, "error": error}))?,
        }
        writeln!(out)?;
    }
    for note in &sample.notes {
        eprintln!("note: {note}");
    }
    let bad = sample
        .events
        .iter()
        .filter(|(_, event)| event.is_err())
        .count();
    ensure!(bad == 0, "{bad} of the records cannot be read");
    Ok(())
}

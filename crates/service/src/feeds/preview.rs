use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;

use precedent_core::Event;
use precedent_formats::{Decoder, FileError, Format, Want, read_rows};
use serde_json::Value;

use super::scan::Scanner;
use crate::config::Config;
use crate::error::{Error, Result};

const SAMPLE_BYTES: usize = 64 << 20;

/// How some messages are read.
pub struct Sample {
    /// Each with its origin: an event, or why there is none.
    pub events: Vec<(String, Result<Event, String>)>,
    /// What was ignored, absent or unreadable.
    pub notes: Vec<String>,
}

impl Sample {
    /// The first events of a file.
    pub fn of_file(
        decoder: &Decoder,
        file: impl Read,
        format: Option<Format>,
        limit: usize,
    ) -> Result<Self> {
        Self::read(decoder, file, format, limit, |line| format!("line {line}"))
    }

    /// The latest records on the topic of events. No offset is committed.
    pub fn of_topic(
        decoder: &Decoder,
        config: &Config,
        format: Option<Format>,
        limit: usize,
    ) -> Result<Self> {
        let unset = || {
            Error::field(
                "kafka.problems",
                "is not set; name a topic, or give a sample",
            )
        };
        let topic = config.kafka.problems.as_ref().ok_or_else(unset)?;
        let scanner = Scanner::new(&config.kafka, topic, config.group())?;
        let mut stretches = scanner.whole()?;
        for stretch in stretches.values_mut() {
            stretch.start = stretch.start.max(stretch.end - limit as i64);
        }
        let (mut latest, mut bytes) = (BTreeMap::new(), 0);
        scanner.scan(&stretches, |(partition, offset, record)| {
            let line = format!("{}\n", Value::from(record.to_json()));
            bytes += line.len();
            latest.insert((record.timestamp, partition, offset), line);
            while latest.len() > limit || bytes > SAMPLE_BYTES {
                bytes -= latest.pop_first().map_or(bytes, |(_, line)| line.len());
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if latest.is_empty() {
            return Err(Error::BadInput(format!("{topic} holds no records")));
        }
        let (places, lines): (Vec<_>, String) = latest.into_iter().unzip();
        let format = format.unwrap_or(Format::Events(decoder.format()));
        Self::read(decoder, lines.as_bytes(), Some(format), limit, |line| {
            let place = places.get(line as usize - 1).copied();
            let (_, partition, offset) = place.unwrap_or_default();
            format!("partition {partition}, offset {offset}")
        })
    }

    fn read(
        decoder: &Decoder,
        file: impl Read,
        format: Option<Format>,
        limit: usize,
        origin: impl Fn(u64) -> String,
    ) -> Result<Self> {
        let mut rows = read_rows(decoder, file, format, Want::Problems)?;
        let (mut events, mut notes) = (Vec::new(), Vec::new());
        for row in rows.by_ref().take(limit) {
            match row {
                Ok((line, row)) => events.push((origin(line), Ok(row.event))),
                Err(FileError::Record { line, error }) => {
                    events.push((origin(line), Err(error.to_string())))
                }
                Err(error @ FileError::Width { line, .. }) => {
                    events.push((origin(line), Err(error.to_string())))
                }
                Err(error @ FileError::MostlyUnreadable { .. }) => notes.push(error.to_string()),
                Err(error) => return Err(error.into()),
            }
        }
        notes.extend(rows.notes());
        Ok(Self { events, notes })
    }
}

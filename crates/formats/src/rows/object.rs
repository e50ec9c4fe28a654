//! A JSON record: a flat object, or a case as `export` writes it.

use jiter::{Jiter, Peek};
use precedent_core::limits::{TEXT_BYTES, WINDOW_READINGS};
use precedent_core::{Event, Outcome, Row};

use super::draft::{Draft, Reader};
use crate::decoder::{ASSET, Column, Role, TIME};
use crate::{DecodeError, Decoder, FileError, Raw, Record, json};

/// The most rows that the counts of one file may add to its records.
pub const REPEATS: u64 = 10_000_000;

/// How many rows of each sort one record stands for.
#[derive(Clone, Copy)]
pub struct Copies {
    /// All that are not rejected, with or without an outcome.
    count: u64,
    worked: u64,
    failed: u64,
    rejected: bool,
}

impl Copies {
    pub const ONE: Self = Self {
        count: 1,
        worked: 0,
        failed: 0,
        rejected: false,
    };

    pub fn len(self) -> u64 {
        self.count + u64::from(self.rejected)
    }

    /// Makes `row` the copy at `index`.
    pub fn mark(self, row: &mut Row, index: u64) {
        if index >= self.count {
            (row.outcome, row.rejected) = (None, true);
        } else if index < self.worked {
            row.outcome = Some(Outcome::Worked);
        } else if index < self.worked + self.failed {
            row.outcome = Some(Outcome::Failed);
        }
    }
}

pub fn read(
    reader: &mut Reader,
    line: u64,
    bytes: &[u8],
    is_case: bool,
) -> Result<(Row, Copies), FileError> {
    let malformed = |error| FileError::Record { line, error };
    let mut draft = reader.draft(line);
    let (copies, earlier) = json::object(bytes, |parser| match is_case {
        true => case(&mut draft, parser),
        false => values(&mut draft, parser, |_| true).map(|()| (Copies::ONE, None)),
    })
    .map_err(malformed)?;
    Ok((draft.finish(earlier)?, copies))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// It has a `problem` object.
    Case,
    /// A whole Kafka [`Record`].
    Record,
    Other,
}

/// Looking first also keeps a malformed object's values out of the tally.
pub fn shape(bytes: &[u8]) -> Result<Shape, DecodeError> {
    let (mut is_case, mut parts) = (false, Record::PARTS.map(|_| false));
    json::object(bytes, |parser| {
        json::members(parser, |name, parser| {
            is_case |= name == "problem" && json::at_object(parser)?;
            let name = name.strip_suffix("_base64").unwrap_or(name);
            for (seen, part) in parts.iter_mut().zip(Record::PARTS) {
                *seen |= name == part;
            }
            Ok(parser.next_skip()?)
        })
    })?;
    Ok(match (is_case, parts.contains(&false)) {
        (true, _) => Shape::Case,
        (false, false) => Shape::Record,
        (false, true) => Shape::Other,
    })
}

pub fn is_case(bytes: &[u8]) -> Result<bool, DecodeError> {
    Ok(shape(bytes)? == Shape::Case)
}

fn values(
    draft: &mut Draft,
    parser: &mut Jiter,
    belongs: impl Fn(&Column) -> bool,
) -> Result<(), DecodeError> {
    json::members(parser, |name, parser| {
        match draft.decoder.column(name).filter(|column| belongs(column)) {
            Some(column) => draft.put(column, column.read(parser)?),
            None if draft.decoder.is_parent(name) => {
                let decoder = draft.decoder;
                decoder.descend(name, parser, &mut |column, raw| {
                    if belongs(column) {
                        draft.put(column, raw);
                    }
                })?
            }
            None => {
                draft.tally.ignore(name);
                parser.next_skip()?;
            }
        }
        Ok(())
    })
}

/// Finishes a row of an exported table, given the members of its case as JSON.
pub fn finish_case(mut draft: Draft, line: u64, members: &str) -> Result<(Row, Copies), FileError> {
    let read = json::object(members.as_bytes(), |parser| case(&mut draft, parser));
    let (copies, earlier) = read.map_err(|error| FileError::Record { line, error })?;
    Ok((draft.finish(earlier)?, copies))
}

fn case(
    draft: &mut Draft,
    parser: &mut Jiter,
) -> Result<(Copies, Option<Vec<Event>>), DecodeError> {
    let decoder = draft.decoder;
    let (mut count, mut copies, mut earlier) = (None, Copies::ONE, None);
    json::members(parser, |name, parser| {
        match name {
            "problem" => values(draft, parser, |column| column.attribute.is_some())?,
            "solution" => values(draft, parser, |c| matches!(c.role, Some(Role::Field(_))))?,
            "asset" => draft.put(&decoder.columns()[ASSET], json::scalar(parser)?),
            "time" => draft.put(&decoder.columns()[TIME], json::scalar(parser)?),
            "count" => count = whole(name, parser)?,
            "worked" => copies.worked = whole(name, parser)?.unwrap_or(0),
            "failed" => copies.failed = whole(name, parser)?.unwrap_or(0),
            _ if parser.peek()? == Peek::Null => parser.known_null()?,
            "rejected" => copies.rejected = parser.next_bool()?,
            "why" => match parser.next_str()? {
                why if why.len() <= TEXT_BYTES => draft.why = Some(why.into()),
                _ => {
                    return Err(DecodeError::Malformed(format!(
                        "`why` is longer than {TEXT_BYTES} bytes"
                    )));
                }
            },
            "window" => earlier = Some(window(decoder, parser)?),
            _ => parser.next_skip()?,
        }
        Ok(())
    })?;
    let tried = copies.worked + copies.failed;
    copies.count = count.unwrap_or(tried.max(u64::from(!copies.rejected)));
    if tried > copies.count {
        let why = "`worked` and `failed` add up to more than `count`";
        return Err(DecodeError::Malformed(why.to_owned()));
    }
    Ok((copies, earlier))
}

fn whole(name: &str, parser: &mut Jiter) -> Result<Option<u64>, DecodeError> {
    match json::scalar(parser)? {
        Raw::Null => Ok(None),
        Raw::Number(count) if count.fract() == 0.0 && (0.0..=REPEATS as f64).contains(&count) => {
            Ok(Some(count as u64))
        }
        _ => Err(DecodeError::Malformed(format!(
            "`{name}` must be a whole number from 0 to {REPEATS}"
        ))),
    }
}

fn window(decoder: &Decoder, parser: &mut Jiter) -> Result<Vec<Event>, DecodeError> {
    let mut readings = Vec::new();
    let mut next = parser.next_array()?;
    while next.is_some() {
        if readings.len() == WINDOW_READINGS {
            let why = format!("`window` has more than {WINDOW_READINGS} readings");
            return Err(DecodeError::Malformed(why));
        }
        let mut reading = decoder.event();
        json::members(parser, |name, parser| {
            match name {
                "time" => reading.set_time(json::scalar(parser)?),
                "values" => json::members(parser, |name, parser| {
                    reading.set(name, json::scalar(parser)?);
                    Ok(())
                })?,
                _ => parser.next_skip()?,
            }
            Ok(())
        })?;
        readings.push(reading.finish());
        next = parser.array_step()?;
    }
    Ok(readings)
}

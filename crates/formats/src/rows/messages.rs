//! Files of messages, and of objects that may be messages.

use std::collections::VecDeque;
use std::io::{Cursor, Read};

use precedent_core::{Event, Row};

use super::draft::Reader;
use super::object::{self, Copies, Shape};
use crate::decoder::{ASSET, TIME};
use crate::source::Source;
use crate::{EventFormat, FileError, MessageError, RECORD_BYTES, Record, json};

/// One entry of a file that is not a table.
pub enum Entry<'b> {
    /// A flat object, or a case as `export` writes it.
    Object {
        bytes: &'b [u8],
        is_case: bool,
    },
    Message(Record),
}

enum Supply<'a> {
    Lines(json::Records<'a>),
    /// A binary value, which nothing sets apart from a next one.
    Single(Option<Vec<u8>>),
}

pub struct Entries<'a> {
    supply: Supply<'a>,
    pub format: Option<EventFormat>,
    /// A flat object needs no mapping.
    is_plain: bool,
}

impl<'a> Entries<'a> {
    /// Without a format, every entry is an object.
    pub fn lines(
        source: Source<'a>,
        limit: usize,
        format: Option<EventFormat>,
        is_plain: bool,
    ) -> Self {
        Self {
            supply: Supply::Lines(json::Records::new(source, limit)),
            format,
            is_plain,
        }
    }

    /// A single value, or else records as JSON, which no binary value starts like.
    pub fn binary(mut bytes: impl Read + 'a, format: EventFormat) -> Result<Self, FileError> {
        let mut start = Vec::new();
        bytes.by_ref().take(1).read_to_end(&mut start)?;
        let supply = match start[..] {
            [] => return Err(FileError::Empty),
            [b'{'] => {
                let source = Source::new(Cursor::new(start).chain(bytes));
                Supply::Lines(json::Records::new(source, super::RECORD_LINE_BYTES))
            }
            _ => {
                bytes.take(RECORD_BYTES as u64).read_to_end(&mut start)?;
                Supply::Single(Some(start))
            }
        };
        Ok(Self {
            supply,
            format: Some(format),
            is_plain: false,
        })
    }

    pub fn read(&mut self) -> Result<Option<(u64, Entry<'_>)>, FileError> {
        let lines = match &mut self.supply {
            Supply::Single(value) => {
                return Ok(value
                    .take()
                    .map(|value| (1, Entry::Message(Record::of_value(value)))));
            }
            Supply::Lines(lines) => lines,
        };
        let Some((line, bytes)) = lines.read()? else {
            return Ok(None);
        };
        let object = |shape| Entry::Object {
            bytes,
            is_case: shape == Shape::Case,
        };
        let entry = match (self.format, object::shape(bytes)) {
            (None, shape) => shape.map(object),
            (Some(_), Ok(Shape::Record)) => Record::from_json(bytes).map(Entry::Message),
            (Some(format), Ok(shape))
                if shape == Shape::Case || self.is_plain || !format.is_json() =>
            {
                Ok(object(shape))
            }
            (Some(format), Err(error)) if format.is_binary() => Err(error),
            (Some(_), _) => Ok(Entry::Message(Record::of_value(bytes))),
        };
        let entry = entry.map_err(|error| FileError::Record { line, error })?;
        Ok(Some((line, entry)))
    }
}

pub struct Messages<'a> {
    entries: Entries<'a>,
    /// The rows of the latest message, and its line.
    waiting: VecDeque<Result<Row, FileError>>,
    line: u64,
    pub without_event: u64,
}

impl<'a> Messages<'a> {
    pub fn new(entries: Entries<'a>) -> Self {
        Self {
            entries,
            waiting: VecDeque::new(),
            line: 0,
            without_event: 0,
        }
    }

    pub fn read(&mut self, reader: &mut Reader) -> Result<Option<(u64, Row, Copies)>, FileError> {
        let format = self.entries.format.unwrap_or_default();
        loop {
            if let Some(row) = self.waiting.pop_front() {
                return Ok(Some((self.line, row?, Copies::ONE)));
            }
            match self.entries.read()? {
                None => return Ok(None),
                Some((line, Entry::Object { bytes, is_case })) => {
                    let (row, copies) = object::read(reader, line, bytes, is_case)?;
                    return Ok(Some((line, row, copies)));
                }
                Some((line, Entry::Message(record))) => {
                    self.line = line;
                    self.unpack(reader, format, &record)?;
                    self.without_event += u64::from(self.waiting.is_empty());
                }
            }
        }
    }

    fn unpack(
        &mut self,
        reader: &mut Reader,
        format: EventFormat,
        record: &Record,
    ) -> Result<(), FileError> {
        let Some(message) = record.message() else {
            return Ok(());
        };
        let (decoder, line, mut ignored) = (reader.decoder, self.line, Vec::new());
        let ignore = &mut |name: &str| ignored.push(name.to_owned());
        let picked = decoder.pick(format, &message, ignore, &mut |picked| {
            let mut draft = reader.draft(line);
            picked.values(|column, raw| match raw {
                Some(raw) => draft.put(column, raw),
                None => draft.flag(column),
            });
            self.waiting.push_back(draft.finish(None).map(|mut row| {
                picked.complete(&mut row.event);
                // The record may have supplied what its value lacks.
                let Event { asset, time, .. } = &row.event;
                for (id, is_known) in [(ASSET, asset.is_some()), (TIME, time.is_some())] {
                    if is_known {
                        reader.tally.see(&decoder.columns()[id]);
                    }
                }
                row
            }));
        });
        ignored.iter().for_each(|name| reader.tally.ignore(name));
        picked.map_err(|error| match error {
            MessageError::Rejected(error) => FileError::Record { line, error },
            outage => FileError::Registry(outage),
        })
    }
}

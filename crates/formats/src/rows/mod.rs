//! Streaming a file's rows.

mod draft;
mod messages;
mod object;
mod tally;

use std::io::Read;

use precedent_core::{FieldKind, Kind, Row, Schema};

use self::draft::Reader;
use self::messages::{Entries, Messages};
pub(crate) use self::object::is_case;
use self::object::{Copies, REPEATS};
pub(crate) use self::tally::Count;
use self::tally::Tally;
use crate::decoder::{Column, Role};
use crate::error::counted;
use crate::source::Source;
use crate::table::Table;
use crate::{Decoder, EventFormat, FileError, Format, RECORD_BYTES, Raw};

/// A record's value grows when it is quoted, or written in base64.
const RECORD_LINE_BYTES: usize = 2 * RECORD_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// One row for each record, without a solution or an outcome.
    Problems,
    /// The solution columns must be there.
    Cases,
}

enum Records<'a> {
    /// With what each of the table's columns holds.
    Table(Box<Table<'a>>, Vec<Option<&'a Column>>),
    Messages(Messages<'a>),
}

/// A file's rows, each with its line. It ends after an error that is not [`FileError::is_row`].
///
/// Some faults only show in the file as a whole, so the last item may be an error.
pub struct Rows<'a> {
    records: Records<'a>,
    reader: Reader<'a>,
    /// A record that stands for several rows: its line, and how many have been given out.
    repeating: Option<(u64, Row, Copies, u64)>,
    repeats: u64,
    finished: bool,
}

/// Starts to read a table or JSON. Without a format, a leading `{` or `[` means JSON.
pub fn read_rows<'a>(
    decoder: &'a Decoder,
    source: impl Read + 'a,
    format: Option<Format>,
    want: Want,
) -> Result<Rows<'a>, FileError> {
    let opened = open(decoder, source, format, want)?;
    let mut reader = Reader {
        decoder,
        notation: decoder.notation.clone(),
        want,
        strict: matches!(opened, Opened::Table(_)) || want == Want::Cases,
        tally: Tally::new(decoder, want),
    };
    let records = match opened {
        Opened::Table(source) => open_table(source, &mut reader)?,
        Opened::Entries(entries) => Records::Messages(Messages::new(entries)),
    };
    Ok(Rows {
        records,
        reader,
        repeating: None,
        repeats: 0,
        finished: false,
    })
}

enum Opened<'a> {
    Table(Source<'a>),
    Entries(Entries<'a>),
}

fn open<'a>(
    decoder: &Decoder,
    bytes: impl Read + 'a,
    format: Option<Format>,
    want: Want,
) -> Result<Opened<'a>, FileError> {
    // No first byte tells these formats from a table.
    let configured = Some(decoder.format()).filter(|of| want == Want::Problems && !of.is_json());
    let format = format.or(configured.map(Format::Events));
    if let Some(Format::Events(format)) = format
        && format.is_binary()
    {
        return Entries::binary(bytes, format).map(Opened::Entries);
    }
    let is_known = |name: &str| decoder.knows(name);
    let (source, format) = Source::open(bytes, format, decoder.sheet.as_deref(), is_known)?;
    let format = match format {
        Format::Csv => return Ok(Opened::Table(source)),
        Format::Json => (want == Want::Problems).then(|| decoder.format()),
        Format::Events(format) => Some(format),
    };
    let is_plain = format == Some(EventFormat::Json) && decoder.mapping.is_plain;
    let entries = Entries::lines(source, json_limit(decoder.schema()), format, is_plain);
    Ok(Opened::Entries(entries))
}

/// An exported case may be as much larger than an event as its window needs.
fn json_limit(schema: &Schema) -> usize {
    let values = schema
        .attributes()
        .iter()
        .map(|known| known.name.as_str().len() + 32);
    RECORD_BYTES
        + schema
            .window
            .map_or(0, |window| window.readings * (64 + values.sum::<usize>()))
}

fn open_table<'a>(source: Source<'a>, reader: &mut Reader<'a>) -> Result<Records<'a>, FileError> {
    let decoder = reader.decoder;
    let mut table = Table::open(source, |name| decoder.knows(name))?;
    let columns: Vec<_> = table
        .names
        .iter()
        .map(|name| decoder.column(name.as_str()))
        .collect();

    let schema = decoder.schema();
    let (mut numbers, mut time) = (Vec::new(), None);
    let mut taken = vec![false; decoder.columns().len()];
    for (index, column) in columns.iter().enumerate() {
        let Some(column) = column else { continue };
        if std::mem::replace(&mut taken[column.id], true) {
            return Err(FileError::DuplicateColumn {
                line: table.header_line,
                name: column.name.to_string(),
            });
        }
        reader.tally.see(column);
        match (column.attribute, column.role) {
            (_, Some(Role::Time)) => time = Some(index),
            (Some(at), _) if schema.attributes()[at].kind == Kind::Number => numbers.push(index),
            (_, Some(Role::Field(at))) if schema.fields()[at].kind == FieldKind::Number => {
                numbers.push(index)
            }
            _ if column.step.is_some() => numbers.push(index),
            _ => {}
        }
    }
    reader.notation = table.survey(&decoder.notation, &numbers, time)?;
    for (index, name) in table.names.iter().enumerate() {
        if columns[index].is_none() && !table.time_columns().contains(&index) {
            reader.tally.ignore(name.as_str());
        }
    }
    reader.tally.require_attribute()?;
    reader.tally.require_fields(|_| true)?;
    Ok(Records::Table(Box::new(table), columns))
}

impl Rows<'_> {
    /// What was skipped, ignored, absent or unreadable in the rows read so far.
    pub fn notes(&self) -> Vec<String> {
        let skipped = match &self.records {
            Records::Table(table, _) => table.notes.clone(),
            Records::Messages(messages) => {
                Vec::from_iter((messages.without_event > 0).then(|| {
                    format!(
                        "{} held no event",
                        counted(messages.without_event, "message")
                    )
                }))
            }
        };
        [skipped, self.reader.tally.notes()].concat()
    }

    fn read(&mut self) -> Result<Option<(u64, Row)>, FileError> {
        loop {
            if let Some((line, row, copies, given)) = &mut self.repeating
                && *given < copies.len()
            {
                let mut row = row.clone();
                copies.mark(&mut row, *given);
                *given += 1;
                return Ok(Some((*line, row)));
            }
            let Some((line, mut row, copies)) = self.record()? else {
                return self.reader.tally.finish().map(|()| None);
            };
            if self.reader.want == Want::Problems {
                return Ok(Some((line, row)));
            }
            if copies.len() == 1 {
                copies.mark(&mut row, 0);
                return Ok(Some((line, row)));
            }
            self.repeats += copies.len().saturating_sub(1);
            if self.repeats > REPEATS {
                return Err(FileError::TooMany {
                    what: "repeats in the cases' counts",
                    limit: REPEATS as usize,
                });
            }
            self.repeating = Some((line, row, copies, 0));
        }
    }

    fn record(&mut self) -> Result<Option<(u64, Row, Copies)>, FileError> {
        match &mut self.records {
            Records::Messages(messages) => messages.read(&mut self.reader),
            Records::Table(table, columns) => {
                let Some(record) = table.read()? else {
                    return Ok(None);
                };
                let time = table.time_of(&record);
                let mut draft = self.reader.draft(record.line);
                for (column, cell) in columns.iter().zip(record.cells()) {
                    let Some(column) = column else { continue };
                    let time = time.as_deref().filter(|_| column.role == Some(Role::Time));
                    draft.put(column, Raw::Text(time.unwrap_or(cell)));
                }
                let (row, copies) = match &table.case_columns {
                    Some(own) => object::finish_case(draft, record.line, &own.to_json(&record))?,
                    None => (draft.finish(None)?, Copies::ONE),
                };
                Ok(Some((record.line, row, copies)))
            }
        }
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<(u64, Row), FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let next = self.read().transpose();
        self.finished = match &next {
            Some(item) => item.as_ref().is_err_and(|error| !error.is_row()),
            None => true,
        };
        next
    }
}

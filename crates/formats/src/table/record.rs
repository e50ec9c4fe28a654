//! Splitting delimited text into records.
//!
//! This drives `csv_core` a field at a time, where `csv` would do, so as to bound a record's size,
//! allow spaces before a quote, notice a quote left open, and number lines however they end.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::source::{Source, is_line_end};
use crate::{FileError, RECORD_BYTES};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The trimmed cell, which is empty beyond the record's end.
    pub fn cell(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else {
            return "";
        };
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.ends[before] + 1);
        self.text[start..end].trim()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|index| self.cell(index))
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// The number of cells, without the empty ones at the end.
    pub fn width(&self) -> usize {
        self.cells()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }

    pub(super) fn unguarded(&self) -> Self {
        let (mut text, mut ends) = (String::new(), Vec::new());
        for cell in self.cells() {
            text.extend(super::export::unguard(cell));
            ends.push(text.len());
            text.push(',');
        }
        Self {
            text,
            ends,
            ..*self
        }
    }

    /// Roughly the memory that the record takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(&*self.ends)
    }
}

pub struct Records<'a> {
    source: Source<'a>,
    parser: Reader,
    buffer: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Records<'a> {
    pub fn new(source: Source<'a>, delimiter: u8) -> Self {
        Self {
            source,
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            buffer: vec![0; RECORD_BYTES + 1],
            ends: Vec::new(),
        }
    }

    /// The next record that is not blank.
    pub fn read(&mut self) -> Result<Option<Record>, FileError> {
        while self
            .source
            .skip(|byte| byte == b' ' || is_line_end(byte))?
            .is_some()
        {
            let record = self.record()?;
            if record.width() > 0 {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    fn record(&mut self) -> Result<Record, FileError> {
        let line = self.source.line();
        let mut length = 0;
        self.ends.clear();
        loop {
            let last = self.field(line, &mut length)?;
            self.ends.push(length);
            if last {
                break;
            }
            // A byte between cells keeps two halves of a character from passing for a whole one.
            self.buffer[length] = b',';
            length += 1;
        }
        let text =
            str::from_utf8(&self.buffer[..length]).map_err(|_| FileError::Encoding { line })?;
        Ok(Record {
            line,
            text: text.to_owned(),
            ends: self.ends.clone(),
        })
    }

    /// Appends one field to the buffer, and says whether it ends the record.
    fn field(&mut self, line: u64, length: &mut usize) -> Result<bool, FileError> {
        let quoted = self.source.skip(|byte| byte == b' ')? == Some(b'"');
        let (start, mut quotes) = (*length, 0);
        loop {
            let input = self.source.fill()?;
            let at_end = input.is_empty();
            let (result, read, written) =
                self.parser.read_field(input, &mut self.buffer[*length..]);
            if quoted {
                quotes += input[..read].iter().filter(|&&byte| byte == b'"').count();
            }
            self.source.consume(read);
            *length += written;
            let ended = matches!(result, ReadFieldResult::Field { .. });
            match result {
                _ if *length > RECORD_BYTES => {
                    return Err(FileError::TooLarge {
                        line,
                        limit: RECORD_BYTES,
                    });
                }
                // A stray quote swallows rows up to the end of the file, or the next quote.
                _ if quotes % 2 == 1
                    && (at_end
                        || ended
                            && self.buffer[start..*length].iter().any(|&b| is_line_end(b))) =>
                {
                    return Err(FileError::Unclosed {
                        line,
                        what: "quote",
                    });
                }
                ReadFieldResult::Field { record_end } => return Ok(record_end),
                ReadFieldResult::End => return Ok(true),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        }
    }
}

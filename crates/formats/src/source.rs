//! A file or a pipe as UTF-8 bytes with line numbers.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::table::{parquet, workbook};
use crate::{EventFormat, FileError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A table: cells parted by commas, semicolons, tabs or bars, an xlsx workbook, or Parquet.
    Csv,
    /// JSON Lines, an array of objects, or pretty-printed objects. Cases are flat objects, and
    /// problems are written as the configured feed writes them.
    Json,
    /// Messages: one a line, or a single one if the format is binary.
    Events(EventFormat),
}

impl FromStr for Format {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "csv" | "tsv" | "xlsx" | "parquet" => Ok(Self::Csv),
            "jsonl" | "ndjson" => Ok(Self::Json),
            name => name.parse().map(Self::Events),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Csv => f.write_str("csv"),
            Self::Json => f.write_str("jsonl"),
            Self::Events(format) => format.fmt(f),
        }
    }
}

impl Format {
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "txt" => Some(Self::Csv),
            "json" => Some(Self::Json),
            extension => extension.parse().ok(),
        }
    }

    /// What `--format` accepts.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let files = ["csv", "tsv", "xlsx", "parquet", "jsonl"];
        files.into_iter().chain(EventFormat::NAMES.iter().copied())
    }
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(crate) struct Source<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    line: u64,
    after_return: bool,
    /// The text was made from a workbook or Parquet.
    pub is_grid: bool,
    pub note: Option<String>,
}

impl<'a> Source<'a> {
    /// Opens a source that is not blank, and tells its format from its first byte if need be.
    ///
    /// Of a workbook it reads `sheet`, or else the sheet with the column names that are wanted.
    pub fn open(
        mut bytes: impl Read + 'a,
        format: Option<Format>,
        sheet: Option<&str>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(Self, Format), FileError> {
        let mut start = Vec::new();
        bytes
            .by_ref()
            .take(workbook::SIGNATURE.len() as u64)
            .read_to_end(&mut start)?;
        // A live pipe may have no more to give yet.
        if parquet::SIGNATURE.starts_with(&start) {
            let rest = parquet::SIGNATURE.len() - start.len();
            bytes.by_ref().take(rest as u64).read_to_end(&mut start)?;
        }
        let (is_workbook, is_parquet) = (start == workbook::SIGNATURE, start == parquet::SIGNATURE);
        let bytes = Cursor::new(start).chain(bytes);
        if is_parquet {
            let source = Self {
                is_grid: true,
                ..Self::new(parquet::read(bytes)?)
            };
            return Ok((source, Format::Csv));
        }
        if is_workbook {
            let sheet = workbook::read(bytes, sheet, is_wanted)?;
            let source = Self {
                is_grid: true,
                note: sheet.note,
                ..Self::new(Cursor::new(sheet.text))
            };
            return Ok((source, Format::Csv));
        }
        let mut decoding = DecodeReaderBytesBuilder::new();
        let mut source = Self::new(decoding.utf8_passthru(true).strip_bom(true).build(bytes));
        loop {
            // Blanks before text are left in place: a tab may stand for an unnamed column.
            let bytes = source.fill()?;
            let (first, count) = (bytes.trim_ascii_start().first(), bytes.len());
            match first {
                Some(b'{' | b'[') => return Ok((source, format.unwrap_or(Format::Json))),
                Some(_) => return Ok((source, format.unwrap_or(Format::Csv))),
                None if count == 0 => return Err(FileError::Empty),
                None => source.consume(count),
            }
        }
    }

    pub fn new(text: impl Read + 'a) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 16, Box::new(text)),
            line: 1,
            after_return: false,
            is_grid: false,
            note: None,
        }
    }

    /// The line of the next byte.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The next bytes, or none at the end.
    pub fn fill(&mut self) -> io::Result<&[u8]> {
        while let Err(error) = self.reader.fill_buf() {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(self.reader.buffer())
    }

    pub fn consume(&mut self, count: usize) {
        for &byte in &self.reader.buffer()[..count] {
            self.line += u64::from(byte == b'\r' || byte == b'\n' && !self.after_return);
            self.after_return = byte == b'\r';
        }
        self.reader.consume(count);
    }

    /// Consumes bytes while they are `unwanted`, and shows the next.
    pub fn skip(&mut self, unwanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            match self.fill()?.first() {
                Some(&byte) if unwanted(byte) => self.consume(1),
                next => return Ok(next.copied()),
            }
        }
    }

    /// Copies at least the next `lines`, as far as `limit` bytes, and leaves them to be read.
    pub fn preview(mut self, lines: u64, limit: usize) -> io::Result<(Vec<u8>, Self)> {
        let (line, after_return) = (self.line, self.after_return);
        let mut head = Vec::new();
        while self.line < line + lines && head.len() < limit {
            let bytes = self.fill()?;
            let count = bytes.len();
            if count == 0 {
                break;
            }
            head.extend_from_slice(bytes);
            self.consume(count);
        }
        let whole = Self::new(Cursor::new(head.clone()).chain(self.reader));
        Ok((
            head,
            Self {
                line,
                after_return,
                ..whole
            },
        ))
    }
}

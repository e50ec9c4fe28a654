//! Delimited tables as people save them.

pub mod export;
mod grid;
mod header;
pub mod parquet;
mod record;
mod survey;
pub mod workbook;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use precedent_core::Label;

use self::export::CaseColumns;
pub use self::record::Record;
use self::record::Records;
use crate::error::counted;
use crate::scalar::number::is_numeral;
use crate::scalar::text::{self, is_any};
use crate::source::Source;
use crate::{FileError, RECORD_BYTES, Raw};

#[derive(Clone, Copy)]
enum TimeColumn {
    Whole(usize),
    /// This column has the date, and the next has the time of day.
    Pair(usize),
}

pub struct Table<'a> {
    records: Records<'a>,
    delimiter: u8,
    /// The cells come from a workbook or Parquet, so a short or long row has none out of place.
    is_grid: bool,
    pub header_line: u64,
    pub names: Vec<Label>,
    /// Set if `export` wrote the table. These columns then have no names.
    pub case_columns: Option<CaseColumns>,
    /// Records that were read early, to learn about the table.
    ahead: VecDeque<Record>,
    time: Option<TimeColumn>,
    /// What was skipped.
    pub notes: Vec<String>,
}

impl<'a> Table<'a> {
    /// Reads as far as the header, which is known by the names that are wanted.
    pub fn open(
        mut source: Source<'a>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, FileError> {
        let (is_grid, note) = (source.is_grid, source.note.take());
        let (head, source) = source.preview(header::PREAMBLE as u64 + 1, 2 * RECORD_BYTES)?;
        let layout = header::find(&head, is_grid.then_some(b','), is_wanted);
        let mut records = Records::new(source, layout.delimiter);
        for _ in 0..layout.preamble {
            records.read()?;
        }
        let header = records.read()?.ok_or(FileError::Empty)?;
        let case_columns = CaseColumns::find(&header);
        let name = |(index, cell)| match &case_columns {
            Some(columns) if columns.has(index) => Label::new(""),
            Some(_) => text::name(&String::from_iter(export::unguard(cell))),
            None => text::name(cell),
        };
        let mut table = Self {
            records,
            delimiter: layout.delimiter,
            is_grid,
            header_line: header.line,
            names: header
                .cells()
                .take(header.width())
                .enumerate()
                .map(name)
                .collect(),
            case_columns,
            ahead: VecDeque::new(),
            time: None,
            notes: Vec::from_iter(note),
        };
        if layout.preamble > 0 {
            let rows = counted(layout.preamble as u64, "row");
            table.notes.push(format!(
                "skipped {rows} above the header on line {}",
                header.line
            ));
        }
        table.skip_units()?;
        Ok(table)
    }

    /// The next row of data.
    pub fn read(&mut self) -> Result<Option<Record>, FileError> {
        self.look_ahead(1)?;
        let Some(record) = self.ahead.pop_front() else {
            return Ok(None);
        };
        if is_total(&record) {
            self.look_ahead(1)?;
            if self.ahead.is_empty() {
                self.notes
                    .push(format!("skipped the totals on line {}", record.line));
                return Ok(None);
            }
        }
        if !self.fits(&record) {
            return Err(FileError::Width {
                line: record.line,
                found: record.len(),
                expected: self.names.len(),
            });
        }
        Ok(Some(match self.case_columns {
            Some(_) => record.unguarded(),
            None => record,
        }))
    }

    /// The columns that the time is read from, once [`survey`](Self::survey) was given one.
    pub fn time_columns(&self) -> Range<usize> {
        match self.time {
            None => 0..0,
            Some(TimeColumn::Whole(index)) => index..index + 1,
            Some(TimeColumn::Pair(date)) => date..self.names.len().min(date + 2),
        }
    }

    pub fn time_of<'r>(&self, record: &'r Record) -> Option<Cow<'r, str>> {
        Some(match self.time? {
            TimeColumn::Whole(index) => record.cell(index).into(),
            TimeColumn::Pair(date) => {
                format!("{} {}", record.cell(date), record.cell(date + 1)).into()
            }
        })
    }

    pub fn headings(&self) -> Vec<String> {
        self.names.iter().map(Label::to_string).collect()
    }

    /// A row with too few or too many cells may have any of them in the wrong column.
    fn fits(&self, record: &Record) -> bool {
        self.is_grid || (record.width()..=record.len()).contains(&self.names.len())
    }

    fn look_ahead(&mut self, rows: usize) -> Result<(), FileError> {
        while self.ahead.len() < rows {
            let Some(record) = self.records.read()? else {
                break;
            };
            // Files that were joined end to end repeat their header.
            let is_header = (self.names.iter().zip(record.cells()))
                .all(|(name, cell)| *name == text::name(cell));
            let is_comment =
                record.len() == 1 && self.names.len() > 1 && record.cell(0).starts_with('#');
            if !(is_comment
                || is_header && self.names.len() > 1 && record.width() == self.names.len())
            {
                self.ahead.push_back(record);
            }
        }
        Ok(())
    }

    /// A row of units has words above the numbers, and nothing that its columns go on to hold.
    fn skip_units(&mut self) -> Result<(), FileError> {
        self.look_ahead(20)?;
        let Some(first) = self.ahead.front() else {
            return Ok(());
        };
        let mut units = 0;
        for (index, cell) in first.cells().enumerate() {
            if Raw::Text(cell).is_placeholder() {
                continue;
            }
            let recurs = self.ahead.iter().skip(1).any(|row| row.cell(index) == cell);
            if recurs || cell.starts_with(|c: char| c.is_ascii_digit()) || is_numeral(cell) {
                return Ok(());
            }
            units += usize::from(self.mostly(index, 1, is_numeral));
        }
        let words = first
            .cells()
            .filter(|cell| !Raw::Text(cell).is_placeholder())
            .count();
        let dashes = first.filled().all(|cell| cell == "-");
        if units > 1 || units == 1 && words == 1 || dashes {
            self.notes
                .push(format!("skipped the units on line {}", first.line));
            self.ahead.pop_front();
        }
        Ok(())
    }
}

/// A word such as `Total`, followed by nothing but numbers.
fn is_total(record: &Record) -> bool {
    let mut cells = record.filled();
    let words = ["total", "totals", "grand total", "sum"];
    cells
        .next()
        .is_some_and(|first| is_any(first.trim_end_matches(':'), &words))
        && cells.all(is_numeral)
}

//! Settling `1,234` and `03/04/2026` by the values around them that have only one reading.

use jiff::tz::TimeZone;

use super::{Record, Table, TimeColumn};
use crate::scalar::{Notation, number, time};
use crate::{BadValue, DateOrder, DecimalMark, FileError, NumericTime, Raw, Unreadable};

/// The rows that are always looked at.
const SAMPLE_ROWS: usize = 200;
/// How far to look while a doubt remains. A logger can write for twelve days before a 13th.
const LOOKAHEAD_BYTES: usize = 256 << 20;

impl Table<'_> {
    /// Reads ahead to learn what `declared` leaves open about the given columns.
    pub fn survey(
        &mut self,
        declared: &Notation,
        numbers: &[usize],
        time: Option<usize>,
    ) -> Result<Notation, FileError> {
        self.look_ahead(SAMPLE_ROWS)?;
        let mut notation = declared.clone();
        // Semicolons are what spreadsheets use where the comma is the decimal mark.
        notation.doubt_point = self.delimiter == b';';
        if let Some(index) = time {
            self.time = Some(self.time_column(index));
            self.read_time_heading(&mut notation);
            if notation.numeric_time.is_none() {
                notation.numeric_time = self.numeric_time(index)?;
            }
        }

        let (mut marks, mut orders) = (Votes::default(), Votes::default());
        let mut seen = 0;
        let mut size = 0;
        while seen < SAMPLE_ROWS || (marks.is_open() || orders.is_open()) && size < LOOKAHEAD_BYTES
        {
            self.look_ahead(seen + 1)?;
            let Some(record) = self.ahead.get(seen) else {
                break;
            };
            (seen, size) = (seen + 1, size + record.size());
            if !self.fits(record) {
                continue;
            }
            if notation.decimal_mark.is_none() {
                let cells = numbers.iter().map(|&index| record.cell(index));
                for cell in cells.filter(|cell| cell.contains(['.', ','])) {
                    let needed = notation.number(Raw::Text(cell)) == Err(Unreadable::DecimalMark);
                    marks.add(number::mark_shown(cell), needed);
                }
            }
            if let Some(text) = self
                .time_of(record)
                .filter(|_| notation.date_order.is_none())
            {
                // Even 10/10/19 calls for evidence, as 10/11/19 is likely to follow.
                let needed = time::has_order(&text);
                orders.add(time::order_shown(&text), needed);
            }
        }
        notation.doubt_point |= marks.count(DecimalMark::Comma) > 0;
        notation.decimal_mark = notation.decimal_mark.or(marks.winner());
        notation.date_order = notation.date_order.or(orders.winner());
        Ok(notation)
    }

    /// Whether the column has values in the sample, and nine in ten of them pass the test.
    pub(super) fn mostly(&self, index: usize, skip: usize, test: impl Fn(&str) -> bool) -> bool {
        let values = self.sample(index).skip(skip).map(|(_, cell)| test(cell));
        let (passed, all) = values.fold((0, 0), |(passed, all), ok| {
            (passed + u32::from(ok), all + 1)
        });
        passed > 0 && 10 * passed >= 9 * all
    }

    fn sample(&self, index: usize) -> impl Iterator<Item = (&Record, &str)> {
        let cells = self
            .ahead
            .iter()
            .take(SAMPLE_ROWS)
            .map(move |row| (row, row.cell(index)));
        cells.filter(|(_, cell)| !Raw::Text(cell).is_placeholder())
    }

    /// Loggers often put the date in one column and the time of day in the next.
    fn time_column(&self, index: usize) -> TimeColumn {
        let is_pair = |&date: &usize| {
            self.mostly(date, 0, time::is_date) && self.mostly(date + 1, 0, time::is_clock)
        };
        let pair = [Some(index), index.checked_sub(1)]
            .into_iter()
            .flatten()
            .find(is_pair);
        pair.map_or(TimeColumn::Whole(index), TimeColumn::Pair)
    }

    /// Takes what headings such as `Date (MM/DD/YYYY)` and `Time, GMT+01:00` say.
    fn read_time_heading(&self, notation: &mut Notation) {
        for index in self.time_columns() {
            let heading = self.names[index].as_str().to_uppercase();
            let letters = heading.replace(['/', '.', '-'], "");
            let orders = [
                ("DDMMYY", DateOrder::DayFirst),
                ("MMDDYY", DateOrder::MonthFirst),
            ];
            let order = orders.iter().find(|(pattern, _)| letters.contains(pattern));
            // The file knows itself better than a setting made for all files does.
            notation.date_order = order.map(|&(_, order)| order).or(notation.date_order);
            let zone = heading.find("GMT").or(heading.find("UTC"));
            if let Some(offset) =
                zone.and_then(|at| time::offset(heading[at..].trim_end_matches([')', ']'])))
            {
                notation.time_zone = Some(TimeZone::fixed(offset));
            }
        }
    }

    fn numeric_time(&self, index: usize) -> Result<Option<NumericTime>, FileError> {
        let is_day_number = |cell: &str| {
            let number = Notation::default().number(Raw::Text(cell));
            matches!(number, Ok(Some(days)) if time::SPREADSHEET_DAYS.contains(&days))
        };
        match self.sample(index).next() {
            Some((record, cell)) if self.mostly(index, 0, is_day_number) => {
                let name = self.names[index].as_str();
                let first = BadValue::new(record.line, name, cell, Unreadable::NumericTime);
                Err(FileError::Ambiguous(first))
            }
            _ => {
                let digits = self.mostly(index, 0, |cell| time::digits(cell).is_some());
                Ok(digits.then_some(NumericTime::Digits))
            }
        }
    }
}

/// The evidence for each of two conventions.
struct Votes<T> {
    counts: Vec<(T, u64)>,
    /// Some value cannot be read until there is a winner.
    needed: bool,
}

impl<T> Default for Votes<T> {
    fn default() -> Self {
        Self {
            counts: Vec::new(),
            needed: false,
        }
    }
}

impl<T: Copy + PartialEq> Votes<T> {
    fn add(&mut self, vote: Option<T>, needed: bool) {
        self.needed |= needed;
        let Some(vote) = vote else { return };
        match self.counts.iter_mut().find(|(choice, _)| *choice == vote) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((vote, 1)),
        }
    }

    fn count(&self, wanted: T) -> u64 {
        let found = self.counts.iter().find(|(choice, _)| *choice == wanted);
        found.map_or(0, |&(_, count)| count)
    }

    /// A slip of the hand does not unsettle a file, but a real mixture does.
    fn winner(&self) -> Option<T> {
        let all: u64 = self.counts.iter().map(|(_, count)| count).sum();
        let clear = self.counts.iter().find(|(_, count)| 20 * count >= 19 * all);
        clear.map(|&(choice, _)| choice)
    }

    fn is_open(&self) -> bool {
        self.needed && self.counts.is_empty()
    }
}

//! One row while its values are being read.

use std::sync::Arc;

use precedent_core::{Event, Outcome, Row, Solution};

use super::tally::Tally;
use crate::decoder::{Column, Role};
use crate::scalar::{self, Notation};
use crate::{BadValue, Decoder, EventBuilder, FileError, Raw, Unreadable, Want};

/// What stays the same from row to row.
pub struct Reader<'a> {
    pub decoder: &'a Decoder,
    pub notation: Notation,
    pub want: Want,
    /// An ambiguous value stops the file. Otherwise it is a gap, as it is on Kafka.
    pub strict: bool,
    pub tally: Tally<'a>,
}

impl<'a> Reader<'a> {
    pub fn draft(&mut self, line: u64) -> Draft<'_, 'a> {
        Draft {
            decoder: self.decoder,
            notation: &self.notation,
            want: self.want,
            strict: self.strict,
            event: EventBuilder::new(self.decoder, &self.notation),
            tally: &mut self.tally,
            line,
            solution: Solution::default(),
            outcome: None,
            why: None,
            error: None,
        }
    }
}

pub struct Draft<'r, 'a> {
    pub decoder: &'r Decoder,
    notation: &'r Notation,
    want: Want,
    strict: bool,
    event: EventBuilder<'r>,
    pub tally: &'r mut Tally<'a>,
    line: u64,
    solution: Solution,
    outcome: Option<Outcome>,
    pub why: Option<Arc<str>>,
    error: Option<FileError>,
}

impl<'r> Draft<'r, '_> {
    /// A bad attribute is a gap, but a bad solution or outcome would teach something false.
    pub fn put(&mut self, column: &'r Column, raw: Raw) {
        let mut read = self.event.put(column, raw);
        let mut spoils_row = false;
        if self.want == Want::Cases
            && let Some(lesson) = self.put_lesson(column, raw)
        {
            spoils_row = !column.assumed && lesson.is_err_and(|why| why != Unreadable::NotFinite);
            read = lesson;
        }
        let count = self.tally.see(column);
        match read {
            Ok(present) => count.read += u64::from(present),
            Err(why) => {
                let describe = || BadValue::new(self.line, column.name.as_str(), raw, why);
                count.fail(why, describe);
                if why.is_ambiguous() && self.strict {
                    self.error = Some(FileError::Ambiguous(describe()));
                } else if spoils_row && self.error.is_none() {
                    self.error = Some(FileError::Value(describe()));
                }
            }
        }
    }

    pub fn flag(&mut self, column: &'r Column) {
        self.event.flag(column);
        self.tally.see(column);
    }

    fn put_lesson(&mut self, column: &Column, raw: Raw) -> Option<Result<bool, Unreadable>> {
        let present = match column.role? {
            Role::Asset | Role::Time => return None,
            Role::Outcome => scalar::outcome(raw).map(|outcome| {
                self.outcome = outcome;
                outcome.is_some()
            }),
            Role::Field(index) => {
                let field = &self.decoder.schema().fields()[index];
                let value = self.notation.field(field, raw);
                value.map(|value| value.map(|value| self.solution.set(field, value)).is_some())
            }
        };
        Some(present)
    }

    pub fn finish(self, earlier: Option<Vec<Event>>) -> Result<Row, FileError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut event = self.event.finish();
        if let Some(earlier) = earlier {
            self.decoder.attach_window(&mut event, earlier);
        }
        Ok(Row {
            outcome: self.outcome,
            why: self.why,
            ..Row::new(event, self.solution)
        })
    }
}

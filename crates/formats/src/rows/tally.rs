//! What a file's columns held, for the notes and for the checks at its end.

use std::collections::BTreeSet;

use crate::decoder::{Column, Role};
use crate::error::{counted, excerpt, list};
use crate::{BadValue, Decoder, FileError, Unreadable, Want};

/// How many names of ignored columns are remembered.
const IGNORED: usize = 1_000;

/// The values of one column.
#[derive(Clone, Default)]
pub struct Count {
    /// The file has the column, if only with missing values.
    pub seen: bool,
    pub read: u64,
    sensor_faults: u64,
    unreadable: u64,
    first: Option<BadValue>,
}

impl Count {
    pub fn fail(&mut self, why: Unreadable, describe: impl FnOnce() -> BadValue) {
        let is_first_unreadable = !why.is_sensor_fault() && self.unreadable == 0;
        if self.first.is_none() || is_first_unreadable {
            self.first = Some(describe());
        }
        match why.is_sensor_fault() {
            true => self.sensor_faults += 1,
            false => self.unreadable += 1,
        }
    }

    /// NaN is how sensors say "no reading", and two bad values are too few to judge a column by.
    pub fn check(&self) -> Result<(), FileError> {
        match &self.first {
            Some(first) if self.unreadable > self.read.max(2) => Err(FileError::MostlyUnreadable {
                unreadable: self.unreadable,
                values: self.unreadable + self.read,
                first: first.clone(),
            }),
            _ => Ok(()),
        }
    }

    fn note(&self) -> Option<String> {
        let first = self.first.as_ref()?;
        let values = counted(self.unreadable + self.sensor_faults, "value");
        Some(format!(
            "{values} of `{}` could not be {}, as at {first}",
            first.column,
            match first.why {
                Unreadable::Sentinel | Unreadable::OutOfRange | Unreadable::BadQuality => "used",
                _ => "read",
            }
        ))
    }
}

pub struct Tally<'a> {
    decoder: &'a Decoder,
    want: Want,
    counts: Vec<Count>,
    ignored: BTreeSet<String>,
}

impl<'a> Tally<'a> {
    pub fn new(decoder: &'a Decoder, want: Want) -> Self {
        Self {
            decoder,
            want,
            counts: vec![Count::default(); decoder.columns().len()],
            ignored: BTreeSet::new(),
        }
    }

    pub fn see(&mut self, column: &Column) -> &mut Count {
        if let Some(step) = column.step {
            self.counts[step.list].seen = true;
        }
        let count = &mut self.counts[column.id];
        count.seen = true;
        count
    }

    pub fn ignore(&mut self, name: &str) {
        if self.ignored.len() < IGNORED && !name.is_empty() && !self.ignored.contains(name) {
            self.ignored.insert(excerpt(name));
        }
    }

    fn names(&self, seen: bool, test: impl Fn(&Column) -> bool) -> Vec<String> {
        let columns = self.decoder.columns().iter();
        let chosen = columns.filter(|column| self.counts[column.id].seen == seen && test(column));
        chosen.map(|column| column.name.to_string()).collect()
    }

    fn found(&self) -> Vec<String> {
        let mut found = self.names(true, |_| true);
        found.extend(self.ignored.iter().cloned());
        found
    }

    pub fn require_attribute(&self) -> Result<(), FileError> {
        let is_attribute = |column: &Column| column.attribute.is_some();
        if self.names(true, is_attribute).is_empty() {
            return Err(FileError::NoAttributeColumn {
                expected: self.names(false, is_attribute),
                found: self.found(),
            });
        }
        Ok(())
    }

    /// Fails if cases are wanted and a solution field that `is_needed` has no column.
    pub fn require_fields(&self, is_needed: impl Fn(&Column) -> bool) -> Result<(), FileError> {
        let is_field = |column: &Column| matches!(column.role, Some(Role::Field(_)));
        // Plans are made here, so no history has them.
        let plan = self.decoder.schema().plan_field();
        let is_recorded = |column: &Column| is_field(column) && plan != Some(&column.name);
        let absent = self.names(false, |column| is_recorded(column) && is_needed(column));
        match absent
            .into_iter()
            .next()
            .filter(|_| self.want == Want::Cases)
        {
            Some(name) => Err(FileError::MissingColumn {
                name,
                found: self.found(),
            }),
            None => Ok(()),
        }
    }

    /// The checks that need the whole file.
    pub fn finish(&self) -> Result<(), FileError> {
        if self.want == Want::Cases && !self.found().is_empty() {
            let diagnosis = &self.decoder.schema().diagnosis().name;
            self.require_attribute()?;
            self.require_fields(|column| column.name == *diagnosis)?;
        }
        let declared = self
            .decoder
            .columns()
            .iter()
            .filter(|column| !column.assumed);
        declared
            .into_iter()
            .try_for_each(|column| self.counts[column.id].check())
    }

    pub fn notes(&self) -> Vec<String> {
        if self.found().is_empty() {
            return Vec::new();
        }
        let mut absent = self.names(false, |column| column.attribute.is_some());
        for role in [Role::Asset, Role::Time] {
            if self
                .names(true, |column| column.role == Some(role))
                .is_empty()
            {
                absent.extend(self.names(false, |c| {
                    c.role == Some(role) && !c.assumed && c.attribute.is_none()
                }));
            }
        }
        let ignored: Vec<_> = self.ignored.iter().collect();
        let mut notes = Vec::new();
        if !ignored.is_empty() {
            notes.push(format!(
                "ignored, as the configuration has no such name: {}",
                list(&ignored)
            ));
        }
        if !absent.is_empty() {
            notes.push(format!(
                "not in the file, so missing from every row: {}",
                list(&absent)
            ));
        }
        notes.extend(self.counts.iter().filter_map(Count::note));
        notes
    }
}

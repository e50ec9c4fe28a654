use precedent_core::{Event, Flaw, Gap, Label, Problem};

use super::steps::Gathered;
use super::{ASSET, Column, Decoder, Role, TIME};
use crate::scalar::{self, Notation, Unreadable};
use crate::{Raw, sensor};

/// An event under construction. Of two usable values for one name, the later counts.
#[derive(Debug)]
pub struct EventBuilder<'a> {
    decoder: &'a Decoder,
    notation: &'a Notation,
    event: Event,
    flaws: Vec<(&'a Label, Flaw)>,
    steps: Gathered,
}

impl<'a> EventBuilder<'a> {
    pub(crate) fn new(decoder: &'a Decoder, notation: &'a Notation) -> Self {
        Self {
            decoder,
            notation,
            event: Problem::new(&decoder.schema).into(),
            flaws: Vec::new(),
            steps: Gathered::default(),
        }
    }

    /// Returns false if `name` is not an attribute, the asset or the time.
    pub fn set(&mut self, name: &str, raw: Raw) -> bool {
        self.decoder.column(name).is_some_and(|column| {
            _ = self.put(column, raw);
            column.attribute.is_some() || matches!(column.role, Some(Role::Asset | Role::Time))
        })
    }

    /// Sets the asset, whatever the configuration calls it.
    pub fn set_asset(&mut self, raw: Raw) {
        _ = self.put(&self.decoder.columns[ASSET], raw);
    }

    /// Sets the time, whatever the configuration calls it.
    pub fn set_time(&mut self, raw: Raw) {
        _ = self.put(&self.decoder.columns[TIME], raw);
    }

    /// Returns whether there was a value. An error is also kept as a gap.
    #[inline]
    pub(crate) fn put(&mut self, column: &'a Column, raw: Raw) -> Result<bool, Unreadable> {
        if let (Some(slot), Raw::Number(number)) = (column.plain_number, raw)
            && number.is_finite()
        {
            self.event.problem.numbers_mut()[slot] = number;
            return Ok(true);
        }
        self.put_other(column, raw)
    }

    fn put_other(&mut self, column: &'a Column, raw: Raw) -> Result<bool, Unreadable> {
        let decoder = self.decoder;
        let stored = self.store(column, raw);
        let stored = stored.inspect_err(|&why| self.flaws.push((&column.name, why.into())));
        if column.flags.is_empty() || sensor::is_good(&decoder.good_quality, self.notation, raw) {
            return stored;
        }
        for &flagged in &column.flags {
            self.flag(&decoder.columns[flagged]);
        }
        Err(Unreadable::BadQuality)
    }

    /// Says that a reading is of bad quality, whether it comes before this or after.
    pub(crate) fn flag(&mut self, column: &'a Column) {
        if column.attribute.is_some() {
            self.flaws.push((&column.name, Flaw::BadQuality));
        }
    }

    fn store(&mut self, column: &Column, raw: Raw) -> Result<bool, Unreadable> {
        let mut present = false;
        if let Some(index) = column.attribute {
            let attribute = &self.decoder.schema.attributes()[index];
            if let Some(sensor) = &column.sensor {
                sensor.check(self.notation, raw)?;
            }
            if let Some(value) = self.notation.attribute(&attribute.kind, raw)? {
                if let (Some(length), Some(numbers)) = (attribute.length, value.as_numbers())
                    && numbers.len() != length
                {
                    return Err(Unreadable::Length(length));
                }
                self.event.problem.set(attribute, value);
                present = true;
            }
        } else if let Some(step) = column.step
            && let Some(number) = self.notation.number(raw)?
        {
            self.steps.put(step, number);
            present = true;
        }
        Ok(match column.role {
            Some(Role::Asset) => replace(&mut self.event.asset, scalar::asset(raw)?),
            Some(Role::Time) => replace(&mut self.event.time, self.notation.time(raw)?),
            _ => present,
        })
    }

    /// Gaps come in order of name, so that the order of keys or columns leaves no trace.
    pub fn finish(mut self) -> Event {
        let attributes = self.decoder.schema.attributes();
        for (list, value) in self.steps.finish(self.decoder) {
            match list.attribute.zip(value) {
                Some((index, value)) => self.event.problem.set(&attributes[index], value),
                None => self.flaws.push((&list.name, Flaw::Invalid)),
            }
        }
        if self.flaws.is_empty() {
            return self.event;
        }
        let is_flag = |flaw| flaw == Flaw::BadQuality;
        self.flaws
            .sort_by_key(|&(name, flaw)| (name, !is_flag(flaw)));
        self.flaws.dedup_by_key(|&mut (name, _)| name);
        let flagged = self.flaws.iter().filter(|(_, flaw)| is_flag(*flaw));
        let flagged = flagged.filter_map(|(name, _)| self.decoder.column(name.as_str())?.attribute);
        let flagged: Vec<_> = flagged.map(|index| &attributes[index]).collect();
        if !flagged.is_empty() {
            self.event.problem = self.event.problem.without(&flagged);
        }
        let gaps = self.flaws.into_iter().map(|(name, reason)| Gap {
            attribute: name.clone(),
            reason,
        });
        self.event.gaps.extend(gaps);
        self.event
    }
}

fn replace<T>(slot: &mut Option<T>, value: Option<T>) -> bool {
    value.map(|value| slot.insert(value)).is_some()
}

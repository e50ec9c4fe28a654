//! From named values to an [`Event`].

use std::sync::Arc;

use foldhash::HashMap;
use precedent_core::{Attribute, Event, Flaw, Gap, Kind, Label, Problem, Reading, Schema, Window};
use strum::{EnumIter, IntoStaticStr};

use crate::scalar::{self, Notation, Unreadable, text};
use crate::{Input, RECORD_BYTES, Raw, json};

/// Why a record is no event at all. A bad value in a good record is a [`Gap`] instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the record is malformed: {0}")]
    Malformed(String),
    #[error("the record is not a JSON object")]
    NotAnObject,
    #[error("the record has {bytes} bytes, and the limit is {limit}")]
    TooLarge { bytes: usize, limit: usize },
}

/// The kind of a [`DecodeError`], which labels metrics and dead letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Rejection {
    Malformed,
    NotAnObject,
    TooLarge,
}

impl DecodeError {
    pub fn reason(&self) -> Rejection {
        match self {
            Self::Malformed(_) => Rejection::Malformed,
            Self::NotAnObject => Rejection::NotAnObject,
            Self::TooLarge { .. } => Rejection::TooLarge,
        }
    }

    pub(crate) fn check_size(record: &[u8]) -> Result<(), Self> {
        let (bytes, limit) = (record.len(), RECORD_BYTES);
        if bytes > limit {
            return Err(Self::TooLarge { bytes, limit });
        }
        Ok(())
    }
}

/// What a column or key is for, beside or instead of being an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Asset,
    Time,
    Outcome,
    /// A solution field, by its place in the schema.
    Field(usize),
}

/// A name that means something to the decoder.
#[derive(Debug)]
pub(crate) struct Column {
    /// Its place among the decoder's columns.
    pub id: usize,
    pub name: Label,
    /// Its place among the schema's attributes.
    pub attribute: Option<usize>,
    /// Its slot, if it is a number attribute and nothing else, as most are.
    plain_number: Option<usize>,
    pub role: Option<Role>,
    /// It has its role by default, so a source may well mean something else by the name.
    pub assumed: bool,
}

/// The ids of two columns that no name leads to, for formats with a fixed place for each.
pub(crate) const ASSET: usize = 0;
pub(crate) const TIME: usize = 1;

impl Column {
    fn new(id: usize, name: &str, role: Option<Role>) -> Self {
        Self {
            id,
            name: name.into(),
            attribute: None,
            plain_number: None,
            role,
            assumed: role.is_some(),
        }
    }
}

/// Reads events for one schema. Build it once and share it.
#[derive(Debug)]
pub struct Decoder {
    schema: Arc<Schema>,
    columns: Vec<Column>,
    /// Most sources spell names as the schema does, and are spared the case folding.
    by_spelling: HashMap<Box<str>, usize>,
    by_name: HashMap<Label, usize>,
    pub(crate) notation: Notation,
    pub(crate) sheet: Option<String>,
}

impl Decoder {
    pub fn new(schema: Arc<Schema>, input: &Input) -> Self {
        let mut decoder = Self {
            schema: schema.clone(),
            columns: vec![
                Column::new(ASSET, "asset", Some(Role::Asset)),
                Column::new(TIME, "time", Some(Role::Time)),
            ],
            by_spelling: HashMap::default(),
            by_name: HashMap::default(),
            notation: input.into(),
            sheet: input.sheet.clone(),
        };
        for (index, attribute) in schema.attributes().iter().enumerate() {
            decoder.declare(attribute.name.as_str()).attribute = Some(index);
        }
        for (index, field) in schema.fields().iter().enumerate() {
            decoder.declare(field.name.as_str()).role = Some(Role::Field(index));
        }
        let roles = [
            (Role::Asset, &input.asset, "asset"),
            (Role::Time, &input.time, "time"),
            (Role::Outcome, &input.outcome, "outcome"),
        ];
        for (role, name, _) in roles {
            if let Some(name) = name.as_ref().filter(|name| !name.is_empty()) {
                decoder.declare(name).role.get_or_insert(role);
            }
        }
        for (role, name, default) in roles {
            if name.is_none() && decoder.column(default).is_none() {
                let column = decoder.declare(default);
                (column.role, column.assumed) = (Some(role), true);
            }
        }
        for column in decoder
            .columns
            .iter_mut()
            .filter(|column| column.role.is_none())
        {
            let attribute = column.attribute.map(|index| &schema.attributes()[index]);
            column.plain_number = attribute
                .filter(|a| a.kind == Kind::Number)
                .map(Attribute::slot);
        }
        decoder
    }

    fn declare(&mut self, name: &str) -> &mut Column {
        let next = self.columns.len();
        let id = *self.by_name.entry(text::name(name)).or_insert(next);
        self.by_spelling.insert(name.into(), id);
        if id == next {
            self.columns.push(Column::new(id, name, None));
        }
        &mut self.columns[id]
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline]
    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        let id = self
            .by_spelling
            .get(name)
            .or_else(|| self.respelled(name))?;
        Some(&self.columns[*id])
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.column(name).is_some()
    }

    #[inline(never)]
    fn respelled(&self, name: &str) -> Option<&usize> {
        self.by_name.get(&text::name(name))
    }

    /// Starts an event with every value missing.
    pub fn event(&self) -> EventBuilder<'_> {
        self.event_in(&self.notation)
    }

    pub(crate) fn event_in<'a>(&'a self, notation: &'a Notation) -> EventBuilder<'a> {
        EventBuilder {
            decoder: self,
            notation,
            event: Problem::new(&self.schema).into(),
            flaws: Vec::new(),
        }
    }

    /// Reads one flat JSON object keyed by attribute name.
    pub fn json(&self, bytes: &[u8]) -> Result<Event, DecodeError> {
        DecodeError::check_size(bytes)?;
        json::object(bytes, |parser| {
            let mut event = self.event();
            let mut key = parser.next_object()?;
            while let Some(name) = key {
                match self.column(name) {
                    // The event lists what could not be read.
                    Some(column) => _ = event.put(column, json::scalar(parser)?),
                    None => parser.next_skip()?,
                }
                key = parser.next_key()?;
            }
            Ok(event.finish())
        })
    }

    /// Gives `event` a window of the `earlier` readings, oldest first, followed by its own.
    ///
    /// Does nothing if the schema has no window.
    pub fn attach_window(&self, event: &mut Event, earlier: impl IntoIterator<Item = Event>) {
        let Some(spec) = self.schema.window else {
            return;
        };
        let mut window = Window::default();
        let mut sequence = 0;
        for reading in earlier {
            window.push(Reading::of(&reading, sequence), spec.readings);
            sequence += 1;
        }
        window.push(Reading::of(event, sequence), spec.readings);
        event.problem.window = window.in_order_of_time();
    }
}

/// An event under construction. Of two usable values for one name, the later counts.
#[derive(Debug)]
pub struct EventBuilder<'a> {
    decoder: &'a Decoder,
    notation: &'a Notation,
    event: Event,
    flaws: Vec<(&'a Label, Flaw)>,
}

impl<'a> EventBuilder<'a> {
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
        let stored = self.store(column, raw);
        stored.inspect_err(|&why| self.flaws.push((&column.name, why.into())))
    }

    fn store(&mut self, column: &Column, raw: Raw) -> Result<bool, Unreadable> {
        let mut present = false;
        if let Some(index) = column.attribute {
            let attribute = &self.decoder.schema.attributes()[index];
            if let Some(value) = self.notation.attribute(&attribute.kind, raw)? {
                self.event.problem.set(attribute, value);
                present = true;
            }
        }
        Ok(match column.role {
            Some(Role::Asset) => replace(&mut self.event.asset, scalar::asset(raw)?),
            Some(Role::Time) => replace(&mut self.event.time, self.notation.time(raw)?),
            _ => present,
        })
    }

    /// Gaps come in order of name, so that the order of keys or columns leaves no trace.
    pub fn finish(mut self) -> Event {
        self.flaws.sort_by_key(|&(name, _)| name);
        self.flaws.dedup_by_key(|&mut (name, _)| name);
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

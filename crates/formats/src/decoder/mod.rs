//! From named values to an [`Event`].

mod builder;
mod rejection;
mod steps;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiter::{Jiter, JiterError, Peek};
use precedent_core::{Attribute, Event, FieldKind, Kind, Label, Reading, Schema, Window};

pub use self::builder::EventBuilder;
pub use self::rejection::{DecodeError, Rejection};
use self::steps::Step;
use crate::events::Mapping;
use crate::scalar::{Notation, text};
use crate::{Input, Literal, Raw, Sensor, json};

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
    /// It takes an array, which it is given as JSON text.
    pub is_list: bool,
    pub step: Option<Step>,
    sensor: Option<Box<Sensor>>,
    /// The ids of the columns whose quality flag this is.
    flags: Vec<usize>,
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
            is_list: false,
            step: None,
            sensor: None,
            flags: Vec::new(),
        }
    }

    /// Consumes this column's value.
    #[inline]
    pub fn read<'p>(&self, parser: &'p mut Jiter) -> Result<Raw<'p>, JiterError> {
        if !self.is_list || parser.peek()? != Peek::Array {
            return json::scalar(parser);
        }
        let start = parser.current_index();
        parser.next_skip()?;
        Ok(str::from_utf8(parser.slice_to_current(start)).map_or(Raw::Other, Raw::Text))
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
    /// `motor`, if `motor.current` is a name, which a nested object may then hold.
    parents: HashSet<Label>,
    pub(crate) notation: Notation,
    pub(crate) good_quality: Vec<Literal>,
    pub(crate) mapping: Mapping,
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
            parents: HashSet::default(),
            notation: input.into(),
            good_quality: input.good_quality.clone(),
            mapping: Mapping::default(),
            sheet: input.sheet.clone(),
        };
        for (index, attribute) in schema.attributes().iter().enumerate() {
            let column = decoder.declare(attribute.name.as_str());
            (column.attribute, column.is_list) = (Some(index), attribute.kind.is_list());
        }
        for (index, field) in schema.fields().iter().enumerate() {
            let column = decoder.declare(field.name.as_str());
            column.role = Some(Role::Field(index));
            column.is_list = field.kind == FieldKind::Steps;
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
        decoder.declare_sensors(input);
        decoder.declare_steps();
        let is_plain =
            |c: &&mut Column| c.role.is_none() && c.sensor.is_none() && c.flags.is_empty();
        for column in decoder.columns.iter_mut().filter(is_plain) {
            let attribute = column.attribute.map(|index| &schema.attributes()[index]);
            column.plain_number = attribute
                .filter(|a| a.kind == Kind::Number)
                .map(Attribute::slot);
        }
        decoder.mapping = Mapping::new(&decoder, &input.feed);
        decoder
    }

    fn declare_sensors(&mut self, input: &Input) {
        let mut sensors = vec![Sensor::default(); self.columns.len()];
        for (name, sensor) in &input.sensors {
            if let Some(column) = self.column(name) {
                sensors[column.id].clone_from(sensor);
            }
        }
        for (id, mut sensor) in sensors.into_iter().enumerate() {
            if self.columns[id].attribute.is_none() {
                continue;
            }
            if let Some(flag) = sensor.quality.take() {
                self.declare(&flag).flags.push(id);
            }
            sensor.sentinels.extend_from_slice(&input.sentinels);
            self.columns[id].sensor = (sensor != Sensor::default()).then(|| sensor.into());
        }
    }

    fn declare(&mut self, name: &str) -> &mut Column {
        let parents = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        self.parents.extend(parents.map(text::name));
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

    pub(crate) fn is_parent(&self, name: &str) -> bool {
        !self.parents.is_empty() && self.parents.contains(&text::name(name))
    }

    /// Consumes the value of `parent`, and gives `put` the columns that are nested in it.
    pub(crate) fn descend<'a>(
        &'a self,
        parent: &str,
        parser: &mut Jiter,
        put: &mut dyn FnMut(&'a Column, Raw),
    ) -> Result<(), DecodeError> {
        if !json::at_object(parser)? {
            return Ok(parser.next_skip()?);
        }
        json::members(parser, |name, parser| {
            let path = format!("{parent}.{name}");
            match self.column(&path) {
                Some(column) => put(column, column.read(parser)?),
                None if self.is_parent(&path) => self.descend(&path, parser, put)?,
                None => parser.next_skip()?,
            }
            Ok(())
        })
    }

    /// Starts an event with every value missing.
    pub fn event(&self) -> EventBuilder<'_> {
        EventBuilder::new(self, &self.notation)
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
                    Some(column) => _ = event.put(column, column.read(parser)?),
                    None if self.is_parent(name) => {
                        let parent = String::from(name);
                        self.descend(&parent, parser, &mut |column, raw| {
                            _ = event.put(column, raw)
                        })?
                    }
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

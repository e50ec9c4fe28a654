//! A maintenance system's export of work orders.

use std::collections::HashMap;
use std::io::Read;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use precedent_core::assets::WorkOrder;
use precedent_core::{Field, FieldKind, Label, Schema, Solution};

use crate::scalar::{self, Notation, Parsed, text};
use crate::source::Source;
use crate::table::{Record, Table};
use crate::{BadValue, FileError, Format, Input, Raw, Unreadable};

/// What a column may hold besides a solution field, with the headings that it usually has.
pub const ORDER_COLUMNS: [(&str, &[&str]); 6] = [
    ("id", &["work order", "workorder", "wonum", "wo", "order"]),
    ("asset", &["asset id", "assetnum", "equipment", "machine"]),
    ("reported", &["reported at", "reportdate", "time", "date"]),
    ("repaired", &["repair start", "actual start", "actstart"]),
    ("outcome", &[]),
    ("note", &["notes", "text", "description"]),
];
const CODE_HEADINGS: &[&str] = &["failure code", "failurecode", "fault code", "code"];
const REMEDY_HEADINGS: &[&str] = &["action", "action taken"];

/// The orders of a file, held whole.
#[derive(Debug, Default)]
pub struct WorkOrders {
    pub orders: Vec<WorkOrder>,
    /// The rows that cannot be read.
    pub bad: Vec<FileError>,
    /// What was skipped.
    pub notes: Vec<String>,
}

/// Reads a table. `headings` are by one of [`ORDER_COLUMNS`], or by a solution field.
pub fn read_orders(
    schema: &Schema,
    source: impl Read,
    input: &Input,
    headings: &HashMap<Label, Label>,
) -> Result<WorkOrders, FileError> {
    let wanted = wanted(schema, headings);
    let is_wanted = |name: &str| {
        let name = heading(name);
        wanted.values().any(|headings| headings.contains(&name))
    };
    let (source, _) = Source::open(source, Some(Format::Csv), input.sheet.as_deref(), is_wanted)?;
    let mut table = Table::open(source, is_wanted)?;

    let names: Vec<Label> = (table.names.iter().map(Label::as_str).map(heading)).collect();
    let mut places = HashMap::new();
    for (column, usual) in &wanted {
        let place = |heading| names.iter().position(|name| name == heading);
        places.extend(usual.iter().find_map(place).map(|at| (column.clone(), at)));
    }
    let needed = [
        "asset".into(),
        "reported".into(),
        schema.diagnosis().name.clone(),
    ];
    let mut expected = needed.iter().chain(headings.keys());
    if let Some(absent) = expected.find(|column| !places.contains_key(column)) {
        return Err(FileError::MissingOrderColumn {
            column: absent.to_string(),
            found: table.headings(),
        });
    }
    let numbers = schema
        .fields()
        .iter()
        .filter(|f| f.kind == FieldKind::Number);
    let numbers: Vec<_> = numbers
        .filter_map(|f| places.get(&f.name).copied())
        .collect();
    let reported = places.get(&"reported".into()).copied();
    let columns = Columns {
        schema,
        notation: table.survey(&input.into(), &numbers, reported)?,
        places,
    };

    let mut read = WorkOrders::default();
    while let Some(record) = table.read().transpose() {
        match record.and_then(|record| columns.order(&table, &record)) {
            Ok(order) => read.orders.push(order),
            Err(error) if error.is_row() => read.bad.push(error),
            Err(error) => return Err(error),
        }
    }
    read.notes = table.notes;
    Ok(read)
}

/// `Failure_Code` is `failure code`.
fn heading(name: &str) -> Label {
    text::name(&name.replace('_', " "))
}

/// The headings that each column may have, likeliest first.
fn wanted(schema: &Schema, given: &HashMap<Label, Label>) -> HashMap<Label, Vec<Label>> {
    let remedy = schema.remedy().find(|field| field.kind == FieldKind::Text);
    let fields = schema.fields().iter().map(|field| {
        let usual = match field {
            _ if field == schema.diagnosis() => CODE_HEADINGS,
            _ if Some(field) == remedy => REMEDY_HEADINGS,
            _ => &[],
        };
        (field.name.as_str(), usual)
    });
    let headings = |(column, usual): (&str, &[&str])| {
        let headings = match given.get(&column.into()) {
            Some(given) => vec![given.as_str()],
            None => [&[column], usual].concat(),
        };
        (column.into(), headings.into_iter().map(heading).collect())
    };
    let columns = ORDER_COLUMNS.map(headings).into_iter();
    columns.chain(fields.map(headings)).collect()
}

struct Columns<'a> {
    schema: &'a Schema,
    notation: Notation,
    places: HashMap<Label, usize>,
}

#[derive(Clone, Copy)]
enum Moment {
    Exact(Timestamp),
    /// A date alone, by its first moment.
    Day(Timestamp),
}

impl Moment {
    fn start(self) -> Timestamp {
        let (Self::Exact(time) | Self::Day(time)) = self;
        time
    }
}

impl Columns<'_> {
    fn moment(&self, raw: Raw) -> Parsed<Moment> {
        let has_clock = matches!(raw, Raw::Text(text) if text.contains(':'));
        let zone = self.notation.time_zone.clone().unwrap_or(TimeZone::UTC);
        let is_midnight = |time| zone.to_datetime(time).time() == Time::midnight();
        Ok(self
            .notation
            .time(raw)?
            .map(|time| match !has_clock && is_midnight(time) {
                true => Moment::Day(time),
                false => Moment::Exact(time),
            }))
    }

    fn order(&self, table: &Table, record: &Record) -> Result<WorkOrder, FileError> {
        let row = Cells {
            places: &self.places,
            table,
            record,
        };
        let notation = &self.notation;
        let mut solution = Solution::default();
        for field in self.schema.fields() {
            if let Some(value) = row.read(field.name.as_str(), |raw| notation.field(field, raw))? {
                solution.set(field, value);
            }
        }
        let free_text = Field::new("", FieldKind::Text);
        let text = |column| {
            let value = row.read(column, |raw| notation.field(&free_text, raw));
            value.map(|value| value.map(|value| value.to_string()))
        };
        let asset = row.need("asset", "an asset", scalar::asset)?;
        let repaired = row.read("repaired", |raw| self.moment(raw))?;
        let reported = row.need("reported", "a date and time", |_| {
            let text = table.time_of(record).unwrap_or_default();
            match self.moment(Raw::Text(&text))? {
                // The readings before its midnight may well be healthy.
                Some(Moment::Day(day)) if repaired.is_none_or(|repair| repair.start() <= day) => {
                    Err(Unreadable::Expected("a date with a time of day, which an order needs unless it says when the repair began"))
                }
                reported => Ok(reported.map(Moment::start)),
            }
        })?;
        // The day of the repair says nothing if the report is from that same day.
        let repaired =
            repaired.filter(|repair| !matches!(repair, Moment::Day(day) if *day <= reported));
        Ok(WorkOrder {
            line: record.line,
            id: text("id")?,
            asset,
            reported,
            repaired: repaired.map(Moment::start),
            solution,
            outcome: row.read("outcome", scalar::outcome)?,
            note: text("note")?.unwrap_or_default(),
        })
    }
}

struct Cells<'a, 't> {
    places: &'a HashMap<Label, usize>,
    table: &'a Table<'t>,
    record: &'a Record,
}

impl Cells<'_, '_> {
    fn read<T>(
        &self,
        column: &str,
        parse: impl FnOnce(Raw) -> Parsed<T>,
    ) -> Result<Option<T>, FileError> {
        match self.places.get(&column.into()) {
            Some(&place) => {
                parse(Raw::Text(self.record.cell(place))).map_err(|why| self.fault(place, why))
            }
            None => Ok(None),
        }
    }

    /// For a column that the table is known to have.
    fn need<T>(
        &self,
        column: &str,
        what: &'static str,
        parse: impl FnOnce(Raw) -> Parsed<T>,
    ) -> Result<T, FileError> {
        let empty = || self.fault(self.places[&column.into()], Unreadable::Expected(what));
        self.read(column, parse)?.ok_or_else(empty)
    }

    fn fault(&self, place: usize, why: Unreadable) -> FileError {
        let (name, cell) = (self.table.names[place].as_str(), self.record.cell(place));
        let value = BadValue::new(self.record.line, name, cell, why);
        match why.is_ambiguous() {
            true => FileError::Ambiguous(value),
            false => FileError::Value(value),
        }
    }
}

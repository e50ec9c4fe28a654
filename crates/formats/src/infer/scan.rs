//! Profiling every column of a file in one pass.

use foldhash::HashMap;
use jiter::{Jiter, Peek};
use precedent_core::Label;
use precedent_core::limits::{ATTRIBUTES, NAME_BYTES};

use super::Named;
use super::profile::Profile;
use crate::error::counted;
use crate::rows::{Count, is_case};
use crate::scalar::{Notation, text};
use crate::source::Source;
use crate::table::Table;
use crate::{DecodeError, FileError, RECORD_BYTES, Raw, json};

/// Room for the most attributes, and as many columns again to leave out.
const COLUMNS: usize = 2 * ATTRIBUTES;

#[derive(Default)]
pub struct Scan {
    /// In the file's order.
    pub columns: Vec<(Label, Profile)>,
    by_name: HashMap<Label, usize>,
    /// The column that holds the other half of the time.
    pub time_partner: Option<Label>,
    pub rows: u64,
    pub notes: Vec<String>,
}

impl Scan {
    pub fn table(source: Source, named: &Named, declared: &Notation) -> Result<Self, FileError> {
        let mut table = Table::open(source, |name| named.knows(name))?;
        let mut scan = Self::default();
        let mut used = Vec::new();
        for (index, name) in table.names.iter().enumerate() {
            if (table.case_columns.as_ref()).is_some_and(|own| own.has(index)) {
                continue;
            }
            let ignored = name.as_str().is_empty() || named.ignore.contains(name);
            if scan.by_name.contains_key(name) && !ignored {
                return Err(FileError::DuplicateColumn {
                    line: table.header_line,
                    name: name.to_string(),
                });
            }
            let column = scan.column(name, named).ok_or_else(too_many_columns)?;
            used.extend((!ignored).then_some((index, column)));
        }
        named.require(|name| scan.by_name.contains_key(name), || table.headings())?;

        let indexes: Vec<_> = used.iter().map(|&(index, _)| index).collect();
        let time = used
            .iter()
            .find(|&&(_, column)| scan.columns[column].1.as_time.is_some());
        let time = time.map(|&(index, _)| index);
        let notation = table.survey(declared, &indexes, time)?;
        let partner = table.time_columns().find(|&index| Some(index) != time);
        scan.time_partner = partner.map(|index| table.names[index].clone());

        scan.each_row(|scan| {
            let Some(record) = table.read()? else {
                return Ok(false);
            };
            let whole_time = table.time_of(&record);
            for &(index, column) in &used {
                let whole_time = whole_time.as_deref().filter(|_| Some(index) == time);
                let raw = Raw::Text(whole_time.unwrap_or(record.cell(index)));
                let (name, profile) = &mut scan.columns[column];
                profile.add(&notation, record.line, name.as_str(), raw);
            }
            Ok(true)
        })?;
        scan.notes.splice(..0, table.notes);
        Ok(scan)
    }

    pub fn json(source: Source, named: &Named, notation: &Notation) -> Result<Self, FileError> {
        let mut records = json::Records::new(source, RECORD_BYTES);
        let mut scan = Self::default();
        scan.each_row(|scan| {
            let Some((line, bytes)) = records.read()? else {
                return Ok(false);
            };
            let mut overflow = false;
            let visited = each_value(bytes, named, |name, raw| {
                match scan.column(&text::name(name), named) {
                    Some(column) => scan.columns[column].1.add(notation, line, name, raw),
                    None => overflow = true,
                }
            });
            visited.map_err(|error| FileError::Record { line, error })?;
            if overflow {
                Err(too_many_columns())
            } else {
                Ok(true)
            }
        })?;
        let found = || {
            scan.columns
                .iter()
                .map(|(name, _)| name.to_string())
                .collect()
        };
        named.require(|name| scan.by_name.contains_key(name), found)?;
        Ok(scan)
    }

    /// The place of a column, which is added if it is new and there is room.
    fn column(&mut self, name: &Label, named: &Named) -> Option<usize> {
        if !self.by_name.contains_key(name) && self.columns.len() < COLUMNS {
            let mut profile = Profile::default();
            profile.as_time = named.may_be_time(name).then(Count::default);
            self.by_name.insert(name.clone(), self.columns.len());
            self.columns.push((name.clone(), profile));
        }
        self.by_name.get(name).copied()
    }

    /// Calls `read` until it finds no more rows. Bad rows are skipped unless they are the rule.
    fn each_row(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<bool, FileError>,
    ) -> Result<(), FileError> {
        let (mut skipped, mut first) = (0, None);
        loop {
            match read(self) {
                Ok(true) => self.rows += 1,
                Ok(false) => break,
                Err(error) if error.is_row() => {
                    skipped += 1;
                    first.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        match first {
            Some(error) if skipped >= self.rows => return Err(error),
            Some(error) => self.notes.push(format!(
                "skipped {}, as at {error}",
                counted(skipped, "bad row")
            )),
            None if self.rows == 0 => return Err(FileError::Empty),
            None => {}
        }
        Ok(())
    }
}

fn too_many_columns() -> FileError {
    FileError::TooMany {
        what: "columns",
        limit: COLUMNS,
    }
}

/// Visits a flat object's values, or those of an exported case as if it were flat.
fn each_value(
    bytes: &[u8],
    named: &Named,
    mut visit: impl FnMut(&str, Raw),
) -> Result<(), DecodeError> {
    let is_case = is_case(bytes)?;
    let mut value = |name: &str, parser: &mut Jiter| unfold(name, parser, named, &mut visit);
    json::object(bytes, |parser| {
        json::members(parser, |name, parser| match name {
            _ if !is_case => value(name, parser),
            "problem" | "solution" => json::members(parser, &mut value),
            "asset" | "time" => value(name, parser),
            _ => Ok(parser.next_skip()?),
        })
    })
}

/// Visits a value: an array as its JSON, and an object's members under names like `motor.current`.
fn unfold(
    name: &str,
    parser: &mut Jiter,
    named: &Named,
    visit: &mut dyn FnMut(&str, Raw),
) -> Result<(), DecodeError> {
    match parser.peek()? {
        Peek::Object if name.len() < NAME_BYTES && !named.knows(name) => {
            return json::members(parser, |member, parser| {
                unfold(&format!("{name}.{member}"), parser, named, visit)
            });
        }
        Peek::Array => {
            let (start, mut is_flat) = (parser.current_index(), true);
            let mut next = parser.known_array()?;
            while next.is_some() {
                is_flat &= json::scalar(parser)? != Raw::Other;
                next = parser.array_step()?;
            }
            let text = str::from_utf8(parser.slice_to_current(start)).ok();
            visit(name, text.filter(|_| is_flat).map_or(Raw::Other, Raw::Text));
        }
        _ => visit(name, json::scalar(parser)?),
    }
    Ok(())
}

//! Cases as CSV that reads back, and that a spreadsheet will not run.

use std::io::{self, Write};

use precedent_core::{Case, Schema};
use serde_json::{Map, Value};

use super::Record;
use super::grid::{write_number, write_quoted};
use crate::RECORD_BYTES;
use crate::output::write_case;

/// Starts the heading of each column that is a member of the case as JSON.
const PREFIX: &str = "case.";
const BEFORE: [&str; 3] = ["id", "asset", "time"];
const AFTER: [&str; 6] = ["count", "worked", "failed", "rejected", "why", "window"];

/// A spreadsheet may take any of these for the end of a cell, depending on its locale.
const SEPARATORS: [char; 4] = [';', '\t', '\n', '\r'];
const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const GUARD: char = '\'';

/// The byte-order mark tells Excel that this is UTF-8.
pub fn write_csv_header(schema: &Schema, mut writer: impl Write) -> io::Result<()> {
    let own = |member: &&str| format!("{PREFIX}{member}");
    let attributes = schema.attributes().iter().map(|a| a.name.to_string());
    let names = attributes.chain(schema.fields().iter().map(|f| f.name.to_string()));
    let names = BEFORE
        .iter()
        .map(own)
        .chain(names)
        .chain(AFTER.iter().map(own));
    let names: Vec<_> = names.map(Value::from).collect();
    write!(writer, "\u{feff}{}", line(&names))
}

/// The cells are taken from the case as JSON, so that the two exports cannot drift apart.
pub fn write_csv_case(schema: &Schema, case: &Case, mut writer: impl Write) -> io::Result<()> {
    let mut json = Vec::new();
    write_case(schema, case, &mut json)?;
    let case: Value = serde_json::from_slice(&json)?;
    let problem = (schema.attributes().iter()).map(|a| &case["problem"][a.name.as_str()]);
    let solution = (schema.fields().iter()).map(|f| &case["solution"][f.name.as_str()]);
    let own = |member: &&str| &case[*member];
    let cells = BEFORE.iter().map(own).chain(problem).chain(solution);
    let line = line(cells.chain(AFTER.iter().map(own)));
    if line.len() > RECORD_BYTES {
        let id = &case["id"];
        let why = format!("case {id} is too large for a row of a table; export as jsonl");
        return Err(io::Error::other(why));
    }
    writer.write_all(line.as_bytes())
}

fn line<'a>(cells: impl IntoIterator<Item = &'a Value>) -> String {
    let mut line = String::new();
    for (index, cell) in cells.into_iter().enumerate() {
        line.extend((index > 0).then_some(','));
        match cell {
            Value::Null => {}
            Value::Number(number) => write_number(&mut line, number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) => write_text(&mut line, text),
            other => write_text(&mut line, &other.to_string()),
        }
    }
    line + "\r\n"
}

fn write_text(line: &mut String, text: &str) {
    let mut guarded = String::new();
    for part in text.split_inclusive(SEPARATORS) {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        guarded.extend((start.starts_with(FORMULA) || part.starts_with(GUARD)).then_some(GUARD));
        guarded.push_str(part);
    }
    match guarded.contains(SEPARATORS) || guarded.contains([',', '"']) {
        true => write_quoted(line, &guarded),
        false => line.push_str(&guarded),
    }
}

/// Takes out the apostrophes that keep a spreadsheet from seeing a formula.
pub(super) fn unguard(cell: &str) -> impl Iterator<Item = &str> {
    let parts = cell.split_inclusive(SEPARATORS);
    parts.map(|part| part.strip_prefix(GUARD).unwrap_or(part))
}

/// The columns of an exported table that describe the case itself.
pub struct CaseColumns(Vec<(usize, &'static str)>);

impl CaseColumns {
    /// `None` unless the table is an export.
    pub(super) fn find(header: &Record) -> Option<Self> {
        let find = |member: &'static str| {
            let index = header
                .cells()
                .position(|cell| cell.strip_prefix(PREFIX) == Some(member));
            Some((index?, member))
        };
        find("count")?;
        Some(Self(
            BEFORE.into_iter().chain(AFTER).filter_map(find).collect(),
        ))
    }

    pub fn has(&self, index: usize) -> bool {
        self.0.iter().any(|&(known, _)| known == index)
    }

    /// These cells as the JSON object that they were taken from.
    pub fn to_json(&self, record: &Record) -> String {
        let filled = self
            .0
            .iter()
            .filter(|&&(index, _)| !record.cell(index).is_empty());
        let members = filled.map(|&(index, member)| {
            let cell = record.cell(index);
            let parsed = match member {
                "id" | "asset" | "time" | "why" => None,
                // A spreadsheet saves `TRUE`.
                "rejected" => cell.to_lowercase().parse().ok(),
                _ => cell.parse().ok(),
            };
            (member.to_owned(), parsed.unwrap_or_else(|| cell.into()))
        });
        Value::from(members.collect::<Map<_, _>>()).to_string()
    }
}

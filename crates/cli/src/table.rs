//! Rows of text: aligned under headings on a terminal, and separated by tabs for a program.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write, stdout};

use comfy_table::presets::NOTHING;
use comfy_table::{Attribute, Cell, ContentArrangement};

/// A longer table is aligned a part at a time, so that it starts at once and needs little memory.
const ROWS_AT_ONCE: usize = 1_000;

pub struct Table<const COLUMNS: usize> {
    out: BufWriter<Stdout>,
    /// For a terminal.
    headings: Option<[&'static str; COLUMNS]>,
    waiting: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&'static str; COLUMNS]) -> Self {
        Self {
            out: BufWriter::new(stdout()),
            headings: stdout().is_terminal().then_some(headings),
            waiting: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: [&str; COLUMNS]) -> io::Result<()> {
        self.waiting.push(cells.map(plain));
        if self.waiting.len() == ROWS_AT_ONCE {
            self.flush()?;
        }
        Ok(())
    }

    /// Writes the rows that wait.
    pub fn flush(&mut self) -> io::Result<()> {
        let rows = std::mem::take(&mut self.waiting);
        match self.headings {
            Some(headings) if !rows.is_empty() => {
                let headings = headings.map(|text| Cell::new(text).add_attribute(Attribute::Bold));
                let mut table = comfy_table::Table::new();
                table
                    .load_style(NOTHING)
                    .set_content_arrangement(ContentArrangement::Dynamic);
                writeln!(
                    self.out,
                    "{}",
                    table.set_header(headings).add_rows(rows).trim_fmt()
                )?;
            }
            _ => {
                for row in rows {
                    writeln!(self.out, "{}", row.join("\t"))?;
                }
            }
        }
        self.out.flush()
    }
}

/// Text comes from callers, who must not be able to forge a line or steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

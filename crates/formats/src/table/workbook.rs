//! An xlsx sheet, rewritten as delimited text so that it is read like any other table.

use std::cmp::Reverse;
use std::fmt::Write;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, DataType, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::grid::{write_number, write_text};
use super::header::PREAMBLE;
use crate::FileError;
use crate::error::{excerpt, list};
use crate::scalar::text;

/// How every zip archive, and so every workbook, begins.
pub const SIGNATURE: &[u8] = b"PK\x03";

/// The most bytes in a workbook: packed, unpacked, and as text.
const WORKBOOK_BYTES: u64 = 512 << 20;
/// Excel's own limits.
const GRID: (u32, u32) = (1 << 20, 1 << 14);

pub struct Sheet {
    /// Comma-separated, with each row on the line of its number.
    pub text: String,
    /// Which sheet this is, if there was a choice.
    pub note: Option<String>,
}

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Reads the `stated` sheet, or else the first visible one with most of the wanted column names.
pub fn read(
    source: impl Read,
    stated: Option<&str>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Sheet, FileError> {
    let mut packed = Vec::new();
    source.take(WORKBOOK_BYTES + 1).read_to_end(&mut packed)?;
    check_size(packed.len() as u64)?;
    check_unpacked_size(&packed)?;
    let mut workbook = Xlsx::new(Cursor::new(packed)).map_err(unreadable)?;

    let mut names: Vec<_> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .filter(|sheet| stated.is_some() || sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let chosen = match stated {
        Some(stated) => names
            .iter()
            .position(|name| text::name(name) == text::name(stated)),
        None => (0..names.len())
            .min_by_key(|&index| Reverse(matches(&mut workbook, &names[index], &is_wanted))),
    };
    let Some(name) = chosen.map(|index| names.remove(index)) else {
        return Err(unreadable(format!(
            "`input.sheet` must be one of its sheets, which are {}",
            list(&names)
        )));
    };
    let note = (stated.is_none() && !names.is_empty()).then(|| {
        let (name, others) = (excerpt(&name), list(&names));
        format!("read the sheet `{name}`; set `input.sheet` to read another: {others}")
    });
    Ok(Sheet {
        text: rewrite(&mut workbook, &name)?,
        note,
    })
}

/// The most wanted names in any row that could be the sheet's header.
fn matches(workbook: &mut Workbook, name: &str, is_wanted: impl Fn(&str) -> bool) -> usize {
    let Ok(mut cells) = workbook.worksheet_cells_reader(name) else {
        return 0;
    };
    let mut by_row = [0; PREAMBLE + 1];
    while let Ok(Some(cell)) = cells.next_cell()
        && let Some(count) = by_row.get_mut(cell.get_position().0 as usize)
    {
        *count += usize::from(cell.get_value().get_string().is_some_and(&is_wanted));
    }
    by_row.into_iter().max().unwrap_or(0)
}

fn rewrite(workbook: &mut Workbook, name: &str) -> Result<String, FileError> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut text = String::new();
    let mut last = None;
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if Some((row, column)) <= last || row >= GRID.0 || column >= GRID.1 {
            return Err(unreadable("a cell is out of place"));
        }
        let (last_row, last_column) = last.replace((row, column)).unwrap_or_default();
        let commas = if row == last_row {
            column - last_column
        } else {
            column
        };
        text.extend(
            (last_row..row)
                .map(|_| '\n')
                .chain((0..commas).map(|_| ',')),
        );
        write_cell(&mut text, cell.get_value()).map_err(unreadable)?;
        check_size(text.len() as u64)?;
    }
    Ok(text)
}

fn unreadable(why: impl ToString) -> FileError {
    FileError::Workbook(why.to_string())
}

fn check_size(bytes: u64) -> Result<(), FileError> {
    match bytes > WORKBOOK_BYTES {
        true => Err(unreadable(format!(
            "it holds more than {WORKBOOK_BYTES} bytes"
        ))),
        false => Ok(()),
    }
}

/// The parser holds some parts whole, and the sizes that an archive declares need not be true.
fn check_unpacked_size(packed: &[u8]) -> Result<(), FileError> {
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(unreadable)?;
    let mut bytes = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        bytes += io::copy(&mut part.take(WORKBOOK_BYTES + 1 - bytes), &mut io::sink())
            .map_err(unreadable)?;
        check_size(bytes)?;
    }
    Ok(())
}

fn write_cell(out: &mut String, value: &DataRef) -> std::fmt::Result {
    match value {
        DataRef::Empty => {}
        DataRef::Int(number) => write!(out, "{number}")?,
        DataRef::Float(number) => write_number(out, *number),
        DataRef::Bool(flag) => write!(out, "{flag}")?,
        DataRef::Error(error) => write!(out, "{error}")?,
        DataRef::DateTime(time) => write_time(out, time)?,
        DataRef::SharedString(text) => write_text(out, text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            write_text(out, text)
        }
    }
    Ok(())
}

fn write_time(out: &mut String, time: &ExcelDateTime) -> std::fmt::Result {
    let days = time.as_f64();
    if time.is_duration() || !(0.0..3e6).contains(&days) {
        write_number(out, days);
        return Ok(());
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    if days >= 1.0 {
        write!(out, "{year:04}-{month:02}-{day:02} ")?;
    }
    if days < 1.0 || days.fract() != 0.0 {
        write!(out, "{hour:02}:{minute:02}:{second:02}.{milli:03}")?;
    }
    Ok(())
}

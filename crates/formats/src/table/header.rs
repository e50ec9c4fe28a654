//! Finding the delimiter and the row of column names.

use std::cmp::Reverse;
use std::iter::from_fn;

use super::record::{Record, Records};
use crate::source::Source;

/// How many records may come before the header.
pub const PREAMBLE: usize = 200;

#[derive(Clone, Copy)]
pub struct Layout {
    pub delimiter: u8,
    /// How many records come before the header.
    pub preamble: usize,
}

/// The header is the row that holds most of the names that the caller is looking for.
///
/// On a tie, or with no such name, it is the first row with about as many names as any.
pub fn find(head: &[u8], known: Option<u8>, is_wanted: impl Fn(&str) -> bool) -> Layout {
    let mut candidates = Vec::new();
    for delimiter in known
        .or(declared(head))
        .map_or(b",;\t|".to_vec(), |only| vec![only])
    {
        let mut records = Records::new(Source::new(head), delimiter);
        let records: Vec<Record> = from_fn(|| records.read().ok()?)
            .take(PREAMBLE + 1)
            .collect();
        let fullest = records.iter().map(headings).max();
        for (preamble, record) in records.iter().enumerate() {
            let wanted = record.filled().filter(|cell| is_wanted(cell)).count();
            let filled = headings(record);
            let is_full = filled > 1 && Some(2 * filled) > fullest;
            let rank = (wanted, is_full, Reverse(record.line), filled);
            candidates.push((
                Reverse(rank),
                Layout {
                    delimiter,
                    preamble,
                },
            ));
        }
    }
    let best = candidates.into_iter().min_by_key(|&(rank, _)| rank);
    best.map_or(
        Layout {
            delimiter: b',',
            preamble: 0,
        },
        |(_, layout)| layout,
    )
}

/// How many cells could be names, as against numbers, dates and serial numbers.
fn headings(record: &Record) -> usize {
    let is_name = |cell: &&str| !cell.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    record.filled().filter(is_name).count()
}

/// Excel's `sep=;` line.
fn declared(head: &[u8]) -> Option<u8> {
    match head.strip_prefix(b"\"").unwrap_or(head) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] => {
            Some(*delimiter).filter(|&byte| byte == b'\t' || byte.is_ascii_punctuation())
        }
        _ => None,
    }
}

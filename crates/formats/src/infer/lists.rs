//! Columns whose values are lists.

use precedent_core::Kind;

use crate::Raw;
use crate::scalar::{Notation, list};

#[derive(Default)]
pub struct Lists {
    /// JSON arrays of single values.
    pub arrays: u64,
    /// Texts with a bar between items. A list of one item has none.
    barred: u64,
    /// Of either, the ones that hold only numbers.
    numeric: u64,
    empty: u64,
    pub longest: usize,
}

impl Lists {
    pub fn add(&mut self, notation: &Notation, text: &str) {
        let is_array = text.starts_with('[');
        if !is_array && !text.contains('|') {
            return;
        }
        let numbers = notation.numbers(Raw::Text(text)).ok().flatten();
        let length = numbers
            .as_ref()
            .and_then(|list| list.as_numbers().map(<[_]>::len));
        let Some(length) = length.or_else(|| Some(list::labels(Raw::Text(text)).ok()??.len()))
        else {
            return;
        };
        *(if is_array {
            &mut self.arrays
        } else {
            &mut self.barred
        }) += 1;
        self.numeric += u64::from(numbers.is_some());
        self.empty += u64::from(length == 0);
        self.longest = self.longest.max(length);
    }

    /// The kind of list that a column of so many values holds, if any. Its name, of which
    /// `mentions` knows the words, tells the kinds apart that look the same.
    pub fn kind(&self, values: u64, mentions: impl Fn(&[&str]) -> bool) -> Option<Kind> {
        if 2 * self.arrays <= values && 5 * self.barred <= values {
            return None;
        }
        let are_codes = mentions(&["alarm", "alarms", "codes", "tags", "flags", "ids", "events"]);
        let are_amounts = 2 * self.numeric > values - self.empty && !are_codes;
        Some(match are_amounts {
            true if mentions(&["vector", "embedding", "spectrum"]) => Kind::Vector,
            true => Kind::Series,
            false if mentions(&["sequence", "history", "log"]) => Kind::Sequence,
            false => Kind::Set,
        })
    }
}

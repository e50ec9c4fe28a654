//! What one column holds, gathered in bounded memory.

use foldhash::HashMap;
use precedent_core::Label;

use super::lists::Lists;
use crate::error::{counted, excerpt};
use crate::rows::Count;
use crate::scalar::{self, Notation, number, text::is_any, time};
use crate::{BadValue, Raw, Unreadable};

/// How many distinct values are remembered.
const DISTINCT: usize = 1_000;

#[derive(Default)]
pub struct Profile {
    pub numbers: u64,
    /// Numbers that are not whole.
    pub fractions: u64,
    pub min: f64,
    pub max: f64,
    last: f64,
    /// Numbers that are one more than the number before.
    pub steps: u64,
    /// Values that are not numbers. The next five count some of these.
    pub words: u64,
    pub booleans: u64,
    pub times: u64,
    /// Numbers followed by a unit, such as `3 min` or `45%`.
    pub quantities: u64,
    /// `-` and `none`, which are labels only where the column is a category.
    pub placeholders: u64,
    pub too_long: u64,
    /// Objects, and arrays that hold more than single values.
    pub nested: u64,
    pub lists: Lists,
    /// Words of ASCII with no space, as codes and hashes are.
    unbroken: u64,
    bytes: u64,
    spaces: u64,
    /// Each distinct value, with how often it came while there was room.
    labels: HashMap<Label, u64>,
    /// The first number that has two readings.
    pub ambiguous: Option<BadValue>,
    /// How the values read as the time, if the column may be that.
    pub as_time: Option<Count>,
    pub ambiguous_time: Option<BadValue>,
}

impl Profile {
    pub fn add(&mut self, notation: &Notation, line: u64, name: &str, raw: Raw) {
        if raw.is_missing() {
            return;
        }
        let describe = |why| BadValue::new(line, name, raw, why);
        if let Some(count) = &mut self.as_time {
            match notation.time(raw) {
                Ok(time) => count.read += u64::from(time.is_some()),
                Err(why) if why.is_ambiguous() => {
                    _ = self.ambiguous_time.get_or_insert_with(|| describe(why))
                }
                Err(why) => count.fail(why, || describe(why)),
            }
        }
        match notation.number(raw) {
            Ok(Some(number)) => self.add_number(number),
            Err(Unreadable::NotFinite) => return,
            Err(why @ Unreadable::DecimalMark) => {
                self.ambiguous.get_or_insert_with(|| describe(why));
                self.add_number(0.5);
            }
            _ if raw == Raw::Other => return self.nested += 1,
            _ => self.add_word(notation, raw),
        }
        if !self.is_full()
            && let Ok(Some(label)) = scalar::category(raw)
        {
            *self.labels.entry(label).or_default() += 1;
        }
    }

    fn add_number(&mut self, number: f64) {
        if self.numbers == 0 {
            (self.min, self.max) = (number, number);
        } else {
            (self.min, self.max) = (self.min.min(number), self.max.max(number));
            self.steps += u64::from(number == self.last + 1.0);
        }
        self.last = number;
        self.numbers += 1;
        self.fractions += u64::from(number.fract() != 0.0);
    }

    fn add_word(&mut self, notation: &Notation, raw: Raw) {
        self.words += 1;
        let Raw::Text(text) = raw else {
            self.booleans += 1;
            return;
        };
        let text = text.trim();
        let is_time = || {
            let read = notation.time(raw);
            time::is_clock(text) || matches!(read, Ok(Some(_)) | Err(Unreadable::DateOrder))
        };
        self.booleans += u64::from(is_any(text, &["true", "false", "yes", "no"]));
        self.times += u64::from(text.contains([':', '/', '-', '.', ' ']) && is_time());
        let numeral = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        self.quantities += u64::from(number::is_numeral(numeral));
        self.placeholders += u64::from(raw.is_placeholder());
        self.too_long += u64::from(text.len() > precedent_core::limits::NAME_BYTES);
        self.unbroken += u64::from(text.is_ascii() && !text.contains(' '));
        self.lists.add(notation, text);
        self.bytes += text.len() as u64;
        self.spaces += text.matches(' ').count() as u64;
    }

    pub fn values(&self) -> u64 {
        self.numbers + self.words
    }

    /// Words that would be unreadable in a column of numbers.
    pub fn strays(&self) -> u64 {
        self.words - self.placeholders
    }

    fn is_full(&self) -> bool {
        self.labels.len() >= DISTINCT
    }

    /// How many distinct values there are, up to a bound.
    pub fn distinct(&self) -> usize {
        self.labels.len()
    }

    /// The share of values that had not come before.
    pub fn novelty(&self) -> f64 {
        self.labels.len() as f64 / self.labels.values().sum::<u64>().max(1) as f64
    }

    /// The distinct values, the commonest first.
    pub fn labels(&self) -> Vec<&Label> {
        let mut labels: Vec<_> = self.labels.iter().collect();
        labels.sort_by_key(|&(label, &count)| (std::cmp::Reverse(count), label));
        labels.into_iter().map(|(label, _)| label).collect()
    }

    /// Whether the typical value is a sentence: four words, or as long in a script without spaces.
    pub fn is_prose(&self) -> bool {
        self.words > 0 && (self.spaces >= 3 * self.words || self.bytes >= 48 * self.words)
    }

    /// Whether the values are better compared by their words than as wholes.
    pub fn is_free_text(&self, few: usize) -> bool {
        let varied = self.novelty() > 0.5 && self.values() >= 5;
        let many = self.distinct() > few;
        2 * self.unbroken < self.words
            && (2 * self.too_long > self.words
                || self.is_prose() && (varied || many)
                || self.spaces >= 2 * self.words && varied && many)
    }

    /// `up to 12 items, 3% missing`.
    pub fn describe_lists(&self, rows: u64) -> String {
        let longest = counted(self.lists.longest as u64, "item");
        format!("up to {longest}{}", missing(self.values(), rows))
    }

    /// `1.2 to 76, 3% missing`.
    pub fn describe_numbers(&self, rows: u64) -> String {
        let show = |number: f64| match number.abs() {
            0.0 | 1e-6..1e15 => number.to_string(),
            _ => format!("{number:e}"),
        };
        let mut summary = match self.min == self.max {
            true => format!("always {}", show(self.min)),
            false => format!("{} to {}", show(self.min), show(self.max)),
        };
        if self.strays() > 0 {
            summary += &format!(", {}", counted(self.strays(), "unreadable value"));
        }
        summary + &missing(self.numbers, rows)
    }

    /// `5 values (auto, manual, off, …), 3% missing`.
    pub fn describe_labels(&self, rows: u64) -> String {
        let labels = self.labels();
        let mut shown: Vec<_> = labels.iter().take(3).map(|label| label.as_str()).collect();
        shown.extend((labels.len() > 3).then_some("…"));
        format!(
            "{}{} ({}){}",
            if self.is_full() { "at least " } else { "" },
            counted(labels.len() as u64, "value"),
            excerpt(&shown.join(", ")),
            missing(self.values(), rows),
        )
    }
}

fn missing(present: u64, rows: u64) -> String {
    match 100.0 * rows.saturating_sub(present) as f64 / rows as f64 {
        0.0 => String::new(),
        ..1.0 => ", under 1% missing".to_owned(),
        99.0.. => ", over 99% missing".to_owned(),
        percent => format!(", {percent:.0}% missing"),
    }
}

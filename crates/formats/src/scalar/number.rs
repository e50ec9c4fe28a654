//! Numbers as people and spreadsheets write them.

use std::borrow::Cow;

use super::text::tidy;
use super::{Notation, Parsed, Raw, Unreadable};
use crate::DecimalMark;

const NOT_A_NUMBER: Unreadable = Unreadable::Expected("a number");

/// From here on, an `f64` no longer holds every whole number.
pub const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Notation {
    #[inline]
    pub fn number(&self, raw: Raw) -> Parsed<f64> {
        let number = match raw {
            Raw::Number(number) => Ok(number),
            Raw::Text(text) => self.numeral(text),
            _ => Err(NOT_A_NUMBER),
        };
        match number {
            Ok(number) if number.is_finite() => Ok(Some(number)),
            Ok(_) => Err(Unreadable::NotFinite),
            Err(_) if raw.is_placeholder() => Ok(None),
            Err(why) => Err(why),
        }
    }

    /// A numeral with one possible reading has it, whatever the decimal mark.
    fn numeral(&self, text: &str) -> Result<f64, Unreadable> {
        let trust_point = match self.decimal_mark {
            Some(mark) => mark == DecimalMark::Point,
            None => !self.doubt_point,
        };
        if trust_point && let Ok(number) = text.trim().parse() {
            return Ok(number);
        }
        match (readings(text), self.decimal_mark) {
            ([None, None], _) => Err(NOT_A_NUMBER),
            ([Some(only), None] | [None, Some(only)], _) => Ok(only),
            ([Some(point), _], Some(DecimalMark::Point)) => Ok(point),
            ([_, Some(comma)], Some(DecimalMark::Comma)) => Ok(comma),
            ([Some(point), Some(comma)], None) if point.to_bits() == comma.to_bits() => Ok(point),
            ([Some(point), _], None) if trust_point && !text.contains(',') => Ok(point),
            _ => Err(Unreadable::DecimalMark),
        }
    }
}

/// The decimal mark that a numeral must have been written with, if only one fits.
pub fn mark_shown(text: &str) -> Option<DecimalMark> {
    match readings(text) {
        [Some(_), None] => Some(DecimalMark::Point),
        [None, Some(_)] => Some(DecimalMark::Comma),
        _ => None,
    }
}

pub fn is_numeral(text: &str) -> bool {
    readings(text) != [None, None]
}

/// The value with a decimal point, and with a decimal comma.
fn readings(text: &str) -> [Option<f64>; 2] {
    let text = tidy(text);
    let text = match text.contains('．') {
        true => text.replace('．', ".").into(),
        false => text,
    };
    let negative = (text.strip_prefix(['-', '−', '–', '－']))
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let (sign, digits) = match negative {
        Some(digits) => (-1.0, digits),
        None => (1.0, text.strip_prefix('+').unwrap_or(&text)),
    };
    [('.', ','), (',', '.')].map(|(mark, other)| Some(sign * unsigned(digits, mark, other)?))
}

fn unsigned(text: &str, mark: char, other: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    if text.starts_with(['+', '-']) || fraction.contains(other) {
        return None;
    }
    let mut groups = whole.split([other, ' ', '\'', '’']);
    let mut plain = groups.next()?.to_owned();
    let can_lead = matches!(plain.len(), 1..=3) && is_digits(&plain) && !plain.starts_with('0');
    for group in groups {
        if !(can_lead && group.len() == 3 && is_digits(group)) {
            return None;
        }
        plain.push_str(group);
    }
    if whole.len() < text.len() {
        plain.push('.');
        plain.push_str(fraction);
    }
    plain.parse().ok()
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Writes a whole number that went through a float (`1.0`, `1,0`, `1.0E+00`) as the code it was.
///
/// Other numerals keep their spelling: as codes, `007` is not `7` and `1.10` is not `1.1`.
pub fn code(text: &str) -> Cow<'_, str> {
    if let Some((whole, fraction)) = text.split_once(['.', ','])
        && is_digits(whole.strip_prefix('-').unwrap_or(whole))
        && is_digits(
            &fraction
                .replacen(['e', 'E'], "", 1)
                .replacen(['+', '-'], "", 1),
        )
        && let Ok(number) = Notation::default().numeral(text)
        && number.fract() == 0.0
        && number.abs() < EXACT
    {
        return (number as i64).to_string().into();
    }
    text.into()
}

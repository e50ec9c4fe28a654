//! The ways in which a sensor says that it has no reading.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Raw;
use crate::scalar::text::is_any;
use crate::scalar::{Notation, Unreadable};

/// What the configuration says about one attribute's readings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sensor {
    pub valid: Option<RangeInclusive<f64>>,
    /// Values that stand for a fault, such as -9999 or `I/O Timeout`.
    pub sentinels: Vec<Literal>,
    /// The column or field that holds the reading's quality flag.
    pub quality: Option<String>,
}

impl Sensor {
    pub(crate) fn check(&self, notation: &Notation, raw: Raw) -> Result<(), Unreadable> {
        if is_among(&self.sentinels, notation, raw) {
            return Err(Unreadable::Sentinel);
        }
        match (&self.valid, notation.number(raw)) {
            (Some(valid), Ok(Some(number))) if !valid.contains(&number) => {
                Err(Unreadable::OutOfRange)
            }
            _ => Ok(()),
        }
    }
}

/// A value as the configuration spells it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "must list numbers, texts or booleans")]
pub enum Literal {
    Boolean(bool),
    Number(f64),
    Text(String),
}

fn is_among(literals: &[Literal], notation: &Notation, raw: Raw) -> bool {
    let spells = |word: &str| match raw {
        Raw::Text(text) => text.trim().eq_ignore_ascii_case(word.trim()),
        Raw::Number(number) => word.trim().parse() == Ok(number),
        Raw::Boolean(flag) => word.trim().parse() == Ok(flag),
        _ => false,
    };
    literals.iter().any(|literal| match literal {
        Literal::Boolean(flag) => spells(if *flag { "true" } else { "false" }),
        Literal::Number(number) => notation.number(raw) == Ok(Some(*number)),
        Literal::Text(word) => spells(word),
    })
}

/// Whether a quality flag lets its reading stand. Having no flag does.
///
/// A bare number is good only if it is listed, since 0 is good in OPC UA and bad in OPC DA.
pub(crate) fn is_good(listed: &[Literal], notation: &Notation, flag: Raw) -> bool {
    match flag {
        _ if flag.is_missing() => true,
        _ if !listed.is_empty() => is_among(listed, notation, flag),
        Raw::Boolean(good) => good,
        Raw::Text(text) => match status_in(text) {
            Some(status) => is_good_status(status),
            None => {
                let text = text.trim();
                is_any(text, &["ok", "true"]) || is_any(text.get(..4).unwrap_or(text), &["good"])
            }
        },
        _ => false,
    }
}

/// The top two bits of an OPC UA status code say good, uncertain or bad.
pub(crate) fn is_good_status(status: u32) -> bool {
    status >> 30 == 0
}

/// The OPC UA status code in a text such as `OK (0x0)`.
pub(crate) fn status_in(text: &str) -> Option<u32> {
    let (_, code) = text.rsplit_once("0x")?;
    u32::from_str_radix(code.trim_end_matches([')', ' ']), 16).ok()
}

//! The rules that turn one loosely typed value into a typed one.

pub(crate) mod list;
pub(crate) mod number;
pub(crate) mod text;
pub(crate) mod time;

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use precedent_core::limits::{NAME_BYTES, TEXT_BYTES};
use precedent_core::{Asset, Field, FieldKind, Flaw, Kind, Label, Outcome, Value};

use self::text::{is_any, tidy};
use crate::{DateOrder, DecimalMark, Input, NumericTime};

/// A value as a format carries it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Raw<'a> {
    Null,
    Number(f64),
    Boolean(bool),
    Text(&'a str),
    /// An array, an object or anything else that is not a single value.
    Other,
}

impl Raw<'_> {
    /// Whether this says "no value" whatever the type. `none` does not: it is a common category.
    pub(crate) fn is_missing(self) -> bool {
        match self {
            Self::Text(text) => is_any(text.trim(), &["", "?", "na", "n/a", "#n/a", "null"]),
            other => other == Self::Null,
        }
    }

    /// Whether this says "no value" where a number, a boolean or a time belongs.
    pub(crate) fn is_placeholder(self) -> bool {
        let is_dash = |text: &str| is_any(text.trim(), &["-", "--", "---", "–", "—", "none"]);
        self.is_missing() || matches!(self, Self::Text(text) if is_dash(text))
    }
}

impl fmt::Display for Raw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Number(number) => number.fmt(f),
            Self::Boolean(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Other => f.write_str("…"),
        }
    }
}

/// Why a value cannot be used: a [`Flaw`] in enough detail to say how to fix it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is not a finite number")]
    NotFinite,
    #[error("is not {0}")]
    Expected(&'static str),
    #[error("is longer than {0} bytes")]
    TooLong(usize),
    #[error("has more than {0} items")]
    TooMany(usize),
    #[error("does not have {0} numbers")]
    Length(usize),
    #[error(
        "could have a decimal mark or a thousands separator; set `input.decimal_mark` to \"point\" or \"comma\""
    )]
    DecimalMark,
    #[error(
        "could have the day or the month first; set `input.date_order` to \"day_first\" or \"month_first\""
    )]
    DateOrder,
    #[error(
        "could be a spreadsheet's day number or a count of seconds; set `input.numeric_time` to \"spreadsheet\" or \"unix\""
    )]
    NumericTime,
    #[error("is a sentinel")]
    Sentinel,
    #[error("is outside the valid range")]
    OutOfRange,
    #[error("flags a reading as bad; if it is good, list it in `input.good_quality`")]
    BadQuality,
}

impl Unreadable {
    /// Whether this is a sensor's way to say "no reading", and so no fault of the file.
    pub(crate) fn is_sensor_fault(self) -> bool {
        matches!(
            self,
            Self::NotFinite | Self::Sentinel | Self::OutOfRange | Self::BadQuality
        )
    }

    pub(crate) fn is_ambiguous(self) -> bool {
        matches!(
            self,
            Self::DecimalMark | Self::DateOrder | Self::NumericTime
        )
    }
}

impl From<Unreadable> for Flaw {
    fn from(why: Unreadable) -> Self {
        match why {
            Unreadable::NotFinite => Self::NotFinite,
            Unreadable::TooLong(_) | Unreadable::TooMany(_) => Self::TooLong,
            Unreadable::Sentinel => Self::Sentinel,
            Unreadable::OutOfRange => Self::OutOfRange,
            Unreadable::BadQuality => Self::BadQuality,
            _ => Self::Invalid,
        }
    }
}

/// A value, none, or why what was sent is no use.
pub(crate) type Parsed<T> = Result<Option<T>, Unreadable>;

/// What is known about the way that one source spells numbers and times.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notation {
    pub decimal_mark: Option<DecimalMark>,
    /// Without a known mark, even `1.234` is ambiguous.
    pub doubt_point: bool,
    pub date_order: Option<DateOrder>,
    pub numeric_time: Option<NumericTime>,
    pub time_zone: Option<TimeZone>,
}

impl From<&Input> for Notation {
    fn from(input: &Input) -> Self {
        Self {
            decimal_mark: input.decimal_mark,
            doubt_point: false,
            date_order: input.date_order,
            numeric_time: input.numeric_time,
            time_zone: input.time_zone.clone(),
        }
    }
}

impl Notation {
    #[inline]
    pub fn attribute(&self, kind: &Kind, raw: Raw) -> Parsed<Value> {
        Ok(match kind {
            Kind::Number => self.number(raw)?.map(Value::Number),
            Kind::Boolean => boolean(raw)?.map(Value::Boolean),
            Kind::Category => category(raw)?.map(Value::Label),
            Kind::Ordered(levels) => level(levels, raw)?.map(Value::Label),
            Kind::Text => spelling(raw, TEXT_BYTES)?.map(|text| Value::from(&*text)),
            Kind::Set => list::labels(raw)?.map(Value::set),
            Kind::Sequence => list::labels(raw)?.map(|labels| Value::Labels(labels.into())),
            Kind::Series | Kind::Vector => self.numbers(raw)?,
        })
    }

    pub fn field(&self, field: &Field, raw: Raw) -> Parsed<Value> {
        Ok(match field.kind {
            FieldKind::Number => self.number(raw)?.map(Value::Number),
            FieldKind::Category => category(raw)?.map(Value::Label),
            FieldKind::Steps => list::steps(raw)?,
            FieldKind::Text => spelling(raw, TEXT_BYTES)?.map(|text| Value::from(&*text)),
        })
    }
}

/// Reads a solution field's value by the same rules as an attribute's.
pub fn field_value(field: &Field, raw: Raw) -> Result<Option<Value>, Flaw> {
    Ok(Notation::default().field(field, raw)?)
}

/// Reads RFC 3339, another unambiguous spelling (as UTC), or Unix time in s, ms, µs or ns.
pub fn parse_time(raw: Raw) -> Result<Option<Timestamp>, Flaw> {
    Ok(Notation::default().time(raw)?)
}

fn boolean(raw: Raw) -> Parsed<bool> {
    let is = |words| matches!(raw, Raw::Text(text) if is_any(text.trim(), words));
    match raw {
        Raw::Boolean(flag) => Ok(Some(flag)),
        _ if is(&["true", "t", "yes", "y", "on"]) => Ok(Some(true)),
        _ if is(&["false", "f", "no", "n", "off"]) => Ok(Some(false)),
        _ => match Notation::default().number(raw) {
            Ok(None) => Ok(None),
            Ok(Some(0.0)) => Ok(Some(false)),
            Ok(Some(1.0)) => Ok(Some(true)),
            Err(Unreadable::NotFinite) => Err(Unreadable::NotFinite),
            _ => Err(Unreadable::Expected("true or false")),
        },
    }
}

pub(crate) fn outcome(raw: Raw) -> Parsed<Outcome> {
    let is = |words| matches!(raw, Raw::Text(text) if is_any(text.trim(), words));
    if is(&["worked", "success", "succeeded"]) {
        Ok(Some(Outcome::Worked))
    } else if is(&["failed", "failure"]) {
        Ok(Some(Outcome::Failed))
    } else if is(&["unknown", "nan"]) {
        Ok(None)
    } else {
        let worked = boolean(raw).map_err(|_| Unreadable::Expected("`worked` or `failed`"))?;
        Ok(worked.map(|worked| {
            if worked {
                Outcome::Worked
            } else {
                Outcome::Failed
            }
        }))
    }
}

pub(crate) fn category(raw: Raw) -> Parsed<Label> {
    Ok(spelling(raw, NAME_BYTES)?.map(|text| Label::new(&number::code(&text))))
}

pub(crate) fn asset(raw: Raw) -> Parsed<Asset> {
    Ok(spelling(raw, NAME_BYTES)?.map(|text| Asset::from(&*number::code(&text))))
}

/// The level as the schema spells it. A declared level is never taken for a missing value.
fn level(levels: &[Label], raw: Raw) -> Parsed<Label> {
    let find = |label: &Label| levels.iter().find(|&level| level == label);
    if let Raw::Text(text) = raw
        && let Some(level) = find(&Label::new(text))
    {
        return Ok(Some(level.clone()));
    }
    let Some(label) = category(raw)? else {
        return Ok(None);
    };
    let respelled = |level: &&Label| category(Raw::Text(level.as_str())) == Ok(Some(label.clone()));
    let level = levels.iter().find(respelled).cloned();
    level
        .map(Some)
        .ok_or(Unreadable::Expected("one of the levels"))
}

fn spelling(raw: Raw<'_>, limit: usize) -> Parsed<Cow<'_, str>> {
    let text = match raw {
        Raw::Null => return Ok(None),
        Raw::Other => return Err(Unreadable::Expected("a single value")),
        Raw::Number(number) if !number.is_finite() => return Err(Unreadable::NotFinite),
        // Adding zero turns -0 into 0.
        Raw::Number(number) => (number + 0.0).to_string().into(),
        Raw::Boolean(flag) => flag.to_string().into(),
        Raw::Text(text) => tidy(text),
    };
    match &*text {
        "NaN" | "nan" => Err(Unreadable::NotFinite),
        long if long.len() > limit => Err(Unreadable::TooLong(limit)),
        other if Raw::Text(other).is_missing() => Ok(None),
        _ => Ok(Some(text)),
    }
}

//! The tree that every structured format is parsed into.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use compact_str::{CompactString, ToCompactString};
use jiff::Timestamp;
use jiff::tz::Offset;
use jiter::{Jiter, Peek};
use serde::{Serialize, Serializer};

use crate::scalar::number::EXACT;
use crate::{DecodeError, Raw, json};

const DEPTH: usize = 64;
pub(crate) const DAY: i128 = 86_400 * SECOND;
pub(crate) const SECOND: i128 = 1_000 * MILLISECOND;
pub(crate) const MILLISECOND: i128 = 1_000 * MICROSECOND;
pub(crate) const MICROSECOND: i128 = 1_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Datum {
    #[default]
    Null,
    Boolean(bool),
    Number(f64),
    Text(CompactString),
    List(Vec<Datum>),
    Object(Vec<(CompactString, Datum)>),
    /// A reading that its producer has flagged as not to be trusted.
    Flagged,
}

impl Datum {
    pub fn from_json(bytes: &[u8]) -> Result<Self, DecodeError> {
        let parser = &mut json::parser(bytes);
        let datum = Self::parse(parser, DEPTH)?;
        parser.finish()?;
        Ok(datum)
    }

    fn parse(parser: &mut Jiter, room: usize) -> Result<Self, DecodeError> {
        let too_deep = || DecodeError::malformed(format!("it nests more than {DEPTH} deep"));
        let room = room.checked_sub(1).ok_or_else(too_deep)?;
        Ok(match parser.peek()? {
            Peek::Object => {
                let mut members = Vec::new();
                json::members(parser, |name, parser| {
                    members.push((name.into(), Self::parse(parser, room)?));
                    Ok(())
                })?;
                Self::Object(members)
            }
            Peek::Array => {
                let (mut items, mut next) = (Vec::new(), parser.known_array()?);
                while next.is_some() {
                    items.push(Self::parse(parser, room)?);
                    next = parser.array_step()?;
                }
                Self::List(items)
            }
            _ => match json::scalar(parser)? {
                Raw::Boolean(flag) => Self::Boolean(flag),
                Raw::Number(number) => Self::Number(number),
                Raw::Text(text) => Self::text(text),
                _ => Self::Null,
            },
        })
    }

    pub fn text(text: impl ToCompactString) -> Self {
        Self::Text(text.to_compact_string())
    }

    pub fn object<N: Into<CompactString>>(members: impl IntoIterator<Item = (N, Self)>) -> Self {
        let named = members
            .into_iter()
            .map(|(name, value)| (name.into(), value));
        Self::Object(named.collect())
    }

    /// A long id, or a time in nanoseconds, must keep all its digits.
    pub fn integer(number: impl Into<i128>) -> Self {
        match number.into() {
            number if (number as f64).abs() < EXACT => Self::Number(number as f64),
            number => Self::text(number),
        }
    }

    /// The number that was meant: 7.2, where widening would give 7.199999809265137.
    pub fn float(number: f32) -> Self {
        Self::Number(number.to_compact_string().parse().unwrap_or(f64::NAN))
    }

    /// A big-endian two's-complement integer, divided by ten to the power of `scale`.
    pub fn decimal(unscaled: &[u8], scale: i64) -> Self {
        let sign = unscaled
            .first()
            .map_or(0, |&byte| i128::from(byte as i8 >> 7));
        let append = |sum: i128, &byte: &u8| Some(sum.checked_mul(256)? | i128::from(byte));
        // Going through the digits rounds once, where dividing would round twice.
        let digits = unscaled.iter().try_fold(sign, append);
        let numeral = digits.map(|digits| format!("{digits}e{}", scale.saturating_neg()));
        let number = numeral.and_then(|numeral| numeral.parse().ok());
        Self::Number(number.unwrap_or(f64::NAN))
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        Self::Text(BASE64_STANDARD.encode(bytes).into())
    }

    /// A `count` of some `unit` of nanoseconds since 1970, in UTC.
    pub fn instant(count: impl Into<i128>, unit: i128) -> Self {
        timestamp(count.into() * unit).map_or(Self::Number(f64::NAN), Self::text)
    }

    /// The same on a clock of no stated zone, which `input.time_zone` then supplies.
    pub fn local_time(count: impl Into<i128>, unit: i128) -> Self {
        let time = timestamp(count.into() * unit).map(|time| Offset::UTC.to_datetime(time));
        time.map_or(Self::Number(f64::NAN), Self::text)
    }

    pub fn raw(&self) -> Raw<'_> {
        match self {
            Self::Null | Self::Flagged => Raw::Null,
            Self::Boolean(flag) => Raw::Boolean(*flag),
            Self::Number(number) => Raw::Number(*number),
            Self::Text(text) => Raw::Text(text),
            Self::List(_) | Self::Object(_) => Raw::Other,
        }
    }

    pub fn size(&self) -> usize {
        1 + match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            _ => (self.members().iter())
                .map(|(name, value)| name.len() + value.size())
                .sum(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn members(&self) -> &[(CompactString, Self)] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub fn members_mut(&mut self) -> &mut [(CompactString, Self)] {
        match self {
            Self::Object(members) => members,
            _ => &mut [],
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        let found = self.members().iter().rfind(|(known, _)| known == name);
        found.map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        let found = self.members_mut().iter_mut().rfind(|(key, _)| key == name);
        found.map(|(_, value)| value)
    }

    pub fn take(&mut self, name: &str) -> Option<Self> {
        self.get_mut(name).map(std::mem::take)
    }

    /// Adds a member to an object. It hides any earlier one of that name.
    pub fn push(&mut self, name: &str, value: Self) {
        if let Self::Object(members) = self {
            members.push((name.into(), value));
        }
    }

    /// Follows a JSON pointer (RFC 6901).
    pub fn at(&self, pointer: &str) -> Option<&Self> {
        pointer.split('/').skip(1).try_fold(self, |datum, token| {
            let token: Cow<str> = match token.contains('~') {
                true => token.replace("~1", "/").replace("~0", "~").into(),
                false => token.into(),
            };
            match datum {
                Self::List(items) => items.get(token.parse::<usize>().ok()?),
                _ => datum.get(&token),
            }
        })
    }

    /// The items of a list, or else the datum alone.
    pub fn into_items(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            single => vec![single],
        }
    }
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null | Self::Flagged => serializer.serialize_unit(),
            Self::Boolean(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => text.as_str().serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(name, value)| (&**name, value)))
            }
        }
    }
}

fn timestamp(nanoseconds: i128) -> Option<Timestamp> {
    let seconds = nanoseconds.div_euclid(SECOND).try_into().ok()?;
    Timestamp::new(seconds, nanoseconds.rem_euclid(SECOND) as i32).ok()
}

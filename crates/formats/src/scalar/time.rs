//! Instants as machines, loggers and spreadsheets write them.

use std::ops::Range;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::number::is_digits;
use super::text::{is_any, tidy};
use super::{Notation, Parsed, Raw, Unreadable};
use crate::{DateOrder, NumericTime};

const NOT_A_TIME: Unreadable = Unreadable::Expected("a date and time");

/// Day numbers from 1970 to 2099.
pub const SPREADSHEET_DAYS: Range<f64> = 25_569.0..73_051.0;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

impl Notation {
    pub fn time(&self, raw: Raw) -> Parsed<Timestamp> {
        let time = match raw {
            Raw::Text(text) if text.len() > 64 && text.trim().len() > 64 => None,
            Raw::Text(text) => match text.parse::<Timestamp>() {
                Ok(time) => Some(time),
                Err(_) if raw.is_placeholder() => return Ok(None),
                Err(_) => self.spelled_time(&tidy(text))?,
            },
            _ => match self.number(raw) {
                Ok(None) => return Ok(None),
                Ok(Some(number)) => self.numeric(number),
                Err(Unreadable::NotFinite) => return Err(Unreadable::NotFinite),
                Err(_) => None,
            },
        };
        time.map(Some).ok_or(NOT_A_TIME)
    }

    fn spelled_time(&self, text: &str) -> Parsed<Timestamp> {
        // Nanoseconds have more digits than a float keeps.
        if let Ok(count) = text.parse::<i64>()
            && count.unsigned_abs() >= 10u64.pow(17)
        {
            return Ok(Timestamp::from_nanosecond(count.into()).ok());
        }
        match self.number(Raw::Text(text)) {
            Ok(number) => return Ok(number.and_then(|number| self.numeric(number))),
            Err(Unreadable::Expected(_)) => {}
            Err(why) => return Err(why),
        }
        let (date, clock) = split(text);
        let Some((clock, offset)) = clock.map_or(Some((Time::midnight(), None)), clock_of) else {
            return Ok(None);
        };
        let date = match (dates(date), self.date_order) {
            ([day_first, _], Some(DateOrder::DayFirst)) => day_first,
            ([_, month_first], Some(DateOrder::MonthFirst)) => month_first,
            // Those who write dates with dots put the day first.
            ([Some(a), Some(b)], None) if a != b && !date.contains('.') => {
                return Err(Unreadable::DateOrder);
            }
            ([day_first, month_first], None) => day_first.or(month_first),
        };
        Ok(date.and_then(|date| match offset {
            Some(offset) => offset.to_timestamp(date.to_datetime(clock)).ok(),
            None => self.local(date.to_datetime(clock)),
        }))
    }

    fn numeric(&self, number: f64) -> Option<Timestamp> {
        match self.numeric_time.unwrap_or(NumericTime::Unix) {
            NumericTime::Unix => unix(number),
            NumericTime::Digits => self.local(digits(&number.to_string())?),
            NumericTime::Spreadsheet => {
                let elapsed = SignedDuration::from_millis((number * 864e5).round() as i64);
                self.local(
                    DateTime::constant(1899, 12, 30, 0, 0, 0, 0)
                        .checked_add(elapsed)
                        .ok()?,
                )
            }
        }
    }

    fn local(&self, time: DateTime) -> Option<Timestamp> {
        let zone = self.time_zone.clone().unwrap_or(TimeZone::UTC);
        zone.to_timestamp(time).ok()
    }
}

/// Each unit takes the counts that put it between 1973 and 5138. A float is good to a microsecond.
pub fn unix(count: f64) -> Option<Timestamp> {
    let microseconds = match count.abs() {
        ..1e11 => count * 1e6,
        ..1e14 => count * 1e3,
        ..1e17 => count,
        _ => count / 1e3,
    };
    Timestamp::from_microsecond(microseconds.round() as i64).ok()
}

/// `20260301` or `20260301120000`.
pub fn digits(text: &str) -> Option<DateTime> {
    let fits = is_digits(text) && matches!(text.len(), 8 | 14);
    let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{text:0<14}")).ok();
    time.filter(|time| fits && (1970..2100).contains(&time.year()))
}

/// The order that a date must have been written in, if only one fits.
pub fn order_shown(text: &str) -> Option<DateOrder> {
    match dates(split(text).0) {
        [Some(_), None] => Some(DateOrder::DayFirst),
        [None, Some(_)] => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Whether this is a date whose day and month are bare numbers ahead of the year.
pub fn has_order(text: &str) -> bool {
    let date = split(text).0;
    let lead = date.bytes().take_while(u8::is_ascii_digit).count();
    lead <= 2 && !date.contains(char::is_alphabetic) && is_date(date)
}

/// Whether this is a date with no time of day.
pub fn is_date(text: &str) -> bool {
    dates(text) != [None, None]
}

/// Whether this is a time of day with no date.
pub fn is_clock(text: &str) -> bool {
    clock_of(text).is_some()
}

/// Parts the date from the time of day, which starts at the digits before the first colon.
fn split(text: &str) -> (&str, Option<&str>) {
    let Some((before, _)) = text.split_once(':') else {
        return (text, None);
    };
    let date = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &text[date.len()..];
    (date.strip_suffix('T').unwrap_or(date), Some(clock))
}

/// The date with the day first, and with the month first. They are equal where order is no issue.
fn dates(text: &str) -> [Option<Date>; 2] {
    let mut parts = (text.split([' ', ',', '-', '.', '/']))
        .filter(|part| !part.is_empty() && abbreviates(part, &WEEKDAYS).is_none());
    let [Some(a), Some(b), Some(c), None] = [(); 4].map(|()| parts.next()) else {
        return [None; 2];
    };
    let is_word = |part| abbreviates(part, &MONTHS).is_some();
    if a.len() == 4 && is_digits(a) {
        [date(a, b, c); 2]
    } else if is_word(a) {
        [date(c, a, b); 2]
    } else if is_word(b) {
        [date(c, b, a); 2]
    } else {
        [date(c, b, a), date(c, a, b)]
    }
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let year = match (year.len(), year.parse().ok().filter(|_| is_digits(year))?) {
        (4, year) => year,
        // The POSIX pivot.
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        _ => return None,
    };
    let named = abbreviates(month, &MONTHS).map(|index| index as i8 + 1);
    Date::new(year, named.or_else(|| small(month))?, small(day)?).ok()
}

fn abbreviates(word: &str, names: &[&str]) -> Option<usize> {
    let starts = |name: &&str| {
        name.get(..word.len())
            .is_some_and(|s| s.eq_ignore_ascii_case(word))
    };
    names
        .iter()
        .position(|name| word.len() >= 3 && starts(name))
}

fn small(text: &str) -> Option<i8> {
    text.parse()
        .ok()
        .filter(|_| text.len() <= 2 && is_digits(text))
}

/// `9:05`, `09:05:30.250`, `9:05 PM`, each with an optional offset.
fn clock_of(text: &str) -> Option<(Time, Option<Offset>)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || ":.,".contains(c));
    let (hour, minutes) = text[..text.len() - rest.len()].split_once(':')?;
    let (hour, rest) = (small(hour)?, rest.trim());
    let (hour, zone) = match rest.split_at_checked(2) {
        Some((half, zone)) if is_any(half, &["am", "pm"]) && hour <= 12 => (
            hour % 12 + if is_any(half, &["pm"]) { 12 } else { 0 },
            zone.trim(),
        ),
        _ => (hour, rest),
    };
    let time = format!("{hour:02}:{minutes}").parse().ok()?;
    match zone {
        "" => Some((time, None)),
        zone => Some((time, Some(offset(zone)?))),
    }
}

/// `Z`, `UTC`, `+0100` or `GMT+01:00`. Abbreviations such as `CST` name several zones.
pub fn offset(text: &str) -> Option<Offset> {
    let named = ["UTC", "GMT", "Z"]
        .iter()
        .find_map(|name| text.strip_prefix(name));
    let text = named.unwrap_or(text).trim();
    let (sign, size) = match text.split_at_checked(1) {
        Some(("+", size)) => (1, size),
        Some(("-", size)) => (-1, size),
        _ => return text.is_empty().then_some(Offset::UTC),
    };
    let (hours, minutes) = match size.len() {
        ..=2 => (size, "0"),
        _ => size.split_once(':').or(size.split_at_checked(2))?,
    };
    let minutes = i32::from(small(hours)?) * 60 + i32::from(small(minutes).filter(|&m| m < 60)?);
    Offset::from_seconds(sign * minutes * 60).ok()
}

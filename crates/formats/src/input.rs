//! The `[input]` table of the configuration.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{Feed, Literal, Sensor};

/// Which columns or keys hold things other than attributes, and how to settle an ambiguity.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// Unset, `asset` serves unless the schema uses that name. Empty, nothing does.
    /// Likewise for `time` and `outcome`.
    pub asset: Option<String>,
    pub time: Option<String>,
    pub outcome: Option<String>,
    /// The sheet of a workbook to read. Unset, it is found by its column names.
    pub sheet: Option<String>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    pub numeric_time: Option<NumericTime>,
    /// The zone of times that name none. Unset, it is UTC.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub time_zone: Option<TimeZone>,
    /// Values that stand for a fault, in any attribute.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sentinels: Vec<Literal>,
    /// The quality flags that let a reading stand. Unset, they are the usual words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub good_quality: Vec<Literal>,
    /// From `[attributes]`, by name.
    #[serde(skip)]
    pub sensors: Vec<(String, Sensor)>,
    /// From `[events]`.
    #[serde(skip)]
    pub feed: Feed,
}

/// How to read `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// How to read `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

/// How to read a time that is a bare number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NumericTime {
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size.
    Unix,
    /// Days since 30 December 1899.
    Spreadsheet,
    /// `20260301` or `20260301120000`.
    Digits,
}

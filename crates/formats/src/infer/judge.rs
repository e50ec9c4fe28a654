//! What a column is, going by its name and its profile.

use std::ops::Range;

use precedent_core::{FieldKind, Kind, Label};

use super::profile::Profile;
use crate::Raw;
use crate::scalar::{self, text::is_any, time};

/// The most distinct whole numbers that are taken for codes rather than amounts.
const CODES: usize = 32;

/// Unix times from 1998 to 2099.
const RECENT_SECONDS: Range<i64> = 900_000_000..4_100_000_000;

const SCALES: &[&[&str]] = &[
    &[
        "none",
        "very low",
        "low",
        "normal",
        "med",
        "medium",
        "moderate",
        "high",
        "very high",
        "critical",
    ],
    &["l", "m", "h"],
    &[
        "none", "slight", "mild", "minor", "moderate", "major", "severe", "critical",
    ],
    &[
        "very poor",
        "poor",
        "fair",
        "good",
        "very good",
        "excellent",
    ],
    &["none", "light", "medium", "moderate", "heavy"],
    &["small", "medium", "large"],
    &["slow", "normal", "medium", "fast"],
    &["cold", "cool", "normal", "warm", "hot"],
];

/// The kind of attribute that a column makes, or why it makes none.
pub fn attribute(name: &str, profile: &Profile) -> Result<Kind, &'static str> {
    if profile.nested > profile.values() {
        return Err("it holds arrays of arrays or of objects");
    }
    if profile.values() == 0 {
        return Err("it is empty");
    }
    if let Some(kind) = (profile.lists).kind(profile.values(), |any| mentions(name, any)) {
        return Ok(kind);
    }
    if holds_times(name, profile) {
        return Err("it holds dates or times");
    }
    let words = words(name);
    let ends_with = |any| words.last().is_some_and(|last| is_any(last, any));
    let named_id = ends_with(&["id", "uid", "uuid", "guid"]);
    let named_serial = named_id
        || ends_with(&[
            "#", "no", "nr", "number", "key", "serial", "order", "ticket", "ref",
        ])
        || is_any(name, &["udi", "index", "idx", "row", "unnamed: 0"]);
    let never_repeats = profile.values() > 1 && profile.novelty() == 1.0;

    if is_numeric(profile) {
        let whole = profile.fractions == 0;
        let counts_up = profile.steps + 1 == profile.numbers;
        let long_enough = if profile.min <= 1.0 { 20 } else { 100 };
        return if whole && counts_up && profile.numbers >= long_enough {
            Err("it counts the rows")
        } else if whole && (named_serial && never_repeats || named_id && profile.novelty() > 0.9) {
            Err("it is an id")
        } else if whole && named_id {
            Ok(Kind::Category)
        } else {
            Ok(Kind::Number)
        };
    }
    let enough = profile.values() >= 20;
    if profile.booleans > 0
        && profile.booleans == profile.strays() + profile.numbers
        && profile.placeholders == 0
    {
        Ok(Kind::Boolean)
    } else if profile.is_free_text(CODES) {
        Ok(Kind::Text)
    } else if 2 * profile.too_long > profile.words {
        Err("its values are too long for a category, and have no words")
    } else if 2 * profile.quantities > profile.values() && profile.distinct() > CODES {
        Err("its numbers have units; move the unit to the heading")
    } else if named_serial && never_repeats || enough && profile.novelty() > 0.9 {
        Err("it is like an id: its values hardly ever repeat")
    } else {
        Ok(scale(profile).map_or(Kind::Category, Kind::Ordered))
    }
}

pub fn field(name: &str, profile: &Profile) -> FieldKind {
    if 2 * profile.lists.arrays > profile.values() {
        return FieldKind::Steps;
    }
    if is_numeric(profile) {
        let small = profile.min >= -1.0 && profile.max <= CODES as f64;
        let few = profile.distinct() <= CODES && (small || profile.novelty() <= 0.25);
        let named_code = mentions(name, &["code", "class", "label", "id"]);
        return match profile.fractions == 0 && (few || named_code) && unit(name).is_none() {
            true => FieldKind::Category,
            false => FieldKind::Number,
        };
    }
    let named_text = mentions(
        name,
        &[
            "remedy",
            "action",
            "note",
            "notes",
            "comment",
            "description",
        ],
    );
    let few = profile.distinct() <= CODES && profile.novelty() <= 0.5;
    match profile.too_long > 0 || named_text || profile.is_prose() && !few {
        true => FieldKind::Text,
        false => FieldKind::Category,
    }
}

/// A few words do not make a category of measurements, but they do of a handful of codes.
fn is_numeric(profile: &Profile) -> bool {
    let like_amounts =
        profile.fractions > 0 || profile.distinct() > CODES || profile.novelty() > 0.5;
    let tolerated = if like_amounts {
        profile.numbers
    } else {
        profile.numbers / 20
    };
    profile.numbers > 0 && (profile.strays() == 0 || profile.strays() < tolerated)
}

pub fn holds_times(name: &str, profile: &Profile) -> bool {
    let named_date = mentions(name, &["date", "datetime", "timestamp"]);
    let is_recent = |number: f64| {
        time::unix(number).is_some_and(|time| RECENT_SECONDS.contains(&time.as_second()))
            || time::digits(&number.to_string()).is_some()
            || named_date && time::SPREADSHEET_DAYS.contains(&number)
    };
    let named_time = named_date || mentions(name, &["time", "ts", "epoch", "at"]);
    2 * profile.times > profile.values()
        || named_time && is_numeric(profile) && is_recent(profile.min) && is_recent(profile.max)
}

pub fn holds_outcomes(profile: &Profile) -> bool {
    let is_outcome = |label: &&Label| scalar::outcome(Raw::Text(label.as_str())).is_ok();
    profile.labels().iter().all(is_outcome)
}

/// The column's labels from lowest to highest, if there are three or more of one scale.
fn scale(profile: &Profile) -> Option<Vec<Label>> {
    let labels = profile.labels();
    let levels = SCALES.iter().find_map(|scale| {
        let rank = |label: &Label| {
            let spelling = label.as_str().replace(['_', '-'], " ");
            scale
                .iter()
                .position(|level| level.eq_ignore_ascii_case(&spelling))
        };
        let ranked = labels
            .iter()
            .map(|&label| Some((rank(label)?, label.clone())));
        ranked.collect::<Option<Vec<_>>>()
    });
    let mut levels = levels.filter(|levels| levels.len() >= 3)?;
    levels.sort();
    Some(levels.into_iter().map(|(_, label)| label).collect())
}

/// The unit in `Torque [Nm]` or `Speed (rpm)`.
pub fn unit(name: &str) -> Option<&str> {
    let within = |open, close| Some(name.strip_suffix(close)?.rsplit_once(open)?.1.trim());
    let is_unit = |unit: &&str| {
        matches!(unit.chars().count(), 1..=12) && !unit.chars().all(|c| c.is_ascii_digit())
    };
    let unit = within('[', ']').or_else(|| within('(', ')').filter(|unit| !unit.contains(' ')));
    unit.filter(is_unit)
}

fn mentions(name: &str, any: &[&str]) -> bool {
    words(name).iter().any(|word| is_any(word, any))
}

/// The words of `work_order`, `Work order` or `workOrder`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.chars() {
        if after_lowercase && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() || c == '#' {
            c
        } else {
            ' '
        });
        after_lowercase = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

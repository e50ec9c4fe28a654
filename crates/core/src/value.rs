use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unicase::UniCase;

use crate::digest::bits;

/// Text that keeps its spelling but compares without regard to letter case or outer spaces.
#[derive(Clone, Eq)]
pub struct Label(UniCase<CompactString>);

impl Label {
    pub fn new(text: &str) -> Self {
        Self(UniCase::new(text.trim().into()))
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

// Labels that are equal are nearly always spelled alike, which is quicker to see.
impl PartialEq for Label {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str() || self.0 == other.0
    }
}

impl Ord for Label {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match self.as_str() == other.as_str() {
            true => Ordering::Equal,
            false => self.0.cmp(&other.0),
        }
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CompactString::deserialize(deserializer).map(|text| Self::new(&text))
    }
}

/// The value of one attribute or solution field. Numbers are finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Number(f64),
    Boolean(bool),
    Label(Label),
    Labels(Arc<[Label]>),
    Numbers(Arc<[f64]>),
}

impl Value {
    /// Sorted and without repeats, so that equal sets are equal values.
    pub fn set(mut labels: Vec<Label>) -> Self {
        labels.sort();
        labels.dedup();
        Self::Labels(labels.into())
    }

    pub fn as_numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_label(&self) -> Option<&Label> {
        match self {
            Self::Label(label) => Some(label),
            _ => None,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(number) => bits(*number).hash(state),
            Self::Boolean(flag) => flag.hash(state),
            Self::Label(label) => label.hash(state),
            Self::Labels(labels) => labels.hash(state),
            Self::Numbers(numbers) => {
                state.write_usize(numbers.len());
                numbers.iter().for_each(|&number| bits(number).hash(state));
            }
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Label(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Boolean(flag) => flag.fmt(f),
            Self::Label(label) => label.fmt(f),
            Self::Labels(labels) => write!(f, "{labels:?}"),
            Self::Numbers(numbers) => write!(f, "{numbers:?}"),
        }
    }
}

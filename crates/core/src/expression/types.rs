//! The types that an expression and its parts can have.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Boolean,
    Whole,
    Number,
    Text,
    List(Box<Type>),
    Map(Box<Type>),
    /// An item of an empty list, or any single value where one is wanted.
    Any,
}

impl Type {
    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Whole | Self::Number)
    }

    pub fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::List(a), Self::List(b)) | (Self::Map(a), Self::Map(b)) => a.fits(b),
            (a, b) => a == b || a.is_numeric() && b.is_numeric(),
        }
    }

    /// The type that all of these have, if there is one.
    pub fn common(types: &[Self]) -> Option<Self> {
        match types {
            [] => Some(Self::Any),
            [first, rest @ ..] if rest.iter().all(|other| other == first) => Some(first.clone()),
            _ if types.iter().all(Self::is_numeric) => Some(Self::Number),
            _ => types.contains(&Self::Any).then_some(Self::Any),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Boolean => "true or false",
            Self::Whole | Self::Number => "a number",
            Self::Text => "a text",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Any => "a single value",
        })
    }
}

//! Where in a message a value is.

use precedent_core::Label;
use regex::Regex;
use serde::Deserialize;

use crate::scalar::text;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct Place {
    pub(super) origin: Origin,
    /// Keeps only the part of a text that its first group matches.
    pattern: Option<Regex>,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// A field, or the tag of a narrow message.
    Name(Label),
    Pointer(String),
    /// With a pointer, which is empty for the whole key.
    Key(String),
    Header(String),
    Topic,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "must be a place such as \"/data/temp\", or { from = \"$key\", pattern = \"...\" }"
)]
enum Written {
    Whole(String),
    Part {
        from: String,
        pattern: Option<String>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum BadPlace {
    #[error("must be a name, a /pointer, $key, $key/pointer, $header.NAME or $topic")]
    Origin,
    #[error("has a pattern that is no regular expression: {0}")]
    Pattern(#[from] regex::Error),
    #[error("needs a group in its pattern, such as ([^.]+), to say which part is wanted")]
    NoGroup,
}

impl TryFrom<Written> for Place {
    type Error = BadPlace;

    fn try_from(written: Written) -> Result<Self, BadPlace> {
        let (from, pattern) = match written {
            Written::Whole(from) => (from, None),
            Written::Part { from, pattern } => (from, pattern),
        };
        let pattern = pattern.as_deref().map(Regex::new).transpose()?;
        if pattern.as_ref().is_some_and(|p| p.captures_len() < 2) {
            return Err(BadPlace::NoGroup);
        }
        let origin = match (from.strip_prefix("$key"), from.strip_prefix("$header.")) {
            (Some(rest), _) if rest.is_empty() || rest.starts_with('/') => Origin::Key(rest.into()),
            (_, Some(name)) if !name.is_empty() => Origin::Header(name.into()),
            _ if from == "$topic" => Origin::Topic,
            _ if from.starts_with('/') => Origin::Pointer(from),
            _ if from.starts_with('$') || from.trim().is_empty() => return Err(BadPlace::Origin),
            _ => Origin::Name(text::name(&from)),
        };
        Ok(Self { origin, pattern })
    }
}

impl Place {
    pub(super) fn named(name: &str) -> Self {
        Self {
            origin: Origin::Name(name.into()),
            pattern: None,
        }
    }

    pub(super) fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    pub(super) fn part_of<'t>(&self, text: &'t str) -> Option<&'t str> {
        match &self.pattern {
            Some(pattern) => Some(pattern.captures(text)?.get(1)?.as_str()),
            None => Some(text),
        }
    }
}

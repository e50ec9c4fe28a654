//! Finding cases by what a person remembers of them.

use precedent_core::{Case, Lesson, Schema, Value, limits};
use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};

const MOST_WORDS: usize = 8;

/// Text to look for within other text, in any letter case.
pub(super) struct Needle(Regex);

impl Needle {
    pub fn new(field: &str, text: &str) -> Result<Self> {
        if text.len() > limits::NAME_BYTES {
            return Err(Error::field(
                field,
                format!("is longer than {} bytes", limits::NAME_BYTES),
            ));
        }
        let pattern = RegexBuilder::new(&regex::escape(text.trim()))
            .case_insensitive(true)
            .build();
        pattern
            .map(Self)
            .map_err(|cause| Error::field(field, cause))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// Words that a case must all have.
pub(super) struct Search(Vec<Needle>);

impl Search {
    pub fn new(text: &str) -> Result<Self> {
        if text.split_whitespace().nth(MOST_WORDS).is_some() {
            return Err(Error::field(
                "search",
                format!("has more than {MOST_WORDS} words"),
            ));
        }
        let words = text
            .split_whitespace()
            .map(|word| Needle::new("search", word));
        words.collect::<Result<_>>().map(Self)
    }

    pub fn finds(&self, schema: &Schema, case: &Case) -> bool {
        self.0
            .iter()
            .all(|word| texts(schema, case).any(|text| word.is_in(text)))
    }
}

fn texts<'a>(schema: &'a Schema, case: &'a Case) -> impl Iterator<Item = &'a str> {
    let solution = case.solution.entries(schema).map(|(_, value)| value);
    let problem = schema
        .attributes()
        .iter()
        .filter_map(|a| case.problem.label(a));
    let labels = solution.filter_map(Value::as_label).chain(problem);
    let provenance = case.lessons().iter().flat_map(|lesson| {
        let asset = lesson.asset().map_or("", |asset| asset);
        match lesson {
            Lesson::Imported { import, .. } => [asset, &import.by, &import.source, ""],
            Lesson::Reported { feedback, .. } => {
                [asset, &feedback.evaluator, &feedback.id, &feedback.note]
            }
        }
    });
    labels.map(|label| label.as_str()).chain(provenance)
}

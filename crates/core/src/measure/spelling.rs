//! Short strings, such as part numbers and names that are typed by hand.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::sets::Set;
use super::sketch::Sketch;

/// Winkler's constants: a common prefix counts up to this length, and only above this similarity.
const PREFIX: usize = 4;
const BOOST_ABOVE: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Spelling {
    /// One less the edit distance over the longer length.
    Levenshtein,
    /// Jaro's similarity itself with a weight of 0. The weight is at most a quarter.
    JaroWinkler { prefix_weight: f64 },
}

#[derive(Clone, Debug)]
pub(crate) struct Spelt {
    characters: Sketch,
    text: Arc<str>,
}

impl Spelt {
    pub(super) fn new(text: &str) -> Self {
        Self {
            characters: Sketch::of_bag(text.chars().map(u64::from)),
            text: text.into(),
        }
    }
}

impl Spelling {
    pub(super) fn similarity(self, query: &Spelt, case: &Spelt) -> f64 {
        let (query, case) = (&*query.text, &*case.text);
        match self {
            Self::Levenshtein => strsim::normalized_levenshtein(query, case),
            Self::JaroWinkler { prefix_weight } => {
                let pairs = query.chars().zip(case.chars()).take(PREFIX);
                let prefix = pairs.take_while(|(a, b)| a == b).count();
                boosted(strsim::jaro(query, case), prefix_weight * prefix as f64)
            }
        }
    }

    /// As if every character that the two may share stood in the right place.
    #[inline]
    pub(super) fn bound(self, query: &Spelt, case: &Spelt) -> f64 {
        let (query, case) = (query.characters, case.characters);
        let shared = query.most_shared(case);
        match self {
            _ if shared == 0.0 => f64::from(query.len() == 0.0 && case.len() == 0.0),
            Self::Levenshtein => shared / query.len().max(case.len()),
            Self::JaroWinkler { prefix_weight } => boosted(
                (shared / query.len() + shared / case.len() + 1.0) / 3.0,
                prefix_weight * PREFIX as f64,
            ),
        }
    }
}

fn boosted(jaro: f64, boost: f64) -> f64 {
    match jaro > BOOST_ABOVE {
        true => jaro + boost * (1.0 - jaro),
        false => jaro,
    }
}

/// A string shorter than `n` is its own only gram.
pub(super) fn ngrams(text: &str, n: usize) -> Set {
    let starts = text.char_indices().map(|(at, _)| at);
    let ends = starts.clone().skip(n).chain([text.len()]);
    let grams = starts.zip(ends).map(|(start, end)| &text[start..end]);
    grams.map(|gram| xxh3_64(gram.as_bytes())).collect()
}

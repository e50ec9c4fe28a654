//! Free text as a bag of words, in which rare words count most.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::sets::common;
use super::sketch::{Sketch, key};

/// The most words whose frequency is kept. The rest count as seen once.
const VOCABULARY: usize = 20_000;

/// Either way, a score is divided by the geometric mean of the two texts' scores against
/// themselves, which makes it a cosine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Weighting {
    Bm25 {
        k1: f64,
        b: f64,
    },
    /// With a logarithmic term frequency.
    TfIdf,
}

impl Weighting {
    pub const K1: f64 = 1.2;
    pub const B: f64 = 0.75;
    pub const BM25: Self = Self::Bm25 {
        k1: Self::K1,
        b: Self::B,
    };
}

/// The keys of a text's words, ascending and with repeats.
pub(crate) fn words(text: &str) -> Vec<u64> {
    let mut keys: Vec<u64> = text.unicode_words().map(key).collect();
    keys.sort_unstable();
    keys
}

/// What the cases say of how common each word is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Corpus {
    texts: u32,
    mean_length: f64,
    /// In how many texts each word occurs.
    frequencies: BTreeMap<u64, u32>,
}

impl Corpus {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut count, mut length, mut frequencies) = (0, 0, BTreeMap::<u64, u32>::new());
        for mut words in texts.map(words) {
            (count, length) = (count + 1, length + words.len());
            words.dedup();
            for word in words {
                *frequencies.entry(word).or_default() += 1;
            }
        }
        let mut repeated: Vec<_> = frequencies.into_iter().filter(|&(_, n)| n > 1).collect();
        repeated.sort_by_key(|&(_, frequency)| std::cmp::Reverse(frequency));
        Self {
            texts: count,
            mean_length: length as f64 / f64::from(count.max(1)),
            frequencies: repeated.into_iter().take(VOCABULARY).collect(),
        }
    }

    pub fn bag(&self, weighting: Weighting, text: &str) -> Bag {
        let words = words(text);
        let length = words.len() as f64 / self.mean_length.max(1.0);
        let texts = f64::from(self.texts.max(1));
        let weigh = |repeats: &[u64]| {
            let frequency = f64::from(*self.frequencies.get(&repeats[0]).unwrap_or(&1));
            let count = repeats.len() as f64;
            let weight = match weighting {
                // Each text takes the root, so that a shared word scores its rarity once.
                Weighting::Bm25 { k1, b } => {
                    let rarity = ((texts - frequency + 0.5) / (frequency + 0.5)).ln_1p();
                    rarity.sqrt() * count * (k1 + 1.0) / (count + k1 * (1.0 - b + b * length))
                }
                Weighting::TfIdf => {
                    (1.0 + count.ln()) * (1.0 + ((1.0 + texts) / (1.0 + frequency)).ln())
                }
            };
            (repeats[0], weight)
        };
        let weighed: Vec<(u64, f64)> = words.chunk_by(u64::eq).map(weigh).collect();
        let norm = weighed.iter().map(|(_, w)| w * w).sum::<f64>().sqrt();
        Bag {
            sketch: Sketch::of_set(weighed.iter().map(|&(word, _)| word)),
            words: (weighed.iter())
                .map(|&(word, weight)| (word, weight / norm))
                .collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Bag {
    sketch: Sketch,
    /// Ascending by key. The squares of the weights add up to 1.
    words: Arc<[(u64, f64)]>,
}

impl Bag {
    pub(super) fn similarity(&self, case: &Self) -> f64 {
        if self.words == case.words {
            return 1.0;
        }
        let shared = common(&self.words, &case.words, |&(word, _)| word);
        shared.fold(0.0, |sum, (a, b)| sum + a.1 * b.1).min(1.0)
    }

    /// By Cauchy and Schwarz, the length of the part of this text that the case may share.
    #[inline]
    pub(super) fn bound(&self, case: &Self) -> f64 {
        if self.words.is_empty() {
            return 1.0;
        }
        let square =
            |&(word, weight): &(u64, f64)| f64::from(case.sketch.may_hold(word)) * weight * weight;
        self.words.iter().map(square).sum::<f64>().sqrt()
    }
}

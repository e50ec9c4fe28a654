//! Sets: by the items that they share, or by the best way to pair their items off.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assignment;
use super::sketch::Sketch;

/// Tversky's contrast of common and distinctive items, in the ratio form that lies from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tversky {
    /// The weight of an item that only the query has.
    pub alpha: f64,
    /// The weight of an item that only the case has.
    pub beta: f64,
}

impl Tversky {
    pub const JACCARD: Self = Self {
        alpha: 1.0,
        beta: 1.0,
    };

    pub(super) fn similarity(self, query: &Set, case: &Set) -> f64 {
        let shared = common(&query.keys, &case.keys, |&key| key).count();
        self.ratio(shared as f64, query, case)
    }

    #[inline]
    pub(super) fn bound(self, query: &Set, case: &Set) -> f64 {
        self.ratio(query.sketch.most_shared(case.sketch), query, case)
    }

    fn ratio(self, shared: f64, query: &Set, case: &Set) -> f64 {
        match self.alpha * (query.sketch.len() - shared) + self.beta * (case.sketch.len() - shared)
        {
            0.0 => 1.0,
            distinctive => shared / (shared + distinctive),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Set {
    sketch: Sketch,
    /// Ascending.
    keys: Arc<[u64]>,
}

impl FromIterator<u64> for Set {
    fn from_iter<I: IntoIterator<Item = u64>>(keys: I) -> Self {
        let mut keys = Vec::from_iter(keys);
        keys.sort_unstable();
        keys.dedup();
        Self {
            sketch: Sketch::of_set(keys.iter().copied()),
            keys: keys.into(),
        }
    }
}

/// The pairs with the same key, from two lists that ascend by it.
pub(super) fn common<'a, T>(
    mut a: &'a [T],
    mut b: &'a [T],
    key: impl Fn(&T) -> u64,
) -> impl Iterator<Item = (&'a T, &'a T)> {
    std::iter::from_fn(move || {
        loop {
            let ((left, after_left), (right, after_right)) = (a.split_first()?, b.split_first()?);
            match key(left).cmp(&key(right)) {
                Ordering::Less => a = after_left,
                Ordering::Greater => b = after_right,
                Ordering::Equal => {
                    (a, b) = (after_left, after_right);
                    return Some((left, right));
                }
            }
        }
    })
}

/// The mean similarity of the query's items to those that they are mapped to. Neither list is
/// empty. `None` if it is found to be under `floor`.
pub(super) fn mapping<T>(
    [query, case]: [&[T]; 2],
    exclusive: bool,
    floor: f64,
    alike: impl Fn(&T, &T) -> f64,
) -> Option<f64> {
    let count = query.len() as f64;
    let (mut gains, mut lost) = (smallvec::SmallVec::<[f64; 64]>::new(), 0.0);
    for wanted in query {
        let row = gains.len();
        gains.extend(case.iter().map(|offered| alike(wanted, offered)));
        lost += 1.0 - gains[row..].iter().copied().fold(0.0, f64::max);
        // No mapping does better than each item's own best.
        if 1.0 - lost / count < floor {
            return None;
        }
    }
    Some(match exclusive {
        true => assignment::best_total(&gains, case.len()) / count,
        false => 1.0 - lost / count,
    })
}

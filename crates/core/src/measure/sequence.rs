//! Sequences of labels, such as alarms in the order that they came: Smith-Waterman alignment.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// A pair of aligned items scores its similarity, and the total is divided by the query's length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alignment {
    /// What it costs to pass over an item of the query.
    pub deletion: f64,
    /// What it costs to pass over an item of the case.
    pub insertion: f64,
    /// Whether the alignment must run to the query's last item, which is its newest.
    pub anchored: bool,
}

impl Default for Alignment {
    fn default() -> Self {
        Self {
            deletion: 1.0,
            insertion: 1.0,
            anchored: true,
        }
    }
}

impl Alignment {
    /// Neither list is empty. `None` if the similarity is found to be under `floor`.
    pub(super) fn similarity<T>(
        self,
        [query, case]: [&[T]; 2],
        floor: f64,
        alike: impl Fn(&T, &T) -> f64,
    ) -> Option<f64> {
        let count = query.len() as f64;
        let mut scores: SmallVec<[f64; 32]> = smallvec![0.0; case.len()];
        let mut best = 0.0;
        for (done, wanted) in (1..).zip(query) {
            let (mut diagonal, mut left, mut best_here) = (0.0, 0.0, 0.0);
            for (above, offered) in scores.iter_mut().zip(case) {
                let skipping = f64::max(*above - self.deletion, left - self.insertion);
                left = (diagonal + alike(wanted, offered)).max(skipping).max(0.0);
                diagonal = std::mem::replace(above, left);
                best_here = left.max(best_here);
            }
            best = best_here.max(if self.anchored { 0.0 } else { best });
            if best.max(best_here + count - f64::from(done)) / count < floor {
                return None;
            }
        }
        Some(best / count)
    }
}

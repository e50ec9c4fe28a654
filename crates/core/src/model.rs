//! Everything that is fitted to the cases.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Label;
use crate::learn::Method;
use crate::reuse::{Judge, Voting};
use crate::similarity::Space;

/// A similarity, a way to vote and the thresholds that go with them. It belongs to one schema.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub(crate) space: Arc<Space>,
    pub(crate) voting: Voting,
    /// Under drift, how many later cases make a case as remote as one drawn at random.
    pub(crate) horizon: Option<f32>,
    pub(crate) judge: Judge,
    /// For each common diagnosis, how much each part of a similarity has to do with it.
    pub(crate) emphasis: BTreeMap<Label, Vec<f32>>,
    /// How many cases there were when it was fitted.
    pub(crate) fitted_on: usize,
    pub(crate) method: Method,
    /// Absent when there were too few cases to validate on.
    pub(crate) score: Option<Score>,
}

/// How a model did on held-out cases.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Score {
    MacroF1(f64),
    MeanAbsoluteError(f64),
}

impl Score {
    /// A difference in loss that is too small to act on, when so many cases were answered.
    pub fn noise(self, answers: usize) -> f64 {
        match self {
            Self::MacroF1(_) => 0.003 + 0.25 / (answers as f64).sqrt(),
            // Errors in numbers rise and fall together, so their difference is far steadier.
            Self::MeanAbsoluteError(error) => 0.005 * error,
        }
    }

    /// Lower is better.
    pub fn loss(self) -> f64 {
        match self {
            Self::MacroF1(f1) => 1.0 - f1,
            Self::MeanAbsoluteError(error) => error,
        }
    }
}

impl Model {
    /// One line for a log or a report.
    pub fn describe(&self) -> String {
        let drift = self.horizon.map_or("", |_| ", recent cases first");
        let score = match self.score {
            Some(Score::MacroF1(f1)) => format!("macro F1 {f1:.3} on held-out cases"),
            Some(Score::MeanAbsoluteError(error)) => {
                format!("mean error {error:.4} on held-out cases")
            }
            None => "too few cases to validate".into(),
        };
        format!(
            "{}, {} neighbours{drift}; {score}",
            self.method, self.voting.neighbours
        )
    }
}

use std::collections::BTreeMap;

use crate::Label;

/// How often one class was the truth, the answer, and both.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub truths: f64,
    pub answers: f64,
    pub right: f64,
}

impl Counts {
    pub fn f1(&self) -> f64 {
        2.0 * self.right / (self.truths + self.answers)
    }
}

/// The margins and diagonal of a confusion matrix.
#[derive(Default)]
pub(crate) struct Confusion {
    pub classes: BTreeMap<Label, Counts>,
}

impl Confusion {
    pub fn add(&mut self, truth: &Label, answer: Option<&Label>, weight: f64) {
        let counts = self.classes.entry(truth.clone()).or_default();
        counts.truths += weight;
        if answer == Some(truth) {
            counts.right += weight;
        }
        if let Some(answer) = answer {
            self.classes.entry(answer.clone()).or_default().answers += weight;
        }
    }

    /// The mean over every class that was a truth or an answer; 0 if there was none.
    pub fn macro_f1(&self) -> f64 {
        self.classes.values().map(Counts::f1).sum::<f64>() / self.classes.len().max(1) as f64
    }
}

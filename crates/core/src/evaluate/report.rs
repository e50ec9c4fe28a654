//! What an evaluation finds, gathered one answer at a time.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Confusion, Worth};
use crate::{Answer, Field, FieldKind, Label, Snapshot, Solution, Status, Value};

const BINS: usize = 10;

/// A share is absent where it would be a share of nothing.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The rows that were scored.
    pub rows: usize,
    #[serde(flatten)]
    pub classes: Option<Classes>,
    #[serde(flatten)]
    pub numbers: Option<Numbers>,
    /// The share of rows that were solved.
    pub coverage: Option<f64>,
    /// The share of solved answers that were right: for a number, whose interval held the truth.
    pub precision: Option<f64>,
    pub statuses: BTreeMap<&'static str, usize>,
    /// Empty online, and where there are too few rows or too many attributes to tell.
    pub attributes: Vec<Worth>,
}

/// How the top candidate did, whatever its status, where the diagnosis is a category.
#[derive(Clone, Debug, Serialize)]
pub struct Classes {
    pub accuracy: Option<f64>,
    pub macro_f1: f64,
    pub top_3: Option<f64>,
    /// Of always giving the commonest diagnosis among the cases.
    pub baseline_accuracy: Option<f64>,
    /// The mean gap between confidence and accuracy over the bins, weighted by their rows.
    pub calibration_error: Option<f64>,
    pub calibration: Vec<Bin>,
    pub classes: BTreeMap<Label, Class>,
    /// For each truth, how often each answer was given.
    pub confusion: BTreeMap<Label, BTreeMap<Label, usize>>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Class {
    pub rows: usize,
    pub recall: Option<f64>,
    pub precision: Option<f64>,
    pub f1: f64,
    /// The share of its rows that were solved with another diagnosis. For the class that means
    /// that all is well, this is the false-alarm rate.
    pub wrongly_solved: Option<f64>,
}

/// The answers whose confidence lay in one tenth of the range.
#[derive(Clone, Debug, Serialize)]
pub struct Bin {
    pub rows: usize,
    pub confidence: f64,
    pub accuracy: f64,
}

/// Over the rows that got a candidate, where the diagnosis is a number.
#[derive(Clone, Debug, Serialize)]
pub struct Numbers {
    pub mae: Option<f64>,
    pub rmse: Option<f64>,
    /// Of always giving the mean of the cases.
    pub baseline_mae: Option<f64>,
    pub interval_coverage: Option<f64>,
    pub interval_width: Option<f64>,
    pub unanswered: usize,
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    fn add(&mut self, value: impl Into<f64>) {
        self.sum += value.into();
        self.count += 1;
    }

    fn get(self) -> Option<f64> {
        ratio(self.sum, self.count as f64)
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The answer that takes no account of the problem.
#[derive(Default)]
struct Baseline {
    counts: HashMap<Label, u32>,
    commonest: Option<(Label, u32)>,
    mean: Mean,
}

impl Baseline {
    fn learn(&mut self, diagnosis: Option<&Value>) {
        match diagnosis {
            Some(Value::Number(number)) => self.mean.add(*number),
            Some(Value::Label(label)) => {
                let count = self.counts.entry(label.clone()).or_default();
                *count += 1;
                if self
                    .commonest
                    .as_ref()
                    .is_none_or(|(_, most)| *count > *most)
                {
                    self.commonest = Some((label.clone(), *count));
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Totals {
    statuses: BTreeMap<&'static str, usize>,
    solved: Mean,
    right_when_solved: Mean,
    /// Accuracy for a category, error for a number.
    score: Mean,
    baseline: Mean,
    top_3: Mean,
    /// Confidence and accuracy.
    bins: [(Mean, Mean); BINS],
    margins: Confusion,
    matrix: BTreeMap<Label, BTreeMap<Label, usize>>,
    wrongly_solved: HashMap<Label, Mean>,
    squared_error: Mean,
    covered: Mean,
    width: Mean,
}

pub(super) struct Scorer {
    diagnosis: Field,
    baseline: Baseline,
    totals: Totals,
}

impl Scorer {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut scorer = Self {
            diagnosis: snapshot.schema().diagnosis().clone(),
            baseline: Baseline::default(),
            totals: Totals::default(),
        };
        scorer.totals.statuses = Status::iter().map(|status| (status.into(), 0)).collect();
        for case in snapshot.cases() {
            (0..case.evidence().count).for_each(|_| scorer.learn(&case.solution));
        }
        scorer
    }

    /// Lets the baseline know what the case base does.
    pub fn learn(&mut self, solution: &Solution) {
        self.baseline.learn(solution.get(&self.diagnosis));
    }

    pub fn add(&mut self, truth: &Value, answer: &Answer) {
        let right = match truth {
            Value::Label(truth) => Some(self.add_class(truth, answer)),
            _ => truth
                .as_number()
                .and_then(|truth| self.add_number(truth, answer)),
        };
        *self
            .totals
            .statuses
            .entry(answer.status.into())
            .or_default() += 1;
        self.totals.solved.add(answer.status == Status::Solved);
        if let (Status::Solved, Some(right)) = (answer.status, right) {
            self.totals.right_when_solved.add(right);
        }
    }

    fn add_class(&mut self, truth: &Label, answer: &Answer) -> bool {
        let totals = &mut self.totals;
        let ranked = answer
            .candidates
            .iter()
            .filter_map(|c| c.solution.get(&self.diagnosis)?.as_label());
        let given = ranked.clone().next();
        let right = given == Some(truth);
        totals.score.add(right);
        totals.top_3.add(ranked.take(3).any(|label| label == truth));
        totals.baseline.add(
            self.baseline
                .commonest
                .as_ref()
                .is_some_and(|(label, _)| label == truth),
        );
        totals.margins.add(truth, given, 1.0);
        let wrongly_solved = totals.wrongly_solved.entry(truth.clone()).or_default();
        wrongly_solved.add(answer.status == Status::Solved && !right);
        if let (Some(given), Some(top)) = (given, answer.top()) {
            *totals
                .matrix
                .entry(truth.clone())
                .or_default()
                .entry(given.clone())
                .or_default() += 1;
            let (confidence, accuracy) =
                &mut totals.bins[((top.confidence * BINS as f32) as usize).min(BINS - 1)];
            confidence.add(top.confidence);
            accuracy.add(right);
        }
        right
    }

    /// Whether the interval held the truth, if there was one.
    fn add_number(&mut self, truth: f64, answer: &Answer) -> Option<bool> {
        let (totals, top) = (&mut self.totals, answer.top()?);
        let error = top.solution.get(&self.diagnosis)?.as_number()? - truth;
        totals.score.add(error.abs());
        totals.squared_error.add(error * error);
        if let Some(mean) = self.baseline.mean.get() {
            totals.baseline.add((mean - truth).abs());
        }
        let [low, high] = top.interval?;
        let covered = (low..=high).contains(&truth);
        totals.covered.add(covered);
        totals.width.add(high - low);
        Some(covered)
    }

    pub fn report(self) -> Report {
        let (totals, numeric) = (self.totals, self.diagnosis.kind == FieldKind::Number);
        Report {
            rows: totals.solved.count,
            classes: (!numeric).then(|| totals.classes()),
            numbers: numeric.then(|| Numbers {
                mae: totals.score.get(),
                rmse: totals.squared_error.get().map(f64::sqrt),
                baseline_mae: totals.baseline.get(),
                interval_coverage: totals.covered.get(),
                interval_width: totals.width.get(),
                unanswered: totals.solved.count - totals.score.count,
            }),
            coverage: totals.solved.get(),
            precision: totals.right_when_solved.get(),
            statuses: totals.statuses,
            attributes: Vec::new(),
        }
    }
}

impl Totals {
    fn classes(&self) -> Classes {
        let bin = |(confidence, accuracy): &(Mean, Mean)| {
            Some(Bin {
                rows: confidence.count,
                confidence: confidence.get()?,
                accuracy: accuracy.get()?,
            })
        };
        let calibration: Vec<Bin> = self.bins.iter().filter_map(bin).collect();
        let gaps = calibration
            .iter()
            .map(|bin| bin.rows as f64 * (bin.confidence - bin.accuracy).abs());
        let classes = self.margins.classes.iter().map(|(label, counts)| {
            let class = Class {
                rows: counts.truths as usize,
                recall: ratio(counts.right, counts.truths),
                precision: ratio(counts.right, counts.answers),
                f1: counts.f1(),
                wrongly_solved: self.wrongly_solved.get(label).and_then(|share| share.get()),
            };
            (label.clone(), class)
        });
        Classes {
            accuracy: self.score.get(),
            macro_f1: self.margins.macro_f1(),
            top_3: self.top_3.get(),
            baseline_accuracy: self.baseline.get(),
            calibration_error: ratio(
                gaps.sum(),
                calibration.iter().map(|bin| bin.rows as f64).sum(),
            ),
            calibration,
            classes: classes.collect(),
            confusion: self.matrix.clone(),
        }
    }
}

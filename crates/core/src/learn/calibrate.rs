//! Setting confidence and the thresholds of each status from held-out answers.

use nalgebra::{DMatrix, DVector};

use super::lessons::commonest;
use super::split::FOLDS;
use super::stats::quantile;
use super::trial::Trial;
use crate::reuse::Poll;
use crate::reuse::judge::{Habit, Judge, Margin, logistic};
use crate::{FieldKind, Label, Schema, Value};

/// The most diagnoses that get a habit of their own.
const MOST_HABITS: usize = 64;
/// How many ordinary answers are counted in with those of one diagnosis, to steady its habit.
const STEADYING: f32 = 5.0;
/// Answers enough to tell how far the furthest hundredth lies.
const FEWEST_IN_BLOCK: usize = 400;
/// The reach is at least this many times the usual strangeness, however evenly cases lie.
const LEEWAY: f32 = 3.0;

/// A trial that got an answer.
struct Answered<'a> {
    poll: &'a Poll,
    truth: &'a Value,
    error: f64,
    weight: f64,
}

impl Answered<'_> {
    fn class(&self) -> Option<&Label> {
        self.poll.winner().as_label()
    }

    fn strangeness(&self) -> f32 {
        (self.poll.strangeness - self.poll.slack).max(0.0)
    }
}

pub(super) fn judge(schema: &Schema, trials: &[Trial], remote: f32) -> Judge {
    let answered = trials.iter().filter_map(|trial| {
        Some(Answered {
            poll: trial.poll.as_ref()?,
            truth: trial.example.diagnosis,
            error: trial.error(),
            weight: trial.example.weight,
        })
    });
    let answered: Vec<Answered> = answered.collect();
    let mut judge = Judge::default();
    if answered.is_empty() {
        return judge;
    }
    let precision = schema.reasoning.precision;
    fit_reach(&mut judge, &answered, precision, remote);
    if schema.diagnosis().kind == FieldKind::Number {
        judge.margin = Some(margin(&answered, precision));
        judge.threshold *= precision as f32;
    } else {
        fit_confidence(&mut judge, &answered);
        judge.threshold = threshold(&judge, &answered, precision);
    }
    judge
}

/// Known problems are called unknown a tenth as often as solved ones may be wrong.
///
/// Some diagnoses scatter widely and others hardly at all. Distances are judged halfway between
/// the diagnosis's own scale and the common one, so that neither hides a new fault.
fn fit_reach(judge: &mut Judge, answered: &[Answered], precision: f64, remote: f32) {
    let median = |distance: &dyn Fn(&Answered) -> Option<f32>| {
        let distances = answered
            .iter()
            .filter_map(|a| Some((distance(a)?.into(), a.weight)));
        (quantile(distances, 0.5) as f32).max(1e-6 * remote)
    };
    judge.usual = median(&|a| Some(a.poll.nearest));
    let common = median(&|a| Some(a.strangeness()));
    let labels = answered.iter().filter_map(Answered::class);
    for (label, count) in commonest(labels).into_iter().take(MOST_HABITS) {
        let own = median(&|a| (a.class() == Some(label)).then(|| a.strangeness()));
        let trust = 0.5 * count as f32 / (count as f32 + STEADYING);
        let looseness = (own / common).powf(trust);
        judge.habits.insert(
            label.clone(),
            Habit {
                looseness,
                bias: 0.0,
            },
        );
    }
    let far = |block: &[Answered]| {
        let scaled = |a: &Answered| a.strangeness() / judge.habit(a.poll.winner()).looseness;
        let distances = block.iter().map(|a| (scaled(a).into(), a.weight));
        let beyond = ((1.0 - precision) / 10.0).max(1.0 / block.len() as f64);
        (quantile(distances, 1.0 - beyond), 1.0)
    };
    // Neither a block of time that was itself new, such as a start-up, nor a few wild cases may
    // set the reach for all.
    let blocks = (answered.len() / FEWEST_IN_BLOCK).clamp(1, FOLDS);
    let far = quantile(
        answered.chunks(answered.len().div_ceil(blocks)).map(far),
        0.5,
    ) as f32;
    judge.reach = far.min(remote).max(LEEWAY * common);
}

/// Logistic regression by Newton's method, drawn towards taking the vote at its word.
fn fit_confidence(judge: &mut Judge, answered: &[Answered]) {
    let cues = judge.weights.len();
    let mut prior = DVector::<f64>::zeros(cues + judge.habits.len());
    prior
        .iter_mut()
        .zip(judge.weights)
        .for_each(|(prior, weight)| *prior = weight.into());
    let row = |a: &Answered| {
        let values = judge.cues(a.poll).map(f64::from);
        let habit = judge
            .habits
            .keys()
            .position(|label| a.class() == Some(label));
        let inputs = values
            .into_iter()
            .enumerate()
            .chain(habit.map(|habit| (cues + habit, 1.0)));
        inputs.collect::<Vec<(usize, f64)>>()
    };
    let rows: Vec<_> = answered.iter().map(row).collect();

    let mut fitted = DVector::<f64>::zeros(prior.len());
    for _ in 0..25 {
        let mut gradient = &fitted - &prior;
        let mut curvature = DMatrix::<f64>::identity(prior.len(), prior.len());
        for (inputs, a) in rows.iter().zip(answered) {
            let odds: f64 = inputs.iter().map(|&(i, x)| fitted[i] * x).sum();
            let chance = f64::from(logistic(odds as f32));
            for &(i, x) in inputs {
                gradient[i] += a.weight * (chance - (1.0 - a.error)) * x;
                for &(j, y) in inputs {
                    curvature[(i, j)] += a.weight * chance * (1.0 - chance) * x * y;
                }
            }
        }
        let Some(factor) = curvature.cholesky() else {
            break;
        };
        let step = factor.solve(&gradient);
        // A full step can overshoot where nearly every answer is right.
        fitted -= &step / step.amax().max(1.0);
    }
    let biases = judge.habits.values_mut().map(|habit| &mut habit.bias);
    for (weight, fitted) in judge.weights.iter_mut().chain(biases).zip(&fitted) {
        *weight = *fitted as f32;
    }
}

/// The lowest confidence from which answers are right as often as wanted. No single answer may be
/// more than twice as likely to be wrong as that allows: easy answers would otherwise carry
/// guesses, and stop doing so when the mix of problems changes.
fn threshold(judge: &Judge, answered: &[Answered], precision: f64) -> f32 {
    let mut ranked: Vec<(f32, &Answered)> = answered
        .iter()
        .map(|a| (judge.calibrated(a.poll), a))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = (2.0 * precision - 1.0).max(precision.min(0.5)) as f32;
    let (mut wrong, mut total, mut lowest) = (0.0, 0.0, precision as f32);
    for (confidence, a) in ranked
        .into_iter()
        .take_while(|(confidence, _)| *confidence >= floor)
    {
        (wrong, total) = (wrong + a.weight * a.error, total + a.weight);
        if wrong <= (1.0 - precision) * total {
            lowest = lowest.min(confidence);
        }
    }
    match wrong <= (1.0 - precision) * total {
        true => floor,
        false => lowest,
    }
}

/// A conformal interval: errors are ranked in units of how much the cases disagreed.
fn margin(answered: &[Answered], precision: f64) -> Margin {
    let over = |measure: &dyn Fn(&Answered) -> f64, share| {
        quantile(answered.iter().map(|a| (measure(a), a.weight)), share)
    };
    let floor = over(&|a| a.poll.scatter, 0.25)
        .max(over(&|a| a.error, 0.25))
        .max(f64::MIN_POSITIVE);
    let value = |a: &Answered| a.truth.as_number().unwrap_or(0.0);
    let factor = over(&|a| a.error / (a.poll.scatter + floor), precision);
    Margin {
        factor: factor.min(f64::MAX),
        floor,
        widest: (over(&value, 0.99) - over(&value, 0.01)).max(0.0) / 2.0,
    }
}

//! How far to trust a vote: confidence, novelty and status, by rules fitted to held-out cases.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Poll;
use crate::similarity::dot;
use crate::{Answer, Candidate, Label, Schema, Solution, Status, Value};

/// No share of a vote counts as more lopsided than this, since a few cases can all be wrong.
const UNANIMOUS: f32 = 0.98;
/// The furthest that the logarithm of a distance is taken to be from the usual one.
const REMOTEST: f32 = 3.0;
/// The least novelty of a problem that has nothing in common with the nearest case.
const FOREIGN: f32 = 2.0;

/// How answers with one diagnosis differ from the rest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Habit {
    /// How much further from their nearest case they usually lie.
    pub looseness: f32,
    /// What is added to the log-odds that they are right.
    pub bias: f32,
}

impl Default for Habit {
    fn default() -> Self {
        Self {
            looseness: 1.0,
            bias: 0.0,
        }
    }
}

/// A number's interval reaches `factor * (scatter + floor)` to either side.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Margin {
    pub factor: f64,
    pub floor: f64,
    /// An interval that reaches further says no more than the spread of all solutions does.
    pub widest: f64,
}

impl Margin {
    pub fn of(&self, poll: &Poll) -> f64 {
        self.factor * (poll.scatter + self.floor)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judge {
    /// The usual distance to the nearest case.
    pub usual: f32,
    /// A problem that is stranger than this is unknown.
    pub reach: f32,
    pub habits: BTreeMap<Label, Habit>,
    /// The log-odds of being right are these times the [cues](Self::cues), plus the habit's bias.
    pub weights: [f32; 3],
    /// Below this confidence an answer is ambiguous.
    pub threshold: f32,
    pub margin: Option<Margin>,
    /// A problem that lacks a greater share of what is compared has insufficient data.
    pub tolerable_gaps: f32,
}

/// The rules before there are cases to validate on: confidence is the share of the vote.
impl Default for Judge {
    fn default() -> Self {
        Self {
            usual: 1.0,
            reach: f32::MAX,
            habits: BTreeMap::new(),
            weights: [0.0, 1.0, 0.0],
            threshold: 0.6,
            margin: None,
            tolerable_gaps: 0.75,
        }
    }
}

impl Judge {
    pub fn habit(&self, diagnosis: &Value) -> Habit {
        let habit = diagnosis
            .as_label()
            .and_then(|label| self.habits.get(label));
        habit.copied().unwrap_or_default()
    }

    /// How far a problem may lie from the nearest case with this diagnosis and still be known.
    pub fn reach_of(&self, diagnosis: &Value) -> f32 {
        self.reach * self.habit(diagnosis).looseness
    }

    /// A constant, how lopsided the vote was, and how remote the nearest case is.
    pub fn cues(&self, poll: &Poll) -> [f32; 3] {
        let share = poll.shares[0].1.clamp(1.0 - UNANIMOUS, UNANIMOUS);
        let remoteness = (poll.nearest / (self.usual + poll.slack).max(poll.lead)).ln();
        [
            1.0,
            (share / (1.0 - share)).ln(),
            remoteness.clamp(-REMOTEST, REMOTEST),
        ]
    }

    /// The chance that the winner of the vote is right.
    pub fn calibrated(&self, poll: &Poll) -> f32 {
        let odds = self.habit(poll.winner()).bias + dot(&self.weights, &self.cues(poll));
        // Cases that speak against a diagnosis can cancel its share, and with it any trust.
        logistic(odds).min(2.0 * poll.shares[0].1)
    }

    /// An answer with its status, candidates and novelty.
    pub fn assess(&self, schema: &Schema, poll: Poll) -> Answer {
        let (top, share) = (poll.winner(), poll.shares[0].1);
        let novelty = poll.strangeness / (self.reach_of(top) + poll.slack).max(poll.lead);
        let novelty = novelty.max(if poll.foreign { FOREIGN } else { 0.0 });
        let margin = self.margin.map(|margin| (margin.of(&poll), margin.widest));
        let vague = margin.is_some_and(|(margin, widest)| margin > widest);
        let around = |(value, (margin, _)): (f64, (f64, f64))| {
            [
                (value - margin).max(f64::MIN),
                (value + margin).min(f64::MAX),
            ]
        };
        let interval = top.as_number().zip(margin).map(around);
        let confidence = match top {
            Value::Number(_) => share * schema.reasoning.precision as f32,
            // Held-out cases say nothing about a problem that is itself among the cases.
            _ if poll.nearest == 0.0 => share,
            _ => self.calibrated(&poll),
        };
        // Nor do they say anything about a problem that is out of reach.
        let confidence = confidence / novelty.max(1.0);
        let is_precedent = poll.nearest == 0.0 && share >= schema.reasoning.precision as f32;
        let status = if novelty > 1.0 {
            Status::Unknown
        } else if is_precedent || confidence >= self.threshold && !vague {
            Status::Solved
        } else {
            Status::Ambiguous
        };

        // The others share what is left, and never more than the top candidate has.
        let rest = (1.0 - confidence) / (1.0 - share).max(1.0 - UNANIMOUS);
        let candidate = |(rank, (value, share)): (usize, (Value, f32))| Candidate {
            solution: Solution::default().with(schema.diagnosis(), value),
            confidence: if rank == 0 {
                confidence
            } else {
                confidence.min(share * rest)
            },
            interval,
        };
        Answer {
            candidates: poll.shares.into_iter().enumerate().map(candidate).collect(),
            novelty: Some(novelty),
            ..Answer::empty(status)
        }
    }
}

pub(crate) fn logistic(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}

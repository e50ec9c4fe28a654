//! What the retrieved cases say the diagnosis is.

use std::sync::Arc;

use precedent_index::Neighbour;
use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

use crate::retrieve::Query;
use crate::{Case, CaseId, Estate, FieldKind, Label, Schema, Snapshot, Value};

/// A diagnosis that is newer than the model votes as if it had this many cases, though no case
/// counts for more than a full panel. It would otherwise be outnumbered even among its own, since
/// the space has not been fitted to bring them together.
const NEWCOMER: f64 = 100.0;
/// The share of the distance to other diagnoses that a rare one reaches.
const LEAD: f32 = 0.4;
/// How many of the nearest cases are asked whether they cover a problem.
const WITNESSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Voting {
    /// How many cases vote.
    pub neighbours: usize,
    /// How far the slopes that adapt a number are drawn towards zero.
    pub damping: f64,
}

/// A retrieved case and how much its nearness makes it count.
pub(crate) struct Vote<'a> {
    pub case: &'a Arc<Case>,
    pub distance: f32,
    pub weight: f64,
    estate: Estate,
}

/// The outcome of a vote, before it is judged.
#[derive(Clone, Debug)]
pub(crate) struct Poll {
    /// Each diagnosis with its share of the vote, best first. Never empty.
    pub shares: Vec<(Value, f32)>,
    /// The distance to the nearest case.
    pub nearest: f32,
    /// That distance, in as far as it tells of something new.
    pub strangeness: f32,
    /// Whether the nearest case has next to nothing in common with the problem.
    pub foreign: bool,
    /// As much of either distance as the problem's gaps can explain.
    pub slack: f32,
    /// How far a rare winner reaches for standing apart from the rest, or else 0.
    pub lead: f32,
    /// For a number, how far the cases' adapted solutions lie from it on average.
    pub scatter: f64,
}

impl Poll {
    pub fn winner(&self) -> &Value {
        &self.shares[0].0
    }
}

impl Snapshot {
    /// Weights fall with distance, steeply enough that the same problem outvotes all others.
    pub(crate) fn votes(&self, neighbours: &[Neighbour]) -> Vec<Vote<'_>> {
        let vote = |&Neighbour { id, distance }| Vote {
            case: &self.cases[CaseId(id).place()],
            distance,
            weight: 1.0 / (f64::from(distance) + 1e-18),
            estate: self.estate(CaseId(id)),
        };
        let votes: Vec<Vote> = neighbours.iter().map(vote).collect();
        votes.iter().for_each(|vote| vote.case.prefetch());
        // The nearest case is usually the one that is explained.
        if let Some(nearest) = votes.first() {
            prefetch_index(nearest.case.problem.numbers(), 0);
        }
        votes
    }

    /// Puts the diagnosis to these cases, nearest first. `None` if none of them has one.
    pub(crate) fn poll(&self, query: &Query, votes: &[Vote], voting: Voting) -> Option<Poll> {
        let schema = self.schema();
        let diagnosis = schema.diagnosis();
        let nearest = (votes.iter().take(WITNESSES))
            .map(|vote| {
                vote.estate
                    .distance(vote.distance, self.model().judge.usual)
            })
            .reduce(f32::min)?;
        // The cases that a cover answers for take their seats beside it, as far as there are any.
        let ballots = votes.iter().scan(voting.neighbours as u64, |free, vote| {
            let heirs = vote.estate.weight.min(free.checked_sub(1)?);
            *free -= 1 + heirs;
            Some((
                vote,
                vote.weight * (support(schema, vote.case) + heirs as f64),
            ))
        });
        let size = |(vote, weight): (&Vote, f64)| weight.abs().max(vote.weight);
        let mut total: f64 = ballots.clone().map(size).sum();

        let (mut scores, scatter) = if diagnosis.kind == FieldKind::Number {
            let score = ballots.clone().map(|(_, weight)| weight).sum();
            let regardless = votes.iter().map(|vote| (vote, vote.weight));
            let adapted = self.adapt(query, ballots, voting.damping);
            let (value, scatter) =
                adapted.or_else(|| self.adapt(query, regardless, voting.damping))?;
            (vec![(value.into(), score)], scatter)
        } else {
            let ballots = ballots
                .filter_map(|(vote, weight)| Some((vote.case.solution.get(diagnosis)?, weight)));
            let score = |(value, score): (&Value, f64)| {
                let handicap = value
                    .as_label()
                    .map_or(1.0, |label| self.handicap(label, votes.len()));
                total += (handicap - 1.0) * score.abs();
                (value.clone(), handicap * score)
            };
            let scores = tally(ballots, |a, b| a == b).into_iter().map(score);
            (scores.collect(), 0.0)
        };
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shares = scores
            .into_iter()
            .map(|(value, score)| (value, (score / total).max(0.0) as f32));
        let shares: Vec<_> = shares.collect();
        let metric = self.retriever.index().metric();
        let lead = self.lead(query, &shares.first()?.0, votes);
        let covers = votes
            .iter()
            .take(WITNESSES)
            .skip(1)
            .filter(|vote| vote.estate.weight > 0);
        let strangeness = |vote: &Vote| vote.estate.strangeness(self.strangeness(query, vote));
        Some(Poll {
            shares,
            nearest,
            strangeness: covers
                .map(strangeness)
                .fold(strangeness(&votes[0]), f32::min),
            foreign: self.retriever.is_foreign(query, votes[0].case.id),
            slack: self.model().space.slack(metric, &query.placed),
            lead: lead.unwrap_or(0.0),
            scatter,
        })
    }

    fn strangeness(&self, query: &Query, vote: &Vote) -> f32 {
        let point = || self.retriever.index().point(vote.case.id.0);
        (vote.distance - self.model().space.head_distance(&query.placed, point)).max(0.0)
    }

    /// A handful of cases cannot show how widely a diagnosis scatters, so it reaches a part of the
    /// way to the nearest case that has another.
    fn lead(&self, query: &Query, winner: &Value, votes: &[Vote]) -> Option<f32> {
        let diagnosis = self.schema().diagnosis();
        let label = winner.as_label()?;
        let rival = votes
            .iter()
            .find(|vote| vote.case.solution.get(diagnosis) != Some(winner))?;
        (self.retriever.record(label)?.cases < votes.len())
            .then(|| LEAD * self.strangeness(query, rival))
    }

    /// What the votes for a diagnosis are multiplied by.
    fn handicap(&self, diagnosis: &Label, voters: usize) -> f64 {
        let model = self.model();
        match self.retriever.record(diagnosis) {
            Some(record) if model.score.is_some() && record.first.place() >= model.fitted_on => {
                (NEWCOMER / record.cases as f64).clamp(1.0, voters as f64)
            }
            _ => 1.0,
        }
    }
}

/// How much a case counts in a vote: the lessons that speak for its diagnosis, less those against.
///
/// A failed remedy says nothing against the diagnosis where the schema tells the two apart.
pub(crate) fn support(schema: &Schema, case: &Case) -> f64 {
    let evidence = case.evidence();
    let has_remedy = schema
        .remedy()
        .any(|field| case.solution.get(field).is_some());
    match has_remedy && !evidence.rejected {
        true => f64::from(evidence.count),
        false => remedy_support(case),
    }
}

pub(crate) fn remedy_support(case: &Case) -> f64 {
    match case.evidence() {
        evidence if evidence.rejected => -1.0,
        evidence => f64::from(evidence.count) - 2.0 * f64::from(evidence.failed),
    }
}

/// Each choice's total, highest first. A tie goes to the choice of the nearer case.
pub(crate) fn tally<T: Copy>(
    ballots: impl Iterator<Item = (T, f64)>,
    same: impl Fn(T, T) -> bool,
) -> Vec<(T, f64)> {
    let mut totals: Vec<(T, f64)> = Vec::new();
    for (choice, weight) in ballots {
        match totals.iter_mut().find(|(known, _)| same(*known, choice)) {
            Some((_, total)) => *total += weight,
            None => totals.push((choice, weight)),
        }
    }
    totals.sort_by(|a, b| b.1.total_cmp(&a.1));
    totals
}

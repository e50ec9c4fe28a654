//! Completing a diagnosis with a remedy from the cases that share it.

use super::vote::{Vote, remedy_support, tally};
use crate::retrieve::Query;
use crate::{Candidate, Field, FieldKind, Schema, Snapshot, Solution, Value};

/// How many cases are searched for a remedy when those that voted have none that holds.
pub(crate) const REMEDY_SEARCH: usize = 64;

impl Snapshot {
    /// Gives each candidate its remedy. A case found only for its remedy joins `votes`.
    pub(super) fn prescribe<'a>(
        &'a self,
        query: &Query,
        votes: &mut Vec<Vote<'a>>,
        candidates: &mut [Candidate],
    ) {
        let schema = self.schema();
        let ([top, others @ ..], Some(_)) = (candidates, schema.remedy().next()) else {
            return;
        };
        if !complete(schema, votes, &mut top.solution) {
            let wider = self.votes(&self.retriever.nearest(query, REMEDY_SEARCH));
            if complete(schema, &wider, &mut top.solution) {
                let source = |vote: &Vote| same_labels(schema, &vote.case.solution, &top.solution);
                votes.extend(wider.into_iter().skip(votes.len()).find(source));
            }
        }
        for other in others {
            complete(schema, votes, &mut other.solution);
        }
    }
}

/// False if none of the cases that share the solution's diagnosis has a remedy that holds.
fn complete(schema: &Schema, votes: &[Vote], solution: &mut Solution) -> bool {
    let diagnosis = schema.diagnosis();
    let sources: Vec<(&Vote, f64)> = votes
        .iter()
        .filter(|vote| {
            diagnosis.kind == FieldKind::Number || vote.case.solution.agrees_on(solution, diagnosis)
        })
        .filter(|vote| {
            schema
                .remedy()
                .any(|field| vote.case.solution.get(field).is_some())
        })
        .map(|vote| (vote, vote.weight * remedy_support(vote.case)))
        .collect();
    // The words of a remedy are taken together from one case, so that they fit each other.
    let ballots = sources
        .iter()
        .map(|&(vote, weight)| (&vote.case.solution, weight));
    let ranked = tally(ballots, |a, b| same_labels(schema, a, b));
    let Some(&(chosen, _)) = ranked.first().filter(|(_, score)| *score > 0.0) else {
        return false;
    };
    let alike = sources
        .into_iter()
        .filter(|(vote, _)| same_labels(schema, &vote.case.solution, chosen));
    for field in schema.remedy() {
        let value = match field.kind {
            FieldKind::Number => mean(field, alike.clone()).map(Value::Number),
            FieldKind::Category | FieldKind::Text | FieldKind::Steps => chosen.get(field).cloned(),
        };
        if let Some(value) = value {
            solution.set(field, value);
        }
    }
    true
}

pub(crate) fn same_labels(schema: &Schema, a: &Solution, b: &Solution) -> bool {
    let mut labels = schema
        .fields()
        .iter()
        .filter(|field| field.kind != FieldKind::Number);
    labels.all(|field| a.agrees_on(b, field))
}

fn mean<'a>(field: &Field, votes: impl Iterator<Item = (&'a Vote<'a>, f64)>) -> Option<f64> {
    let (mut mean, mut total) = (0.0, 0.0);
    for (vote, weight) in votes.filter(|(_, weight)| *weight > 0.0) {
        if let Some(number) = vote.case.solution.get(field).and_then(Value::as_number) {
            total += weight;
            mean += (number - mean) * (weight / total);
        }
    }
    (total > 0.0).then_some(mean)
}

//! Reuse: from the retrieved cases to a proposed solution.

use std::sync::Arc;

use precedent_index::{Neighbour, Norm};

use crate::retrieve::Query;
use crate::{
    Answer, Candidate, Case, CaseId, Cited, Contrast, Detail, Field, FieldKind, Label, Problem,
    Schema, Snapshot, Solution, Status, Value,
};

/// Below this share of the vote, the cases disagree.
const CLEAR_MAJORITY: f32 = 0.6;
/// How many cases are searched for a remedy when those that voted have none that holds.
const REMEDY_SEARCH: usize = 64;

/// A retrieved case and how much it counts.
struct Vote<'a> {
    case: &'a Arc<Case>,
    distance: f32,
    weight: f64,
}

impl Snapshot {
    pub fn solve(&self, problem: &Problem, detail: Detail) -> Answer {
        let schema = self.schema();
        if let Some(expected) = lacking(schema, problem) {
            return Answer {
                expected,
                ..Answer::empty(Status::InsufficientData)
            };
        }
        let model = self.model();
        let query = self.retriever.query(problem);
        let mut votes = self.votes(self.retriever.nearest(&query, model.neighbours));
        let Some(nearest) = votes.first() else {
            return Answer::empty(Status::Unknown);
        };
        let novelty = nearest.distance / model.reach;
        let mut candidates = diagnose(schema, &votes);
        let Some(top) = candidates.first_mut() else {
            return Answer::empty(Status::Unknown);
        };
        let status = match top.confidence {
            _ if novelty > 1.0 => Status::Unknown,
            confidence if confidence < CLEAR_MAJORITY => Status::Ambiguous,
            _ => Status::Solved,
        };
        if !prescribe(schema, &votes, &mut top.solution) {
            let wider = self.votes(self.retriever.nearest(&query, REMEDY_SEARCH));
            if prescribe(schema, &wider, &mut top.solution) {
                let source = |vote: &Vote| same_labels(schema, &vote.case.solution, &top.solution);
                votes.extend(wider.into_iter().skip(votes.len()).find(source));
            }
        }
        for other in &mut candidates[1..] {
            prescribe(schema, &votes, &mut other.solution);
        }
        let mut answer = Answer {
            candidates,
            novelty: Some(novelty),
            ..Answer::empty(status)
        };
        self.explain(&mut answer, problem, &query, votes, detail);
        answer
    }

    /// Weights fall with distance, steeply enough that a case a hair away outvotes the rest.
    fn votes(&self, neighbours: Vec<Neighbour>) -> Vec<Vote<'_>> {
        let norm = self.retriever.index().metric().norm();
        let vote = |Neighbour { id, distance }| {
            let length = match norm {
                Norm::Euclidean => distance.sqrt(),
                Norm::Manhattan => distance,
            };
            Vote {
                case: &self.cases[CaseId(id).place()],
                distance,
                weight: 1.0 / (f64::from(length) + 1e-9),
            }
        };
        neighbours.into_iter().map(vote).collect()
    }

    fn explain(
        &self,
        answer: &mut Answer,
        problem: &Problem,
        query: &Query,
        mut votes: Vec<Vote>,
        detail: Detail,
    ) {
        let (schema, model) = (self.schema(), self.model());
        let similarity = model.similarity(&query.point);
        let cite = |vote: &Vote| Cited {
            case: vote.case.clone(),
            similarity: similarity(vote.distance),
        };
        let reasons = |case: &Case, most| {
            let point = self.retriever.query(&case.problem).point;
            let metric = self.retriever.index().metric();
            model.reasons(
                schema,
                metric,
                (problem, &query.point),
                (&case.problem, &point),
                most,
            )
        };
        let top = &answer.candidates[0].solution;
        let warnings = votes.iter().filter(|vote| vote.case.evidence().warns());
        answer.warnings = warnings.take(detail.cases).map(cite).collect();
        let backs = |vote: &Vote| {
            support(schema, vote.case) > 0.0 && same_labels(schema, &vote.case.solution, top)
        };
        if let Some(best) = votes.iter().position(backs) {
            votes[..=best].rotate_right(1);
        }
        answer.cases = votes.iter().take(detail.cases).map(cite).collect();
        if detail.reasons > 0 {
            answer.reasons = reasons(votes[0].case, detail.reasons);
        }
        let diagnosis = schema.diagnosis();
        if detail.contrast && diagnosis.kind != FieldKind::Number {
            let other = |id: CaseId| {
                let case = &self.cases[id.place()];
                !case.evidence().rejected && !case.solution.agrees_on(top, diagnosis)
            };
            let rival = self.votes(self.retriever.nearest_where(query, 1, other));
            answer.contrast = rival.first().map(|rival| {
                let best = reasons(votes[0].case, usize::MAX);
                let mut differences = reasons(rival.case, usize::MAX);
                for reason in &mut differences {
                    let same = best
                        .iter()
                        .find(|b| b.attribute == reason.attribute && b.aspect == reason.aspect);
                    reason.contribution =
                        same.map_or(0.0, |same| same.contribution) - reason.contribution;
                }
                differences.retain(|reason| reason.contribution > 0.0);
                differences.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
                Contrast {
                    case: cite(rival),
                    differences,
                }
            });
        }
    }
}

/// The attributes without which the problem cannot be compared, if there are any.
fn lacking(schema: &Schema, problem: &Problem) -> Option<Vec<Label>> {
    let attributes = schema.attributes().iter();
    let nothing = !attributes.clone().any(|a| problem.has(a));
    let needed = attributes.filter(|a| (nothing || a.must_match) && !problem.has(a));
    let names: Vec<Label> = needed.map(|attribute| attribute.name.clone()).collect();
    (!names.is_empty()).then_some(names)
}

/// How many lessons speak for a case's diagnosis, less those against.
///
/// A failed remedy says nothing against the diagnosis where the schema tells the two apart.
fn support(schema: &Schema, case: &Case) -> f64 {
    let evidence = case.evidence();
    let has_remedy = schema
        .remedy()
        .any(|field| case.solution.get(field).is_some());
    match has_remedy && !evidence.rejected {
        true => f64::from(evidence.count),
        false => remedy_support(case),
    }
}

fn remedy_support(case: &Case) -> f64 {
    match case.evidence() {
        evidence if evidence.rejected => -1.0,
        evidence => f64::from(evidence.count) - 2.0 * f64::from(evidence.failed),
    }
}

fn diagnose(schema: &Schema, votes: &[Vote]) -> Vec<Candidate> {
    let diagnosis = schema.diagnosis();
    let total: f64 = votes
        .iter()
        .map(|vote| vote.weight * support(schema, vote.case).abs().max(1.0))
        .sum();
    let weighed = votes
        .iter()
        .map(|vote| (vote, vote.weight * support(schema, vote.case)));
    let candidate = |value: Value, score: f64| Candidate {
        solution: Solution::default().with(diagnosis, value),
        confidence: (score / total).max(0.0) as f32,
        interval: None,
    };
    if diagnosis.kind == FieldKind::Number {
        let score = weighed.clone().map(|(_, weight)| weight).sum();
        let value = mean(diagnosis, weighed)
            .or_else(|| mean(diagnosis, votes.iter().map(|v| (v, v.weight))));
        return value
            .map(|value| candidate(value.into(), score))
            .into_iter()
            .collect();
    }
    let ballots =
        weighed.filter_map(|(vote, weight)| Some((vote.case.solution.get(diagnosis)?, weight)));
    let ranked = tally(ballots, |a, b| a == b).into_iter();
    ranked
        .map(|(value, score)| candidate(value.clone(), score))
        .collect()
}

/// Completes a solution from the cases that share its diagnosis. False if a remedy is wanted and
/// none of them has one that holds.
fn prescribe(schema: &Schema, votes: &[Vote], solution: &mut Solution) -> bool {
    if schema.remedy().next().is_none() {
        return true;
    }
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
            FieldKind::Category | FieldKind::Text => chosen.get(field).cloned(),
        };
        if let Some(value) = value {
            solution.set(field, value);
        }
    }
    true
}

fn same_labels(schema: &Schema, a: &Solution, b: &Solution) -> bool {
    let mut labels = schema
        .fields()
        .iter()
        .filter(|field| field.kind != FieldKind::Number);
    labels.all(|field| a.agrees_on(b, field))
}

/// Each choice's total, highest first. A tie goes to the choice of the nearer case.
fn tally<T: Copy>(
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

//! Reuse: from the retrieved cases to a proposed solution.

mod adapt;
mod explain;
pub(crate) mod judge;
mod remedy;
mod vote;

pub(crate) use self::judge::Judge;
pub(crate) use self::remedy::{REMEDY_SEARCH, same_labels};
pub(crate) use self::vote::{Poll, Vote, Voting, remedy_support, support, tally};
use crate::retrieve::Query;
use crate::{Answer, CaseId, Detail, Label, Problem, Schema, Snapshot, Status};

impl Snapshot {
    /// What the cases say, without rules, critics or pieces. [`Self::answer`] has those too.
    pub fn solve(&self, problem: &Problem, detail: Detail) -> Answer {
        self.reuse(problem, detail, |query, votes, answer| {
            self.prescribe(query, votes, &mut answer.candidates);
            None
        })
    }

    /// `complete` gives the candidates their remedies, and may name the case to cite first.
    pub(crate) fn reuse<'a>(
        &'a self,
        problem: &Problem,
        detail: Detail,
        complete: impl FnOnce(&Query, &mut Vec<Vote<'a>>, &mut Answer) -> Option<CaseId>,
    ) -> Answer {
        let (schema, model) = (self.schema(), self.model());
        if let Some(expected) = indispensable(schema, problem) {
            return Answer {
                expected,
                ..Answer::empty(Status::InsufficientData)
            };
        }
        let query = self.retriever.query(problem);
        let mut neighbours = self.retriever.nearest(&query, model.voting.neighbours);
        let ruling = self.retriever.ruling(&self.cases, problem, &query);
        if let Some(ruling) = ruling {
            neighbours.retain(|neighbour| neighbour.id != ruling.id);
            neighbours.insert(0, ruling);
            neighbours.truncate(model.voting.neighbours);
        }
        let mut votes = self.votes(&neighbours);
        // An evaluator's word on practically this problem is not put to a vote.
        let voters = if ruling.is_some() {
            &votes[..1]
        } else {
            &votes
        };
        let Some(mut poll) = self.poll(&query, voters, model.voting) else {
            return Answer::empty(Status::Unknown);
        };
        if ruling.is_some() {
            (poll.nearest, poll.strangeness) = (0.0, 0.0);
        }

        let mut answer = model.judge.assess(schema, poll);
        if ruling.is_none() && model.space.lacking(&query.placed) > model.judge.tolerable_gaps {
            answer.status = Status::InsufficientData;
            answer.expected = self.missing(problem, &query);
        }
        let source = complete(&query, &mut votes, &mut answer);
        self.explain(&mut answer, problem, &query, votes, source, detail);
        answer
    }

    /// The attributes that a problem lacks, or else those whose history it lacks.
    fn missing(&self, problem: &Problem, query: &Query) -> Vec<Label> {
        let attributes = self.schema().attributes();
        let mut names: Vec<&Label> = (attributes.iter())
            .filter(|attribute| attribute.weight > 0.0 && !problem.has(attribute))
            .map(|attribute| &attribute.name)
            .collect();
        if names.is_empty() {
            let features = &self.model().space.features.list;
            let gaps = query.placed.profile.gaps.iter();
            names.extend(gaps.map(|&gap| &attributes[features[gap].attribute].name));
            names.dedup();
        }
        names.into_iter().cloned().collect()
    }
}

/// The attributes without which the problem cannot be compared at all, if there are any.
fn indispensable(schema: &Schema, problem: &Problem) -> Option<Vec<Label>> {
    let attributes = schema.attributes().iter();
    let nothing = !attributes.clone().any(|a| problem.has(a));
    let needed = attributes.filter(|a| (nothing || a.must_match) && !problem.has(a));
    let names: Vec<Label> = needed.map(|attribute| attribute.name.clone()).collect();
    (!names.is_empty()).then_some(names)
}

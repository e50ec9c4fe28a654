//! What is at hand while one event's candidates are adapted.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use super::Rulebook;
use super::draft::Unfit;
use super::pairs::Evidence;
use super::rule::Operation;
use crate::retrieve::Query;
use crate::reuse::{REMEDY_SEARCH, Vote, remedy_support, same_labels};
use crate::{Case, Event, Snapshot, Solution};

pub(super) struct Workshop<'a, 'q> {
    pub snapshot: &'a Snapshot,
    pub rulebook: &'a Rulebook,
    pub event: &'a Event,
    pub query: &'q Query,
    pub voters: Vec<Precedent<'a>>,
    wider: OnceCell<Vec<Precedent<'a>>>,
    evidence: &'a OnceLock<Evidence>,
}

/// A retrieved case as a source of remedies.
pub(super) struct Precedent<'a> {
    pub case: &'a Arc<Case>,
    pub distance: f32,
    /// How much it speaks for its remedy, or against.
    pub weight: f64,
    /// Its solution in the event's names, so that one remedy on two machines counts as one.
    pub remedy: Solution,
}

impl<'a, 'q> Workshop<'a, 'q> {
    pub fn new(
        snapshot: &'a Snapshot,
        rulebook: &'a Rulebook,
        evidence: &'a OnceLock<Evidence>,
        event: &'a Event,
        query: &'q Query,
        votes: &[Vote<'a>],
    ) -> Self {
        let mut workshop = Self {
            snapshot,
            rulebook,
            event,
            query,
            voters: Vec::new(),
            wider: OnceCell::new(),
            evidence,
        };
        workshop.voters = workshop.precedents(votes);
        workshop
    }

    /// More of the nearest cases than voted.
    pub fn wider(&self) -> &[Precedent<'a>] {
        self.wider.get_or_init(|| {
            let most = REMEDY_SEARCH.max(self.voters.len());
            let nearest = self.snapshot.retriever.nearest(self.query, most);
            self.precedents(&self.snapshot.votes(&nearest))
        })
    }

    pub fn evidence(&self) -> &Evidence {
        (self.evidence).get_or_init(|| Evidence::gather(self.snapshot, self.rulebook))
    }

    /// What evaluators wrote when this very remedy failed on similar problems.
    pub fn failures(&self, solution: &Solution) -> Vec<&'a str> {
        let same = self
            .wider()
            .iter()
            .filter(|precedent| self.is_same(&precedent.remedy, solution));
        same.filter_map(|precedent| precedent.case.failure())
            .collect()
    }

    pub fn is_same(&self, a: &Solution, b: &Solution) -> bool {
        same_labels(self.snapshot.schema(), a, b)
    }

    /// A case's solution without its plan, which is made anew for each event.
    pub fn copy(&self, case: &Case) -> Solution {
        let mut solution = case.solution.clone();
        if let Some(library) = &self.rulebook.library {
            solution.put(&library.field, None);
        }
        solution
    }

    pub fn reinstantiated(&self, case: &Case) -> Result<Solution, Unfit> {
        let mut solution = self.copy(case);
        for rule in &self.rulebook.rules {
            if let Operation::Reinstantiate(renaming) = &rule.operation {
                for (field, value) in renaming.of(&solution, case, self.event)? {
                    solution.set(field, value);
                }
            }
        }
        Ok(solution)
    }

    fn precedents(&self, votes: &[Vote<'a>]) -> Vec<Precedent<'a>> {
        let precedent = |vote: &Vote<'a>| Precedent {
            case: vote.case,
            distance: vote.distance,
            weight: vote.weight * remedy_support(vote.case),
            remedy: (self.reinstantiated(vote.case)).unwrap_or_else(|_| self.copy(vote.case)),
        };
        votes.iter().map(precedent).collect()
    }
}

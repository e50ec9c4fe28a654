//! Retain: merging identical cases, and deciding between those that contradict each other.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use super::catalogue::Catalogue;
use super::shelves::Shelves;
use crate::digest::{Key, key};
use crate::{Case, CaseId, Label, Lesson, Outcome, Problem, Schema, Solution, State, Value};

#[derive(Clone, Default)]
pub(super) struct Cases {
    all: imbl::Vector<Arc<Case>>,
    catalogue: Catalogue,
    /// The problems that an evaluator has reported on.
    evaluated: HashSet<Key>,
    shelves: Shelves,
    /// The first spelling of each label in a solution, which later ones take on.
    spellings: HashSet<Label>,
    /// The distinct solutions without a number, which later cases share.
    solutions: HashSet<Solution>,
    /// Each case as it entered or left the active set, for the index to follow.
    changes: Vec<CaseId>,
}

impl Cases {
    pub fn all(&self) -> &imbl::Vector<Arc<Case>> {
        &self.all
    }

    pub fn changes(&self) -> &[CaseId] {
        &self.changes
    }

    pub fn shelves(&self) -> &Shelves {
        &self.shelves
    }

    /// Brings up to date what covers inherit, once an entry has been applied.
    pub fn settle_estates(&mut self) {
        self.shelves.settle(&self.all);
    }

    /// Adds a lesson to the case with this problem and solution, which is created if need be.
    pub fn retain(
        &mut self,
        schema: &Schema,
        problem: Problem,
        solution: Solution,
        lesson: Lesson,
    ) -> CaseId {
        let key = key(&problem);
        let solution_of = |id: CaseId| &self.all[id.place()].solution;
        let id = match self.catalogue.find(key, &solution, solution_of) {
            Some(id) => id,
            None => self.create(key, problem, solution),
        };
        let reported = lesson.feedback().is_some();
        let against = lesson.rejects() || lesson.outcome() == Some(Outcome::Failed);
        let cover = (lesson.feedback())
            .filter(|_| self.catalogue.cases(key).nth(1).is_none())
            .and_then(|feedback| self.absorber(schema, feedback, id));
        self.teach(id, |case| case.teach(lesson));
        match (cover, self.all[id.place()].state) {
            (Some(_), State::Archived { .. }) => {}
            (Some(cover), _) => self.absorb(id, cover),
            (None, state) if reported || against || state == State::Retracted => {
                self.set_state(id, State::Active);
            }
            (None, _) => {}
        }
        if against {
            self.disown(id);
        }
        if reported {
            self.evaluated.insert(key);
        }
        self.arbitrate(schema, key);
        id
    }

    /// Takes back from one case the lessons that `retracted` picks.
    pub fn retract(&mut self, schema: &Schema, id: CaseId, retracted: impl Fn(&Lesson) -> bool) {
        self.teach(id, |case| case.forget(retracted));
        let case = &self.all[id.place()];
        let (key, gone) = (key(&case.problem), case.lessons().is_empty());
        if gone || case.evidence().warns() {
            self.set_state(
                id,
                if gone {
                    State::Retracted
                } else {
                    State::Active
                },
            );
            self.disown(id);
        }
        self.arbitrate(schema, key);
    }

    /// Changes a case's lessons, and with them what its cover inherits.
    fn teach(&mut self, id: CaseId, change: impl FnOnce(&mut Case)) {
        change(self.case_mut(id));
        self.shelves.reweigh(self.all[id.place()].state);
    }

    fn intern(&mut self, mut solution: Solution) -> Solution {
        if let Some(first) = self.solutions.get(&solution) {
            return first.clone();
        }
        let mut may_recur = true;
        for value in solution.values_mut() {
            may_recur &= value.as_number().is_none();
            if let Value::Label(label) = value {
                match self.spellings.get(label) {
                    Some(first) => label.clone_from(first),
                    None => _ = self.spellings.insert(label.clone()),
                }
            }
        }
        if may_recur {
            self.solutions.insert(solution.clone());
        }
        solution
    }

    fn create(&mut self, key: Key, problem: Problem, solution: Solution) -> CaseId {
        let solution = self.intern(solution);
        let id = CaseId(self.all.len() as u64);
        self.catalogue.add(key, &solution, id);
        self.all
            .push_back(Arc::new(Case::new(id, problem, solution)));
        self.changes.push(id);
        id
    }

    /// Decides which cases of one problem stand.
    ///
    /// An evaluator takes precedence over an import, a higher rank over a lower, and then a later
    /// report over an earlier. Imports that disagree all stand, and vote by their counts.
    fn arbitrate(&mut self, schema: &Schema, key: Key) {
        if !self.evaluated.contains(&key) {
            return;
        }
        let mut rivals: Vec<CaseId> = self.catalogue.cases(key).collect();
        rivals.sort_by_key(|id| Reverse(self.all[id.place()].evidence().ruling));
        let mut rulings: Vec<CaseId> = Vec::new();
        for id in rivals {
            let case = &self.all[id.place()];
            let (state, evidence) = (case.state, case.evidence());
            let overruled = rulings
                .iter()
                .find(|ruling| overrules(schema, &self.all[ruling.place()], case));
            match (state, overruled) {
                (State::Retracted, _) => {}
                (_, Some(&by)) => {
                    self.set_state(id, State::Superseded { by });
                    self.disown(id);
                }
                (_, None) => {
                    if matches!(state, State::Superseded { .. }) {
                        self.set_state(id, State::Active);
                    }
                    if evidence.ruling.is_some() && !evidence.rejected {
                        rulings.push(id);
                    }
                }
            }
        }
    }

    /// Brings back the cases that were set aside on the word of one that has fallen.
    fn disown(&mut self, fallen: CaseId) {
        let covered = self.shelves.covered_by(fallen);
        for id in [covered, self.shelves.accused_by(fallen)].concat() {
            self.set_state(id, State::Active);
        }
    }

    /// A case that leaves the index gives up those that it covered.
    pub fn set_state(&mut self, id: CaseId, state: State) {
        let before = self.all[id.place()].state;
        if before == state {
            return;
        }
        self.shelves.shift(id, before, state);
        self.case_mut(id).state = state;
        if before == State::Active || state == State::Active {
            self.changes.push(id);
        }
        for heirless in self.shelves.covered_by(id) {
            self.set_state(heirless, State::Active);
        }
    }

    pub fn case_mut(&mut self, id: CaseId) -> &mut Case {
        Arc::make_mut(&mut self.all[id.place()])
    }
}

/// Whether an evaluator's `ruling` displaces another case of the same problem.
fn overrules(schema: &Schema, ruling: &Case, other: &Case) -> bool {
    let differs = |field| ruling.solution.get(field) != other.solution.get(field);
    if differs(schema.diagnosis()) {
        // A rejection of another diagnosis is no contradiction.
        return !other.evidence().rejected;
    }
    // A remedy that failed stays as a warning, and displaces no other.
    let mut stated = schema
        .remedy()
        .filter(|field| ruling.solution.get(field).is_some());
    !ruling.evidence().warns() && !other.evidence().warns() && stated.any(differs)
}

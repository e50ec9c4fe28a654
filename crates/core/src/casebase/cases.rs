//! Retain: merging identical cases, and deciding between those that contradict each other.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::digest::digest;
use crate::{Case, CaseId, Cover, Label, Lesson, Outcome, Problem, Schema, Solution, State, Value};

#[derive(Clone, Default)]
pub(super) struct Cases {
    all: imbl::Vector<Arc<Case>>,
    /// The cases of each distinct problem: one for each solution that it was given.
    by_problem: HashMap<u128, SmallVec<[CaseId; 2]>>,
    by_content: HashMap<u128, CaseId>,
    /// The problems that an evaluator has reported on.
    evaluated: HashSet<u128>,
    /// The archived cases that each case answers for.
    covered: HashMap<CaseId, Vec<CaseId>>,
    archived: usize,
    /// The first spelling of each label in a solution, which later ones take on.
    spellings: HashSet<Label>,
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

    pub fn archived(&self) -> usize {
        self.archived
    }

    /// Adds a lesson to the case with this problem and solution, which is created if need be.
    pub fn retain(
        &mut self,
        schema: &Schema,
        problem: Problem,
        solution: Solution,
        lesson: Lesson,
    ) -> CaseId {
        let key = digest(&problem);
        let id = match self.by_content.get(&digest(&(key, &solution))) {
            Some(&id) => id,
            None => self.create(key, problem, solution),
        };
        let reported = lesson.feedback().is_some();
        let against = lesson.rejects() || lesson.outcome() == Some(Outcome::Failed);
        self.case_mut(id).teach(lesson);
        if against {
            self.uncover(id);
        }
        if reported || against || self.all[id.place()].state == State::Retracted {
            self.set_state(id, State::Active);
        }
        if reported {
            self.evaluated.insert(key);
        }
        self.arbitrate(schema, key);
        id
    }

    /// Takes back from one case the lessons that `retracted` picks.
    pub fn retract(&mut self, schema: &Schema, id: CaseId, retracted: impl Fn(&Lesson) -> bool) {
        let case = self.case_mut(id);
        case.forget(retracted);
        let (key, gone) = (digest(&case.problem), case.lessons().is_empty());
        if gone || case.evidence().warns() {
            self.set_state(
                id,
                if gone {
                    State::Retracted
                } else {
                    State::Active
                },
            );
            self.uncover(id);
        }
        self.arbitrate(schema, key);
    }

    /// Archives a case, unless a lesson since the plan was made says otherwise.
    pub fn archive(&mut self, cover: Cover) -> bool {
        let sound = |id: CaseId| {
            let case = self.all.get(id.place());
            case.filter(|case| case.is_active() && !case.evidence().warns())
        };
        let holds = cover.archived != cover.by
            && sound(cover.by).is_some()
            && sound(cover.archived).is_some_and(|case| !case.evidence().corrected)
            && !self.covered.contains_key(&cover.archived);
        if holds {
            self.set_state(cover.archived, State::Archived { cover: cover.by });
            self.covered
                .entry(cover.by)
                .or_default()
                .push(cover.archived);
        }
        holds
    }

    fn create(&mut self, key: u128, problem: Problem, mut solution: Solution) -> CaseId {
        for value in solution.values_mut() {
            if let Value::Label(label) = value {
                match self.spellings.get(label) {
                    Some(first) => label.clone_from(first),
                    None => _ = self.spellings.insert(label.clone()),
                }
            }
        }
        let id = CaseId(self.all.len() as u64);
        self.by_content.insert(digest(&(key, &solution)), id);
        self.by_problem.entry(key).or_default().push(id);
        self.all
            .push_back(Arc::new(Case::new(id, problem, solution)));
        self.changes.push(id);
        id
    }

    /// Decides which cases of one problem stand.
    ///
    /// An evaluator takes precedence over an import, a higher rank over a lower, and then a later
    /// report over an earlier. Imports that disagree all stand, and vote by their counts.
    fn arbitrate(&mut self, schema: &Schema, key: u128) {
        if !self.evaluated.contains(&key) {
            return;
        }
        let mut rivals = self.by_problem[&key].clone();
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
                    self.uncover(id);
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

    /// Brings back the cases that `cover` can no longer answer for.
    fn uncover(&mut self, cover: CaseId) {
        for id in self.covered.remove(&cover).unwrap_or_default() {
            if self.all[id.place()].state == (State::Archived { cover }) {
                self.set_state(id, State::Active);
            }
        }
    }

    fn set_state(&mut self, id: CaseId, state: State) {
        let before = self.all[id.place()].state;
        if before != state {
            let archived = |state| usize::from(matches!(state, State::Archived { .. }));
            self.archived = self.archived + archived(state) - archived(before);
            self.case_mut(id).state = state;
            self.changes.push(id);
        }
    }

    fn case_mut(&mut self, id: CaseId) -> &mut Case {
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

//! Finding a case by its content.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::digest::{Key, key};
use crate::{CaseId, Solution};

/// The cases of each distinct problem: one for each solution that it was given.
///
/// Nearly every problem has just one, so the others are listed apart and cost the rest nothing.
#[derive(Clone, Default)]
pub(super) struct Catalogue {
    first: HashMap<Key, CaseId>,
    others: HashMap<Key, Vec<CaseId>>,
    others_by_solution: HashMap<Key, CaseId>,
}

impl Catalogue {
    pub fn add(&mut self, problem: Key, solution: &Solution, id: CaseId) {
        match self.first.entry(problem) {
            Entry::Vacant(first) => _ = first.insert(id),
            Entry::Occupied(_) => {
                self.others.entry(problem).or_default().push(id);
                self.others_by_solution
                    .insert(key(&(problem, solution)), id);
            }
        }
    }

    pub fn find<'a>(
        &self,
        problem: Key,
        solution: &Solution,
        solution_of: impl FnOnce(CaseId) -> &'a Solution,
    ) -> Option<CaseId> {
        let first = *self.first.get(&problem)?;
        if solution_of(first) == solution {
            return Some(first);
        }
        let other = self.others_by_solution.get(&key(&(problem, solution)));
        other.copied()
    }

    /// Oldest first.
    pub fn cases(&self, problem: Key) -> impl Iterator<Item = CaseId> {
        let others = self.others.get(&problem).into_iter().flatten();
        self.first.get(&problem).into_iter().chain(others).copied()
    }
}

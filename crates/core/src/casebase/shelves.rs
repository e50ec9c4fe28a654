//! The cases that maintenance has set aside, and on whose word.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Case, CaseId, Estate, State, Stretch};

/// Pairs of a case and another that depends on it.
type Dependents = BTreeSet<(CaseId, CaseId)>;

#[derive(Clone, Default)]
pub(super) struct Shelves {
    pub archived: usize,
    pub quarantined: usize,
    /// How often a case has entered or left quarantine, or been taught again after a retraction.
    pub reviewed: usize,
    pub estates: imbl::HashMap<CaseId, Estate>,
    covered: Dependents,
    accused: Dependents,
    /// The covers whose estate is out of date.
    unsettled: BTreeSet<CaseId>,
}

impl Shelves {
    pub fn covered_by(&self, cover: CaseId) -> Vec<CaseId> {
        dependents(&self.covered, cover)
    }

    pub fn accused_by(&self, witness: CaseId) -> Vec<CaseId> {
        dependents(&self.accused, witness)
    }

    /// Follows a case from one state to another.
    pub fn shift(&mut self, id: CaseId, from: State, to: State) {
        match from {
            State::Archived { cover, .. } => {
                self.archived -= 1;
                self.covered.remove(&(cover, id));
            }
            State::Quarantined(why) => {
                self.quarantined -= 1;
                if let Some(witness) = why.witness() {
                    self.accused.remove(&(witness, id));
                }
            }
            _ => {}
        }
        match to {
            State::Archived { cover, .. } => {
                self.archived += 1;
                self.covered.insert((cover, id));
            }
            State::Quarantined(why) => {
                self.quarantined += 1;
                self.accused
                    .extend(why.witness().map(|witness| (witness, id)));
            }
            _ => {}
        }
        let [was, is] = [from, to].map(|state| matches!(state, State::Quarantined(_)));
        self.reviewed += usize::from(was != is || from == State::Retracted);
        self.reweigh(from);
        self.reweigh(to);
    }

    /// Notes that the count of a case in this state has changed.
    pub fn reweigh(&mut self, state: State) {
        if let State::Archived { cover, .. } = state {
            self.unsettled.insert(cover);
        }
    }

    pub fn settle(&mut self, cases: &imbl::Vector<Arc<Case>>) {
        for cover in std::mem::take(&mut self.unsettled) {
            let covered = self.covered_by(cover);
            match estate(covered.iter().map(|id| &*cases[id.place()])) {
                Some(estate) => self.estates.insert(cover, estate),
                None => self.estates.remove(&cover),
            };
        }
    }
}

fn dependents(pairs: &Dependents, of: CaseId) -> Vec<CaseId> {
    let pairs = pairs.range((of, CaseId(0))..=(of, CaseId(u64::MAX)));
    pairs.map(|&(_, dependent)| dependent).collect()
}

fn estate<'a>(covered: impl Iterator<Item = &'a Case>) -> Option<Estate> {
    Estate::of(covered.filter_map(|case| match case.state {
        State::Archived { stretch, .. } => Some((case, stretch)),
        _ => None,
    }))
}

impl Estate {
    /// `None` for no cases.
    pub(crate) fn of<'a>(covered: impl Iterator<Item = (&'a Case, Stretch)>) -> Option<Self> {
        let (mut estate, mut distances) = (Self::default(), Vec::new());
        for (case, stretch) in covered {
            estate.weight += u64::from(case.evidence().count);
            estate.stretch.strangeness = estate.stretch.strangeness.max(stretch.strangeness);
            distances.push(stretch.distance);
        }
        let middle = distances.len().checked_sub(1)? / 2;
        estate.stretch.distance = *distances.select_nth_unstable(middle).1;
        Some(estate)
    }
}

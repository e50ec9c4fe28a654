//! The cases that no plan may remove.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::Policy;
use crate::{Act, Case, Fate, Label, Lesson, Move, Snapshot, Value, Verdict};

/// A diagnosis is rare with a fifth of the cases that the average one has, within these bounds.
const RARE: (usize, usize) = (20, 200);

pub(super) struct Safety<'a> {
    pub policy: Policy,
    snapshot: &'a Snapshot,
    sizes: HashMap<&'a Label, usize>,
    rare: usize,
    /// Under drift, answers come from the cases from this one on.
    recent: usize,
}

impl<'a> Safety<'a> {
    pub fn new(snapshot: &'a Snapshot, policy: Policy, standing: &[&'a Case]) -> Self {
        let mut sizes = HashMap::new();
        for case in standing.iter().filter(|case| !case.evidence().rejected) {
            if let Some(class) = class(snapshot, case) {
                *sizes.entry(class).or_default() += 1;
            }
        }
        let count = snapshot.cases().len();
        let horizon = snapshot.model().horizon.unwrap_or(0.0) as usize;
        Self {
            policy,
            snapshot,
            rare: (standing.len() / (5 * sizes.len().max(1))).clamp(RARE.0, RARE.1),
            sizes,
            recent: count - horizon.min(count / 4),
        }
    }

    pub fn may_archive(&self, case: &Case) -> bool {
        !case.is_indispensable() && case.id.place() < self.recent && !self.is_spared(case)
    }

    pub fn may_quarantine(&self, case: &Case) -> bool {
        let mut reports = case.lessons().iter().filter_map(Lesson::feedback);
        self.policy.removes
            && !case.pinned
            && !case.evidence().warns()
            && !self.is_spared(case)
            && !reports
                .any(|report| report.verdict == Verdict::Correct && self.is_fresh(report.received))
    }

    /// Releases the newest case of each diagnosis that quarantine would leave with none.
    pub fn spare_the_last(&self, fates: &mut [Move]) {
        let class = |step: &Move| class(self.snapshot, &self.snapshot.cases[step.case.place()]);
        let serves = |step: &&Move| {
            step.to == Fate::Active && !self.snapshot.cases[step.case.place()].evidence().rejected
        };
        let mut served: HashSet<_> = fates.iter().filter(serves).map(class).collect();
        for step in fates.iter_mut().rev() {
            if matches!(step.to, Fate::Quarantined(_)) && served.insert(class(step)) {
                step.to = Fate::Active;
            }
        }
    }

    /// Whether its diagnosis is rare, or an operator has just restored it.
    fn is_spared(&self, case: &Case) -> bool {
        let size = class(self.snapshot, case).map(|class| self.sizes.get(class).unwrap_or(&0));
        let restored = (case.curation.as_ref())
            .is_some_and(|last| last.1.act == Act::Restore && self.is_fresh(last.1.at));
        restored || size.is_some_and(|&size| size <= self.rare)
    }

    fn is_fresh(&self, then: Timestamp) -> bool {
        self.policy.now.duration_since(then).as_secs_f64() < self.policy.grace.as_secs_f64()
    }
}

/// `None` for a number.
fn class<'a>(snapshot: &Snapshot, case: &'a Case) -> Option<&'a Label> {
    (case.solution.get(snapshot.schema().diagnosis())).and_then(Value::as_label)
}

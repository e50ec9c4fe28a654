//! Views of a whole case base for people. Each is one pass over it, or less.

mod agreement;
mod map;
mod reliance;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use self::agreement::{Agreement, Mixup, Period, agreement};
pub use self::map::map;
pub use self::reliance::reliance;
use crate::{Case, Label, Snapshot, Solution, Value};

const SOLUTIONS_SHOWN: usize = 5;
/// How far back a diagnosis's cases are searched for its different solutions.
const LATEST_CASES: usize = 1_000;

pub struct Diagnosis<'a> {
    pub name: &'a Label,
    pub cases: usize,
    /// The latest that differ and have not failed, newest first.
    pub solutions: Vec<&'a Solution>,
}

/// Commonest first.
pub fn diagnoses(snapshot: &Snapshot) -> Vec<Diagnosis<'_>> {
    let named = by_diagnosis(snapshot)
        .into_iter()
        .filter_map(|(name, cases)| {
            let mut solutions = Vec::new();
            for case in cases.iter().rev().take(LATEST_CASES) {
                let solution = &case.solution;
                let wanted = solutions.len() < SOLUTIONS_SHOWN && !case.evidence().warns();
                if wanted && !solutions.contains(&solution) {
                    solutions.push(solution);
                }
            }
            Some(Diagnosis {
                name: name?,
                cases: cases.len(),
                solutions,
            })
        });
    let mut named: Vec<_> = named.collect();
    named.sort_by_key(|diagnosis| Reverse(diagnosis.cases));
    named
}

/// The cases in which `solution` was tried and failed, newest first.
pub fn failures<'a>(snapshot: &'a Snapshot, solution: &Solution) -> Vec<&'a Case> {
    let fields = snapshot.schema().fields();
    let same = |case: &Case| {
        fields
            .iter()
            .all(|field| case.solution.agrees_on(solution, field))
    };
    let all = snapshot.cases().map(|case| &**case);
    let mut failed: Vec<_> = all
        .filter(|case| case.evidence().failed > 0 && same(case))
        .collect();
    failed.reverse();
    failed
}

/// The active cases that were not rejected, oldest first. Numbers all come under `None`.
fn by_diagnosis(snapshot: &Snapshot) -> BTreeMap<Option<&Label>, Vec<&Case>> {
    let diagnosis = snapshot.schema().diagnosis();
    let mut groups: foldhash::HashMap<_, Vec<&Case>> = Default::default();
    for case in snapshot.cases() {
        if case.is_active() && !case.evidence().rejected {
            let name = case.solution.get(diagnosis).and_then(Value::as_label);
            groups.entry(name).or_default().push(case);
        }
    }
    groups.into_iter().collect()
}

/// At most `most` cases, grouped by diagnosis, in which each diagnosis has as near an equal share
/// as it can fill. So a fault that was seen once is there beside a million normal readings.
fn sample(snapshot: &Snapshot, most: usize) -> Vec<&Case> {
    let mut groups: Vec<_> = by_diagnosis(snapshot).into_values().collect();
    groups.sort_by_key(Vec::len);
    let mut sample = Vec::new();
    for (done, group) in groups.iter().enumerate() {
        let share = (most - sample.len()) / (groups.len() - done);
        sample.extend(spread(group, share));
    }
    sample
}

/// As many as `count` of the items, evenly spaced.
fn spread<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> {
    let count = count.min(items.len());
    (0..count).map(move |place| items[place * items.len() / count])
}

//! Planning which cases to archive.

use std::collections::HashSet;

use crate::{Case, CaseId, Cover, Entry, Position, Snapshot, State};

/// How many of a case's neighbours must share its solution before it counts as redundant. Cases
/// near a border between solutions fail this, and they are the ones that answers depend on.
const UNANIMOUS: usize = 12;

#[derive(Clone, Debug)]
pub struct Plan {
    pub based_on: Position,
    pub covers: Vec<Cover>,
}

impl Plan {
    pub fn entry(self) -> Entry {
        Entry::Prune {
            based_on: self.based_on,
            covers: self.covers,
        }
    }
}

/// Finds the cases that a near neighbour with the same solution makes redundant.
///
/// Such a neighbour then stays for good, so no solution loses its last case and repeated passes
/// cannot wear a region away.
pub fn plan(snapshot: &Snapshot) -> Plan {
    let mut staying: HashSet<CaseId> = snapshot
        .cases()
        .filter_map(|case| match case.state {
            State::Archived { cover } => Some(cover),
            _ => None,
        })
        .collect();
    let mut going = HashSet::new();
    let mut covers = Vec::new();
    for case in snapshot.cases().filter(|case| case.is_active()) {
        let evidence = case.evidence();
        if staying.contains(&case.id) || evidence.corrected || evidence.warns() {
            continue;
        }
        let mut able = able_to_cover(snapshot, case);
        able.retain(|id| !going.contains(id));
        if let Some(&by) = able.iter().find(|id| staying.contains(id)).or(able.first()) {
            staying.insert(by);
            going.insert(case.id);
            covers.push(Cover {
                archived: case.id,
                by,
            });
        }
    }
    Plan {
        based_on: snapshot.position(),
        covers,
    }
}

/// The neighbours that could answer for `case`, nearest first.
fn able_to_cover(snapshot: &Snapshot, case: &Case) -> Vec<CaseId> {
    let query = snapshot.retriever.locate(case);
    let neighbours = snapshot
        .retriever
        .nearest_where(&query, UNANIMOUS, |id| id != case.id);
    let agrees = |id: u64| {
        let other = &snapshot.cases[CaseId(id).place()];
        let mut fields = snapshot.schema().fields().iter();
        !other.evidence().warns()
            && fields.all(|field| other.solution.agrees_on(&case.solution, field))
    };
    if neighbours.len() < UNANIMOUS || !neighbours.iter().all(|neighbour| agrees(neighbour.id)) {
        return Vec::new();
    }
    // Well within reach, so that the archived problem does not turn unknown.
    let diagnosis = case.solution.get(snapshot.schema().diagnosis());
    let reach = diagnosis.map_or(0.0, |value| snapshot.model().judge.reach_of(value));
    let near = neighbours
        .iter()
        .filter(|neighbour| neighbour.distance <= reach / 2.0);
    near.map(|neighbour| CaseId(neighbour.id)).collect()
}

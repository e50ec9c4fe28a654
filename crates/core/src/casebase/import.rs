//! Importing histories so that overlapping files add only their new rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Cases, Refusal};
use crate::case::Remarks;
use crate::digest::{Key, key};
use crate::{CaseId, Import, Lesson, Position, Retraction, Row, Schema, Target, Trails};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImportReport {
    /// Rows that became a case or added to one's count.
    pub added: usize,
    /// Rows that an earlier import had added.
    pub known: usize,
    /// Rows without a diagnosis.
    pub unsolved: usize,
}

/// A committed import.
#[derive(Clone, Debug)]
pub struct Imported {
    pub import: Arc<Import>,
    /// The position of its commit, by which it is retracted.
    pub position: Position,
    pub retraction: Option<Arc<Retraction>>,
    /// The key and the case of each row that it was the first to add.
    rows: Arc<[(Key, CaseId)]>,
}

impl Imported {
    pub fn added(&self) -> usize {
        self.rows.len()
    }
}

#[derive(Clone, Default)]
pub(super) struct Imports {
    pub committed: imbl::Vector<Imported>,
    open: HashMap<u64, (Import, Vec<Row>)>,
    /// How often each distinct row has been added.
    added: HashMap<Key, u32>,
}

impl Imports {
    pub fn begin(&mut self, import: Import) {
        self.open.insert(import.id, (import, Vec::new()));
    }

    pub fn extend(&mut self, import: u64, rows: Vec<Row>) -> Result<(), Refusal> {
        let (_, pending) = self.open.get_mut(&import).ok_or(Refusal::UnknownImport)?;
        pending.extend(rows);
        Ok(())
    }

    pub fn preview(&self, schema: &Schema, rows: &[Row]) -> ImportReport {
        self.sift(schema, rows).0
    }

    pub fn commit(
        &mut self,
        import: u64,
        position: Position,
        schema: &Schema,
        cases: &mut Cases,
    ) -> Result<ImportReport, Refusal> {
        let (import, mut rows) = self.open.remove(&import).ok_or(Refusal::UnknownImport)?;
        let import = Arc::new(import);
        Row::sort_by_time(&mut rows);
        let (report, fresh) = self.sift(schema, &rows);
        let (mut trails, mut added) = (Trails::unbounded(), Vec::with_capacity(report.added));
        for (sequence, (mut row, fresh)) in (0..).zip(rows.into_iter().zip(fresh)) {
            if let Some(window) = schema
                .window
                .filter(|_| row.event.problem.window.is_empty())
            {
                trails.advance(&mut row.event, sequence, window.readings);
            }
            let Some(key) = fresh else { continue };
            *self.added.entry(key).or_default() += 1;
            let lesson = Lesson::Imported {
                import: import.clone(),
                asset: row.event.asset,
                time: row.event.time,
                remarks: (row.outcome.is_some() || row.rejected).then(|| {
                    Box::new(Remarks {
                        outcome: row.outcome,
                        rejected: row.rejected,
                        why: row.why,
                    })
                }),
            };
            added.push((
                key,
                cases.retain(schema, row.event.problem, row.solution, lesson),
            ));
        }
        self.committed.push_back(Imported {
            import,
            position,
            retraction: None,
            rows: added.into(),
        });
        Ok(report)
    }

    /// Takes back the imports that `retraction` names, and returns their positions and sizes.
    pub fn retract(
        &mut self,
        retraction: &Arc<Retraction>,
        schema: &Schema,
        cases: &mut Cases,
    ) -> Vec<(Position, usize)> {
        let mut retracted = Vec::new();
        for imported in self.committed.iter_mut() {
            let named = match &retraction.target {
                Target::Import(position) => imported.position == *position,
                Target::Evaluator(name) => imported.import.by == *name,
                Target::Feedback { .. } => false,
            };
            if !named || imported.retraction.is_some() {
                continue;
            }
            for (key, _) in imported.rows.iter() {
                self.added.entry(*key).and_modify(|copies| *copies -= 1);
            }
            for case in BTreeSet::from_iter(imported.rows.iter().map(|&(_, case)| case)) {
                cases.retract(schema, case, |lesson| {
                    matches!(lesson, Lesson::Imported { import, .. } if Arc::ptr_eq(import, &imported.import))
                });
            }
            imported.retraction = Some(retraction.clone());
            retracted.push((imported.position, imported.added()));
        }
        retracted
    }

    /// The key of each row that is new. The third copy of a row in a file is new if no earlier
    /// file held three.
    fn sift(&self, schema: &Schema, rows: &[Row]) -> (ImportReport, Vec<Option<Key>>) {
        let mut report = ImportReport::default();
        let mut copies = HashMap::<Key, u32>::default();
        let mut sift = |row: &Row| {
            if row.solution.get(schema.diagnosis()).is_none() {
                report.unsolved += 1;
                return None;
            }
            let event = &row.event;
            let key = key(&(
                &event.problem,
                &event.asset,
                event.time,
                &row.solution,
                row.outcome,
                row.rejected,
            ));
            if let Some(&added) = self.added.get(&key) {
                let copy = copies.entry(key).or_default();
                *copy += 1;
                if *copy <= added {
                    report.known += 1;
                    return None;
                }
            }
            report.added += 1;
            Some(key)
        };
        let fresh = rows.iter().map(&mut sift).collect();
        (report, fresh)
    }
}

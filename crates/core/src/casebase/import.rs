//! Importing histories so that overlapping files add only their new rows.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Cases, Refusal};
use crate::digest::digest;
use crate::{Import, Lesson, Row, Schema, Trails};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImportReport {
    /// Rows that became a case or added to one's count.
    pub added: usize,
    /// Rows that an earlier import had added.
    pub known: usize,
    /// Rows without a diagnosis.
    pub unsolved: usize,
}

#[derive(Clone, Default)]
pub(super) struct Imports {
    open: HashMap<u64, (Import, Vec<Row>)>,
    /// How often each distinct row has been added.
    added: HashMap<u128, u32>,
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
        schema: &Schema,
        cases: &mut Cases,
    ) -> Result<ImportReport, Refusal> {
        let (import, mut rows) = self.open.remove(&import).ok_or(Refusal::UnknownImport)?;
        let import = Arc::new(import);
        // Exports often come newest first, but windows look backwards and ids follow age.
        if rows.iter().all(|row| row.event.time.is_some()) {
            rows.sort_by_key(|row| row.event.time);
        }
        let (report, fresh) = self.sift(schema, &rows);
        let mut trails = Trails::unbounded();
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
                outcome: row.outcome,
                rejected: row.rejected,
            };
            cases.retain(schema, row.event.problem, row.solution, lesson);
        }
        Ok(report)
    }

    /// The key of each row that is new. The third copy of a row in a file is new if no earlier
    /// file held three.
    fn sift(&self, schema: &Schema, rows: &[Row]) -> (ImportReport, Vec<Option<u128>>) {
        let mut report = ImportReport::default();
        let mut copies = HashMap::<u128, u32>::new();
        let mut sift = |row: &Row| {
            if row.solution.get(schema.diagnosis()).is_none() {
                report.unsolved += 1;
                return None;
            }
            let event = &row.event;
            let key = digest(&(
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

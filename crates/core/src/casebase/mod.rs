//! The state that a journal adds up to.
//!
//! Applying an entry is bookkeeping only, so it comes out the same on every machine. The index
//! follows separately, when a snapshot is asked for.

mod cases;
mod catalogue;
mod feedback;
mod import;
mod shelves;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;

use precedent_index::Merged;

use self::cases::Cases;
pub(crate) use self::feedback::Feedbacks;
pub use self::feedback::Learned;
use self::import::Imports;
pub use self::import::{ImportReport, Imported};
use crate::adaptation::Expert;
use crate::maintain::{LastPass, Past, Tally};
use crate::{Entry, Model, Position, Retraction, Retriever, Schema, Snapshot};

/// What applying an entry did.
#[derive(Clone, Debug)]
pub enum Applied {
    Done,
    Imported(ImportReport),
    /// The feedback is learned, by this entry or by an earlier copy of it.
    Learned(Learned),
    /// The moves that still held.
    Pruned(Tally),
    Retracted {
        /// Reports and imported rows.
        lessons: usize,
        /// The live model had been fitted to some of them.
        model_withdrawn: bool,
    },
}

/// Why an entry changed nothing. It still takes its place in the journal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("this evaluator has already used that feedback id for another report")]
    ReusedFeedbackId,
    #[error("the import was never begun")]
    UnknownImport,
    #[error("nothing by that name is left to retract")]
    NothingToRetract,
    #[error("the case base has changed since this was planned")]
    Outdated,
    #[error("no case has that id")]
    UnknownCase,
    #[error(
        "the case was superseded or retracted; to give its problem that solution, send feedback"
    )]
    Overruled,
}

#[derive(Clone)]
pub struct CaseBase {
    position: Position,
    schema: Arc<Schema>,
    /// The last change of schema or retraction. Nothing planned before it holds.
    upheaval: Position,
    /// Each model fitted to the current schema, with the position of its entry.
    models: imbl::Vector<(Position, Arc<Model>)>,
    /// The position that each model saw the cases at, by the position of its entry.
    fitted_at: HashMap<Position, Position>,
    cases: Cases,
    imports: Imports,
    feedbacks: Feedbacks,
    last_prune: Position,
    last_pass: LastPass,
    passes: imbl::Vector<Past>,
    /// The count of quarantine reviews when the live model went live.
    reviewed_at_model: usize,
    cases_at_model: usize,
    announced: Position,
    retriever: Option<Retriever>,
    expert: Option<Expert>,
}

impl CaseBase {
    /// The case base after a journal's first entry, which is always a schema.
    pub fn new(schema: Arc<Schema>) -> Self {
        Self {
            position: 1,
            expert: Expert::of(&schema),
            schema,
            upheaval: 1,
            models: imbl::Vector::new(),
            fitted_at: HashMap::new(),
            cases: Cases::default(),
            imports: Imports::default(),
            feedbacks: Feedbacks::default(),
            last_prune: 0,
            last_pass: LastPass::default(),
            passes: imbl::Vector::new(),
            reviewed_at_model: 0,
            cases_at_model: 0,
            announced: 0,
            retriever: None,
        }
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn apply(&mut self, entry: Entry) -> Result<Applied, Refusal> {
        self.position += 1;
        let applied = self.enter(entry);
        self.cases.settle_estates();
        applied
    }

    fn enter(&mut self, entry: Entry) -> Result<Applied, Refusal> {
        match entry {
            Entry::Schema { based_on, schema } => {
                if based_on < self.upheaval {
                    return Err(Refusal::Outdated);
                }
                if !self.schema.retrieves_as(&schema) {
                    self.models.clear();
                }
                self.expert = Expert::of(&schema);
                self.schema = schema;
                self.upheaval = self.position;
                self.retriever = None;
            }
            Entry::ImportBegin(import) => self.imports.begin(import),
            Entry::ImportRows { import, rows } => self.imports.extend(import, rows)?,
            Entry::ImportCommit { import } => {
                let report =
                    self.imports
                        .commit(import, self.position, &self.schema, &mut self.cases)?;
                return Ok(Applied::Imported(report));
            }
            Entry::Feedback(feedback) => {
                let learned =
                    self.feedbacks
                        .learn(feedback, self.position, &self.schema, &mut self.cases)?;
                return Ok(Applied::Learned(learned));
            }
            Entry::Prune {
                based_on,
                moves,
                whole,
                at,
            } => {
                if based_on < self.upheaval.max(self.last_prune) {
                    return Err(Refusal::Outdated);
                }
                let tally = self.cases.carry_out(based_on, &moves);
                self.last_prune = self.position;
                let active = self
                    .cases
                    .all()
                    .iter()
                    .filter(|case| case.is_active())
                    .count();
                if whole {
                    self.last_pass = LastPass { based_on, active };
                }
                let position = self.position;
                self.passes.push_back(Past {
                    position,
                    at,
                    tally,
                    active,
                });
                return Ok(Applied::Pruned(tally));
            }
            Entry::Model { based_on, model } => {
                let rival = self.models.last().map_or(0, |(position, _)| *position);
                if based_on < self.upheaval.max(rival) {
                    return Err(Refusal::Outdated);
                }
                self.go_live(based_on, model);
            }
            Entry::Retract {
                retraction,
                replacement,
            } => return self.retract(&retraction, replacement),
            Entry::Curate(curation) => self.cases.curate(curation, self.position)?,
            Entry::Announced { through } => self.announced = self.announced.max(through),
        }
        Ok(Applied::Done)
    }

    fn go_live(&mut self, based_on: Position, model: Arc<Model>) {
        self.models.push_back((self.position, model));
        self.fitted_at.insert(self.position, based_on);
        self.cases_at_model = self.cases.all().len();
        self.reviewed_at_model = self.cases.shelves().reviewed;
        self.retriever = None;
    }

    fn retract(
        &mut self,
        retraction: &Arc<Retraction>,
        replacement: Option<(Position, Arc<Model>)>,
    ) -> Result<Applied, Refusal> {
        let reports = self
            .feedbacks
            .retract(retraction, &self.schema, &mut self.cases);
        let mut taken = self
            .imports
            .retract(retraction, &self.schema, &mut self.cases);
        taken.extend(reports.into_iter().map(|position| (position, 1)));
        let &(earliest, _) = taken.iter().min().ok_or(Refusal::NothingToRetract)?;

        let live = self.models.last().map(|(version, _)| *version);
        self.models
            .retain(|(version, _)| self.fitted_at[version] < earliest);
        let model_withdrawn = live != self.models.last().map(|(version, _)| *version);
        if model_withdrawn {
            (self.retriever, self.cases_at_model) = (None, 0);
            if let Some((based_on, model)) =
                replacement.filter(|(based_on, _)| *based_on >= self.upheaval)
            {
                self.go_live(based_on, model);
            }
        }
        self.upheaval = self.position;
        let lessons = taken.iter().map(|(_, lessons)| lessons).sum();
        Ok(Applied::Retracted {
            lessons,
            model_withdrawn,
        })
    }

    /// What importing `rows` would do.
    pub fn preview_import(&self, rows: &[crate::Row]) -> ImportReport {
        self.imports.preview(&self.schema, rows)
    }

    /// Brings the index up to date and returns the current state. This is quick after a few
    /// lessons; after a large import, or a new model that was not [adopted](Self::adopt), it
    /// builds the index anew.
    pub fn snapshot(&mut self) -> Snapshot {
        let (cases, changes) = (self.cases.all(), self.cases.changes());
        let current = self.retriever.take();
        let retriever = current.and_then(|retriever| retriever.follow(cases, changes));
        let retriever = retriever.unwrap_or_else(|| {
            let model = match self.models.last() {
                Some((_, model)) => model.clone(),
                None => Arc::new(Model::unfitted(&self.schema)),
            };
            Retriever::build(self.schema.clone(), model, cases, changes.len())
        });
        self.retriever = Some(retriever.clone());
        let shelves = self.cases.shelves();
        Snapshot {
            position: self.position,
            models: self.models.clone(),
            cases: cases.clone(),
            cases_at_model: self.cases_at_model,
            announced: self.announced,
            archived: shelves.archived,
            quarantined: shelves.quarantined,
            estates: shelves.estates.clone(),
            last_pass: self.last_pass,
            passes: self.passes.clone(),
            reviewed_since_model: shelves.reviewed - self.reviewed_at_model,
            feedbacks: self.feedbacks.clone(),
            imports: self.imports.committed.clone(),
            expert: self.expert.as_ref().map(Expert::afresh),
            retriever,
        }
    }

    /// Takes an index that was [prepared](Snapshot::prepare) in the background for the live model.
    pub fn adopt(&mut self, retriever: Retriever) {
        let live = self.models.last();
        if live.is_some_and(|(_, model)| Arc::ptr_eq(model, retriever.model())) {
            self.retriever = Some(retriever);
        }
    }

    /// Takes the result of a merge that a snapshot [planned](Snapshot::plan_merge).
    pub fn finish_merge(&mut self, merged: Merged) {
        if let Some(retriever) = &mut self.retriever {
            retriever.index_mut().finish_merge(merged);
        }
    }

    /// Does now the merges that a service would do in the background.
    pub fn settle(&mut self) {
        if let Some(retriever) = &mut self.retriever {
            retriever.index_mut().settle();
        }
    }
}

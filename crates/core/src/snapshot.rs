use std::sync::Arc;

use precedent_index::Merge;

use crate::adaptation::Expert;
use crate::casebase::Feedbacks;
use crate::maintain::{LastPass, Past};
use crate::{Case, CaseId, Estate, Imported, Learned, Model, Position, Refusal, Retriever, Schema};

/// A case base at one journal position. It is cheap to clone and never changes.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) position: Position,
    pub(crate) models: imbl::Vector<(Position, Arc<Model>)>,
    pub(crate) cases: imbl::Vector<Arc<Case>>,
    pub(crate) cases_at_model: usize,
    pub(crate) announced: Position,
    pub(crate) archived: usize,
    pub(crate) quarantined: usize,
    pub(crate) estates: imbl::HashMap<CaseId, Estate>,
    pub(crate) last_pass: LastPass,
    pub(crate) passes: imbl::Vector<Past>,
    /// How many cases have entered or left quarantine since the live model went live.
    pub(crate) reviewed_since_model: usize,
    pub(crate) feedbacks: Feedbacks,
    pub(crate) imports: imbl::Vector<Imported>,
    pub(crate) retriever: Retriever,
    pub(crate) expert: Option<Expert>,
}

impl Snapshot {
    pub fn position(&self) -> Position {
        self.position
    }

    pub fn schema(&self) -> &Arc<Schema> {
        self.retriever.schema()
    }

    pub fn model(&self) -> &Arc<Model> {
        self.retriever.model()
    }

    /// The models fitted to this schema, oldest first. A model's version is its entry's position.
    pub fn models(&self) -> impl DoubleEndedIterator<Item = &(Position, Arc<Model>)> {
        self.models.iter()
    }

    /// How many cases there were when the live model went live.
    pub fn cases_at_model(&self) -> usize {
        self.cases_at_model
    }

    /// The position up to which the outcomes topic has every feedback.
    pub fn announced(&self) -> Position {
        self.announced
    }

    pub fn case(&self, id: CaseId) -> Option<&Arc<Case>> {
        self.cases.get(id.place())
    }

    /// Every case in any state, in order of id.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = &Arc<Case>> {
        self.cases.iter()
    }

    pub fn cases_from(&self, first: CaseId) -> impl Iterator<Item = &Arc<Case>> {
        (first.place()..self.cases.len()).map(|place| &self.cases[place])
    }

    pub fn active_count(&self) -> usize {
        self.retriever.index().len()
    }

    pub fn archived_count(&self) -> usize {
        self.archived
    }

    pub fn quarantined_count(&self) -> usize {
        self.quarantined
    }

    /// Empty unless the case covers others.
    pub fn estate(&self, id: CaseId) -> Estate {
        self.estates.get(&id).copied().unwrap_or_default()
    }

    /// The report that this evaluator has already made under this id, if any.
    pub fn learned(
        &self,
        evaluator: &str,
        id: &str,
        fingerprint: u128,
    ) -> Result<Option<&Learned>, Refusal> {
        self.feedbacks.find(evaluator, id, fingerprint)
    }

    /// The reports learned after `position`, in order.
    pub fn learned_after(&self, position: Position) -> impl Iterator<Item = &Learned> {
        self.feedbacks.after(position)
    }

    /// Oldest first.
    pub fn imports(&self) -> impl Iterator<Item = &Imported> {
        self.imports.iter()
    }

    /// The maintenance plans that were applied, oldest first.
    pub fn passes(&self) -> impl DoubleEndedIterator<Item = &Past> {
        self.passes.iter()
    }

    /// Indexes these cases for a model that is not live yet, so that it can go live at once.
    pub fn prepare(&self, model: Arc<Model>) -> Retriever {
        Retriever::build(
            self.schema().clone(),
            model,
            &self.cases,
            self.retriever.followed(),
        )
    }

    /// Upkeep that the index is due.
    pub fn plan_merge(&self) -> Option<Merge> {
        self.retriever.index().plan_merge()
    }
}

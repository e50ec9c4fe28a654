//! Retrieve: the active cases, indexed under one model.

mod ask;
mod diverse;
mod focus;
mod refine;

use std::sync::Arc;

use precedent_index::{Column, Index, Metric, Neighbour, Norm};

pub use self::focus::{Filter, Focus, FocusError};
use self::refine::Guided;
use crate::digest::digest;
use crate::similarity::{Codes, Forms, HAIR, Placed};
use crate::{Case, CaseId, Kind, Label, Model, Problem, Schema, Value};

/// Following more changes than this, and than a quarter of the index, is slower than rebuilding.
const FEW_CHANGES: usize = 256;
/// How many corrections with nearly a problem's readings are checked against the rest of it.
const CLOSE_CORRECTIONS: usize = 4;

/// A problem as the index sees it.
pub(crate) struct Query {
    pub partition: u64,
    /// Under drift, the point ends with its place in time.
    pub placed: Placed,
}

/// The cases that one diagnosis has had, whatever has become of them.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub first: CaseId,
    pub cases: usize,
}

#[derive(Clone)]
pub struct Retriever {
    schema: Arc<Schema>,
    model: Arc<Model>,
    codes: Codes,
    index: Index,
    forms: Forms,
    guided: Option<Guided>,
    /// Which cases may be retrieved, if a query has narrowed them.
    only: Option<Arc<dyn Fn(CaseId) -> bool + Send + Sync>>,
    /// The active corrections by their plain readings. Trees have steps, so problems a hair apart
    /// may be far apart in a learned space, and a correction must still reach them.
    corrections: Index,
    diagnoses: imbl::HashMap<Label, Record>,
    /// The id of the next case, which is the present as far as drift goes.
    next: CaseId,
    /// Under drift, how far apart in time two consecutive cases are.
    pace: Option<f64>,
    /// How many of the case base's changes the index reflects.
    followed: usize,
}

impl Retriever {
    pub(crate) fn build(
        schema: Arc<Schema>,
        model: Arc<Model>,
        cases: &imbl::Vector<Arc<Case>>,
        followed: usize,
    ) -> Self {
        let mut retriever = Self::over(
            schema,
            model,
            cases.iter().map(|case| (&**case, case.is_active())),
        );
        retriever.followed = followed;
        for case in cases.iter().filter(|case| case.is_active()) {
            retriever.note_correction(case);
        }
        retriever.corrections.settle();
        retriever
    }

    /// Takes cases in order of id, each with whether it is to be indexed.
    pub(crate) fn over<'a>(
        schema: Arc<Schema>,
        model: Arc<Model>,
        cases: impl ExactSizeIterator<Item = (&'a Case, bool)>,
    ) -> Self {
        let mut metric = model.space.metric();
        let width = metric.width();
        let pace = model.horizon.map(|horizon| {
            metric = Metric::new(metric.norm(), [metric.columns(), &[Column::PLAIN]].concat());
            let length = match metric.norm() {
                Norm::Euclidean => model.space.spread().sqrt(),
                Norm::Manhattan => model.space.spread(),
            };
            f64::from(length / horizon)
        });
        let readings = vec![Column::PLAIN; model.space.features.signals.gauges().len()];
        let mut retriever = Self {
            guided: Guided::new(&metric, width, &model.space.terms),
            schema,
            model,
            codes: Codes::default(),
            index: Index::new(metric.clone()),
            forms: Forms::default(),
            only: None,
            corrections: Index::new(Metric::new(Norm::Euclidean, readings)),
            diagnoses: imbl::HashMap::new(),
            next: CaseId(0),
            pace,
            followed: 0,
        };
        let (mut ids, mut partitions) = (Vec::new(), Vec::new());
        let mut points = Vec::with_capacity(cases.len() * metric.width());
        for (case, indexed) in cases {
            retriever.admit(case);
            if indexed {
                let query = retriever.locate(case);
                ids.push(case.id.0);
                partitions.push(query.partition);
                points.extend(query.placed.point);
            }
        }
        retriever.index = Index::build(metric, &ids, &partitions, &points);
        retriever
    }

    /// Catches up with `changes`, or gives up where building anew is quicker.
    pub(crate) fn follow(
        mut self,
        cases: &imbl::Vector<Arc<Case>>,
        changes: &[CaseId],
    ) -> Option<Self> {
        let behind = &changes[self.followed..];
        if behind.len() > FEW_CHANGES.max(self.index.len() / 4) {
            return None;
        }
        for id in behind {
            let case = &cases[id.place()];
            self.admit(case);
            self.index.remove(id.0);
            self.corrections.remove(id.0);
            if case.is_active() {
                let query = self.locate(case);
                self.index
                    .insert(id.0, query.partition, &query.placed.point);
                self.note_correction(case);
            }
        }
        self.corrections.settle();
        self.followed = changes.len();
        Some(self)
    }

    fn admit(&mut self, case: &Case) {
        if case.id < self.next {
            return;
        }
        self.next = CaseId(case.id.0 + 1);
        self.codes.admit(&self.schema, &case.problem);
        let forms = self.model.space.terms.forms(&self.schema, &case.problem);
        self.forms.insert(case.id, forms);
        if let Some(Value::Label(diagnosis)) = case.solution.get(self.schema.diagnosis()) {
            let fresh = Record {
                first: case.id,
                cases: 0,
            };
            self.diagnoses
                .entry(diagnosis.clone())
                .or_insert(fresh)
                .cases += 1;
        }
    }

    fn note_correction(&mut self, case: &Case) {
        if case.evidence().corrected {
            let (labels, readings) = self.plainly(&case.problem);
            self.corrections.insert(case.id.0, labels, &readings);
        }
    }

    /// A digest of what must be equal, gaps included, and the readings in scale units.
    fn plainly(&self, problem: &Problem) -> (u64, Vec<f32>) {
        let attributes = self.schema.attributes().iter();
        let exact = attributes.fold(0, |key, attribute| match attribute {
            a if a.weight == 0.0 && !a.must_match => key,
            a if a.kind == Kind::Number && !a.must_match => digest(&(key, problem.has(a))),
            a => digest(&(key, problem.get(a))),
        });
        let gauges = self.model.space.features.signals.gauges().iter();
        (
            exact as u64,
            gauges.map(|gauge| gauge.read(problem.numbers())).collect(),
        )
    }

    /// A problem that arises now.
    pub(crate) fn query(&self, problem: &Problem) -> Query {
        self.query_at(problem, self.next)
    }

    /// A case's problem, at the time it was retained.
    pub(crate) fn locate(&self, case: &Case) -> Query {
        self.query_at(&case.problem, case.id)
    }

    fn query_at(&self, problem: &Problem, at: CaseId) -> Query {
        let mut placed = self.model.space.place(&self.schema, &self.codes, problem);
        placed.point.extend(self.moment(at));
        let matched = self.schema.attributes().iter().filter(|a| a.must_match);
        Query {
            partition: matched.fold(0, |key, a| digest(&(key, problem.get(a))) as u64),
            placed,
        }
    }

    /// Counted from when the model was fitted, so that recent cases keep their precision.
    fn moment(&self, id: CaseId) -> Option<f32> {
        Some(((id.0 as f64 - self.model.fitted_on as f64) * self.pace?) as f32)
    }

    /// The part of a case's distance from `query` that is owed to its age.
    pub(crate) fn age(&self, query: &Query, id: CaseId) -> f32 {
        self.moment(id).map_or(0.0, |then| {
            let column = query.placed.point.len() - 1;
            self.index
                .metric()
                .term(column, query.placed.point[column], then)
        })
    }

    /// The `k` nearest active cases that match on every must-match attribute. Ties go to the older.
    pub(crate) fn nearest(&self, query: &Query, k: usize) -> Vec<Neighbour> {
        match self.only.is_none() && query.placed.forms.is_empty() {
            true => self.index.search(query.partition, &query.placed.point, k),
            false => self.nearest_where(query, k, |_| true),
        }
    }

    pub(crate) fn nearest_where(
        &self,
        query: &Query,
        k: usize,
        keep: impl Fn(CaseId) -> bool,
    ) -> Vec<Neighbour> {
        let keep = |id| keep(CaseId(id)) && self.allows(CaseId(id));
        self.search(&self.index, query, k, CaseId, keep)
    }

    fn allows(&self, id: CaseId) -> bool {
        self.only.as_ref().is_none_or(|only| only(id))
    }

    /// The corrected case that is practically this problem, if there is one.
    pub(crate) fn ruling(
        &self,
        cases: &imbl::Vector<Arc<Case>>,
        problem: &Problem,
        query: &Query,
    ) -> Option<Neighbour> {
        if self.corrections.is_empty() {
            return None;
        }
        let (labels, readings) = self.plainly(problem);
        let mut close = self
            .corrections
            .search_where(labels, &readings, CLOSE_CORRECTIONS, |id| {
                self.allows(CaseId(id))
            });
        close.retain(|neighbour| neighbour.distance <= HAIR * HAIR * readings.len() as f32);
        close.into_iter().find_map(|Neighbour { id, .. }| {
            let case = &cases[CaseId(id).place()];
            let features = &self.model.space.features;
            let [asked, ruled] =
                [problem, &case.problem].map(|p| features.profile(&self.schema, p));
            let applies = features.within_a_hair(&asked, &ruled);
            (applies && !case.evidence().warns()).then(|| Neighbour {
                id,
                distance: self.distance(&query.placed, &self.locate(case).placed),
            })
        })
    }

    pub(crate) fn record(&self, diagnosis: &Label) -> Option<Record> {
        self.diagnoses.get(diagnosis).copied()
    }

    pub(crate) fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub(crate) fn model(&self) -> &Arc<Model> {
        &self.model
    }

    pub(crate) fn index(&self) -> &Index {
        &self.index
    }

    pub(crate) fn index_mut(&mut self) -> &mut Index {
        &mut self.index
    }

    pub(crate) fn followed(&self) -> usize {
        self.followed
    }
}

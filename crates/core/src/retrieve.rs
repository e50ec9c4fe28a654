//! Retrieve: the active cases, indexed under one model.

use std::sync::Arc;

use precedent_index::{Index, Neighbour};

use crate::digest::digest;
use crate::similarity::Codes;
use crate::{Case, CaseId, Model, Problem, Schema};

/// Following more changes than this, and than a quarter of the index, is slower than rebuilding.
const FEW_CHANGES: usize = 256;

/// A problem as the index sees it.
pub(crate) struct Query {
    partition: u64,
    pub point: Vec<f32>,
}

#[derive(Clone)]
pub struct Retriever {
    schema: Arc<Schema>,
    model: Arc<Model>,
    codes: Codes,
    index: Index,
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
        let metric = model.metric(&schema);
        let mut codes = Codes::default();
        let (mut ids, mut partitions) = (Vec::new(), Vec::new());
        let mut points = Vec::with_capacity(cases.len() * metric.width());
        for case in cases.iter().filter(|case| case.is_active()) {
            codes.admit(&schema, &case.problem);
            ids.push(case.id.0);
            partitions.push(partition(&schema, &case.problem));
            points.extend(model.embed(&schema, &codes, &case.problem));
        }
        Self {
            index: Index::build(metric, &ids, &partitions, &points),
            schema,
            model,
            codes,
            followed,
        }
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
            self.index.remove(id.0);
            if case.is_active() {
                self.codes.admit(&self.schema, &case.problem);
                let query = self.query(&case.problem);
                self.index.insert(id.0, query.partition, &query.point);
            }
        }
        self.followed = changes.len();
        Some(self)
    }

    pub(crate) fn query(&self, problem: &Problem) -> Query {
        Query {
            partition: partition(&self.schema, problem),
            point: self.model.embed(&self.schema, &self.codes, problem),
        }
    }

    /// The `k` nearest active cases that match on every must-match attribute. Ties go to the older.
    pub(crate) fn nearest(&self, query: &Query, k: usize) -> Vec<Neighbour> {
        self.index.search(query.partition, &query.point, k)
    }

    pub(crate) fn nearest_where(
        &self,
        query: &Query,
        k: usize,
        keep: impl Fn(CaseId) -> bool,
    ) -> Vec<Neighbour> {
        self.index
            .search_where(query.partition, &query.point, k, |id| keep(CaseId(id)))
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

fn partition(schema: &Schema, problem: &Problem) -> u64 {
    let matched = schema.attributes().iter().filter(|a| a.must_match);
    matched.fold(0, |key, attribute| {
        digest(&(key, problem.get(attribute))) as u64
    })
}

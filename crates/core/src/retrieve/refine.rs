//! Searching under measures. The index rules cases out first, then the terms' bounds do, and only
//! the rest are measured.

use std::cell::RefCell;

use precedent_index::{Column, Index, Metric, Neighbour};

use super::{Query, Retriever};
use crate::similarity::{Placed, Terms};
use crate::{CaseId, Problem, Snapshot};

/// Far more than the index's sums are rounded by.
const ROUNDING: f32 = 1e-4;

/// What it takes to search an index some of whose columns are only guides.
#[derive(Clone)]
pub(super) struct Guided {
    /// The index's metric, in which the guides count for nothing.
    plain: Metric,
    /// The most that the guides add to a distance.
    most: f32,
    /// The most by which the index's distance exceeds the whole one.
    excess: f32,
}

impl Guided {
    /// The guides are the last of the first `width` columns. `None` if there are none.
    pub fn new(metric: &Metric, width: usize, terms: &Terms) -> Option<Self> {
        let mut columns = metric.columns().to_vec();
        let guides = &mut columns[width - terms.guide_columns().count()..width];
        let each = guides.iter().map(|guide| guide.cap.max(guide.case_gap));
        let most = each.reduce(|sum, most| sum + most)?;
        guides.fill(Column {
            cap: 0.0,
            ..Column::PLAIN
        });
        Some(Self {
            plain: Metric::new(metric.norm(), columns),
            most,
            excess: terms.guide_excess(),
        })
    }
}

impl Retriever {
    /// Searches an index of some of these cases, whose ids `case` translates.
    pub(crate) fn search(
        &self,
        index: &Index,
        Query { partition, placed }: &Query,
        k: usize,
        case: impl Fn(u64) -> CaseId,
        keep: impl Fn(u64) -> bool,
    ) -> Vec<Neighbour> {
        if placed.forms.is_empty() {
            return index.search_where(*partition, &placed.point, k, keep);
        }
        let scorer = self.model.space.terms.scorer(&placed.forms);
        let Some(Guided {
            plain,
            most,
            excess,
        }) = &self.guided
        else {
            return index.search_by(
                *partition,
                &placed.point,
                k,
                |Neighbour { id, distance }, worst| {
                    let exactly = || keep(id).then_some(distance);
                    scorer.within(distance, self.forms.get(case(id)), worst, exactly)
                },
            );
        };
        // The index is told distances that are too long by the excess, so that it looks that much
        // further. Adding it rounds some of them together, so the true ones are kept here.
        let found = RefCell::new(Vec::new());
        index.search_by(*partition, &placed.point, k, |near, worst| {
            let least = (near.distance * (1.0 - ROUNDING) - most).max(0.0);
            let point = || index.point(near.id).filter(|_| keep(near.id));
            let exactly = || Some(plain.distance(&placed.point, point()?));
            let distance = scorer.within(
                least,
                self.forms.get(case(near.id)),
                worst - excess,
                exactly,
            )?;
            found.borrow_mut().push(Neighbour { distance, ..near });
            Some((distance + excess) * (1.0 + ROUNDING))
        });
        nearest(found.into_inner(), k)
    }

    /// The part of a distance that is between points.
    pub(super) fn plain_distance(&self, query: &[f32], case: &[f32]) -> f32 {
        let guided = self.guided.as_ref();
        (guided.map_or(self.index.metric(), |guided| &guided.plain)).distance(query, case)
    }

    /// With no shortcut.
    pub(crate) fn distance(&self, query: &Placed, case: &Placed) -> f32 {
        let plain = self.plain_distance(&query.point, &case.point);
        (self.model.space.terms).distance(plain, &query.forms, &case.forms)
    }

    /// Whether a case has next to nothing in common with the query by the measures that count most.
    /// They stop at 0, so no distance would show that.
    pub(crate) fn is_foreign(&self, query: &Query, id: CaseId) -> bool {
        let forms = &query.placed.forms;
        !forms.is_empty() && self.model.space.terms.is_foreign(forms, self.forms.get(id))
    }
}

impl Snapshot {
    /// The `k` nearest active cases. Ties go to the older.
    pub fn retrieve(&self, problem: &Problem, k: usize) -> Vec<Neighbour> {
        self.retriever.nearest(&self.retriever.query(problem), k)
    }

    /// What [`retrieve`](Self::retrieve) returns, found by measuring every case in full.
    pub fn scan(&self, problem: &Problem, k: usize) -> Vec<Neighbour> {
        let (retriever, terms) = (&self.retriever, &self.model().space.terms);
        let Query { partition, placed } = retriever.query(problem);
        let measure = |(id, point)| {
            let plain = retriever.plain_distance(&placed.point, point);
            let forms = retriever.forms.get(CaseId(id));
            Neighbour {
                id,
                distance: terms.distance(plain, &placed.forms, forms),
            }
        };
        let cases = retriever.index.cases(partition);
        let allowed = cases.filter(|&(id, _)| retriever.allows(CaseId(id)));
        nearest(allowed.map(measure).collect(), k)
    }
}

fn nearest(mut neighbours: Vec<Neighbour>, k: usize) -> Vec<Neighbour> {
    precedent_index::keep_nearest(&mut neighbours, k);
    neighbours
}

//! Citing cases that are like the problem but unlike each other: Smyth and McClave's bounded greedy
//! selection.

use super::Query;
use crate::{CaseId, Cited, Snapshot};

/// The choice is among this many times as many cases as are cited.
const CHOICE: usize = 10;
/// Choosing takes the square of the number cited, so no more than this are.
const MOST_CITED: usize = 32;

impl Snapshot {
    /// Keeps the first citation. Each next one has the greatest product of its similarity and its
    /// dissimilarity from the nearest of those before it.
    pub(crate) fn diversify(&self, query: &Query, cited: &mut Vec<Cited>, count: usize) {
        let (retriever, space) = (&self.retriever, &self.model().space);
        let count = count.min(MOST_CITED);
        cited.truncate(1);
        let Some(first) = cited.first().map(|first| first.case.clone()) else {
            return;
        };
        let whole = space.whole(&query.placed);
        let mut open: Vec<_> = (retriever.nearest(query, CHOICE * count).into_iter())
            .filter(|near| near.id != first.id.0)
            .map(|near| {
                let case = &self.cases[CaseId(near.id).place()];
                (
                    self.cite((query, whole), case, near.distance),
                    retriever.locate(case),
                    1.0,
                )
            })
            .collect();
        let mut last = retriever.locate(&first);
        while cited.len() < count {
            let whole = space.whole(&last.placed);
            for (_, at, apart) in &mut open {
                *apart = (retriever.distance(&last.placed, &at.placed) / whole).min(*apart);
            }
            let quality = |place: &usize| open[*place].0.similarity * open[*place].2;
            // Backwards, so that a tie goes to the nearer case.
            let places = (0..open.len()).rev();
            let Some(best) = places.max_by(|a, b| quality(a).total_cmp(&quality(b))) else {
                return;
            };
            let (next, at, _) = open.remove(best);
            cited.push(next);
            last = at;
        }
    }
}

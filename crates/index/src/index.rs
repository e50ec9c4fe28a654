//! The index: immutable shards, oldest first, and a tail of the newest cases.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};

use crate::cases::{Case, Tail};
use crate::nearest::keep_nearest;
use crate::search::{Refine, Search};
use crate::shard::Shard;
use crate::tree::Scratch;
use crate::{Merge, Merged, Metric, Neighbour};

/// The tail becomes a shard at this length, which bounds what a write after a snapshot copies.
const TAIL: usize = 64;

thread_local! {
    /// Taken for the length of a search, so a filter that searches too starts with an empty one.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// Cases, each with an id, a partition and a point, searchable by distance.
///
/// A clone is a snapshot: it shares the cases, and never sees later changes to the original.
/// Every method that takes a point panics if it is not of the metric's width.
#[derive(Clone)]
pub struct Index {
    metric: Metric,
    shards: Vec<Shard>,
    tail: Arc<Tail>,
}

impl Index {
    pub fn new(metric: Metric) -> Self {
        Self {
            tail: Arc::new(Tail::new(metric.width())),
            shards: Vec::new(),
            metric,
        }
    }

    /// Indexes cases with distinct ids. `points` holds their coordinates row by row.
    ///
    /// # Panics
    ///
    /// If there is not one partition and one point for each id.
    pub fn build(metric: Metric, ids: &[u64], partitions: &[u64], points: &[f32]) -> Self {
        let width = metric.width();
        assert_eq!(partitions.len(), ids.len(), "one partition for each id");
        assert_eq!(points.len(), ids.len() * width, "one point for each id");
        let mut index = Self::new(metric);
        if !ids.is_empty() {
            let cases = (0..ids.len()).map(|row| Case {
                id: ids[row],
                partition: partitions[row],
                point: &points[row * width..][..width],
            });
            let shard = Shard::build(&index.metric, cases.collect());
            index.shards.push(shard);
        }
        index
    }

    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(Shard::len).sum::<usize>() + self.tail.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a case whose id is not present. The next search sees it.
    pub fn insert(&mut self, id: u64, partition: u64, point: &[f32]) {
        self.metric.check(point);
        Arc::make_mut(&mut self.tail).push(Case {
            id,
            partition,
            point,
        });
        if self.tail.rows.len() == TAIL {
            let shard = Shard::build(&self.metric, self.tail.cases().collect());
            self.shards.push(shard);
            self.tail = Arc::new(Tail::new(self.metric.width()));
        }
    }

    /// Removes a case, and says whether it was present.
    pub fn remove(&mut self, id: u64) -> bool {
        if let Some(slot) = self.tail.rows.ids().iter().position(|&held| held == id) {
            Arc::make_mut(&mut self.tail).swap_remove(slot);
            return true;
        }
        self.shards.iter_mut().any(|shard| shard.remove(id))
    }

    /// The point that a case was inserted with, if it is present.
    pub fn point(&self, id: u64) -> Option<&[f32]> {
        let in_shards = self.shards.iter().find_map(|shard| shard.point(id));
        in_shards.or_else(|| Some(self.tail.cases().find(|case| case.id == id)?.point))
    }

    /// The `k` cases of `partition` that are nearest to `query`, ascending by distance and id.
    pub fn search(&self, partition: u64, query: &[f32], k: usize) -> Vec<Neighbour> {
        self.dispatch(Level::new(), partition, query, k, None)
    }

    /// Like [`search`](Self::search), among the cases whose id `keep` accepts.
    pub fn search_where(
        &self,
        partition: u64,
        query: &[f32],
        k: usize,
        keep: impl Fn(u64) -> bool,
    ) -> Vec<Neighbour> {
        self.search_by(partition, query, k, |case, _| {
            keep(case.id).then_some(case.distance)
        })
    }

    /// The `k` nearest by a distance of which the metric's is a lower bound.
    ///
    /// `refine` gets each case that the metric cannot rule out, and the worst distance that can
    /// still be a result. It gives the whole distance, or `None` for a case that is beyond that or
    /// is not wanted.
    pub fn search_by(
        &self,
        partition: u64,
        query: &[f32],
        k: usize,
        refine: impl Fn(Neighbour, f32) -> Option<f32>,
    ) -> Vec<Neighbour> {
        self.dispatch(Level::new(), partition, query, k, Some(&refine))
    }

    /// Not generic, so that the kernels are compiled here once and not for each caller's filter.
    fn dispatch(
        &self,
        level: Level,
        partition: u64,
        query: &[f32],
        k: usize,
        refine: Refine,
    ) -> Vec<Neighbour> {
        self.metric.check(query);
        if k == 0 {
            return Vec::new();
        }
        dispatch!(level, simd => {
            self.run(simd, partition, Search::new(simd, &self.metric, query, k, refine))
        })
    }

    /// Takes the oldest shard first: it is the largest, so its results rule out most of the rest.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, partition: u64, mut search: Search) -> Vec<Neighbour> {
        let mut scratch = SCRATCH.take().unwrap_or_default();
        for shard in &self.shards {
            shard.search(simd, partition, &mut search, &mut scratch);
        }
        SCRATCH.set(Some(scratch));
        search.sift(simd, &self.tail, partition);
        search.nearest.finish()
    }

    /// The id and the point of every case of a partition, in no order.
    pub fn cases(&self, partition: u64) -> impl Iterator<Item = (u64, &[f32])> {
        let settled = self.shards.iter().flat_map(move |s| s.cases_in(partition));
        let recent = self.tail.cases().filter(move |c| c.partition == partition);
        settled.chain(recent).map(|case| (case.id, case.point))
    }

    /// What [`search`](Self::search) returns, found by measuring every case of the partition.
    pub fn scan(&self, partition: u64, query: &[f32], k: usize) -> Vec<Neighbour> {
        let mut neighbours = Vec::new();
        self.cases(partition).for_each(|(id, point)| {
            let distance = self.metric.distance(query, point);
            neighbours.push(Neighbour { id, distance });
        });
        keep_nearest(&mut neighbours, k);
        neighbours.shrink_to_fit();
        neighbours
    }

    /// The rebuild that is due, if inserts or removals have piled up. Searches are exact without
    /// it, but slow down as they pile up further.
    pub fn plan_merge(&self) -> Option<Merge> {
        Merge::plan(&self.metric, &self.shards)
    }

    /// Adopts a rebuild, keeping the inserts and removals made since it was planned. One that was
    /// planned on another index, or overtaken by another rebuild, is dropped.
    pub fn finish_merge(&mut self, merged: Merged) {
        merged.apply(&mut self.shards);
    }

    /// Runs every rebuild that is due, on this thread.
    pub fn settle(&mut self) {
        while let Some(merge) = self.plan_merge() {
            self.finish_merge(merge.run());
        }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shards: Vec<usize> = self.shards.iter().map(Shard::len).collect();
        f.debug_struct("Index")
            .field("width", &self.metric.width())
            .field("shards", &shards)
            .field("tail", &self.tail.rows.len())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::{Column, Norm};

    /// The other tests run only the kernels of the best instruction set that the CPU has.
    #[test]
    fn the_oldest_instruction_set_gives_the_same_results() {
        const WIDTH: usize = 11;
        let mut rng = Pcg64::seed_from_u64(0);
        let ids: Vec<u64> = (0..2000).collect();
        for norm in [Norm::Manhattan, Norm::Euclidean] {
            for (cap, gaps) in [(f32::INFINITY, 0.0), (1.0, 0.0), (0.1, 0.05)] {
                let column = Column {
                    cap,
                    case_gap: 0.05,
                    query_gap: 0.2,
                };
                let value = |_| {
                    if rng.random_bool(gaps) {
                        f32::NAN
                    } else {
                        rng.random()
                    }
                };
                let points: Vec<f32> = (0..ids.len() * WIDTH).map(value).collect();
                let metric = Metric::new(norm, vec![column; WIDTH]);
                let index = Index::build(metric, &ids, &[0; 2000], &points);
                for query in points.windows(WIDTH).take(20) {
                    let found = index.dispatch(Level::baseline(), 0, query, 10, None);
                    assert_eq!(found, index.scan(0, query, 10));
                }
            }
        }
    }
}

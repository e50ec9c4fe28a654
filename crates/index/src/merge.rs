//! Rebuilding shards: planned on a snapshot, run anywhere, then checked and applied by the writer.

use crate::Metric;
use crate::shard::Shard;

/// A shard is rebuilt once the cases in newer shards, plus its own removed ones, exceed its live
/// cases divided by this. A larger value means fewer shards to search and more rebuilding.
///
/// Wide points are dear to rebuild, and beside a search among them one more shard is little.
fn ratio(width: usize) -> usize {
    if width <= 16 { 8 } else { 5 }
}

/// A planned rebuild of some shards as one.
pub struct Merge {
    metric: Metric,
    sources: Vec<Shard>,
}

/// The result of a [`Merge`], for [`Index::finish_merge`](crate::Index::finish_merge).
pub struct Merged {
    sources: Vec<Shard>,
    shard: Shard,
}

impl Merge {
    /// Takes the oldest shard that is due, with every newer one.
    pub(crate) fn plan(metric: &Metric, shards: &[Shard]) -> Option<Self> {
        let ratio = ratio(metric.width());
        let mut newer = 0;
        let mut due = None;
        for (at, shard) in shards.iter().enumerate().rev() {
            if (newer + shard.removed()) * ratio > shard.len() {
                due = Some(at);
            }
            newer += shard.len();
        }
        due.map(|at| Self {
            metric: metric.clone(),
            sources: shards[at..].to_vec(),
        })
    }

    /// Builds the new shard. This is the slow part, and it needs no access to the index.
    pub fn run(self) -> Merged {
        let mut cases = Vec::with_capacity(self.sources.iter().map(Shard::len).sum());
        cases.extend(self.sources.iter().flat_map(Shard::cases));
        Merged {
            shard: Shard::build(&self.metric, cases),
            sources: self.sources,
        }
    }
}

impl Merged {
    /// Replaces the sources in `shards`, or does nothing if they are no longer all there.
    pub(crate) fn apply(mut self, shards: &mut Vec<Shard>) {
        // A clone of the index that went its own way can hold the same shards, yet still have
        // cases that this merge left out as removed.
        let follows = |(now, planned): (&Shard, &Shard)| {
            now.shares_cases_with(planned) && planned.removed_beyond(now).next().is_none()
        };
        let count = self.sources.len();
        let Some(at) = shards
            .windows(count)
            .position(|run| run.iter().zip(&self.sources).all(follows))
        else {
            return;
        };
        for (now, planned) in shards.drain(at..at + count).zip(&self.sources) {
            for id in now.removed_beyond(planned) {
                self.shard.remove(id);
            }
        }
        if self.shard.len() > 0 {
            shards.insert(at, self.shard);
        }
    }
}

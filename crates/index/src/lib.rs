//! Exact top-k retrieval, with cheap snapshots and live inserts and removals.
//!
//! ```
//! use precedent_index::{Column, Index, Metric, Norm};
//!
//! let metric = Metric::new(Norm::Manhattan, vec![Column::PLAIN; 2]);
//! let mut index = Index::build(metric, &[1, 2], &[0, 0], &[0.0, 0.0, 5.0, 5.0]);
//! let snapshot = index.clone();
//! index.insert(3, 0, &[4.0, 4.0]);
//!
//! assert_eq!(index.search(0, &[4.0, 3.0], 1)[0].id, 3);
//! assert_eq!(snapshot.search(0, &[4.0, 3.0], 1)[0].id, 2);
//! ```
//!
//! `docs/index.md` explains the layout and why every shortcut is exact.

mod cases;
mod index;
mod merge;
mod metric;
mod nearest;
mod probe;
mod search;
mod shard;
mod tombstones;
mod tree;

pub use index::Index;
pub use merge::{Merge, Merged};
pub use metric::{Column, Metric, Norm};
pub use nearest::{Neighbour, keep_nearest};

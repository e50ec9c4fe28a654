//! Case-based reasoning with no I/O, clock or runtime.
//!
//! A [`CaseBase`] is the result of applying journal [`Entry`]s in order. Its [`Snapshot`]s
//! retrieve and reuse; [`revise`] turns an evaluator's report into an entry, and applying that
//! entry retains it. [`learn`] and [`maintain`] plan further entries from a snapshot.

pub mod adaptation;
mod answer;
pub mod assets;
mod case;
mod casebase;
mod digest;
pub mod evaluate;
pub mod expression;
mod journal;
pub mod learn;
pub mod limits;
pub mod maintain;
pub mod measure;
mod model;
pub mod plan;
mod problem;
mod retrieve;
mod reuse;
pub mod revise;
mod schema;
mod similarity;
mod snapshot;
mod solution;
mod trails;
mod value;
mod window;

pub use answer::{Answer, Aspect, Candidate, Cited, Contrast, Detail, Reason, Status};
pub use case::{
    Case, CaseId, Estate, Evidence, Lesson, Outcome, Reputation, State, Stretch, Suspicion,
};
pub use casebase::{Applied, CaseBase, ImportReport, Imported, Learned, Refusal};
pub use journal::{Act, Curation, Entry, Fate, Import, Move, Position, Retraction, Row, Target};
pub use model::Model;
pub use precedent_index::{Merge, Merged, Neighbour};
pub use problem::{Event, Flaw, Gap, Problem};
pub use retrieve::{Filter, Focus, FocusError, Retriever};
pub use revise::{Feedback, Verdict};
pub use schema::{
    Attribute, Field, FieldKind, Kind, Object, Reasoning, Schema, SchemaError, Similarity,
    WindowSpec,
};
pub use snapshot::Snapshot;
pub use solution::Solution;
pub use trails::{Followed, Log, Trails};
pub use value::{Label, Value};
pub use window::{Reading, Window};

/// The name of a machine, line or other thing that events are about.
pub type Asset = compact_str::CompactString;

//! Every change to a case base, as it is stored.
//!
//! Entries are encoded by position, so a variant or field is only ever added at the end, and any
//! other change needs a new store format.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{CaseId, Event, Feedback, Model, Outcome, Schema, Solution, Stretch, Suspicion};

/// How many entries a journal holds, which is also the number of its latest entry.
pub type Position = u64;

/// About how many values one entry of an import holds.
const VALUES_PER_BLOCK: usize = 8_192;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    Schema {
        based_on: Position,
        schema: Arc<Schema>,
    },
    /// Opens an import. Nothing of it shows until it is committed.
    ImportBegin(Import),
    ImportRows {
        import: u64,
        rows: Vec<Row>,
    },
    ImportCommit {
        import: u64,
    },
    Feedback(Arc<Feedback>),
    Prune {
        based_on: Position,
        moves: Vec<Move>,
        /// From a whole pass, and not just a check that archived cases are still covered.
        whole: bool,
        at: Timestamp,
    },
    Model {
        based_on: Position,
        model: Arc<Model>,
    },
    /// The outcomes topic has every feedback up to this position.
    Announced {
        through: Position,
    },
    Retract {
        retraction: Arc<Retraction>,
        /// A model fitted without the retracted lessons, and the position that it was based on.
        replacement: Option<(Position, Arc<Model>)>,
    },
    Curate(Arc<Curation>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// Ties the import's entries together, should another's come between them.
    pub id: u64,
    /// Where the rows came from, such as a file's name.
    pub source: String,
    pub by: String,
    pub at: Timestamp,
}

impl Import {
    /// The entries that add `rows`, in blocks.
    pub fn entries(self, schema: &Schema, rows: Vec<Row>) -> Vec<Entry> {
        let import = self.id;
        let per_block = VALUES_PER_BLOCK.div_ceil(schema.attributes().len());
        let mut entries = vec![Entry::ImportBegin(self)];
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let rows = rows.by_ref().take(per_block).collect();
            entries.push(Entry::ImportRows { import, rows });
        }
        entries.push(Entry::ImportCommit { import });
        entries
    }
}

/// One row of a history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// Without a window of its own, the event gets one from the import's other rows.
    pub event: Event,
    /// A row whose solution has no diagnosis is no case, but still fills its asset's window.
    pub solution: Solution,
    pub outcome: Option<Outcome>,
    /// The solution is known to be wrong for this problem.
    pub rejected: bool,
    /// Why the remedy failed.
    pub why: Option<Arc<str>>,
}

impl Row {
    /// Exports often come newest first, but windows look backwards and ids follow age. A row
    /// without a time stays beside the one before it.
    pub(crate) fn sort_by_time(rows: &mut Vec<Self>) {
        if rows.iter().filter_map(|row| row.event.time).is_sorted() {
            return;
        }
        let mut last = rows.iter().find_map(|row| row.event.time);
        let dated = rows.drain(..).map(|row| {
            last = row.event.time.or(last);
            (last, row)
        });
        let mut dated: Vec<_> = dated.collect();
        dated.sort_by_key(|&(time, _)| time);
        rows.extend(dated.into_iter().map(|(_, row)| row));
    }

    pub fn new(event: Event, solution: Solution) -> Self {
        Self {
            event,
            solution,
            outcome: None,
            rejected: false,
            why: None,
        }
    }
}

/// Taking lessons back. They stay in the journal, but no longer count for anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retraction {
    pub target: Target,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    Feedback {
        evaluator: String,
        id: String,
    },
    /// By the position of its commit.
    Import(Position),
    /// Every report and import made under this name so far.
    Evaluator(String),
}

/// What a maintenance plan does with one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub case: CaseId,
    pub to: Fate,
}

/// The [states](crate::State) that maintenance chooses between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Active,
    Archived { cover: CaseId, stretch: Stretch },
    Quarantined(Suspicion),
}

/// An operator's decision about one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curation {
    pub case: CaseId,
    pub act: Act,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Act {
    /// Restores the case if need be, and keeps maintenance away from it.
    Pin,
    Unpin,
    /// Brings the case back from the archive or from quarantine, and vouches for its solution.
    Restore,
}

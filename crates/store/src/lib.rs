//! What a node keeps on disk, in one folder:
//!
//! | Path | Holds |
//! |---|---|
//! | `FORMAT` | The format's version. Its lock keeps a second process out. |
//! | `journal/` | A sled database of every entry, from which the case base is replayed. |
//! | `journal.head` | The last acknowledged position, which shows if sled has dropped any. |
//! | `recent/` | A sled database of proposals and checkpoints, apart so that it never delays a sync. |

pub mod backup;
mod checkpoints;
mod database;
mod error;
mod journal;
mod page;
mod proposals;

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use checkpoints::{Changes, Checkpoint, Checkpoints, Mark};
use database::Database;
pub use database::Disk;
pub use error::StoreError;
pub use journal::{Cursor, Head, Journal};
pub use page::{Issued, Page, Slot};
pub use proposals::{Proposals, Retention};

/// Covers the folder's layout and the encoding of everything in it.
const FORMAT: &str = "precedent store 1\n";

pub struct Store {
    pub journal: Journal,
    pub proposals: Proposals,
    /// Copies of proposals that are on Kafka too, kept apart so that they push out no others.
    pub streamed: Proposals,
    pub checkpoints: Checkpoints,
    recent: Arc<Database>,
    _lock: File,
}

impl Store {
    /// What a store holds beside its format. The witness is first, as it must never outrun the journal.
    pub const PARTS: [&str; 3] = ["journal.head", "journal", "recent"];

    /// How long the oldest unfinished write has taken. Only a restart ends one that is stuck.
    pub fn stalled_for(&self) -> Duration {
        self.journal.stalled_for().max(self.recent.stalled_for())
    }

    pub fn disk(&self) -> std::io::Result<Disk> {
        self.recent.disk()
    }

    /// Holds the store in `folder` against other processes, whatever state it is in.
    pub fn lock(folder: &Path) -> Result<File, StoreError> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(folder.join("FORMAT"))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Opens the store in `folder`, creating it if there is none.
    pub fn open(folder: &Path, retention: Retention) -> Result<Self, StoreError> {
        let lock = claim(folder)?;
        let journal = Journal::open(folder)?;
        let recent = Arc::new(Database::new(
            folder.join("recent"),
            database::Worth::Expendable,
        ));
        database::sync(folder)?;
        Ok(Self {
            journal,
            proposals: Proposals::new(recent.clone(), "proposals", retention),
            streamed: Proposals::new(
                recent.clone(),
                "streamed",
                Retention {
                    bytes: retention.bytes / 8,
                    ..retention
                },
            ),
            checkpoints: Checkpoints::new(recent.clone()),
            recent,
            _lock: lock,
        })
    }
}

fn claim(folder: &Path) -> Result<File, StoreError> {
    let mut file = Store::lock(folder)?;
    let mut format = String::new();
    file.read_to_string(&mut format)?;
    if format.is_empty() {
        file.write_all(FORMAT.as_bytes())?;
        file.sync_all()?;
        database::sync(&folder.join(".."))?;
    } else if format != FORMAT {
        return Err(StoreError::Format(format.trim().to_owned()));
    }
    Ok(file)
}

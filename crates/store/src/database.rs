//! A sled database that outlasts a full disk.

use std::fs::{self, File};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::StoreError;

/// Records are read once or seldom, so sled's default of 1 GiB would only hold memory.
const CACHE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Worth {
    /// Flushed only on request, so that every flush is followed by a sync.
    Precious,
    /// Flushed in the background, and begun anew if it is damaged.
    Expendable,
}

pub(crate) struct Database {
    path: PathBuf,
    worth: Worth,
    open: Mutex<Option<sled::Db>>,
}

impl Database {
    pub fn new(path: PathBuf, worth: Worth) -> Self {
        Self {
            path,
            worth,
            open: Mutex::new(None),
        }
    }

    /// Runs `work`, opening the database first if need be.
    pub fn with<T>(
        &self,
        work: impl FnOnce(&sled::Db) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let db = match &mut *self.open.lock() {
            Some(db) => db.clone(),
            closed => closed.insert(self.open()?).clone(),
        };
        // After one failed write, sled refuses every other until it is reopened.
        work(&db).inspect_err(|_| *self.open.lock() = None)
    }

    /// Like [`Self::with`], but refuses early when the disk is nearly full, which spares the
    /// reopening. The journal is given the last of the room.
    pub fn write<T>(
        &self,
        work: impl FnOnce(&sled::Db) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let reserve = match self.worth {
            Worth::Precious => 2 << 20,
            Worth::Expendable => 8 << 20,
        };
        let disk = rustix::fs::statvfs(self.path.parent().unwrap_or(&self.path))
            .map_err(io::Error::from)?;
        // Some file systems give no size at all.
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < reserve {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is full").into());
        }
        self.with(work)
    }

    fn open(&self) -> Result<sled::Db, StoreError> {
        match self.try_open() {
            Err(StoreError::Damaged(damage)) if self.worth == Worth::Expendable => {
                tracing::error!(damage, "discarding the recent proposals and windows");
                fs::remove_dir_all(&self.path)?;
                self.try_open()
            }
            opened => opened,
        }
    }

    fn try_open(&self) -> Result<sled::Db, StoreError> {
        let every = (self.worth == Worth::Expendable).then_some(200);
        let config = sled::Config::new()
            .path(&self.path)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(every);
        // sled asserts on some kinds of damage.
        let opened = catch_unwind(AssertUnwindSafe(|| config.open()));
        Ok(opened.map_err(|_| StoreError::Damaged("sled cannot recover its log".into()))??)
    }
}

pub(crate) fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

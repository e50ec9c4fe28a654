//! A sled database that outlasts a full disk.
//!
//! After one failed write, sled refuses every other until it is reopened, and if that write was
//! of a large page, its next flush never returns. So writes are refused while there is still room,
//! and flushes are watched in case the disk fills between the check and the write.

use std::fs::{self, File};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use crate::StoreError;

/// Records are read once or seldom, so sled's default of 1 GiB would only hold memory.
const CACHE_BYTES: u64 = 8 << 20;
const CLOSING: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Worth {
    /// Flushed only on request, so that every flush is followed by a sync.
    Precious,
    /// Flushed in the background, and begun anew if it is damaged.
    Expendable,
}

/// A file system, in bytes.
pub struct Disk {
    pub free: u64,
    pub size: u64,
}

pub(crate) struct Database {
    path: PathBuf,
    worth: Worth,
    open: RwLock<Option<sled::Db>>,
    /// When each flush that is under way began.
    flushing: Mutex<Vec<Instant>>,
}

impl Database {
    pub fn new(path: PathBuf, worth: Worth) -> Self {
        Self {
            path,
            worth,
            open: RwLock::new(None),
            flushing: Mutex::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work`, opening the database first if need be.
    pub fn with<T>(
        &self,
        work: impl FnOnce(&sled::Db) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut open = self.open.read();
        if open.is_none() {
            drop(open);
            let mut closed = self.open.write();
            if closed.is_none() {
                *closed = Some(self.open()?);
            }
            open = RwLockWriteGuard::downgrade(closed);
        }
        let result = work(open.as_ref().expect("it was just opened"));
        drop(open);
        if result
            .as_ref()
            .is_err_and(|error| !matches!(error, StoreError::Full))
        {
            self.close();
        }
        match result {
            Err(StoreError::Damaged(damage)) if self.worth == Worth::Expendable => {
                self.discard(&damage)?;
                Err(
                    io::Error::other("the recent proposals were damaged, and have been discarded")
                        .into(),
                )
            }
            result => result,
        }
    }

    /// Frees all that sled holds in memory, until the next use.
    pub fn close(&self) {
        let mut open = self.open.write();
        // Closing flushes.
        self.watched(|| *open = None);
    }

    pub fn flush(&self, db: &sled::Db) -> Result<(), StoreError> {
        Ok(self.watched(|| db.flush().map(drop))?)
    }

    /// How long the oldest unfinished flush has taken.
    pub fn stalled_for(&self) -> Duration {
        self.flushing
            .lock()
            .first()
            .map_or(Duration::ZERO, Instant::elapsed)
    }

    fn watched<T>(&self, flush: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        self.flushing.lock().push(began);
        let result = flush();
        self.flushing.lock().retain(|other| *other != began);
        result
    }

    /// Fails unless `bytes` surely fit. The journal is given the last of the room.
    pub fn need_room(&self, bytes: usize) -> Result<(), StoreError> {
        let reserve: u64 = match self.worth {
            Worth::Precious => 4 << 20,
            Worth::Expendable => 12 << 20,
        };
        // sled rewrites a page several times as it fills.
        let needed = reserve + 4 * bytes as u64;
        let disk = self.disk()?;
        // Some file systems give no size at all.
        match disk.size > 0 && disk.free < needed {
            true => Err(StoreError::Full),
            false => Ok(()),
        }
    }

    pub fn disk(&self) -> io::Result<Disk> {
        let disk = rustix::fs::statvfs(self.path.parent().unwrap_or(&self.path))?;
        Ok(Disk {
            free: disk.f_bavail.saturating_mul(disk.f_frsize),
            size: disk.f_blocks.saturating_mul(disk.f_frsize),
        })
    }

    fn open(&self) -> Result<sled::Db, StoreError> {
        match self.try_open() {
            Err(StoreError::Damaged(damage)) if self.worth == Worth::Expendable => {
                self.discard(&damage)?;
                self.try_open()
            }
            opened => opened,
        }
    }

    fn discard(&self, damage: &str) -> io::Result<()> {
        tracing::error!(damage, "discarding the recent proposals and windows");
        fs::remove_dir_all(&self.path)
    }

    fn try_open(&self) -> Result<sled::Db, StoreError> {
        let every = (self.worth == Worth::Expendable).then_some(200);
        let config = sled::Config::new()
            .path(&self.path)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(every);
        // sled's threads keep its lock for a moment after it is closed.
        if let Ok(log) = File::open(self.path.join("db")) {
            let patience = Instant::now() + CLOSING;
            while log.try_lock().is_err() && Instant::now() < patience {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        // sled asserts on some kinds of damage.
        let opened = catch_unwind(AssertUnwindSafe(|| config.open()));
        Ok(opened.map_err(|_| StoreError::Damaged("sled cannot recover its log".into()))??)
    }
}

pub(crate) fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

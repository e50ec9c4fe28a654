//! A sled database that is opened when it is first used.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::StoreError;

/// Records are read once or seldom, so sled's default of 1 GiB would only hold memory.
const CACHE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Flush {
    OnRequest,
    InBackground,
}

pub(crate) struct Database {
    config: sled::Config,
    open: Mutex<Option<sled::Db>>,
}

impl Database {
    pub fn new(path: PathBuf, flush: Flush) -> Self {
        let every = match flush {
            Flush::OnRequest => None,
            Flush::InBackground => Some(200),
        };
        Self {
            config: sled::Config::new()
                .path(path)
                .cache_capacity(CACHE_BYTES)
                .flush_every_ms(every),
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
            closed => closed.insert(self.config.open()?).clone(),
        };
        work(&db)
    }
}

pub(crate) fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

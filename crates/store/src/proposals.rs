//! Recent pages of proposals, bounded by age and size.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::database::Database;
use crate::{Issued, Page, StoreError};

#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub age: Duration,
    pub bytes: u64,
}

/// A page's time in microseconds, made unique, and how many bytes were ever stored before it.
/// Two keys therefore give the size of all that lies between them.
#[derive(Clone, Copy, Default)]
struct Key {
    micros: u64,
    before: u64,
}

impl Key {
    fn encode(self) -> [u8; 16] {
        (u128::from(self.micros) << 64 | u128::from(self.before)).to_be_bytes()
    }

    fn decode(bytes: &[u8]) -> Result<Self, StoreError> {
        let bytes = bytes
            .try_into()
            .map_err(|_| StoreError::Damaged("a page has a bad key".into()))?;
        let key = u128::from_be_bytes(bytes);
        Ok(Self {
            micros: (key >> 64) as u64,
            before: key as u64,
        })
    }

    fn after(self, page: &[u8]) -> Self {
        Self {
            micros: self.micros + 1,
            before: self.before + page.len() as u64,
        }
    }
}

pub struct Proposals {
    database: Arc<Database>,
    tree: &'static str,
    retention: Retention,
    /// The least key that the next page may have, once it is known.
    next: Mutex<Option<Key>>,
}

impl Proposals {
    pub(crate) fn new(database: Arc<Database>, tree: &'static str, retention: Retention) -> Self {
        Self {
            database,
            tree,
            retention,
            next: Mutex::new(None),
        }
    }

    /// Stores a page and returns its number. `now` is this node's clock, never a device's.
    pub fn put(&self, page: &Page, now: Timestamp) -> Result<u64, StoreError> {
        self.database.need_room(page.bytes().len())?;
        self.database.with(|db| {
            let tree = db.open_tree(self.tree)?;
            let mut next = self.next.lock();
            let mut key = match *next {
                Some(key) => key,
                None => match tree.last()? {
                    Some((key, last)) => Key::decode(&key)?.after(&last),
                    None => Key::default(),
                },
            };
            key.micros = key.micros.max(micros(now));
            tree.insert(key.encode(), page.bytes())?;
            *next = Some(key.after(page.bytes()));

            while let Some((bytes, _)) = tree.first()? {
                let oldest = Key::decode(&bytes)?;
                if !self.is_old(oldest.micros, now)
                    && key.before.saturating_sub(oldest.before) <= self.retention.bytes
                {
                    break;
                }
                tree.remove(bytes)?;
            }
            Ok(key.micros)
        })
    }

    /// Hands what was put to the operating system, so that it outlives this process.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.database.with(|db| self.database.flush(db))
    }

    pub fn get(
        &self,
        page: u64,
        place: usize,
        now: Timestamp,
    ) -> Result<Option<Issued>, StoreError> {
        if self.is_old(page, now) {
            return Ok(None);
        }
        let found = self.database.with(|db| {
            let mut pages = db.open_tree(self.tree)?.scan_prefix(page.to_be_bytes());
            Ok(pages.next().transpose()?)
        })?;
        found.map_or(Ok(None), |(_, bytes)| Page::find(&bytes, place))
    }

    fn is_old(&self, page: u64, now: Timestamp) -> bool {
        Duration::from_micros(micros(now).saturating_sub(page)) > self.retention.age
    }
}

fn micros(time: Timestamp) -> u64 {
    time.as_microsecond().try_into().unwrap_or(0)
}

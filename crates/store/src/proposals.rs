//! Recent pages of proposals, bounded by age and size.
//!
//! A flush of sled takes many times as long as an answer. So proposals that come singly are
//! gathered on an open page, which a plain file keeps safe from a crash until it goes into sled.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use precedent_core::Event;
use precedent_core::revise::Proposed;

use crate::database::Database;
use crate::{Issued, Page, Slot, StoreError};

/// No proposal is later than the number of its page by more than this.
const PAGE_SPAN: Duration = Duration::from_secs(60);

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
    /// Unknown until it is first needed.
    end: Mutex<Option<End>>,
}

struct End {
    /// The key of the open page, or else the least that the next page may have.
    next: Key,
    open: Option<Open>,
}

struct Open {
    page: Page,
    /// Holds the page's number, and then its first `written` bytes.
    file: File,
    written: usize,
}

impl Proposals {
    pub(crate) fn new(database: Arc<Database>, tree: &'static str, retention: Retention) -> Self {
        Self {
            database,
            tree,
            retention,
            end: Mutex::new(None),
        }
    }

    /// Stores a page and returns its number. `now` is this node's clock, never a device's.
    pub fn put(&self, page: &Page, now: Timestamp) -> Result<u64, StoreError> {
        let end = &mut *self.end(now)?;
        self.close_page(end, now)?;
        end.next.micros = end.next.micros.max(micros(now));
        self.shelve(&mut end.next, page.bytes(), now)
    }

    /// Stores one proposal so that it outlives this process, and returns its page and slot.
    pub fn add(
        &self,
        event: &Event,
        proposed: &Proposed,
        now: Timestamp,
    ) -> Result<(u64, Slot), StoreError> {
        let end = &mut *self.end(now)?;
        if !self.has_room_on(end, now) {
            self.close_page(end, now)?;
        }
        let open = match &mut end.open {
            Some(open) => open,
            none => {
                self.database.need_room(0)?;
                end.next.micros = end.next.micros.max(micros(now));
                let file = self
                    .database
                    .with(|_| Ok(File::create(self.open_path())?))?;
                file.write_all_at(&end.next.micros.to_be_bytes(), 0)?;
                none.insert(Open {
                    page: Page::default(),
                    file,
                    written: 0,
                })
            }
        };
        let slot = open.page.push(event, proposed)?;
        let at = size_of::<u64>() + open.written;
        (open.file).write_all_at(&open.page.bytes()[open.written..], at as u64)?;
        open.written = open.page.bytes().len();
        Ok((end.next.micros, slot))
    }

    /// Whether [`Self::add`] would be done in a few microseconds, without sled.
    pub fn has_room(&self, now: Timestamp) -> bool {
        let end = self.end.try_lock();
        end.is_some_and(|end| end.as_ref().is_some_and(|end| self.has_room_on(end, now)))
    }

    fn has_room_on(&self, end: &End, now: Timestamp) -> bool {
        let fresh = age(end.next.micros, now) < PAGE_SPAN.min(self.retention.age / 10);
        let most = self.retention.bytes as usize;
        let roomy = |open: &Open| !open.page.is_full() && open.written < most;
        fresh && end.open.as_ref().is_some_and(roomy)
    }

    fn close_page(&self, end: &mut End, now: Timestamp) -> Result<(), StoreError> {
        if let Some(open) = &end.open {
            let mut next = end.next;
            self.shelve(&mut next, open.page.bytes(), now)?;
            self.flush()?;
            *end = End { next, open: None };
        }
        Ok(())
    }

    /// Inserts a page at `next`, which moves on, and drops the pages that are past the limits.
    fn shelve(&self, next: &mut Key, page: &[u8], now: Timestamp) -> Result<u64, StoreError> {
        self.database.need_room(page.len())?;
        self.database.with(|db| {
            let (tree, key) = (db.open_tree(self.tree)?, *next);
            tree.insert(key.encode(), page)?;
            *next = key.after(page);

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

    fn end(&self, now: Timestamp) -> Result<MappedMutexGuard<'_, End>, StoreError> {
        let mut end = self.end.lock();
        let known = match end.take() {
            Some(known) => known,
            None => self.recover(now)?,
        };
        Ok(MutexGuard::map(end, |end| end.insert(known)))
    }

    /// Finds the last page, and closes the one that the last process left open.
    fn recover(&self, now: Timestamp) -> Result<End, StoreError> {
        let mut next = self
            .database
            .with(|db| match db.open_tree(self.tree)?.last()? {
                Some((key, last)) => Ok(Key::decode(&key)?.after(&last)),
                None => Ok(Key::default()),
            })?;
        let left = match fs::read(self.open_path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read?,
        };
        if let Some((&number, page)) = left.split_first_chunk()
            && u64::from_be_bytes(number) >= next.micros
        {
            next.micros = u64::from_be_bytes(number);
            self.shelve(&mut next, page, now)?;
            self.flush()?;
        }
        Ok(End { next, open: None })
    }

    fn open_path(&self) -> PathBuf {
        self.database.path().join(format!("{}.open", self.tree))
    }

    /// Hands what was put to the operating system, so that it outlives this process.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.database.with(|db| self.database.flush(db))
    }

    pub fn get(&self, page: u64, slot: Slot, now: Timestamp) -> Result<Option<Issued>, StoreError> {
        if self.is_old(page, now) {
            return Ok(None);
        }
        match self.end(now) {
            Ok(end) if end.next.micros == page => {
                return (end.open.as_ref())
                    .map_or(Ok(None), |open| Page::find(open.page.bytes(), slot));
            }
            // The page that the last process left open must wait for room, but no other need.
            Ok(_) | Err(StoreError::Full) => {}
            Err(error) => return Err(error),
        }
        let found = self.database.with(|db| {
            let mut pages = db.open_tree(self.tree)?.scan_prefix(page.to_be_bytes());
            Ok(pages.next().transpose()?)
        })?;
        found.map_or(Ok(None), |(_, bytes)| Page::find(&bytes, slot))
    }

    /// Visits, oldest first and each with its time, the pages that may hold a proposal issued
    /// since `time`.
    pub fn since(
        &self,
        time: Timestamp,
        now: Timestamp,
        mut visit: impl FnMut(Timestamp, &[u8]) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.close_page(&mut *self.end(now)?, now)?;
        let mut from = Key {
            micros: micros(time).saturating_sub(PAGE_SPAN.as_micros() as u64),
            before: 0,
        };
        // A page at a time, so that a long visit never keeps the database from closing.
        while let Some((key, page)) = self.database.with(|db| {
            let mut pages = db.open_tree(self.tree)?.range(from.encode()..);
            Ok(pages.next().transpose()?)
        })? {
            let key = Key::decode(&key)?;
            from = key.after(&page);
            if !self.is_old(key.micros, now) {
                let issued = Timestamp::from_microsecond(key.micros as i64);
                visit(issued.unwrap_or(Timestamp::MAX), &page)?;
            }
        }
        Ok(())
    }

    fn is_old(&self, page: u64, now: Timestamp) -> bool {
        age(page, now) > self.retention.age
    }
}

fn age(page: u64, now: Timestamp) -> Duration {
    Duration::from_micros(micros(now).saturating_sub(page))
}

fn micros(time: Timestamp) -> u64 {
    time.as_microsecond().try_into().unwrap_or(0)
}

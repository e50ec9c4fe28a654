//! The journal: entries by position, each on disk before it is acknowledged.

use std::fs::{self, File};
use std::io::Read;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use postcard::ser_flavors::Size;
use precedent_core::{Entry, Position};
use serde::{Deserialize, Serialize};

use crate::StoreError;
use crate::database::{Database, Worth, sync};

/// Entries are keyed by position, which starts at 1.
const HEAD: [u8; 8] = [0; 8];

/// sled looks at its cache's size only once in some 16,000 accesses, so it would keep the whole of
/// a large import in memory. It is closed whenever this much has passed through.
const MOST_CACHED: usize = 64 << 20;

/// How far the journal goes. It is written after the entries, and sled recovers a prefix of its
/// writes, so an append takes effect whole or not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub position: Position,
    /// Tells this case base from every other.
    pub base: u128,
    /// Present once the journal is a copy of one on Kafka.
    pub cursor: Option<Cursor>,
    /// How many entries this store set out to seed the topic with. Only it may send them again.
    pub seeds: Position,
}

/// How much of a journal on Kafka this one holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// Everything that was complete before this offset is here.
    pub next: i64,
    /// Where the earliest entry that was still incomplete begins.
    pub rewind: i64,
    /// A digest of the message before `next`, which shows if the topic has since been rewritten.
    pub last: u64,
    /// The topic holds all the entries that it was seeded with.
    pub seeded: bool,
}

pub struct Journal {
    folder: PathBuf,
    database: Database,
    witness: File,
    tail: Mutex<Tail>,
    failing: AtomicBool,
    /// The bytes read or written since sled was opened.
    cached: AtomicUsize,
}

struct Tail {
    head: Head,
    /// sled numbers its blob files in the order that it writes them.
    newest_synced_blob: u64,
}

impl Journal {
    pub(crate) fn open(store: &Path) -> Result<Self, StoreError> {
        let folder = store.join("journal");
        let database = Database::new(folder.clone(), Worth::Precious);
        let head = database.with(|db| match db.get(HEAD)? {
            Some(bytes) => Ok(postcard::from_bytes(&bytes)?),
            None => Ok(Head::default()),
        })?;
        let witness = open_witness(&store.join("journal.head"), head)?;
        let journal = Self {
            folder,
            database,
            witness,
            failing: AtomicBool::new(false),
            cached: AtomicUsize::new(0),
            tail: Mutex::new(Tail {
                head,
                newest_synced_blob: 0,
            }),
        };
        // What a killed process wrote but never synced is about to be served.
        journal.sync(&mut journal.tail.lock())?;
        sync(&journal.folder.join("conf"))?;
        sync(&journal.folder)?;
        Ok(journal)
    }

    pub(crate) fn stalled_for(&self) -> std::time::Duration {
        self.database.stalled_for()
    }

    pub fn head(&self) -> Head {
        self.tail.lock().head
    }

    /// Updates the head and adds entries after it, with one sync. After an error, neither counts.
    pub fn append<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Entry>,
        update: impl FnOnce(&mut Head),
    ) -> Result<Head, StoreError> {
        // Refusing a large import whole is better than filling the disk with its first part.
        let entries: Vec<&Entry> = entries.into_iter().collect();
        let sizes = entries
            .iter()
            .map(|entry| postcard::serialize_with_flavor(entry, Size::default()));
        let room = self.database.need_room(sizes.sum::<Result<usize, _>>()?);
        let appended =
            room.and_then(|()| self.append_encoded(entries.into_iter().map(Self::encode), update));
        self.failing.store(appended.is_err(), Relaxed);
        appended
    }

    /// Whether the last append failed.
    pub fn is_failing(&self) -> bool {
        self.failing.load(Relaxed)
    }

    pub(crate) fn append_encoded(
        &self,
        entries: impl Iterator<Item = Result<Vec<u8>, StoreError>>,
        update: impl FnOnce(&mut Head),
    ) -> Result<Head, StoreError> {
        let mut tail = self.tail.lock();
        let (mut head, mut written) = (tail.head, 0);
        update(&mut head);
        // The update may move the head back, and the witness must never be ahead of it.
        self.witness.write_all_at(&head.position.to_be_bytes(), 0)?;
        self.database.with(|db| {
            for entry in entries {
                head.position += 1;
                let entry = entry?;
                self.database.need_room(entry.len())?;
                written += entry.len();
                db.insert(head.position.to_be_bytes(), entry)?;
            }
            db.insert(HEAD, postcard::to_stdvec(&head)?)?;
            self.database.flush(db)?;
            self.sync(&mut tail)
        })?;
        self.witness.write_all_at(&head.position.to_be_bytes(), 0)?;
        tail.head = head;
        self.passed(written);
        Ok(head)
    }

    pub fn read(
        &self,
        positions: RangeInclusive<Position>,
    ) -> impl Iterator<Item = Result<Entry, StoreError>> {
        positions.map(|position| Self::decode(&self.encoded(position)?))
    }

    /// An entry as it is stored, backed up and replicated.
    pub fn encoded(&self, position: Position) -> Result<Vec<u8>, StoreError> {
        let bytes = self
            .database
            .with(|db| Ok(db.get(position.to_be_bytes())?))?;
        let missing = || StoreError::Damaged(format!("journal entry {position} is missing"));
        let bytes = bytes.ok_or_else(missing)?.to_vec();
        self.passed(bytes.len());
        Ok(bytes)
    }

    fn passed(&self, bytes: usize) {
        if self.cached.fetch_add(bytes, Relaxed) + bytes > MOST_CACHED {
            self.cached.store(0, Relaxed);
            self.database.close();
        }
    }

    pub fn encode(entry: &Entry) -> Result<Vec<u8>, StoreError> {
        Ok(postcard::to_stdvec(entry)?)
    }

    pub fn decode(bytes: &[u8]) -> Result<Entry, StoreError> {
        Ok(postcard::from_bytes(bytes)?)
    }

    /// sled's `flush` only hands its log to the device (`sync_file_range`), and it writes large
    /// pages to files in `blobs` that it never syncs. Neither would survive a power cut.
    fn sync(&self, tail: &mut Tail) -> Result<(), StoreError> {
        let blobs = self.folder.join("blobs");
        let mut newest = tail.newest_synced_blob;
        for blob in fs::read_dir(&blobs)? {
            let blob = blob?;
            let number = blob.file_name().to_str().and_then(|name| name.parse().ok());
            if let Some(number) = number.filter(|&number| number > tail.newest_synced_blob) {
                match sync(&blob.path()) {
                    // sled deletes the blobs of pages that it has rewritten.
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    synced => synced?,
                }
                newest = newest.max(number);
            }
        }
        if newest > tail.newest_synced_blob {
            sync(&blobs)?;
        }
        File::open(self.folder.join("db"))?.sync_data()?;
        tail.newest_synced_blob = newest;
        Ok(())
    }
}

/// sled takes damage in its log for a torn write and silently drops all that follows. A copy of
/// the position kept outside it turns that into an error.
fn open_witness(path: &Path, head: Head) -> Result<File, StoreError> {
    let mut options = File::options();
    let mut file = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let acknowledged = bytes.try_into().map_or(0, Position::from_be_bytes);
    if acknowledged > head.position {
        return Err(StoreError::Damaged(format!(
            "the journal ends at entry {}, but {acknowledged} were acknowledged (deleting `journal.head` accepts the loss)",
            head.position
        )));
    }
    file.write_all_at(&head.position.to_be_bytes(), 0)?;
    Ok(file)
}

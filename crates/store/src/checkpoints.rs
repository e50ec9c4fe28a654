//! Each partition's windows, saved together with the offset that they stand at.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_core::{Asset, Window};
use serde::{Deserialize, Serialize};

use crate::StoreError;
use crate::database::Database;

/// Where in a partition a checkpoint stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The group's offset when the checkpoint was taken; the commit that follows may be lost.
    pub committed: i64,
    /// Every record before this one is answered and is in the windows.
    pub next: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub mark: Mark,
    /// The windows that changed, with `None` for an asset that is no longer followed.
    pub windows: HashMap<Asset, Option<Window>>,
}

impl Checkpoint {
    /// As keys and values, with `None` to delete. The mark is under the empty key.
    pub fn records(&self) -> impl Iterator<Item = Result<(&str, Option<Vec<u8>>), StoreError>> {
        let windows = self.windows.iter().map(|(asset, window)| {
            let window = window.as_ref().map(postcard::to_stdvec).transpose()?;
            Ok((asset.as_str(), window))
        });
        let mark = postcard::to_stdvec(&self.mark).map(|mark| ("", Some(mark)));
        windows.chain([mark.map_err(StoreError::from)])
    }

    /// Takes in one of [`Self::records`].
    pub fn absorb(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<(), StoreError> {
        let asset = Asset::from_utf8_lossy(key);
        match value {
            Some(mark) if key.is_empty() => self.mark = postcard::from_bytes(mark)?,
            Some(window) => {
                _ = self
                    .windows
                    .insert(asset, Some(postcard::from_bytes(window)?))
            }
            None => _ = self.windows.remove(&asset),
        }
        Ok(())
    }
}

pub struct Checkpoints {
    database: Arc<Database>,
}

impl Checkpoints {
    pub(crate) fn new(database: Arc<Database>) -> Self {
        Self { database }
    }

    /// Applies the changes in one atomic write.
    pub fn save(
        &self,
        topic: &str,
        partition: i32,
        checkpoint: &Checkpoint,
    ) -> Result<(), StoreError> {
        let (mut batch, mut bytes) = (sled::Batch::default(), 0);
        for record in checkpoint.records() {
            match record? {
                (key, Some(value)) => {
                    bytes += value.len();
                    batch.insert(key, value);
                }
                (key, None) => batch.remove(key),
            }
        }
        self.database.need_room(bytes)?;
        self.database.with(|db| {
            tree(db, topic, partition)?.apply_batch(batch)?;
            self.database.flush(db)
        })
    }

    pub fn load(&self, topic: &str, partition: i32) -> Result<Checkpoint, StoreError> {
        self.database.with(|db| {
            let mut checkpoint = Checkpoint::default();
            for record in &tree(db, topic, partition)? {
                let (key, value) = record?;
                checkpoint.absorb(&key, Some(&value))?;
            }
            Ok(checkpoint)
        })
    }
}

fn tree(db: &sled::Db, topic: &str, partition: i32) -> sled::Result<sled::Tree> {
    db.open_tree(format!("windows/{topic}/{partition}"))
}

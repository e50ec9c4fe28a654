//! What each partition knows of its assets, saved together with the offset that it stands at.

use std::collections::HashMap;
use std::sync::Arc;

use precedent_core::assets::Incident;
use precedent_core::{Asset, Log};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::StoreError;
use crate::database::Database;

/// What a record's key begins with.
const MARK: &str = "mark";
const LOG: &str = "log";
const INCIDENT: &str = "incident";

/// Where in a partition a checkpoint stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The group's offset when the checkpoint was taken; the commit that follows may be lost.
    pub committed: i64,
    /// Every record before this one is answered, and is in the assets' state.
    pub next: i64,
}

/// The assets whose state has changed, with `None` where there is none any more.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub logs: HashMap<Asset, Option<Log>>,
    pub incidents: HashMap<Asset, Option<Incident>>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.logs.is_empty() && self.incidents.is_empty()
    }

    pub fn extend(&mut self, later: Self) {
        self.logs.extend(later.logs);
        self.incidents.extend(later.incidents);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub mark: Mark,
    pub changes: Changes,
}

/// A key, and its value or `None` to delete it.
type Record = (String, Option<Vec<u8>>);

impl Checkpoint {
    pub fn records(&self) -> impl Iterator<Item = Result<Record, StoreError>> {
        let mark = encode(MARK, "", Some(&self.mark));
        let Changes { logs, incidents } = &self.changes;
        let logs = logs
            .iter()
            .map(|(asset, log)| encode(LOG, asset, log.as_ref()));
        let incidents =
            (incidents.iter()).map(|(asset, incident)| encode(INCIDENT, asset, incident.as_ref()));
        logs.chain(incidents).chain([mark])
    }

    /// Takes in one of [`Self::records`].
    pub fn absorb(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<(), StoreError> {
        let Changes { logs, incidents } = &mut self.changes;
        match (String::from_utf8_lossy(key).split_once('/'), value) {
            (Some((MARK, _)), Some(mark)) => self.mark = postcard::from_bytes(mark)?,
            (Some((LOG, asset)), log) => decode(logs, asset, log)?,
            (Some((INCIDENT, asset)), incident) => decode(incidents, asset, incident)?,
            _ => {}
        }
        Ok(())
    }
}

fn encode(kind: &str, asset: &str, state: Option<&impl Serialize>) -> Result<Record, StoreError> {
    let value = state.map(postcard::to_stdvec).transpose()?;
    Ok((format!("{kind}/{asset}"), value))
}

fn decode<T: DeserializeOwned>(
    states: &mut HashMap<Asset, Option<T>>,
    asset: &str,
    value: Option<&[u8]>,
) -> Result<(), StoreError> {
    match value {
        Some(value) => states.insert(asset.into(), Some(postcard::from_bytes(value)?)),
        None => states.remove(asset),
    };
    Ok(())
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
                    batch.insert(key.as_str(), value);
                }
                (key, None) => batch.remove(key.as_str()),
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
    db.open_tree(format!("assets/{topic}/{partition}"))
}

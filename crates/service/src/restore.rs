//! Making a store from a backup.

use std::fs::{self, File};
use std::io::BufRead;
use std::path::PathBuf;

use precedent_core::Position;
use precedent_store::{Store, backup};

use crate::config::Config;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Options {
    /// Set aside the store that is there.
    pub replace: bool,
    /// Make a case base of its own out of a replica's backup.
    pub detach: bool,
}

pub struct Restored {
    pub entries: Position,
    /// Where the store that was there has gone.
    pub set_aside: Option<PathBuf>,
}

/// The new store is built beside the old, which a bad backup therefore leaves as it is. Blocks.
pub fn restore(config: &Config, input: impl BufRead, options: Options) -> Result<Restored> {
    let folder = config.store_folder();
    let _lock = Store::lock(&folder)?;
    let occupied = folder.join("journal").exists();
    if occupied && !options.replace {
        return Err(Error::BadInput(format!(
            "there is a store at {} already; pass --replace to set it aside",
            folder.display()
        )));
    }

    // Inside the folder, which may be a mount point with nothing writable around it.
    let building = folder.join("restoring");
    if building.exists() {
        fs::remove_dir_all(&building)?;
    }
    let store = Store::open(&building, config.proposals.retention())?;
    let restored = backup::restore(input, &store.journal, |head| {
        if options.detach {
            (head.base, head.cursor) = (uuid::Uuid::new_v4().as_u128(), None);
        }
    });
    drop(store);
    let head = restored.inspect_err(|_| drop(fs::remove_dir_all(&building)))?;

    let set_aside = occupied.then(|| {
        folder.join(format!(
            "replaced-{}",
            jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")
        ))
    });
    if let Some(aside) = &set_aside {
        fs::create_dir(aside)?;
        for part in Store::PARTS
            .into_iter()
            .filter(|part| folder.join(part).exists())
        {
            fs::rename(folder.join(part), aside.join(part))?;
        }
    }
    for part in Store::PARTS
        .into_iter()
        .rev()
        .filter(|part| building.join(part).exists())
    {
        fs::rename(building.join(part), folder.join(part))?;
    }
    fs::remove_dir_all(&building)?;
    File::open(&folder)?.sync_all()?;
    Ok(Restored {
        entries: head.position,
        set_aside,
    })
}

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use precedent_proto::{self as pb, job::Kind};
use precedent_service::config::Purpose;
use precedent_service::restore::{self, Options};
use precedent_store::backup::{self, BackupError};

use crate::args::{Restore, Target};
use crate::progress::progress_bar;
use crate::{job, setup};

/// The file appears under its name only once it is whole, checked and on disk.
pub async fn write(target: &Target, path: &Path) -> Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().context("name a file")?;
    let cannot = || format!("cannot write {}", path.display());
    if let Ok(existing) = File::open(&path) {
        let start = BufReader::new(&existing).take(64);
        let other = existing.metadata()?.len() > 0
            && matches!(backup::verify(start), Err(BackupError::NotABackup));
        ensure!(
            !other,
            "{} exists and is not a backup; name another file",
            path.display()
        );
    }
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(cannot)?;
    job::run(target, Kind::Backup(pb::BackupJob {}), None, &mut file).await?;
    file.as_file().sync_all().with_context(cannot)?;
    file.rewind()?;
    let head = backup::verify(BufReader::new(&mut file))?;
    file.persist(&path).with_context(cannot)?;
    File::open(folder)?.sync_all()?;
    println!(
        "wrote {} journal entries to {}",
        head.position,
        path.display()
    );
    Ok(())
}

pub fn restore(target: &Target, args: &Restore) -> Result<()> {
    let config = setup::config(&target.config, Purpose::Command, |_| {})?;
    let name = args.path.display();
    let file = File::open(&args.path).with_context(|| format!("cannot open {name}"))?;
    let input = progress_bar("restoring", file.metadata()?.len()).wrap_read(file);
    let options = Options {
        replace: args.replace,
        detach: args.detach,
    };
    let restored = restore::restore(&config, BufReader::new(input), options)
        .with_context(|| format!("cannot restore {name}"))?;
    if let Some(aside) = restored.set_aside {
        eprintln!("note: the old store is in {}", aside.display());
    }
    println!("restored {} journal entries", restored.entries);
    Ok(())
}

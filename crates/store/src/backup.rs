//! Backups, in a format that does not depend on sled.
//!
//! After the line `precedent backup 1` come the journal's head and then each of its entries.
//! Each is a little-endian `u32` length, a little-endian XXH3-64 of the bytes, and the bytes.

use std::io::{self, BufRead, Read, Write};

use xxhash_rust::xxh3::xxh3_64;

use crate::{Head, Journal, StoreError};

const FORMAT: &str = "precedent backup 1\n";

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not a Precedent backup")]
    NotABackup,
    #[error("the backup is cut short or damaged at entry {0}")]
    Damaged(u64),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes the journal as it stands now. Appending can go on meanwhile.
pub fn write(journal: &Journal, out: &mut impl Write) -> Result<(), BackupError> {
    let head = journal.head();
    out.write_all(FORMAT.as_bytes())?;
    write_frame(out, &postcard::to_stdvec(&head).map_err(StoreError::from)?)?;
    for position in 1..=head.position {
        write_frame(out, &journal.encoded(position)?)?;
    }
    Ok(())
}

/// Reads a backup through, and returns its head if it is whole.
pub fn verify(input: impl BufRead) -> Result<Head, BackupError> {
    let (head, mut entries) = read(input)?;
    entries.try_for_each(|entry| entry.map(drop))?;
    Ok(head)
}

/// Fills an empty journal. `adjust` may change what the backup says of its origin.
pub fn restore(
    input: impl BufRead,
    journal: &Journal,
    adjust: impl FnOnce(&mut Head),
) -> Result<Head, BackupError> {
    let (mut head, entries) = read(input)?;
    adjust(&mut head);
    let mut failure = None;
    let entries = entries.map_while(|entry| entry.map_err(|error| failure = Some(error)).ok());
    let restored = journal.append_encoded(entries.map(Ok), |new| {
        (new.base, new.cursor) = (head.base, head.cursor)
    })?;
    failure.map_or(Ok(restored), Err)
}

fn read(
    mut input: impl BufRead,
) -> Result<(Head, impl Iterator<Item = Result<Vec<u8>, BackupError>>), BackupError> {
    let mut line = Vec::new();
    input.by_ref().take(64).read_until(b'\n', &mut line)?;
    match String::from_utf8_lossy(&line) {
        line if line == FORMAT => {}
        line if line.starts_with("precedent backup ") => {
            return Err(StoreError::Format(line.trim().into()).into());
        }
        _ => return Err(BackupError::NotABackup),
    }
    let head: Head =
        postcard::from_bytes(&read_frame(&mut input, 0)?).map_err(|_| BackupError::Damaged(0))?;
    Ok((
        head,
        (1..=head.position).map(move |position| read_frame(&mut input, position)),
    ))
}

fn write_frame(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    out.write_all(&length.to_le_bytes())?;
    out.write_all(&xxh3_64(bytes).to_le_bytes())?;
    out.write_all(bytes)
}

fn read_frame(input: &mut impl Read, position: u64) -> Result<Vec<u8>, BackupError> {
    let mut header = [0; 12];
    match input.read_exact(&mut header) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            return Err(BackupError::Damaged(position));
        }
        read => read?,
    }
    let [a, b, c, d, checksum @ ..] = header;
    // The length is not trusted with an allocation.
    let (length, mut bytes) = (u32::from_le_bytes([a, b, c, d]), Vec::new());
    input.take(length.into()).read_to_end(&mut bytes)?;
    match bytes.len() == length as usize && xxh3_64(&bytes).to_le_bytes() == checksum {
        true => Ok(bytes),
        false => Err(BackupError::Damaged(position)),
    }
}

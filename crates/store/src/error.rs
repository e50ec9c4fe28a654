use std::io;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("another process is using the store")]
    InUse,
    #[error(
        "the format `{0}` is not one that this version reads; use the version that wrote it, or a later one"
    )]
    Format(String),
    /// Retrying will not help.
    #[error(
        "the store is damaged: {0}; run `precedent restore --replace` with a backup, or on a replica delete the store"
    )]
    Damaged(String),
    /// Worth retrying, as is the next.
    #[error("the store's disk is full")]
    Full,
    #[error("the store cannot be read or written: {0}")]
    Io(#[from] io::Error),
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => Self::Io(error),
            other => Self::Damaged(other.to_string()),
        }
    }
}

impl From<postcard::Error> for StoreError {
    fn from(error: postcard::Error) -> Self {
        Self::Damaged(format!("a record cannot be decoded ({error})"))
    }
}

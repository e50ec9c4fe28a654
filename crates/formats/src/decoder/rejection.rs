use strum::{EnumIter, IntoStaticStr};

use crate::RECORD_BYTES;

/// Why a record is no event at all. A bad value in a good record is a gap instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the record is malformed: {0}")]
    Malformed(String),
    #[error("the record is not a JSON object")]
    NotAnObject,
    #[error("the record has {bytes} bytes, and the limit is {limit}")]
    TooLarge { bytes: usize, limit: usize },
    #[error("the record holds more than {0} events")]
    TooMany(usize),
    #[error("the record's events share values that would come to more than {0} bytes")]
    SharedTooMuch(usize),
    #[error("{0}")]
    Schema(String),
}

/// The kind of a [`DecodeError`], which labels metrics and dead letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Rejection {
    Malformed,
    NotAnObject,
    TooLarge,
    UnknownSchema,
}

impl DecodeError {
    pub fn reason(&self) -> Rejection {
        match self {
            Self::Malformed(_) => Rejection::Malformed,
            Self::NotAnObject => Rejection::NotAnObject,
            Self::TooLarge { .. } | Self::TooMany(_) | Self::SharedTooMuch(_) => {
                Rejection::TooLarge
            }
            Self::Schema(_) => Rejection::UnknownSchema,
        }
    }

    pub(crate) fn malformed(why: impl ToString) -> Self {
        Self::Malformed(why.to_string())
    }

    pub(crate) fn check_size(record: &[u8]) -> Result<(), Self> {
        let (bytes, limit) = (record.len(), RECORD_BYTES);
        if bytes > limit {
            return Err(Self::TooLarge { bytes, limit });
        }
        Ok(())
    }
}

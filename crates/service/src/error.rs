use std::io;
use std::net::SocketAddr;

use precedent_core::assets::Unmatched;
use precedent_core::{Refusal, SchemaError};
use precedent_formats::FileError;
use precedent_formats::protobuf::BadField;
use precedent_store::StoreError;
use precedent_store::backup::BackupError;
use rdkafka::error::KafkaError;
use tonic::{Code, Status};

use crate::replica::JournalFault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each error's gRPC code tells the caller whether to fix the request, retry, or stop.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    BadField(#[from] BadField),
    #[error(transparent)]
    BadFile(#[from] FileError),
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    NotFound(&'static str),
    #[error(transparent)]
    Unmatched(#[from] Unmatched),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Backup(#[from] BackupError),
    #[error("show a valid token, as `authorization: Bearer TOKEN`")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    #[error("too many {0} are open; try again later")]
    Busy(&'static str),
    #[error("refusing the journal topic: {0}")]
    Journal(#[from] JournalFault),
    #[error(
        "this store is a replica's, so it changes only under `serve --replicated`; to run it alone, back it up and restore with --detach"
    )]
    ReplicaAlone,
    #[error(
        "the configuration's schema or rules differ from the journal's, but both are revision {0}; to change every replica, raise `revision`"
    )]
    SchemaDrift(u32),
    #[error("{0} has gained partitions that the state topic lacks")]
    TopicGrew(String),
    #[error("Kafka: {0}")]
    Kafka(#[from] KafkaError),
    /// Worth retrying.
    #[error("{0}")]
    Unavailable(String),
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        address: SocketAddr,
        cause: io::Error,
    },
    #[error("gRPC transport: {0}")]
    Transport(#[from] tonic::transport::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0} stopped unexpectedly")]
    Stopped(&'static str),
}

impl Error {
    pub(crate) fn field(field: &str, cause: impl ToString) -> Self {
        Self::BadField(BadField::new(field, cause))
    }

    fn code(&self) -> Code {
        match self {
            Self::BadField(_) | Self::BadFile(_) | Self::BadInput(_) => Code::InvalidArgument,
            Self::NotFound(_)
            | Self::Unmatched(_)
            | Self::Refused(Refusal::NothingToRetract | Refusal::UnknownCase) => Code::NotFound,
            Self::Unauthenticated => Code::Unauthenticated,
            Self::Forbidden(_) => Code::PermissionDenied,
            Self::Busy(_) => Code::ResourceExhausted,
            Self::Refused(Refusal::ReusedFeedbackId) => Code::AlreadyExists,
            Self::Refused(Refusal::Overruled) => Code::FailedPrecondition,
            Self::Refused(_) => Code::Aborted,
            Self::Schema(_)
            | Self::SchemaDrift(_)
            | Self::Journal(_)
            | Self::ReplicaAlone
            | Self::TopicGrew(_) => Code::FailedPrecondition,
            Self::Store(StoreError::Damaged(_)) => Code::DataLoss,
            Self::Store(_) | Self::Kafka(_) | Self::Unavailable(_) | Self::Stopped(_) => {
                Code::Unavailable
            }
            Self::Backup(_) | Self::Listen { .. } | Self::Transport(_) | Self::Io(_) => {
                Code::Internal
            }
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::new(error.code(), error.to_string())
    }
}

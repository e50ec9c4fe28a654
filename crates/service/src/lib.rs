//! A running Precedent node.
//!
//! `node` holds the case base and the handlers that every interface shares. `stream` feeds it
//! from Kafka, `grpc` and `jobs` from callers, and [`Service`] runs them all.

mod access;
mod advert;
pub mod config;
mod error;
mod feeds;
mod grpc;
mod http;
mod jobs;
mod kafka;
pub mod local;
mod metrics;
mod node;
mod registry;
mod replica;
pub mod restore;
mod serve;
mod stream;
mod work;

pub use error::Error;
pub use feeds::Sample;
pub use http::openapi;
pub use serve::Service;

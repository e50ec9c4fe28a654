//! Generated from `proto/precedent/v1`.
#![allow(clippy::large_enum_variant)]

tonic::include_proto!("precedent.v1");

/// The encoded file descriptor set, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The metadata in which a caller without a token of their own may give a name.
pub const CALLER_HEADER: &str = "precedent-caller-bin";

//! Generated from `proto/precedent/v1`.
#![allow(clippy::large_enum_variant)]

tonic::include_proto!("precedent.v1");

/// The encoded file descriptor set, for reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

//! The binary, through its command line, its API and Kafka.
//!
//! Ignored tests need the real broker (`KAFKA_BROKERS`); those in `data` also need `DATA`.

mod api;
mod commands;
mod config;
mod data;
mod feedback;
mod stream;
mod windows;

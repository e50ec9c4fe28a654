//! The binary, through its command line, its API and Kafka.
//!
//! Ignored tests say what they need: a real broker (`KAFKA_BROKERS`), the data sets (`DATA`), or a tool.

mod access;
mod api;
mod assets;
mod commands;
mod config;
mod data;
mod disk;
mod faults;
mod feedback;
mod feeds;
mod formats;
mod http;
mod insight;
mod knowledge;
mod limits;
mod maintenance;
mod measures;
mod model;
mod monitoring;
mod replicas;
mod stream;
mod undo;
mod windows;

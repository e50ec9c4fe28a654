//! A harness for driving the `precedent` binary as its users do.
//!
//! `cargo test --workspace` builds the binary beside the tests. Kafka is librdkafka's mock
//! cluster, or the broker that `KAFKA_BROKERS` names.

mod kafka;
mod messages;
mod project;
mod server;

use std::time::{Duration, Instant};

pub use kafka::{Kafka, Record};
pub use messages::*;
pub use project::{PUMPS, Project, Ran, data};
pub use server::Server;

/// Long enough for a slow, busy machine. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `found` gives something.
#[track_caller]
pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
}

//! A harness for driving the `precedent` binary as its users do.
//!
//! `cargo test --workspace` builds the binary beside the tests. Kafka is librdkafka's mock
//! cluster, or the broker that `KAFKA_BROKERS` names.

mod broker;
mod http;
mod kafka;
mod messages;
mod project;
mod registry;
mod server;

use std::process::Command;
use std::time::{Duration, Instant};

pub use broker::Broker;
pub use kafka::{Kafka, Record};
pub use messages::*;
pub use project::{PUMPS, Project, Ran, data};
pub use registry::Registry;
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

/// The output of another program, which must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
}

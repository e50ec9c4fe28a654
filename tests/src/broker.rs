use std::net::TcpListener;
use std::process::Command;

use tempfile::TempDir;

use crate::{Kafka, output};

/// A real broker of the test's own, which it may stop and start.
pub struct Broker {
    port: u16,
    folder: TempDir,
}

impl Broker {
    pub fn new() -> Self {
        // It takes three ports in a row, from below the range that the system hands out.
        let candidates =
            std::iter::repeat_with(|| 20_000 + 3 * (uuid::Uuid::new_v4().as_u128() % 3_000) as u16);
        let free = |port: &u16| (0..3).all(|n| TcpListener::bind(("127.0.0.1", port + n)).is_ok());
        let broker = Self {
            port: candidates.take(1_000).find(free).unwrap(),
            folder: tempfile::tempdir().unwrap(),
        };
        broker.start();
        broker
    }

    pub fn kafka(&self) -> Kafka {
        Kafka::at(&format!("127.0.0.1:{}", self.port))
    }

    pub fn start(&self) {
        output(&mut self.script(&["start"]));
    }

    pub fn stop(&self) {
        output(&mut self.script(&["stop"]));
    }

    /// Adds a SCRAM-SHA-256 user, and returns the address that asks for one.
    pub fn add_user(&self, user: &str, password: &str) -> String {
        let (zookeeper, secret) = (
            format!("127.0.0.1:{}", self.port + 2),
            format!("SCRAM-SHA-256=[password={password}]"),
        );
        let mut command = self.script(&[
            "java",
            "kafka.admin.ConfigCommand",
            "--zookeeper",
            &zookeeper,
            "--alter",
        ]);
        output(command.args([
            "--add-config",
            &secret,
            "--entity-type",
            "users",
            "--entity-name",
            user,
        ]));
        format!("127.0.0.1:{}", self.port + 1)
    }

    fn script(&self, args: &[&str]) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/kafka.sh"));
        command
            .args(args)
            .env("KAFKA_PORT", self.port.to_string())
            .env("KAFKA_RUN", self.folder.path());
        command
    }
}

impl Default for Broker {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.script(&["stop"]).status();
    }
}

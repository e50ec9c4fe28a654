//! An asset over time: its tags, its incidents, and its work orders.

mod assembly;
mod cold_start;
mod incidents;
mod reports;

use std::fs;

use precedent_tests::*;
use serde_json::Value;

/// The pumps' history, and a configuration with `more`. Nothing runs in the background.
fn pumps(more: &str) -> Project {
    Project::pumps(&format!("{PUMPS}{STILL}{more}"))
}

const STILL: &str = "\n[maintenance]\nenabled = false\nrelearn = false\n";

/// Serves a topic's `records` twice, the second time as if a crash had come before any checkpoint.
fn deliver_twice(kafka: &Kafka, project: &mut Project, events: &str, records: i64) {
    for group in ["first", "second"].map(|name| project.topic(name)) {
        project.set("kafka__group", &group);
        let server = project.serve(&[]);
        kafka.await_committed(&group, events, records);
        drop(server);
        fs::remove_dir_all(project.store().join("recent")).unwrap();
    }
}

/// A time on the day of the samples, whose event is at second 0.
fn at(second: u32) -> String {
    let (hour, minute) = (12 + second / 3600, second / 60 % 60);
    format!("2026-03-01T{hour:02}:{minute:02}:{:02}Z", second % 60)
}

fn timed(second: u32, mut event: Value) -> Value {
    event["time"] = at(second).into();
    event
}

fn sample(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/events");
    format!("{folder}/{name}")
}

/// An example from `config/`, without its name.
fn example(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../config");
    let text = fs::read_to_string(format!("{folder}/{name}.toml")).unwrap();
    text.replace("name = \"pumps\"", "") + STILL
}

#[test]
fn check_names_each_fault() {
    let config = format!(
        r#"{PUMPS}
        [assembly]
        on = ["vibrashun"]
        optional = ["sump"]
        max_age_of = {{ load = "1h" }}
        when = "temprature > 70"
        every = "0s"
        [incidents]
        open_after = 0
        quiet = "1ms"
        [diagnoses]
        normal = []
        aliases = {{ BRG = "wear", brg = "leak", X = "" }}
        [work_orders]
        normal_beyond = "1h"
        columns = {{ code = "Code" }}"#
    );
    let faults = Project::new(&config).fails(&["check"]);
    for fault in [
        "assembly.on: `vibrashun` is no attribute",
        "assembly.optional: `sump`",
        "assembly.max_age_of: `load`",
        "assembly.when: ",
        "assembly.every: must be longer",
        "incidents.open_after: ",
        "incidents.quiet: must be at least",
        "diagnoses.aliases.brg: is listed twice",
        "diagnoses.aliases.X: ",
        "work_orders.normal_beyond: must be longer",
        "work_orders.columns.code: must be a solution field",
    ] {
        assert_has(&faults, fault);
    }
}

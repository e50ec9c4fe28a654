//! What each released format stored must open whole.

use std::fs;
use std::process::Command;

use precedent_tests::*;
use serde_json::Value;

/// Later versions may add fields, but every value that was recorded must still be there.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then
            .iter()
            .all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then))),
        _ => now == then,
    }
}

#[test]
fn every_recorded_store_and_backup_opens_whole() {
    let fixtures = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap();
    let fixtures: Vec<_> = (fixtures.map(|entry| entry.unwrap().path()))
        .filter(|folder| folder.join("store").exists())
        .collect();
    assert!(!fixtures.is_empty());
    for (fixture, from_backup) in fixtures
        .iter()
        .flat_map(|fixture| [(fixture, false), (fixture, true)])
    {
        let project = Project::empty();
        output(
            Command::new("cp")
                .arg("-R")
                .arg(fixture.join("."))
                .arg(project.path("")),
        );
        let text = |file| fs::read_to_string(project.path(file)).unwrap();
        let recorded = |file| -> Vec<Value> {
            text(file)
                .lines()
                .map(|line| line.parse().unwrap())
                .collect()
        };
        if from_backup {
            project.ok(&["restore", "backup", "--replace"]);
        }
        let (cases, exported) = (
            project.json(&["export", "--archived"]),
            recorded("export.jsonl"),
        );
        assert!(
            cases.len() == exported.len()
                && cases
                    .iter()
                    .zip(&exported)
                    .all(|(now, then)| holds(now, then))
        );
        assert_eq!(project.ok(&["history"]), text("history.txt"));

        let diagnoses = |proposals: Vec<Value>| -> Vec<Value> {
            proposals
                .iter()
                .map(|p| p["candidates"][0]["solution"]["fault"].clone())
                .collect()
        };
        assert_eq!(
            diagnoses(project.json(&["solve", "events.csv"])),
            diagnoses(recorded("proposals.jsonl"))
        );
        assert_eq!(
            project
                .run(&["feedback", text("ref").trim(), "--reject"])
                .success,
            !from_backup
        );
    }
}

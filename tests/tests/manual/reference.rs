//! The references name what the program has, and nothing that it has not.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use precedent_tests::*;
use serde_json::Value;

use crate::docs;

type Names = BTreeSet<String>;

/// Every file with this extension in `folder` and below, as one text.
fn read_all(folder: &Path, extension: &str) -> String {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = paths.map(|path| match path.extension() {
        _ if path.is_dir() && !path.ends_with("node_modules") => read_all(&path, extension),
        Some(found) if found == extension => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    });
    read.collect()
}

/// The words that a page sets as code.
fn code(page: &str) -> Names {
    // Fences and backticks each open and close in turn.
    let parts = page.split("```").enumerate();
    let spans = parts.flat_map(|(place, part)| match place % 2 {
        0 => part.split('`').skip(1).step_by(2).collect(),
        _ => vec![part],
    });
    let words = spans.flat_map(|span| span.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// The code in one column of the tables whose first heading ends with `heading`.
fn listed(page: &str, heading: &str, column: usize) -> Names {
    let cell = |row: &str, column| {
        row.split('|')
            .nth(column + 1)
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let tables = page
        .split("\n\n")
        .filter(|part| cell(part, 0).to_lowercase().ends_with(heading));
    let names: Names = tables
        .flat_map(str::lines)
        .flat_map(|row| code(&cell(row, column)))
        .collect();
    assert!(!names.is_empty(), "there is no table headed {heading}");
    names
}

#[track_caller]
fn assert_within(names: &Names, known: &Names, complaint: &str) {
    let strays: Vec<_> = names.difference(known).collect();
    assert!(strays.is_empty(), "{complaint}: {strays:?}");
}

#[test]
fn the_metrics_are_those_in_operations() {
    let project = Project::new(PUMPS);
    let page = project.serve(&[]).get("/metrics").unwrap();
    let name = |line: &str| {
        Some(
            line.strip_prefix("# TYPE precedent_")?
                .split(' ')
                .next()?
                .to_owned(),
        )
    };
    let served: Names = page.lines().filter_map(name).collect();
    let described = listed(
        &fs::read_to_string(docs("operations.md")).unwrap(),
        "metric",
        0,
    );
    assert_within(&served, &described, "not in operations.md");
    assert_within(&described, &served, "not served");
}

#[test]
fn the_calls_are_those_in_the_api_page() {
    let openapi: Value = serde_json::from_str(&Project::empty().ok(&["openapi"])).unwrap();
    let name = |path: &Value| path["post"]["operationId"].as_str().unwrap().to_owned();
    let served: Names = openapi["paths"]
        .as_object()
        .unwrap()
        .values()
        .map(name)
        .collect();
    let described = listed(&fs::read_to_string(docs("api.md")).unwrap(), "service", 1);
    assert_within(&served, &described, "not in api.md");
    assert_within(&described, &served, "not served");
}

/// The fields of the structs that refuse unknown keys, which are the configuration's tables.
fn keys() -> Names {
    let source = read_all(&docs("../crates"), "rs");
    let items = source.split("deny_unknown_fields").skip(1);
    let mut keys = Names::new();
    for item in items.filter_map(|rest| Some(rest.split_once("\n}")?.0)) {
        let (mut renamed, mut skipped) = (None, false);
        for line in item
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("//"))
        {
            if line.starts_with("#[") {
                renamed = line
                    .split_once("rename = \"")
                    .and_then(|(_, rest)| rest.split('"').next())
                    .or(renamed);
                skipped |= line.contains("skip)") || line.contains("flatten");
            } else if let Some((field, _)) = line.split_once(": ") {
                let name = renamed.take().or(field.rsplit([' ', '#']).next());
                keys.extend(name.filter(|_| !skipped).map(Into::into));
                skipped = false;
            }
        }
    }
    keys
}

#[test]
fn the_configuration_keys_are_those_in_the_manual() {
    let keys = keys();
    assert_within(
        &keys,
        &code(&read_all(&docs(""), "md")),
        "not in the manual",
    );
    let mut described = listed(
        &fs::read_to_string(docs("configuration.md")).unwrap(),
        "key",
        0,
    );
    // Capitals stand for a name of the user's.
    described.retain(|word| word.contains(char::is_lowercase));
    assert_within(&described, &keys, "not a key");
}

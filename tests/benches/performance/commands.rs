//! Every command and call, at a usual size and at ten times that, on flights and their delays.

use std::fmt::Write as _;
use std::fs;
use std::process::Stdio;
use std::time::Instant;

use precedent_tests::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use serde_json::{Value, json};

use crate::{percentiles, row, table};

const USUAL: usize = 25_000;
const REPEATS: usize = 21;

pub fn run() {
    let text = fs::read_to_string(data("other/nyc_flights.csv")).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    let mut rows: Vec<&str> = rows.lines().collect();
    rows.shuffle(&mut Pcg64::seed_from_u64(0));
    let [usual, large] = [USUAL, 10 * USUAL].map(|cases| {
        let mut project = Project::empty();
        project.set("maintenance__relearn", false);
        project.write("history.csv", punctuality(header, &rows[..cases]));
        project.write("new.csv", punctuality(header, &rows[cases..][..cases / 10]));
        time_all(&project)
    });
    table(&[
        "Command or call",
        "ms at 25,000 cases",
        "ms at 250,000",
        "Growth",
    ]);
    for ((name, usual), (_, large)) in usual.into_iter().zip(large) {
        row(&name, &[usual, large, large / usual]);
    }
}

/// The flights, with a class in place of their last column, the delay in minutes.
fn punctuality(header: &str, rows: &[&str]) -> String {
    let mut file = format!("{},arrival\n", header.rsplit_once(',').unwrap().0);
    for row in rows {
        let (flight, delay) = row.rsplit_once(',').unwrap();
        let class = match delay.parse::<f64>() {
            Ok(..15.0) => "on time",
            Ok(..60.0) => "late",
            Ok(_) => "very late",
            Err(_) => "never",
        };
        writeln!(file, "{flight},{class}").unwrap();
    }
    file
}

struct Timer<'a> {
    project: &'a Project,
    times: Vec<(String, f64)>,
}

impl Timer<'_> {
    fn time<T>(&mut self, name: String, work: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), work());
        self.times.push((name, began.elapsed().as_secs_f64() * 1e3));
        result
    }

    fn command(&mut self, line: &str) {
        let mut command = (self.project).command(&line.split(' ').collect::<Vec<_>>());
        self.time(format!("`{line}`"), || {
            output(command.stdout(Stdio::null()))
        });
    }

    /// The median over HTTP, with a new connection each time.
    fn call(&mut self, server: &Server, method: &str, request: impl Fn(usize) -> Value) {
        let time = |number| {
            let (request, began) = (request(number), Instant::now());
            server.call(method, request);
            began.elapsed().as_secs_f64() * 1e3
        };
        let [median, _] = percentiles((0..REPEATS).map(time).collect());
        self.times.push((format!("`/v1/{method}`"), median));
    }
}

fn time_all(project: &Project) -> Vec<(String, f64)> {
    let times = Vec::new();
    let mut timer = Timer { project, times };
    for line in [
        "init history.csv --solution arrival",
        "check",
        "import history.csv",
        "solve new.csv",
        "evaluate new.csv",
        "export",
        "backup backup",
        "restore backup --replace",
    ] {
        timer.command(line);
    }
    let server = timer.time("`serve`, until it listens".into(), || {
        project.serve(&["--no-maintenance"])
    });
    let proposals = project.json(&["solve", "new.csv"]);
    let event = |number: usize| json!({"event": {"problem": proposals[number]["problem"]}});
    let by_ref = |number: usize| json!({"ref": proposals[number]["ref"]});
    let correction = |number: usize| {
        let (id, reference) = (number.to_string(), &proposals[number]["ref"]);
        let (verdict, solution) = ("VERDICT_CORRECT", json!({"arrival": "late"}));
        json!({"feedback": {"id": id, "evaluator": "desk", "ref": reference, "verdict": verdict, "solution": solution}})
    };
    let id = |number: usize| json!({"id": number.to_string()});

    timer.call(&server, "solve", event);
    timer.call(&server, "explain", by_ref);
    timer.call(&server, "get-proposal", by_ref);
    timer.call(&server, "submit-feedback", correction);
    timer.call(&server, "get-case", id);
    timer.call(
        &server,
        "curate-case",
        |n| json!({"id": n.to_string(), "act": "ACT_PIN"}),
    );
    timer.call(&server, "list-cases", |_| json!({"search": "nowhere"}));
    for method in [
        "describe",
        "list-proposals",
        "list-reviews",
        "list-incidents",
        "list-diagnoses",
        "list-imports",
        "list-models",
        "list-passes",
        "map-cases",
        "get-agreement",
        "get-reliance",
    ] {
        timer.call(&server, method, |_| json!({}));
    }
    for line in [
        "history",
        "retract --evaluator desk",
        "model learn",
        "maintain",
    ] {
        timer.command(line);
    }
    timer.times
}

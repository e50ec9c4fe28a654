//! A million cases of 32 numbers: memory, import, restart and durable feedback.

use std::time::{Duration, Instant};

use precedent_tests::*;

use crate::calls::teach;
use crate::plant::Plant;
use crate::{row, table, usage};

const CASES: usize = 1_000_000;
const REPORTS: usize = 50_000;
const SLED_BATCH: usize = 1_000;

#[tokio::main(flavor = "current_thread")]
pub async fn run() {
    let mut plant = Plant::new();
    let project = plant.project(CASES);
    table(&[
        "Step",
        "Seconds",
        "CPU seconds",
        "Resident MiB after",
        "Peak MiB",
    ]);
    let report = |name, server: &Server, began: Instant| {
        let (seconds, id) = (began.elapsed().as_secs_f64(), server.id());
        // The service gives back what it has freed every ten seconds.
        std::thread::sleep(Duration::from_secs(11));
        let memory = [usage::resident_mib(id), usage::peak_mib(id)];
        row(name, &[seconds, usage::cpu(id), memory[0], memory[1]]);
    };

    let (mut server, began) = (project.serve(&[]), Instant::now());
    project.ok(&["import", "history.csv"]);
    report("Import, with learning", &server, began);
    server.stop();
    let (began, server) = (Instant::now(), project.serve(&[]));
    report("Restart", &server, began);

    let (mut whole, mut by_ref) = (Vec::new(), Vec::new());
    for number in 0..REPORTS {
        let (problem, fault) = plant.problem();
        whole.push(lesson(&format!("w{number}"), problem, &fault));
        let (problem, fault) = plant.problem();
        let reference = server.solve(problem).await.r#ref;
        by_ref.push(correction(&format!("r{number}"), &reference, &fault));
    }
    let sled = sled_rate();
    table(&["Writes", "A second", "Share of sled's"]);
    row("sled, in batches of 1,000, without fsync", &[sled, 1.0]);
    for (name, reports) in [
        ("Feedback with its problem", whole),
        ("Feedback by `ref`", by_ref),
    ] {
        let began = Instant::now();
        teach(&server, reports).await;
        let rate = REPORTS as f64 / began.elapsed().as_secs_f64();
        row(name, &[rate, rate / sled]);
    }
}

/// Rows a second, for rows as large as a report's entry in the journal.
fn sled_rate() -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let (database, began) = (sled::open(folder.path()).unwrap(), Instant::now());
    for first in (0..REPORTS).step_by(SLED_BATCH) {
        let mut batch = sled::Batch::default();
        (first..first + SLED_BATCH).for_each(|key| batch.insert(&key.to_be_bytes(), vec![1; 350]));
        database.apply_batch(batch).unwrap();
        database.flush().unwrap();
    }
    REPORTS as f64 / began.elapsed().as_secs_f64()
}

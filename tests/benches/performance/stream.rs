//! Kafka to Kafka on the real broker: speed, and whether memory and disk level off.
//!
//! `cargo build --release && cargo bench --bench stream -- SET EVENTS [INIT OPTIONS]`, with
//! `KAFKA_BROKERS` and `DATA` set. The events are the set's test rows over and over, from 1,000
//! assets. Prints a JSON line at each tenth of the way.

use std::fs;
use std::path::Path;
use std::time::Instant;

use precedent_tests::*;
use serde_json::json;

fn main() {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let [set, count, options @ ..] = &args[..] else {
        return eprintln!("usage: cargo bench --bench stream -- SET EVENTS [INIT OPTIONS]");
    };
    let (kafka, count) = (Kafka::real(), count.parse::<usize>().unwrap());
    let mut project = Project::of_data(set, options);
    let rows = project.json(&["solve", &data(&format!("{set}/test.csv"))]);
    let rows: Vec<String> = rows
        .iter()
        .map(|proposal| proposal["problem"].to_string())
        .collect();
    let topic = kafka.connect(&mut project, 4);
    for first in (0..count).step_by(50_000) {
        let event = |n: usize| {
            (
                format!("asset-{}", n % 1000),
                Some(rows[n % rows.len()].clone().into()),
            )
        };
        kafka.produce(&topic, (first..count.min(first + 50_000)).map(event));
    }

    let server = project.serve(&["--no-maintenance"]);
    let done = || server.metric("stage_items_total{stage=\"confirm\"}");
    let (began, (cpu_before, _), done_before) = (Instant::now(), usage(&server), done());
    for tenth in 1..=10 {
        let done = until("a tenth", || {
            // Scraping is work too.
            std::thread::sleep(std::time::Duration::from_millis(200));
            Some(done()).filter(|&done| done >= (count * tenth / 10) as f64)
        });
        let (cpu, resident) = usage(&server);
        let figures = json!({
            "events": done,
            "per_second": ((done - done_before) / began.elapsed().as_secs_f64()).round(),
            "per_cpu_second": ((done - done_before) / (cpu - cpu_before)).round(),
            "resident_mib": resident >> 20,
            "store_mib": size(&project.store()) >> 20,
        });
        println!("{figures}");
    }
}

/// CPU seconds and resident bytes.
fn usage(server: &Server) -> (f64, u64) {
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.id())).unwrap();
    let field = |number: usize| {
        stat.split(' ')
            .nth(number - 1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    let seconds = (field(14) + field(15)) as f64 / rustix::param::clock_ticks_per_second() as f64;
    (seconds, field(24) * rustix::param::page_size() as u64)
}

/// Files come and go meanwhile, and those that have gone take no room.
fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

//! The release binary through its interfaces, as the tables of `docs/performance.md`.
//!
//! `tests/tools/performance.sh` runs this with all that it needs. Name parts to run only those.

mod calls;
mod commands;
mod latency;
mod markdown;
mod million;
mod plant;
mod relay;
mod stream;
mod usage;

use std::env;

use markdown::{row, table};

const PARTS: [(&str, fn()); 8] = [
    ("stream", stream::throughput),
    ("windows", stream::windows),
    ("replicas", stream::replicas),
    ("soak", stream::soak),
    ("calls", calls::latency),
    ("latency", latency::kafka_to_kafka),
    ("million", million::run),
    ("commands", commands::run),
];

fn main() {
    let wanted: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let names = PARTS.map(|(name, _)| name);
    let is_part = |name: &String| names.contains(&name.as_str());
    assert!(wanted.iter().all(is_part), "the parts are {names:?}");
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            part();
        }
    }
}

/// The median and the 99th percentile.
fn percentiles(mut times: Vec<f64>) -> [f64; 2] {
    times.sort_by(f64::total_cmp);
    [50, 99].map(|share| times[times.len() * share / 100])
}

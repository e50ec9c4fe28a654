//! The release binary through its interfaces, as the tables of `docs/performance.md`.
//!
//! `tests/tools/performance.sh` runs this with all that it needs. Name parts to run only those.

mod calls;
mod commands;
mod latency;
mod million;
mod plant;
mod relay;
mod stream;
mod usage;

use std::env;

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

/// Begins a Markdown table whose first column is text and whose others are figures.
fn table(headings: &[&str]) {
    println!("\n| {} |", headings.join(" | "));
    println!("|---{}|", "|--:".repeat(headings.len() - 1));
}

fn row(name: &str, figures: &[f64]) {
    let cells: Vec<String> = figures.iter().map(|&figure| rounded(figure)).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// To three significant digits, and blank for NaN.
fn rounded(figure: f64) -> String {
    match format!("{figure:.2e}").parse::<f64>() {
        Ok(figure) if figure.is_finite() => figure.to_string(),
        _ => String::new(),
    }
}

/// The median and the 99th percentile.
fn percentiles(mut times: Vec<f64>) -> [f64; 2] {
    times.sort_by(f64::total_cmp);
    [50, 99].map(|share| times[times.len() * share / 100])
}

//! Retrieval in harder conditions than the peers are timed in. Prints a JSON line for each row.

mod common;

use std::io;

use common::{K, Workload, rate, timed};
use precedent_index::{Column, Index, Metric, Norm};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};

const CHANGES: u64 = 1_000_000;

fn main() -> io::Result<()> {
    for workload in Workload::all()? {
        for (norm, metric) in common::NORMS {
            let report = |condition: &str, figures: Value| {
                let name = workload.name;
                let row = json!({"workload": name, "metric": metric, condition: figures});
                println!("{row}");
            };
            report("mixed", mixed(&workload, norm));
            report("churn", churn(&workload, norm));
        }
    }
    Ok(())
}

/// Caps on every column, gaps in one value in a hundred, and every fourth column a category.
fn mixed(workload: &Workload, norm: Norm) -> Value {
    let mut rng = Pcg64::seed_from_u64(0);
    let mut roughen = |values: &[f32]| -> Vec<f32> {
        let columns = (0..workload.width).cycle();
        let value = |(&value, column): (&f32, usize)| match column % 4 {
            _ if rng.random_bool(0.01) => f32::NAN,
            0 => 100.0 * (2.0 * value).round(),
            _ => value,
        };
        values.iter().zip(columns).map(value).collect()
    };
    let workload = Workload {
        cases: roughen(&workload.cases),
        queries: roughen(&workload.queries),
        ..*workload
    };
    let column = Column {
        cap: 4.0,
        case_gap: 2.0,
        query_gap: 2.0,
    };
    let index = workload.index(Metric::new(norm, vec![column; workload.width]));
    let some: Vec<&[f32]> = workload.queries.chunks(workload.width).take(10).collect();
    json!({
        "search": workload.rate(&index),
        "scan": rate(&some, |query| index.scan(0, query, K)),
    })
}

/// Inserts every case singly, then removes and restores random ones, finishing each merge as soon
/// as it is due. Rates include the merges.
fn churn(workload: &Workload, norm: Norm) -> Value {
    let (fresh, building) = timed(|| workload.index(workload.metric(norm)));
    let count = fresh.len() as u64;
    let mut index = Index::new(workload.metric(norm));
    let insert = |index: &mut Index, id| {
        index.insert(
            id,
            0,
            &workload.cases[id as usize * workload.width..][..workload.width],
        );
        index.settle();
    };
    let ((), inserting) = timed(|| (0..count).for_each(|id| insert(&mut index, id)));

    // The shards come and go in cycles, so queries are timed at ten points along the way.
    let mut rng = Pcg64::seed_from_u64(0);
    let mut slowdowns = Vec::new();
    for _ in 0..10 {
        for _ in 0..CHANGES / 20 {
            let id = rng.random_range(..count);
            index.remove(id);
            insert(&mut index, id);
        }
        slowdowns.push((100.0 * workload.rate(&fresh) / workload.rate(&index)).round() / 100.0);
    }
    slowdowns.sort_by(f64::total_cmp);
    json!({
        "built_a_second": (count as f64 / building).round(),
        "inserts_a_second": (count as f64 / inserting).round(),
        "median_slowdown": slowdowns[5],
        "worst_slowdown": slowdowns[9],
    })
}

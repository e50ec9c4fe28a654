//! Retrieval in harder conditions than the peers are usually timed in, as Markdown tables.

mod common;
#[path = "../../../tests/benches/performance/markdown.rs"]
mod markdown;

use std::io;

use common::{K, Workload, rate, timed};
use markdown::{row, table};
use precedent_index::{Column, Index, Metric, Norm};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const CHANGES: u64 = 1_000_000;
const NOISE_CASES: usize = 20_000;

fn main() -> io::Result<()> {
    table(&[
        "Workload",
        "Queries a second",
        "Faiss flat, singly",
        "Faiss flat, in one call",
    ]);
    for workload in [
        noise("noise_32", 32),
        noise("noise_64", 64),
        noise("noise_128", 128),
    ] {
        for (norm, name) in common::NORMS {
            let ours = workload.rate(&workload.index(workload.metric(norm)));
            let peers = ["faiss_singly", "faiss_flat"].map(|peer| workload.peer(name, peer));
            row(
                &format!("{}, {name}", workload.name),
                &[ours, peers[0], peers[1]],
            );
        }
    }

    table(&[
        "Workload",
        "Mixed, times the scan",
        "Inserts a second",
        "Times hnswlib",
        "Slowdown at the end",
        "Median on the way",
        "Worst on the way",
    ]);
    for workload in Workload::all()? {
        for (norm, name) in common::NORMS {
            let (inserts, slowdowns) = churn(&workload, norm);
            let times = inserts / workload.peer(name, "hnswlib_inserts");
            let figures = [[mixed(&workload, norm), inserts, times], slowdowns];
            row(
                &format!("{}, {name}", workload.name),
                figures.as_flattened(),
            );
        }
    }
    Ok(())
}

/// Independent columns, among which no box rules anything out.
fn noise(name: &'static str, width: usize) -> Workload {
    let mut rng = Pcg64::seed_from_u64(0);
    let mut rows = |count| (0..count * width).map(|_| rng.random()).collect();
    Workload {
        name,
        width,
        cases: rows(NOISE_CASES),
        queries: rows(2_000),
    }
}

/// Caps on every column, gaps in one value in a hundred, and every fourth column a category.
fn mixed(workload: &Workload, norm: Norm) -> f64 {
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
    workload.rate(&index) / rate(&some, |query| index.scan(0, query, K))
}

/// Inserts every case singly, then removes and restores random ones, finishing each merge as soon
/// as it is due. Gives the inserts a second, with their merges, and three slowdowns of queries.
fn churn(workload: &Workload, norm: Norm) -> (f64, [f64; 3]) {
    let fresh = workload.index(workload.metric(norm));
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
        slowdowns.push(workload.rate(&fresh) / workload.rate(&index));
    }
    let last = slowdowns[9];
    slowdowns.sort_by(f64::total_cmp);
    (
        count as f64 / inserting,
        [last, slowdowns[4].midpoint(slowdowns[5]), slowdowns[9]],
    )
}

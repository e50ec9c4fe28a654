//! Exact top 10, one query at a time on one core, beside kiddo. Prints a JSON line for each row.

mod common;

use std::error::Error;
use std::num::NonZero;

use common::{K, Workload, rate};
use kiddo::{Eytzinger, KdTree, Manhattan, SquaredEuclidean, VecOfArenas};
use precedent_index::{Index, Norm};
use serde_json::json;

/// kiddo is given no more queries than take it about this many coordinates to scan.
const KIDDO_BUDGET: usize = 4_000_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    for workload in Workload::all()? {
        for (norm, name) in common::NORMS {
            let index = workload.index(workload.metric(norm));
            let kiddo = match workload.width {
                9 => best_kiddo::<9>(&workload, &index),
                13 => best_kiddo::<13>(&workload, &index),
                32 => best_kiddo::<32>(&workload, &index),
                52 => best_kiddo::<52>(&workload, &index),
                width => Err(format!("kiddo is not compiled for {width} columns").into()),
            }?;
            let row = json!({
                "workload": workload.name,
                "metric": name,
                "precedent": workload.rate(&index),
                "kiddo": kiddo,
            });
            println!("{row}");
        }
    }
    Ok(())
}

fn best_kiddo<const W: usize>(workload: &Workload, index: &Index) -> Result<f64, Box<dyn Error>> {
    let small_leaves = kiddo::<W, 32>(workload, index)?;
    Ok(small_leaves.max(kiddo::<W, 128>(workload, index)?))
}

/// Checks that kiddo finds the distances that `index` does, then times it.
fn kiddo<const W: usize, const LEAF: usize>(
    workload: &Workload,
    index: &Index,
) -> Result<f64, Box<dyn Error>> {
    let tree: KdTree<f32, u32, Eytzinger, VecOfArenas<f32, u32, W, LEAF>, W, LEAF> =
        KdTree::new_from_slice(workload.cases.as_chunks().0)?;
    let k = const { NonZero::new(K).unwrap() };
    let search = |query: &[f32; W]| match index.metric().norm() {
        Norm::Euclidean => tree
            .query(query)
            .nearest_n::<SquaredEuclidean<f32>>(k)
            .execute(),
        Norm::Manhattan => tree.query(query).nearest_n::<Manhattan<f32>>(k).execute(),
    };

    let queries = workload.queries.as_chunks().0;
    let queries = &queries[..queries.len().min(KIDDO_BUDGET / workload.cases.len())];
    for query in queries {
        let (ours, theirs) = (index.search(0, query, K), search(query));
        let agree = ours.len() == theirs.len()
            && (ours.iter().zip(&theirs))
                .all(|(a, b)| (a.distance - b.distance).abs() <= 1e-5 * a.distance);
        if !agree {
            return Err(format!("{}: {ours:?} but kiddo has {theirs:?}", workload.name).into());
        }
    }
    Ok(rate(queries, search))
}

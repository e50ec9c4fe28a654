//! Exact top 10, one query at a time on one core, beside the peers, as a Markdown table.

mod common;
#[path = "../../../tests/benches/performance/markdown.rs"]
mod markdown;

use std::error::Error;
use std::num::NonZero;

use common::{K, Workload, rate};
use kiddo::{Eytzinger, KdTree, Manhattan, SquaredEuclidean, VecOfArenas};
use markdown::{row, table};
use precedent_index::{Index, Norm};

/// kiddo is given no more queries than take it about this many coordinates to scan.
const KIDDO_BUDGET: usize = 4_000_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    table(&[
        "Workload",
        "Index",
        "Faiss flat",
        "SciPy",
        "kiddo",
        "Times the best exact",
        "hnswlib",
        "Times hnswlib",
    ]);
    let mut ratios = Vec::new();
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
            let [faiss, scipy, hnswlib] =
                ["faiss_flat", "scipy_kdtree", "hnswlib"].map(|peer| workload.peer(name, peer));
            let ours = workload.rate(&index);
            let times = [ours / kiddo.max(faiss).max(scipy), ours / hnswlib];
            let name = format!(
                "{}, {} × {}, {name}",
                workload.name,
                index.len(),
                workload.width
            );
            row(
                &name,
                &[ours, faiss, scipy, kiddo, times[0], hnswlib, times[1]],
            );
            ratios.push(times);
        }
    }
    let mut means = [f64::NAN; 7];
    [means[4], means[6]] =
        [0, 1].map(|peer| geometric_mean(ratios.iter().map(|times| times[peer])));
    row("Geometric mean", &means);
    Ok(())
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = ratios.filter(|r| !r.is_nan()).map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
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

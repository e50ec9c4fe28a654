//! The index beside a plain scan, on numbers and categories with gaps and a must-match attribute.

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use precedent_core::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use crate::data;
use crate::table::Table;
use crate::table::Target::AtLeast;

const CASES: usize = 300_000;
const K: usize = 10;

pub fn flights(data: &Path, table: &mut Table) -> Result<()> {
    let file = data.join("other/nyc_flights.csv");
    let decoder = data::init(&file, Similarity::Learned, false)?;
    let (inferred, mut rows) = (decoder.schema(), data::read(&decoder, &file)?);
    rows.shuffle(&mut Pcg32::seed_from_u64(0));
    // Cancelled flights have no delay, so they are only ever queries, and have many gaps.
    let queries: Vec<Row> = rows.drain(..2_000).collect();
    rows.retain(|row| !row.solution.is_empty());
    rows.truncate(CASES);
    let mut attributes = inferred.attributes().to_vec();
    for attribute in &mut attributes {
        attribute.must_match = attribute.name == "origin".into();
    }

    for similarity in [
        Similarity::Weighted,
        Similarity::Euclidean,
        Similarity::Learned,
    ] {
        let mut schema = Schema::new(attributes.clone(), inferred.fields().to_vec())?;
        schema.reasoning.similarity = similarity;
        let snapshot = data::learned(&Arc::new(schema), rows.clone())?.snapshot();
        let (fast, found) = rate(&queries, |problem| snapshot.retrieve(problem, K));
        let (plain, expected) = rate(&queries[..50], |problem| snapshot.scan(problem, K));
        ensure!(found.starts_with(&expected), "{similarity} is not exact");
        let name = format!("flights, {similarity}");
        table.note(&name, "queries a second", &format!("{fast:.0}"));
        table.row(&name, "times the plain scan", fast / plain, AtLeast(10.0));
    }
    Ok(())
}

/// Queries a CPU second, and their results.
fn rate<T>(queries: &[Row], search: impl Fn(&Problem) -> T) -> (f64, Vec<T>) {
    let start = ThreadTime::now();
    let ask = |row: &Row| black_box(search(&row.event.problem));
    let results = queries.iter().map(ask).collect();
    (
        queries.len() as f64 / start.elapsed().as_secs_f64(),
        results,
    )
}

//! What a maintenance pass costs as the case base grows, and what it costs retrieval meanwhile.

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use cpu_time::ThreadTime;
use precedent_core::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::table::Table;
use crate::table::Target::*;
use crate::{data, pruning};

const WIDTH: usize = 8;
const CLASSES: usize = 4;
const QUERIES: usize = 20_000;

/// Four classes of eight numbers each, which touch at their edges.
pub fn million(_: &Path, table: &mut Table) -> Result<()> {
    let attributes = (0..WIDTH).map(|n| Attribute::new(&format!("x{n}"), Kind::Number));
    let class = Field::new("class", FieldKind::Category);
    let schema = Arc::new(Schema::new(attributes.collect(), vec![class])?);
    let mut random = Pcg32::seed_from_u64(0);
    let mut row = |number: usize| {
        let (mut problem, class) = (Problem::new(&schema), number % CLASSES);
        for (place, value) in problem.numbers_mut().iter_mut().enumerate() {
            *value = random.random_range(0.0..1.0) + 0.6 * f64::from(place % CLASSES == class);
        }
        let solution = Solution::default().with(schema.diagnosis(), &*class.to_string());
        Row::new(problem.into(), solution)
    };
    let queries: Vec<Row> = (0..QUERIES).map(&mut row).collect();

    let mut seconds = Vec::new();
    for count in [100_000, 1_000_000] {
        let mut base = data::learned(&schema, (0..count).map(&mut row).collect())?;
        let (snapshot, name) = (base.snapshot(), format!("{count} synthetic cases"));
        let idle = p99(&snapshot, &queries);
        let pass = std::thread::spawn(move || {
            let start = ThreadTime::now();
            pruning::prune(&mut base).map(|()| (start.elapsed().as_secs_f64(), base.snapshot()))
        });
        let mut busy = Vec::new();
        while !pass.is_finished() {
            busy.push(p99(&snapshot, &queries));
            std::thread::sleep(std::time::Duration::from_secs(2));
        }
        let (cost, pruned) = pass.join().expect("the pass does not panic")?;
        busy.sort_by(f64::total_cmp);
        let busy = busy[busy.len() / 2];
        let figures = format!(
            "{cost:.1} CPU s, {} kept; p99 of an answer {idle:.0} µs before, {busy:.0} µs during, {:.0} µs after",
            pruned.active_count(),
            p99(&pruned, &queries)
        );
        table.note(&name, "pass", &figures);
        table.row(
            &name,
            "p99 during the pass, over idle",
            busy / idle,
            AtMost(2.0),
        );
        seconds.push(cost);
    }
    table.row(
        "both",
        "cost of ten times the cases",
        seconds[1] / seconds[0],
        AtMost(15.0),
    );
    Ok(())
}

/// In microseconds of wall time.
fn p99(snapshot: &Snapshot, queries: &[Row]) -> f64 {
    let time = |row: &Row| {
        let start = Instant::now();
        black_box(snapshot.solve(&row.event.problem, Detail::NONE));
        start.elapsed()
    };
    let mut times: Vec<_> = queries.iter().map(time).collect();
    let rank = times.len() * 99 / 100;
    times.select_nth_unstable(rank).1.as_secs_f64() * 1e6
}

//! How fast each measure retrieves the ten nearest cases, beside a plain scan, as a Markdown table.
//!
//! Usage: `[CASES=100000] cargo bench -p precedent-core --bench measures [-- NAME...]`

mod workloads;

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use precedent_core::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use self::workloads::{STATES, Workload};

const K: usize = 10;
const QUERIES: usize = 200;
/// The measures are fitted to this many cases, and the rest are then added.
const FITTED: usize = 600;

fn main() -> Result<(), Box<dyn Error>> {
    let cases: usize = std::env::var("CASES").map_or(Ok(100_000), |count| count.parse())?;
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|a| a != "--bench")
        .collect();
    println!(
        "| Measure | Values | Queries a second | Plain scan | Times the scan |\n|---|---|--:|--:|--:|"
    );
    for workload in workloads::all()? {
        if !wanted.is_empty() && !wanted.iter().any(|name| workload.name.contains(name)) {
            continue;
        }
        let (snapshot, queries) = prepare(&workload, cases)?;
        let (fast, found) = time(&queries, 600, |query| snapshot.retrieve(query, K));
        let (plain, expected) = time(&queries, 300, |query| snapshot.scan(query, K));
        let Workload { name, values, .. } = workload;
        if found.iter().zip(&expected).any(|(a, b)| a != b) {
            return Err(format!("{name} differs from the scan").into());
        }
        println!(
            "| {name} | {values} | {fast:.0} | {plain:.1} | {:.1} |",
            fast / plain
        );
    }
    Ok(())
}

fn prepare(workload: &Workload, cases: usize) -> Result<(Snapshot, Vec<Problem>), Box<dyn Error>> {
    // Without a serial number, cases with equal values would be one.
    let mut serial = Attribute::new("serial", Kind::Number);
    serial.weight = 0.0;
    let attributes = [vec![serial], workload.attributes.clone()].concat();
    let mut schema = Schema::new(attributes, vec![Field::new("state", FieldKind::Category)])?;
    schema.reasoning.similarity = Similarity::Weighted;
    schema.reasoning.aggregate = workload.aggregate;
    let schema = Arc::new(schema);

    let rng = &mut Pcg32::seed_from_u64(0);
    let mut rows = (0..).map(|serial: u32| {
        let (state, mut problem) = (rng.random_range(0..STATES), Problem::new(&schema));
        problem.set(&schema.attributes()[0], f64::from(serial).into());
        for (attribute, place) in schema.attributes()[1..].iter().zip(0..) {
            let usual = &mut Pcg32::seed_from_u64(state + STATES * place);
            problem.set(attribute, workloads::draw(attribute, usual, rng));
        }
        let solution = Solution::default().with(schema.diagnosis(), &*state.to_string());
        Row::new(problem.into(), solution)
    });
    let mut base = CaseBase::new(schema.clone());
    import(&mut base, rows.by_ref().take(FITTED.min(cases)).collect())?;
    let model = Arc::new(learn::learn(&base.snapshot()).ok_or("no model was learned")?);
    let based_on = base.position();
    base.apply(Entry::Model { based_on, model })?;
    import(
        &mut base,
        rows.by_ref().take(cases.saturating_sub(FITTED)).collect(),
    )?;
    let queries = rows.take(QUERIES).map(|row| row.event.problem);
    Ok((base.snapshot(), queries.collect()))
}

fn import(base: &mut CaseBase, rows: Vec<Row>) -> Result<(), Refusal> {
    let import = Import {
        id: base.position(),
        source: "history".into(),
        by: "bench".into(),
        at: jiff::Timestamp::UNIX_EPOCH,
    };
    let mut entries = import.entries(base.schema(), rows).into_iter();
    entries.try_for_each(|entry| base.apply(entry).map(drop))
}

/// Queries a second over about so many milliseconds, and their results.
fn time<T>(queries: &[Problem], millis: u64, search: impl Fn(&Problem) -> T) -> (f64, Vec<T>) {
    let began = Instant::now();
    let in_time = |_: &&Problem| began.elapsed() < Duration::from_millis(millis);
    let results: Vec<T> = queries
        .iter()
        .cycle()
        .take_while(in_time)
        .map(search)
        .collect();
    (
        results.len() as f64 / began.elapsed().as_secs_f64(),
        results,
    )
}

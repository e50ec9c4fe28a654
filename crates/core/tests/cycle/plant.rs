//! Seeded data with known structure, for the tests of learning.

use jiff::Timestamp;
use precedent_core::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::fixture::*;

pub const FLOW: (&str, FieldKind) = ("flow", FieldKind::Number);

/// Pumps with `idle` more numbers that have nothing to do with the solution.
pub fn pumps(similarity: Similarity, idle: usize, field: (&str, FieldKind)) -> Pumps {
    let extra = (0..idle).map(|n| Attribute::new(&format!("idle_{n}"), Kind::Number));
    Pumps::new(schema(similarity, extra.collect(), &[field]))
}

/// Rows whose numbers are uniform between 0 and 1. `solve` may change them, and has its own noise.
pub fn rows<V: Into<Value>>(
    pumps: &Pumps,
    (seed, count): (u64, usize),
    mut solve: impl FnMut(&mut [f64], f64) -> V,
) -> Vec<Row> {
    let mut random = Pcg32::seed_from_u64(seed);
    let row = |_| {
        let mut problem = Problem::new(&pumps.schema);
        problem.numbers_mut().fill_with(|| random.random());
        let solution = solve(problem.numbers_mut(), random.random());
        Row::new(problem.into(), pumps.solution([solution]))
    };
    (0..count).map(row).collect()
}

/// Worn where it is both hot and shaking.
pub fn wear(numbers: &mut [f64], _: f64) -> &'static str {
    match numbers[0] > 0.4 && numbers[1] > 0.4 {
        true => "wear",
        false => "normal",
    }
}

/// Makes the rows one asset's readings, a second apart from `start` on.
pub fn run_of(asset: &str, start: i64, mut rows: Vec<Row>) -> Vec<Row> {
    for (second, row) in (start..).zip(&mut rows) {
        row.event.asset = Some(asset.into());
        row.event.time = Timestamp::from_second(second).ok();
    }
    rows
}

impl Pumps {
    pub fn with(self, change: impl FnOnce(&mut Schema)) -> Self {
        let mut schema = Schema::clone(&self.schema);
        change(&mut schema);
        Self::new(schema)
    }

    pub fn windowed(self, readings: usize) -> Self {
        let duration = None;
        self.with(|schema| schema.window = Some(WindowSpec { readings, duration }))
    }

    pub fn score(&mut self, rows: Vec<Row>) -> evaluate::Report {
        evaluate::holdout(&self.base.snapshot(), rows, || {})
    }

    pub fn accuracy(&mut self, rows: Vec<Row>) -> f64 {
        self.score(rows).classes.unwrap().accuracy.unwrap()
    }

    pub fn model(&mut self) -> String {
        self.base.snapshot().model().describe()
    }

    pub fn correct(&mut self, row: Row) {
        self.teach(Feedback {
            event: row.event,
            solution: row.solution,
            ..self.feedback(Verdict::Correct, [0.0; 2], &[])
        });
    }
}

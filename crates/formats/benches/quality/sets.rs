//! Learning from `train.csv` and answering `test.csv`.

use std::collections::BTreeMap;
use std::fs;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use precedent_core::evaluate::{Report, holdout};
use precedent_core::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::data;
use crate::table::Target::*;
use crate::table::{Table, mean};

pub const CLASS_SETS: [&str; 4] = ["steel_plates", "ai4i", "shuttle", "soybean"];
/// The mean macro F1 of the best peer on the re-splits of each class set.
const BEST_PEER: [f64; 4] = [0.8228, 0.8240, 0.9118, 0.9737];

struct Run {
    snapshot: Snapshot,
    test: Vec<Row>,
    report: Report,
    /// Of reading, importing, learning and indexing.
    cpu_seconds: f64,
}

impl Run {
    fn of(folder: &Path, similarity: Similarity) -> Result<Self> {
        let train = folder.join("train.csv");
        let decoder = data::init(&train, similarity, similarity == Similarity::Learned)?;
        let start = ProcessTime::now();
        let snapshot = data::learned(decoder.schema(), data::read(&decoder, &train)?)?.snapshot();
        let cpu_seconds = start.elapsed().as_secs_f64();
        let test = data::read(&decoder, &folder.join("test.csv"))?;
        Ok(Self {
            report: holdout(&snapshot, test.clone(), || {}),
            snapshot,
            test,
            cpu_seconds,
        })
    }

    fn macro_f1(&self) -> f64 {
        self.report
            .classes
            .as_ref()
            .map_or(f64::NAN, |classes| classes.macro_f1)
    }

    fn costs(mut self, set: &str, table: &Table) {
        let start = ProcessTime::now();
        data::follow(&self.snapshot, &mut self.test);
        for row in &self.test {
            black_box(self.snapshot.solve(&row.event.problem, Detail::brief(3, 3)));
        }
        let each = start.elapsed().as_secs_f64() * 1e6 / self.test.len() as f64;
        let costs = format!(
            "{:.1} s to import and learn, {each:.0} µs an answer",
            self.cpu_seconds
        );
        table.note(set, "CPU time", &costs);
        table.note(set, "chosen", &self.snapshot.model().describe());
    }
}

pub fn published(data: &Path, table: &mut Table) -> Result<()> {
    let run = Run::of(&data.join("tep"), Similarity::Learned)?;
    let classes = run.report.classes.as_ref().context("tep has classes")?;
    let normal = classes
        .classes
        .get(&"normal".into())
        .context("tep has normal rows")?;
    table.row("tep", "macro F1", run.macro_f1(), AtLeast(0.8));
    table.row(
        "tep",
        "precision of solved answers",
        run.report.precision,
        AtLeast(0.9),
    );
    table.row(
        "tep",
        "share of rows solved",
        run.report.coverage,
        AtLeast(0.55),
    );
    table.row(
        "tep",
        "normal rows solved as a fault",
        normal.wrongly_solved,
        Open,
    );
    table.row(
        "tep",
        "normal rows whose top candidate is a fault",
        normal.recall.map(|recall| 1.0 - recall),
        Open,
    );
    table.row("tep", "calibration error", classes.calibration_error, Open);
    run.costs("tep", table);

    let mut scores = Vec::new();
    for set in CLASS_SETS {
        let run = Run::of(&data.join(set), Similarity::Learned)?;
        let calibration = run
            .report
            .classes
            .as_ref()
            .and_then(|classes| classes.calibration_error);
        table.row(set, "macro F1", run.macro_f1(), Open);
        table.row(set, "calibration error", calibration, AtMost(0.06));
        scores.push(run.macro_f1());
        run.costs(set, table);
    }
    table.row("those four", "mean macro F1", mean(scores), AtLeast(0.885));

    for (set, most) in [("gas_turbine", 2.35), ("power_plant", 2.28)] {
        let run = Run::of(&data.join(set), Similarity::Learned)?;
        let numbers = run
            .report
            .numbers
            .as_ref()
            .context("the solution is a number")?;
        table.row(set, "mean absolute error", numbers.mae, AtMost(most));
        table.row(
            set,
            "truths inside the 90% interval",
            numbers.interval_coverage,
            Between(0.87, 0.93),
        );
        run.costs(set, table);
    }
    Ok(())
}

/// Five seeded 70/30 splits by class, left in `target/tmp/resplits` for the peers to be run on.
pub fn resplit(data: &Path, table: &mut Table) -> Result<()> {
    for (set, peer) in CLASS_SETS.into_iter().zip(BEST_PEER) {
        let train = fs::read_to_string(data.join(set).join("train.csv"))?;
        let test = fs::read_to_string(data.join(set).join("test.csv"))?;
        let mut classes = BTreeMap::<Option<&str>, Vec<&str>>::new();
        for line in train.lines().skip(1).chain(test.lines().skip(1)) {
            classes
                .entry(line.rsplit(',').next())
                .or_default()
                .push(line);
        }
        let mut scores = Vec::new();
        for seed in 0..5 {
            let mut random = Pcg32::seed_from_u64(seed);
            let (mut known, mut held) = (Vec::new(), Vec::new());
            for lines in classes.values_mut() {
                lines.shuffle(&mut random);
                let (most, rest) = lines.split_at((lines.len() * 7 + 5) / 10);
                known.extend_from_slice(most);
                held.extend_from_slice(rest);
            }
            let folder =
                Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("resplits/{set}-{seed}"));
            fs::create_dir_all(&folder)?;
            for (name, mut lines) in [("train.csv", known), ("test.csv", held)] {
                lines.shuffle(&mut random);
                lines.splice(..0, train.lines().take(1));
                fs::write(folder.join(name), lines.join("\n"))?;
            }
            scores.push(Run::of(&folder, Similarity::Learned)?.macro_f1());
        }
        table.row(
            set,
            "macro F1 over five re-splits",
            mean(scores),
            AtLeast(peer - 0.015),
        );
    }
    Ok(())
}

/// Against five nearest neighbours over standardised values.
pub fn euclidean(data: &Path, table: &mut Table) -> Result<()> {
    let sets = CLASS_SETS.into_iter().chain(["tep"]);
    for (set, peer) in sets.zip([0.780, 0.733, 0.888, 0.951, 0.39]) {
        let score = Run::of(&data.join(set), Similarity::Euclidean)?.macro_f1();
        table.row(
            set,
            "macro F1 with `euclidean` and no window",
            score,
            AtLeast(peer - 0.03),
        );
    }
    Ok(())
}

/// Ten overlapping classes of 32 numbers each.
pub fn million(_: &Path, table: &mut Table) -> Result<()> {
    let attributes = (0..32).map(|n| Attribute::new(&format!("x{n}"), Kind::Number));
    let schema = Schema::new(
        attributes.collect(),
        vec![Field::new("class", FieldKind::Category)],
    )?;
    let mut random = Pcg32::seed_from_u64(0);
    let mut row = |number: usize| {
        let (mut problem, class) = (Problem::new(&schema), number % 10);
        for (place, value) in problem.numbers_mut().iter_mut().enumerate() {
            *value = random.random_range(0.0..1.0) + if place % 10 == class { 0.5 } else { 0.0 };
        }
        Row::new(
            problem.into(),
            Solution::default().with(schema.diagnosis(), &*class.to_string()),
        )
    };
    for count in [100_000, 1_000_000] {
        let mut base = CaseBase::new(schema.clone().into());
        let snapshot = data::import(&mut base, (0..count).map(&mut row).collect())?;
        let start = ProcessTime::now();
        let model = learn::learn(&snapshot).context("no model was learned")?;
        let learning = start.elapsed().as_secs_f64();
        black_box(snapshot.prepare(model.into()));
        let indexing = start.elapsed().as_secs_f64() - learning;
        let costs = format!("{learning:.1} s to learn, {indexing:.1} s to index");
        table.note(&format!("{count} synthetic cases"), "CPU time", &costs);
    }
    Ok(())
}

//! The figures of `docs/maintenance.md`: what a pass removes, and what that costs.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use jiff::Timestamp;
use precedent_core::evaluate::{Report, holdout};
use precedent_core::maintain::Policy;
use precedent_core::*;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::data;
use crate::table::Target::*;
use crate::table::{Table, mean};

const SETS: [&str; 7] = [
    "shuttle",
    "tep",
    "steel_plates",
    "ai4i",
    "soybean",
    "power_plant",
    "gas_turbine",
];
/// A class with fewer test rows than this is one of shuttle's four rare ones.
const RARE_ROWS: usize = 100;

struct Set {
    base: CaseBase,
    test: Vec<Row>,
}

impl Set {
    /// `spoil` may change the training rows.
    fn load(folder: &Path, similarity: Similarity, spoil: impl FnOnce(&mut [Row])) -> Result<Self> {
        let train = folder.join("train.csv");
        let decoder = data::init(&train, similarity, similarity == Similarity::Learned)?;
        let mut rows = data::read(&decoder, &train)?;
        spoil(&mut rows);
        Ok(Self {
            base: data::learned(decoder.schema(), rows)?,
            test: data::read(&decoder, &folder.join("test.csv"))?,
        })
    }

    fn score(&mut self) -> Score {
        Score::of(&self.base.snapshot(), &self.test)
    }

    /// One pass as the service makes it. Returns its CPU time in seconds.
    fn maintain(&mut self) -> Result<f64> {
        let start = ProcessTime::now();
        prune(&mut self.base)?;
        if learn::is_tainted(&self.base.snapshot()) && self.relearn()? {
            prune(&mut self.base)?;
        }
        Ok(start.elapsed().as_secs_f64())
    }

    fn relearn(&mut self) -> Result<bool> {
        let snapshot = self.base.snapshot();
        let Some(model) = learn::learn(&snapshot) else {
            return Ok(false);
        };
        data::go_live(&mut self.base, Arc::new(model))?;
        Ok(true)
    }

    fn kept(&mut self) -> f64 {
        let snapshot = self.base.snapshot();
        100.0 * snapshot.active_count() as f64 / snapshot.cases().len() as f64
    }
}

pub fn prune(base: &mut CaseBase) -> Result<()> {
    let plan = maintain::plan(&base.snapshot(), Policy::at(Timestamp::UNIX_EPOCH), &|| {});
    base.apply(plan.entry())?;
    base.snapshot();
    Ok(())
}

struct Score(Report);

impl Score {
    fn of(snapshot: &Snapshot, test: &[Row]) -> Self {
        Self(holdout(snapshot, test.to_vec(), || {}))
    }

    /// In points, as are the other shares.
    fn accuracy(&self) -> f64 {
        let accuracy = self.0.classes.as_ref().and_then(|classes| classes.accuracy);
        100.0 * accuracy.unwrap_or(f64::NAN)
    }

    /// Macro F1, or else the mean absolute error.
    fn headline(&self) -> f64 {
        let error = self.0.numbers.as_ref().and_then(|numbers| numbers.mae);
        let f1 = self.0.classes.as_ref().map(|classes| classes.macro_f1);
        f1.or(error).unwrap_or(f64::NAN)
    }

    /// Points of macro F1 lost, or the percentage that the error grew by.
    fn loss(&self, whole: &Self) -> f64 {
        match self.0.classes {
            Some(_) => 100.0 * (whole.headline() - self.headline()),
            None => 100.0 * (self.headline() / whole.headline() - 1.0),
        }
    }

    fn share(&self, status: Status) -> f64 {
        100.0 * self.0.statuses[<&str>::from(status)] as f64 / self.0.rows as f64
    }

    fn calibration(&self) -> Option<f64> {
        self.0.classes.as_ref()?.calibration_error
    }

    fn rare_rows_right(&self) -> f64 {
        let classes = self.0.classes.iter().flat_map(|all| all.classes.values());
        let rare = classes.filter(|class| class.rows < RARE_ROWS);
        rare.map(|class| (class.rows as f64 * class.recall.unwrap_or(0.0)).round())
            .sum()
    }
}

pub fn sets(data: &Path, table: &mut Table) -> Result<()> {
    let mut losses = Vec::new();
    for name in SETS {
        let mut set = Set::load(&data.join(name), Similarity::Learned, |_| {})?;
        let (all, whole) = (set.base.snapshot(), set.score());
        let seconds = set.maintain()?;
        let (after, pruned) = (set.base.snapshot(), set.score());
        let (most_kept, most_lost) = match name {
            "shuttle" => (AtMost(2.0), Open),
            "tep" => (AtMost(10.0), AtMost(0.5)),
            _ if whole.0.classes.is_some() => (Open, AtMost(1.0)),
            _ => (Open, AtMost(2.0)),
        };
        table.row(name, "% of cases kept", set.kept(), most_kept);
        table.row(
            name,
            "points of macro F1 lost, or % more error",
            pruned.loss(&whole),
            most_lost,
        );
        if whole.0.classes.is_some() {
            let most = if name == "shuttle" { 0.1 } else { 1.0 };
            table.row(
                name,
                "points of accuracy lost",
                whole.accuracy() - pruned.accuracy(),
                AtMost(most),
            );
        }
        if name == "shuttle" {
            let least = whole.rare_rows_right() - 1.0;
            table.row(
                name,
                "rare rows right",
                pruned.rare_rows_right(),
                AtLeast(least),
            );
        }

        let random = Score::of(&sample(&all, after.active_count())?, &set.test);
        let condensed = condense(
            &all,
            whole.0.numbers.as_ref().and_then(|numbers| numbers.mae),
        )?;
        let hart = Score::of(&condensed, &set.test);
        let scores = format!(
            "{:.3} with all {}, {:.3} with our {}, {:.3} with as many at random, {:.3} with condensed NN's {}",
            whole.headline(),
            all.active_count(),
            pruned.headline(),
            after.active_count(),
            random.headline(),
            hart.headline(),
            condensed.active_count(),
        );
        table.note(name, "macro F1 or error", &scores);
        let [was, is] = [&whole, &pruned].map(|score| {
            let (solved, unknown) = (score.share(Status::Solved), score.share(Status::Unknown));
            let calibration =
                (score.calibration()).map(|gap| format!(", calibration error {gap:.3}"));
            format!(
                "{solved:.1}% solved, {unknown:.1}% unknown{}",
                calibration.unwrap_or_default()
            )
        });
        table.note(name, "answers", &format!("{was}; then {is}"));
        let cost = format!(
            "{seconds:.1} CPU s, {} quarantined",
            after.quarantined_count()
        );
        table.note(name, "pass", &cost);
        losses.push([pruned, random, hart].map(|score| score.loss(&whole)));
    }
    let [ours, random, hart] = [0, 1, 2].map(|way| mean(losses.iter().map(|loss| loss[way])));
    table.row("all", "mean loss of a random sample", random, Open);
    table.row("all", "mean loss of condensed NN", hart, Open);
    table.row("all", "our mean loss", ours, AtMost(random.min(hart)));
    Ok(())
}

fn shuffled_rows(all: &Snapshot) -> Vec<Row> {
    let row = |case: &Arc<Case>| Row::new(case.problem.clone().into(), case.solution.clone());
    let mut rows: Vec<Row> = all.cases().map(row).collect();
    rows.shuffle(&mut Pcg32::seed_from_u64(0));
    rows
}

/// No cases, but the model that all of them taught.
fn emptied(all: &Snapshot) -> Result<CaseBase> {
    let mut base = CaseBase::new(all.schema().clone());
    data::go_live(&mut base, all.model().clone())?;
    Ok(base)
}

fn sample(all: &Snapshot, size: usize) -> Result<Snapshot> {
    let mut rows = shuffled_rows(all);
    rows.truncate(size);
    data::import(&mut emptied(all)?, rows)
}

/// Hart's rule: a case is kept if those kept so far answer it wrongly, until none is added.
fn condense(all: &Snapshot, tolerance: Option<f64>) -> Result<Snapshot> {
    let (mut base, mut open) = (emptied(all)?, shuffled_rows(all));
    let mut diagnosis = all.schema().diagnosis().clone();
    diagnosis.tolerance = tolerance.unwrap_or(0.0);
    let mut kept = base.snapshot();
    loop {
        let before = kept.active_count();
        for row in std::mem::take(&mut open) {
            let answer = kept.solve(&row.event.problem, Detail::NONE);
            if (answer.top()).is_some_and(|top| top.solution.agrees_on(&row.solution, &diagnosis)) {
                open.push(row);
            } else {
                base.settle();
                kept = data::import(&mut base, vec![row])?;
            }
        }
        if kept.active_count() == before {
            return Ok(kept);
        }
    }
}

pub fn euclidean(data: &Path, table: &mut Table) -> Result<()> {
    for name in &SETS[..5] {
        let mut set = Set::load(&data.join(name), Similarity::Euclidean, |_| {})?;
        let whole = set.score();
        set.maintain()?;
        let most = if *name == "shuttle" {
            AtMost(50.0)
        } else {
            Open
        };
        table.row(name, "% of cases kept under `euclidean`", set.kept(), most);
        let lost = whole.accuracy() - set.score().accuracy();
        table.row(
            name,
            "points of accuracy lost under `euclidean`",
            lost,
            AtMost(1.0),
        );
    }
    Ok(())
}

/// A tenth of the training rows get another class, drawn evenly.
pub fn noise(data: &Path, table: &mut Table) -> Result<()> {
    for name in ["steel_plates", "shuttle"] {
        let mut flipped = Vec::new();
        let flip = |rows: &mut [Row]| {
            let mut random = Pcg32::seed_from_u64(0);
            let mut seen = HashSet::new();
            let mut classes: Vec<_> = rows.iter().map(|row| row.solution.clone()).collect();
            classes.retain(|class| seen.insert(class.clone()));
            for row in rows {
                let flips = random.random_bool(0.1);
                let others: Vec<_> = classes
                    .iter()
                    .filter(|class| **class != row.solution)
                    .collect();
                if let Some(&other) = others.choose(&mut random).filter(|_| flips) {
                    row.solution = other.clone();
                }
                flipped.push(flips);
            }
        };
        let mut set = Set::load(&data.join(name), Similarity::Learned, flip)?;
        let noisy = set.score();
        set.maintain()?;
        let snapshot = set.base.snapshot();
        // No row repeats in these sets, so cases are numbered as the rows are.
        ensure!(snapshot.cases().len() == flipped.len(), "rows were merged");
        let caught = (snapshot.cases().zip(&flipped))
            .filter(|(case, flipped)| **flipped && matches!(case.state, State::Quarantined(_)));
        let caught = 100.0 * caught.count() as f64;
        let recall = caught / flipped.iter().filter(|flipped| **flipped).count() as f64;
        table.row(
            name,
            "% of flipped cases quarantined",
            recall,
            AtLeast(70.0),
        );
        let precision = caught / snapshot.quarantined_count() as f64;
        table.row(
            name,
            "% of quarantined cases flipped",
            precision,
            AtLeast(50.0),
        );
        table.row(
            name,
            "% accuracy after quarantine",
            set.score().accuracy(),
            AtLeast(noisy.accuracy()),
        );
    }
    Ok(())
}

pub fn passes(data: &Path, table: &mut Table) -> Result<()> {
    for name in ["shuttle", "ai4i", "steel_plates"] {
        let mut set = Set::load(&data.join(name), Similarity::Learned, |_| {})?;
        set.maintain()?;
        let first = set.score();
        for _ in 1..10 {
            // With no new cases, learning may find nothing better. The covers are redrawn anyway.
            if !set.relearn()? {
                let live = set.base.snapshot().model().clone();
                data::go_live(&mut set.base, live)?;
            }
            set.maintain()?;
        }
        let lost = first.accuracy() - set.score().accuracy();
        table.row(
            name,
            "points of accuracy lost by nine more passes",
            lost,
            AtMost(0.5),
        );
    }
    Ok(())
}

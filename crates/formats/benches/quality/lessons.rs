//! Learning from a few reports.

use std::path::Path;

use anyhow::{Context, Result};
use precedent_core::evaluate::{self, Online};
use precedent_core::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use crate::data;
use crate::sets::CLASS_SETS;
use crate::table::Target::*;
use crate::table::{Table, mean};

/// Corrects test rows to a wrong answer, then asks about them with every number 0.1% greater.
pub fn corrections(data: &Path, table: &mut Table) -> Result<()> {
    for set in CLASS_SETS.into_iter().chain(["power_plant"]) {
        let train = data.join(set).join("train.csv");
        let decoder = data::init(&train, Similarity::Learned, true)?;
        let (schema, cases) = (decoder.schema(), data::read(&decoder, &train)?);
        let solutions: Vec<Solution> = cases.iter().map(|row| row.solution.clone()).collect();
        let mut base = data::learned(schema, cases)?;
        let mut outcomes = Vec::new();
        for mut row in data::read(&decoder, &data.join(set).join("test.csv"))?
            .into_iter()
            .take(200)
        {
            let other = solutions.iter().find(|other| **other != row.solution);
            row.solution = other.context("a second solution")?.clone();
            data::correction(&mut base, &row)?;
            for attribute in schema
                .attributes()
                .iter()
                .filter(|a| a.kind == Kind::Number)
            {
                row.event.problem.numbers_mut()[attribute.slot()] *= 1.001;
            }
            let answer = base.snapshot().solve(&row.event.problem, Detail::NONE);
            outcomes.push(f64::from(
                answer
                    .solution()
                    .is_some_and(|top| top.solution == row.solution),
            ));
        }
        table.row(
            set,
            "corrections that hold a hair away",
            mean(outcomes),
            AtLeast(0.99),
        );
    }
    Ok(())
}

/// Learns without one fault, then retains rows of it drawn at random, with no relearning.
pub fn unseen_faults(data: &Path, table: &mut Table) -> Result<()> {
    let folder = data.join("tep");
    let decoder = data::init(&folder.join("train.csv"), Similarity::Learned, true)?;
    let schema = decoder.schema();
    let train = data::read(&decoder, &folder.join("train.csv"))?;
    let test = data::read(&decoder, &folder.join("test.csv"))?;
    let mut random = Pcg32::seed_from_u64(0);
    let mut figures = Vec::new();
    for number in [1, 2, 4, 5, 6, 7, 11, 14, 17, 20] {
        let fault = Solution::default().with(schema.diagnosis(), &*format!("fault_{number:02}"));
        let (mut reports, known): (Vec<Row>, _) =
            train.iter().cloned().partition(|row| row.solution == fault);
        let mut base = data::learned(schema, known)?;
        let snapshot = base.snapshot();
        let mut rows = test.clone();
        data::follow(&snapshot, &mut rows);
        data::follow(&snapshot, &mut reports);

        let (new, old): (Vec<Row>, Vec<Row>) =
            rows.into_iter().partition(|row| row.solution == fault);
        let answers = |snapshot: &Snapshot, rows: &[Row]| -> Vec<Answer> {
            rows.iter()
                .map(|row| snapshot.solve(&row.event.problem, Detail::NONE))
                .collect()
        };
        let share = |answers: &[Answer], test: &dyn Fn(&Answer) -> bool| {
            mean(answers.iter().map(|a| f64::from(test(a))))
        };
        let unseen = answers(&snapshot, &new);
        let mut figure = vec![
            auroc(&unseen, &answers(&snapshot, &old)),
            share(&unseen, &|answer| answer.status == Status::Unknown),
            share(&unseen, &|answer| answer.status == Status::Solved),
        ];
        reports.shuffle(&mut random);
        let names_it = |answer: &Answer| answer.top().is_some_and(|top| top.solution == fault);
        for reports in [&reports[..1], &reports[1..5]] {
            reports
                .iter()
                .try_for_each(|row| data::correction(&mut base, row))?;
            figure.push(share(&answers(&base.snapshot(), &new), &names_it));
        }
        figure.push(share(&answers(&base.snapshot(), &old), &names_it));
        eprintln!("fault {number}: {figure:.3?}");
        figures.push(figure);
    }
    let measures = [
        ("AUROC of novelty", AtLeast(0.85)),
        ("its rows called unknown", Open),
        ("its rows solved as a known fault", Open),
        ("recall after one report", Open),
        ("recall after five reports", AtLeast(0.65)),
        ("other rows then taken for it", Open),
    ];
    for (place, (measure, target)) in measures.into_iter().enumerate() {
        table.row(
            "tep, one fault left out",
            measure,
            mean(figures.iter().map(|figure| figure[place])),
            target,
        );
    }
    Ok(())
}

/// The chance that an answer in `new` is more novel than one in `old`.
fn auroc(new: &[Answer], old: &[Answer]) -> f64 {
    let novelty = |answer: &Answer| answer.novelty.unwrap_or(f32::INFINITY);
    let mut old: Vec<f32> = old.iter().map(novelty).collect();
    old.sort_by(f32::total_cmp);
    let rank =
        |new: f32| old.partition_point(|&old| old < new) + old.partition_point(|&old| old <= new);
    mean(
        new.iter()
            .map(|answer| rank(novelty(answer)) as f64 / (2 * old.len()) as f64),
    )
}

pub fn online(data: &Path, table: &mut Table) -> Result<()> {
    let file = data.join("other/gas_turbine_hourly.csv");
    let decoder = data::init(&file, Similarity::Learned, true)?;
    let plan = Online {
        feedback_every: 10,
        feedback_delay: 24,
        skip: 1_000,
    };
    let base = CaseBase::new(decoder.schema().clone());
    let report = evaluate::online(base, data::read(&decoder, &file)?, plan, || {});
    let numbers = report.numbers.context("the solution is a number")?;
    let set = "gas_turbine_hourly, online";
    table.row(set, "mean absolute error", numbers.mae, AtMost(3.6));
    table.row(
        set,
        "truths inside the 90% interval",
        numbers.interval_coverage,
        Open,
    );
    Ok(())
}

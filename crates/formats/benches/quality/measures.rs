//! Time warping and text beside plain baselines, by cross-validation.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use precedent_core::measure::{Measure, Warping, Weighting};
use precedent_core::*;
use precedent_formats::{Decoder, Input, Want, read_rows};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use super::data;
use super::table::{Table, mean};

const FOLDS: usize = 5;
const SHUFFLES: u64 = 3;

pub fn warping(folder: &Path, table: &mut Table) -> Result<()> {
    let file = std::fs::read(folder.join("other/robot_lp5.csv"))?;
    let channels = ["fx", "fy", "fz", "tx", "ty", "tz"];
    let steps =
        |name| (1..=15).map(move |step| Attribute::new(&format!("{name}_{step}"), Kind::Number));
    let numbers = Vec::from_iter(channels.into_iter().flat_map(steps));
    let series = |measure: Option<Measure>| {
        Vec::from(channels.map(|name| {
            let mut series = Attribute::new(name, Kind::Series);
            (series.length, series.measure) = (Some(15), measure.clone());
            series
        }))
    };
    let rigid = Measure::Warping(Warping { band: 0.0 });
    let variants = [
        (
            "90 numbers, euclidean",
            numbers.clone(),
            Similarity::Euclidean,
        ),
        ("90 numbers, learned", numbers, Similarity::Learned),
        (
            "6 series without warping, euclidean",
            series(Some(rigid)),
            Similarity::Euclidean,
        ),
        (
            "6 series, dtw, euclidean",
            series(None),
            Similarity::Euclidean,
        ),
        ("6 series, dtw, learned", series(None), Similarity::Learned),
    ];
    compare(table, ("robot_lp5", "class"), &file, &variants)
}

/// The tag to find is the first of its kind that the authors gave. Rows with none are left out.
pub fn text(folder: &Path, table: &mut Table) -> Result<()> {
    for tag in ["state_types", "object_types"] {
        let columns = vec![
            Attribute::new("text", Kind::Text),
            Attribute::new(tag, Kind::Sequence),
        ];
        let schema = Arc::new(Schema::new(
            columns,
            vec![Field::new("tag", FieldKind::Category)],
        )?);
        let decoder = Decoder::new(schema.clone(), &Input::default());
        let orders = std::fs::File::open(folder.join("other/maintie_gold.csv"))?;
        let mut file = Vec::new();
        for order in read_rows(&decoder, orders, None, Want::Problems)? {
            let problem = order?.1.event.problem;
            if let [Some(Value::Label(text)), Some(Value::Labels(tags))] =
                [0, 1].map(|at| problem.get(&schema.attributes()[at]))
            {
                let words = Vec::from_iter(text.as_str().split_whitespace());
                let row = serde_json::json!({ "text": text, "words": words, tag: tags.first() });
                serde_json::to_writer(&mut file, &row)?;
                file.push(b'\n');
            }
        }
        let only = |name, kind, measure| {
            let mut attribute = Attribute::new(name, kind);
            attribute.measure = measure;
            vec![attribute]
        };
        let tf_idf = Some(Measure::Text(Weighting::TfIdf));
        let variants = [
            (
                "the text as a category",
                only("text", Kind::Category, None),
                Similarity::Euclidean,
            ),
            (
                "its words as a set, jaccard",
                only("words", Kind::Set, None),
                Similarity::Euclidean,
            ),
            (
                "tf_idf, euclidean",
                only("text", Kind::Text, tf_idf),
                Similarity::Euclidean,
            ),
            (
                "bm25, euclidean",
                only("text", Kind::Text, None),
                Similarity::Euclidean,
            ),
            (
                "bm25, learned",
                only("text", Kind::Text, None),
                Similarity::Learned,
            ),
        ];
        compare(table, (&format!("maintie, {tag}"), tag), &file, &variants)?;
    }
    Ok(())
}

fn compare(
    table: &Table,
    (set, diagnosis): (&str, &str),
    file: &[u8],
    variants: &[(&str, Vec<Attribute>, Similarity)],
) -> Result<()> {
    let percent = |reports: &[evaluate::Report], share: fn(&evaluate::Report) -> Option<f64>| {
        format!("{:.1}%", 100.0 * mean(reports.iter().filter_map(share)))
    };
    for (place, (name, attributes, similarity)) in variants.iter().enumerate() {
        let mut schema = Schema::new(
            attributes.clone(),
            vec![Field::new(diagnosis, FieldKind::Category)],
        )?;
        schema.reasoning.similarity = *similarity;
        let decoder = Decoder::new(Arc::new(schema), &Input::default());
        let rows = read_rows(&decoder, file, None, Want::Cases)?.map(|row| Ok(row?.1));
        let reports = cross_validate(decoder.schema(), rows.collect::<Result<_>>()?)?;
        if place == 0 {
            let accuracy = percent(&reports, |report| {
                report.classes.as_ref()?.baseline_accuracy
            });
            table.note(set, "the commonest answer", &format!("{accuracy} right"));
        }
        let accuracy = percent(&reports, |report| report.classes.as_ref()?.accuracy);
        let solved = percent(&reports, |report| report.coverage);
        let precision = percent(&reports, |report| report.precision);
        table.note(
            set,
            name,
            &format!("{accuracy} right; {solved} solved, {precision} of them right"),
        );
    }
    Ok(())
}

fn cross_validate(schema: &Arc<Schema>, mut rows: Vec<Row>) -> Result<Vec<evaluate::Report>> {
    let mut reports = Vec::new();
    for shuffle in 0..SHUFFLES {
        rows.shuffle(&mut Pcg32::seed_from_u64(shuffle));
        for fold in 0..FOLDS {
            let mut history = rows.clone();
            let held = history
                .drain(rows.len() * fold / FOLDS..rows.len() * (fold + 1) / FOLDS)
                .collect();
            let snapshot = data::learned(schema, history)?.snapshot();
            reports.push(evaluate::holdout(&snapshot, held, || {}));
        }
    }
    Ok(reports)
}

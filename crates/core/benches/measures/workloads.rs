//! Synthetic cases: each is one of a plant's usual states, with noise.

use std::iter::repeat_with;
use std::sync::Arc;

use precedent_core::measure::*;
use precedent_core::{Attribute, Kind, Label, Value};
use rand::RngExt;
use rand_pcg::Pcg32;

pub const STATES: u64 = 200;
const CODES: usize = 512;
const WORDS: usize = 5_000;

pub struct Workload {
    pub name: &'static str,
    pub values: &'static str,
    pub attributes: Vec<Attribute>,
    pub aggregate: Aggregate,
}

fn alike(count: usize, stem: &str, kind: Kind, measure: Option<Measure>) -> Vec<Attribute> {
    let attribute = |n| {
        let mut attribute = Attribute::new(&format!("{stem}_{n}"), kind.clone());
        attribute.measure.clone_from(&measure);
        attribute
    };
    (0..count).map(attribute).collect()
}

pub fn all() -> Result<Vec<Workload>, TaxonomyError> {
    let branch = |parent: usize| Branch {
        name: code(parent),
        children: (8 * parent + 1..=8 * parent + 8).map(code).collect(),
        similarity: Some(0.2 * f64::from((7 * parent + 1).ilog(8))),
    };
    let taxonomy = Arc::new(Taxonomy::new(&Vec::from_iter((0..CODES / 8).map(branch)))?);
    let kin = |kinship| Measure::Taxonomy(taxonomy.clone(), kinship);
    let pairs = Vec::from_iter((1..CODES).map(|n| (code(n), code(n / 2), 0.5)));

    let workload = |name, values, attributes| Workload {
        name,
        values,
        attributes,
        aggregate: Aggregate::Mean,
    };
    let one = |name, values, kind, measure| {
        workload(name, values, alike(1, "value", kind, Some(measure)))
    };
    let readings = |name, measure| {
        workload(
            name,
            "8 numbers",
            alike(8, "reading", Kind::Number, measure),
        )
    };
    let along = |name, axis| {
        readings(
            name,
            Some(Measure::Number(Slopes::even(axis, Curve::default()))),
        )
    };
    let curve = |name, curve| {
        readings(
            name,
            Some(Measure::Number(Slopes::even(Axis::Plain, curve))),
        )
    };
    let pooled = |name, aggregate| Workload {
        aggregate,
        ..readings(name, None)
    };
    let codes = |name, measure| {
        workload(
            name,
            "4 of 512 codes",
            alike(4, "code", Kind::Category, Some(measure)),
        )
    };
    let serial = |name, measure| {
        workload(
            name,
            "14 characters",
            alike(1, "serial", Kind::Category, Some(measure)),
        )
    };
    let spelt = |method| Measure::Spelling {
        method,
        case_sensitive: false,
    };
    let (text, alarms) = ("10 of 5,000 words", "Up to 8 of 512 codes");
    let mapping = Measure::Mapping {
        items: Box::new(kin(Kinship::WuPalmer)),
        exclusive: true,
    };
    let mixed = [
        alike(8, "reading", Kind::Number, None),
        alike(1, "alarms", Kind::Set, None),
        alike(1, "note", Kind::Text, None),
        alike(1, "torque", Kind::Series, None),
    ];
    Ok(vec![
        readings("No measure", None),
        curve(
            "linear",
            Curve::Linear {
                min: 0.0,
                max: Some(30.0),
            },
        ),
        curve("threshold", Curve::Threshold { within: 3.0 }),
        curve("exponential", Curve::Exponential { alpha: 0.1 }),
        curve(
            "sigmoid",
            Curve::Sigmoid {
                midpoint: 10.0,
                width: 3.0,
            },
        ),
        curve(
            "polynomial",
            Curve::Polynomial {
                degree: 2.0,
                max: None,
            },
        ),
        curve(
            "piecewise",
            Curve::Piecewise(vec![[5.0, 0.9], [10.0, 0.3], [50.0, 0.0]]),
        ),
        along("quantile", Axis::Quantile),
        along("cyclic", Axis::Cyclic { period: 100.0 }),
        pooled("Aggregate euclidean", Aggregate::Euclidean),
        pooled("Aggregate minimum", Aggregate::Minimum),
        pooled("Aggregate maximum", Aggregate::Maximum),
        codes("table", Measure::Table(Table::new(&pairs, true, 0.0))),
        codes("wu_palmer", kin(Kinship::WuPalmer)),
        codes("paths", kin(Kinship::Paths { up: 1.0, down: 1.0 })),
        codes("node_values", kin(Kinship::Values)),
        serial("levenshtein", spelt(Spelling::Levenshtein)),
        serial(
            "jaro_winkler",
            spelt(Spelling::JaroWinkler { prefix_weight: 0.1 }),
        ),
        serial(
            "ngram",
            Measure::Ngrams {
                n: 3,
                case_sensitive: false,
            },
        ),
        one("bm25", text, Kind::Text, Measure::Text(Weighting::BM25)),
        one("tf_idf", text, Kind::Text, Measure::Text(Weighting::TfIdf)),
        one(
            "jaccard",
            alarms,
            Kind::Set,
            Measure::Overlap(Tversky::JACCARD),
        ),
        one(
            "tversky",
            alarms,
            Kind::Set,
            Measure::Overlap(Tversky {
                alpha: 1.0,
                beta: 0.2,
            }),
        ),
        one("mapping by wu_palmer", alarms, Kind::Set, mapping),
        one(
            "smith_waterman",
            "12 of 512 codes",
            Kind::Sequence,
            Measure::usual(&Kind::Sequence),
        ),
        one(
            "dtw",
            "64 steps",
            Kind::Series,
            Measure::usual(&Kind::Series),
        ),
        one("cosine", "128 numbers", Kind::Vector, Measure::Cosine),
        workload(
            "Mixed",
            "8 numbers, a set, a text and a series",
            mixed.concat(),
        ),
    ])
}

fn code(number: usize) -> Label {
    Label::new(&format!("c{number}"))
}

/// `usual` gives the same numbers for every case of one state, and `noise` those of this case.
pub fn draw(attribute: &Attribute, usual: &mut Pcg32, noise: &mut Pcg32) -> Value {
    // One item in four is stray, and low numbers are commonest, as by Zipf's law.
    let mut pick = |among: usize| {
        let [own, stray] =
            [&mut *usual, &mut *noise].map(|rng| (among as f64).powf(rng.random()) as usize);
        if noise.random_bool(0.25) { stray } else { own }
    };
    match attribute.kind {
        Kind::Set => Value::set(repeat_with(|| code(pick(CODES))).take(8).collect()),
        Kind::Sequence => Value::Labels(repeat_with(|| code(pick(CODES))).take(12).collect()),
        Kind::Text => {
            let words = repeat_with(|| format!("w{} ", pick(WORDS)));
            words.take(10).collect::<String>().as_str().into()
        }
        Kind::Category if attribute.name.as_str().starts_with("serial") => {
            let characters = repeat_with(|| char::from_digit(pick(36) as u32, 36));
            characters
                .flatten()
                .take(14)
                .collect::<String>()
                .as_str()
                .into()
        }
        Kind::Category => Value::Label(code(pick(CODES))),
        Kind::Series => {
            let walk = (0..).scan(0.0, |at, _: usize| {
                *at += usual.random_range(-1.0..1.0);
                Some(*at)
            });
            let late = walk.skip(noise.random_range(0..4)).take(64);
            Value::Numbers(late.map(|at| at + noise.random_range(-0.3..0.3)).collect())
        }
        Kind::Vector => {
            let coordinate = || usual.random_range(-1.0..1.0) + noise.random_range(-0.5..0.5);
            Value::Numbers(repeat_with(coordinate).take(128).collect())
        }
        _ => (usual.random_range(0.0..100.0) + noise.random_range(-5.0..5.0)).into(),
    }
}

//! Every measure, and random values for each kind. Values come from few parts, so that many tie.

use precedent_core::measure::*;
use precedent_core::{Kind, Label, Value};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;

use super::{labels, parts};

const WORDS: &str = "ball roller shaft valve seal frame bearing part vlave Öl x";

pub const AGGREGATES: [Aggregate; 4] = [
    Aggregate::Mean,
    Aggregate::Euclidean,
    Aggregate::Minimum,
    Aggregate::Maximum,
];

pub fn measures() -> Vec<(Kind, Measure)> {
    let curves = [
        Curve::default(),
        Curve::Linear {
            min: 1.0,
            max: Some(4.0),
        },
        Curve::Threshold { within: 1.0 },
        Curve::Exponential { alpha: 0.7 },
        Curve::Sigmoid {
            midpoint: 2.0,
            width: 0.5,
        },
        Curve::Polynomial {
            degree: 2.5,
            max: None,
        },
        Curve::Piecewise(vec![[1.0, 0.2], [2.0, 0.6], [5.0, 0.0]]),
    ];
    let sloped = |axis| Slopes {
        axis,
        below: curves[2].clone(),
        above: Curve::default(),
    };
    let slopes = [Axis::Plain, Axis::Quantile, Axis::Cyclic { period: 5.0 }].map(sloped);
    let even = curves.clone().map(|curve| Slopes::even(Axis::Plain, curve));
    let round = Slopes::even(Axis::Cyclic { period: 7.0 }, Curve::default());
    let numbers = even
        .into_iter()
        .chain(slopes)
        .chain([round])
        .map(Measure::Number);

    let spelt = |method| Measure::Spelling {
        method,
        case_sensitive: false,
    };
    let pairs =
        [("ball", "roller", 0.9), ("seal", "ball", 0.4)].map(|(a, b, s)| (a.into(), b.into(), s));
    let categories = [
        Measure::Equality,
        Measure::Table(Table::new(&pairs, false, 0.1)),
        Measure::Taxonomy(parts(), Kinship::WuPalmer),
        Measure::Taxonomy(parts(), Kinship::Paths { up: 1.0, down: 0.3 }),
        Measure::Taxonomy(parts(), Kinship::Values),
        spelt(Spelling::Levenshtein),
        spelt(Spelling::JaroWinkler {
            prefix_weight: 0.25,
        }),
        Measure::Ngrams {
            n: 2,
            case_sensitive: true,
        },
    ];
    let mut all = vec![
        (Kind::Text, Measure::Text(Weighting::BM25)),
        (Kind::Text, Measure::Text(Weighting::TfIdf)),
        (
            Kind::Text,
            Measure::Ngrams {
                n: 4,
                case_sensitive: false,
            },
        ),
        (Kind::Set, Measure::Overlap(Tversky::JACCARD)),
        (
            Kind::Set,
            Measure::Overlap(Tversky {
                alpha: 0.8,
                beta: 0.0,
            }),
        ),
        (Kind::Vector, Measure::Cosine),
        (
            Kind::Ordered(labels(WORDS)),
            Measure::Number(Slopes::default()),
        ),
    ];
    all.extend([0.0, 0.2, 1.0].map(|band| (Kind::Series, Measure::Warping(Warping { band }))));
    for (items, flag) in [0, 2].into_iter().flat_map(|at| [(at, true), (at, false)]) {
        let items = Box::new(categories[items].clone());
        let scoring = Alignment {
            deletion: 0.5,
            insertion: 0.25,
            anchored: flag,
        };
        all.push((
            Kind::Set,
            Measure::Mapping {
                items: items.clone(),
                exclusive: flag,
            },
        ));
        all.push((Kind::Sequence, Measure::Alignment { items, scoring }));
    }
    all.extend(numbers.map(|measure| (Kind::Number, measure)));
    all.extend(categories.map(|measure| (Kind::Category, measure)));
    all
}

fn number(rng: &mut Pcg32) -> f64 {
    match rng.random_range(0..40) {
        0 => *[f64::MAX, f64::MIN, 5e-324, -0.0].choose(rng).unwrap(),
        1..10 => rng.random_range(-4.0..4.0),
        _ => rng.random_range(-3..=3).into(),
    }
}

pub fn words(rng: &mut Pcg32, most: usize) -> Vec<Label> {
    let (all, count) = (labels(WORDS), rng.random_range(0..=most));
    (0..count)
        .map(|_| all.choose(rng).unwrap().clone())
        .collect()
}

pub fn value(kind: &Kind, rng: &mut Pcg32) -> Value {
    let mut numbers = |lengths: &[usize]| {
        let length = *lengths.choose(rng).unwrap();
        Value::Numbers((0..length).map(|_| number(rng)).collect())
    };
    match kind {
        Kind::Series => numbers(&[1, 2, 7, 8, 8, 8]),
        Kind::Vector => numbers(&[1, 3, 3, 3, 41, 41]),
        Kind::Number => number(rng).into(),
        Kind::Boolean => rng.random_bool(0.5).into(),
        Kind::Category | Kind::Ordered(_) => {
            Value::Label(labels(WORDS).choose(rng).unwrap().clone())
        }
        Kind::Set => Value::set(words(rng, 5)),
        Kind::Sequence => Value::Labels(words(rng, 6).into()),
        Kind::Text => {
            let words = words(rng, 6);
            let text = words
                .iter()
                .fold("- ".to_owned(), |text, word| format!("{text} {word}"));
            text.as_str().into()
        }
    }
}

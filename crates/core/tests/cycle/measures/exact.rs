//! Retrieval through the index and the bounds, against a plain scan.

use precedent_core::measure::Aggregate;
use precedent_core::*;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::catalogue::{AGGREGATES, measures, value};
use super::{measured, row, schema_of};
use crate::fixture::{EVERY_SIMILARITY, Pumps, seeded};

fn values(schema: &Schema, rng: &mut Pcg32) -> Vec<Value> {
    let draw = |attribute: &Attribute| match rng.random_bool(0.1) {
        true => "".into(),
        false => value(&attribute.kind, rng),
    };
    schema.attributes().iter().map(draw).collect()
}

/// Two imports, so that the index has a tree and a tail. Returns how many results tied.
fn compare_with_a_scan(schema: Schema, rng: &mut Pcg32) -> usize {
    let mut pumps = Pumps::new(schema);
    for count in [130, 10] {
        let mut draw = |_| {
            let values = values(&pumps.schema, rng);
            let fault = if values[0].to_string().contains(['l', '1']) {
                "wear"
            } else {
                "leak"
            };
            row(&pumps, values, fault)
        };
        let rows = (0..count).map(&mut draw).collect();
        pumps.import(rows);
    }
    let (snapshot, mut ties) = (pumps.base.snapshot(), 0);
    for k in [1, 1, 3, 3, 10, 10, 40, 500] {
        let problem = pumps.problem(values(&pumps.schema, rng));
        let found = snapshot.retrieve(&problem, k);
        assert_eq!(found, snapshot.scan(&problem, k), "{:?}", pumps.schema);
        ties += found
            .windows(2)
            .filter(|pair| pair[0].distance == pair[1].distance)
            .count();

        let answer = snapshot.solve(&problem, Detail::FULL);
        if let Some(first) = answer
            .cases
            .first()
            .filter(|first| first.similarity > 0.0 && !answer.reasons.is_empty())
        {
            let sum: f32 = answer
                .reasons
                .iter()
                .map(|reason| reason.contribution)
                .sum();
            assert!(
                (sum - first.similarity).abs() < 2e-3,
                "{answer:?} {:?}",
                pumps.schema
            );
        }
    }
    ties
}

#[test]
fn each_measure_alone_retrieves_what_a_scan_does() {
    let rng = &mut Pcg32::seed_from_u64(0);
    for (kind, measure) in measures() {
        let schema = schema_of(Similarity::Weighted, vec![measured("only", kind, measure)]);
        assert!(compare_with_a_scan(schema, rng) > 0);
    }
}

/// Enough cases, and spread widely enough, for the index to rule most out by its guides.
#[test]
fn each_measure_of_numbers_retrieves_what_a_scan_does_among_thousands() {
    let rng = &mut Pcg32::seed_from_u64(0);
    for (kind, measure) in measures()
        .into_iter()
        .filter(|(kind, _)| *kind == Kind::Number)
    {
        for (similarity, aggregate) in [
            (Similarity::Weighted, Aggregate::Mean),
            (Similarity::Euclidean, Aggregate::Mean),
            (Similarity::Weighted, Aggregate::Minimum),
            (Similarity::Euclidean, Aggregate::Euclidean),
        ] {
            let mut attributes =
                ["x", "y", "z", "plain"].map(|name| measured(name, kind.clone(), measure.clone()));
            (attributes[3].measure, attributes[3].weight) = (None, 0.05);
            attributes[0].weight = 2.0;
            let mut schema = schema_of(similarity, attributes.into());
            schema.reasoning.objects.push(Object {
                members: 0..3,
                aggregate,
            });
            let mut pumps = Pumps::new(schema);
            let mut draw = || {
                [(); 4].map(|()| match rng.random_range(-1..200) {
                    -1 => Value::from(""),
                    tenths => (1e6 + f64::from(tenths) / 10.0).into(),
                })
            };
            pumps.import((0..30).map(|_| row(&pumps, draw(), "wear")).collect());
            pumps.add((0..3_000).map(|_| row(&pumps, draw(), "wear")).collect());
            let snapshot = pumps.base.snapshot();
            for k in [1, 5, 20].repeat(8) {
                let problem = pumps.problem(draw());
                assert_eq!(
                    snapshot.retrieve(&problem, k),
                    snapshot.scan(&problem, k),
                    "{measure:?}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn any_mix_of_measures_retrieves_what_a_scan_does_and_its_reasons_add_up(seed: u64) {
        let (rng, all) = (&mut Pcg32::seed_from_u64(seed), measures());
        let attribute = |place| {
            let ((kind, measure), name) = (all.choose(rng).unwrap().clone(), format!("a{place}"));
            let mut attribute = match rng.random_range(0..6) {
                0 => Attribute::new(&name, Kind::Number),
                1 => Attribute::new(&name, Kind::Category),
                _ => measured(&name, kind, measure),
            };
            attribute.weight = *[0.01, 1.0, 1.0, 3.0].choose(rng).unwrap();
            attribute
        };
        let mut attributes: Vec<_> = (0..4).map(attribute).collect();
        let mut class = Attribute::new("class", Kind::Boolean);
        class.must_match = rng.random();
        attributes.push(class);
        let mut schema = schema_of(*EVERY_SIMILARITY.choose(rng).unwrap(), attributes);
        for members in [1..4, 1..3] {
            let aggregate = *[&AGGREGATES[..], &[Aggregate::Mean; 4]].concat().choose(rng).unwrap();
            schema.reasoning.objects.push(Object { members, aggregate });
        }
        if schema.reasoning.similarity == Similarity::Weighted {
            schema.reasoning.aggregate = *AGGREGATES.choose(rng).unwrap();
        }
        compare_with_a_scan(schema, rng);
    }
}

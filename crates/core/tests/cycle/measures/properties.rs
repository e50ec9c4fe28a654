use precedent_core::measure::*;
use precedent_core::{Kind, Label, Value};
use proptest::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::catalogue::{AGGREGATES, measures, value, words};
use super::parts;
use crate::fixture::seeded;

/// Tries every way to give the query's items different ones of the case's, or none.
fn best_by_trial(query: &[Label], case: &[Label], alike: &impl Fn(&Label, &Label) -> f64) -> f64 {
    let [first, rest @ ..] = query else {
        return 0.0;
    };
    let taking = |at: usize| {
        alike(first, &case[at])
            + best_by_trial(rest, &[&case[..at], &case[at + 1..]].concat(), alike)
    };
    (0..case.len())
        .map(taking)
        .fold(best_by_trial(rest, case, alike), f64::max)
}

/// The whole table of dynamic time warping.
fn warp_plainly(a: &[f64], b: &[f64], radius: usize) -> f64 {
    let mut costs = vec![vec![f64::INFINITY; b.len() + 1]; a.len() + 1];
    costs[0][0] = 0.0;
    for i in 0..a.len() {
        for j in (0..b.len()).filter(|j| j.abs_diff(i) <= radius) {
            costs[i + 1][j + 1] =
                (a[i] - b[j]).abs() + costs[i][j].min(costs[i][j + 1]).min(costs[i + 1][j]);
        }
    }
    costs[a.len()][b.len()]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_measure_keeps_its_range_its_identity_and_its_bound(seed: u64) {
        let rng = &mut Pcg32::seed_from_u64(seed);
        for (kind, measure) in measures().iter().filter(|(kind, _)| !matches!(kind, Kind::Ordered(_))) {
            prop_assert!(measure.suits(kind));
            let values: Vec<Value> = (0..6).map(|_| value(kind, rng)).collect();
            let comparer = Comparer::fit(measure, None, &values[..seed as usize % 7]);
            for (query, case) in values.iter().flat_map(|query| values.iter().map(move |case| (query, case))) {
                let similarity = comparer.similarity(query, case);
                prop_assert!((0.0..=1.0).contains(&similarity), "{measure:?} {query} {case}: {similarity}");
                prop_assert!(query != case || similarity == 1.0, "{measure:?} {query}: {similarity}");
                prop_assert!(comparer.admits(query, case, similarity), "{measure:?} {query} {case}");
            }
        }
    }

    #[test]
    fn every_aggregate_keeps_its_range_and_never_falls_when_a_member_rises(
        mut members in prop::collection::vec((1e-3..1e3, 0.0..=1.0), 1..8),
    ) {
        let before = AGGREGATES.map(|aggregate| aggregate.of(&members).unwrap());
        members[0].1 = members[0].1.sqrt();
        let whole: Vec<_> = members.iter().map(|&(weight, _)| (weight, 1.0)).collect();
        for (aggregate, before) in AGGREGATES.into_iter().zip(before) {
            prop_assert!(before >= 0.0);
            prop_assert!((before - 1e-12..=1.0).contains(&aggregate.of(&members).unwrap()));
            prop_assert_eq!(aggregate.of(&whole), Some(1.0));
        }
    }

    #[test]
    fn a_mapping_is_the_best_of_all(seed: u64) {
        let rng = &mut Pcg32::seed_from_u64(seed);
        let items = Measure::Taxonomy(parts(), Kinship::Paths { up: 1.0, down: 0.3 });
        let of_items = Comparer::fit(&items, None, &[]);
        let alike = |a: &Label, b: &Label| of_items.similarity(&Value::Label(a.clone()), &Value::Label(b.clone()));
        let sets = [(); 2].map(|()| Value::set([words(rng, 4), vec!["seal".into()]].concat()));
        let [Value::Labels(query), Value::Labels(case)] = &sets else { unreachable!() };
        let mapping = Measure::Mapping { items: Box::new(items), exclusive: true };
        let found = Comparer::fit(&mapping, None, &[]).similarity(&sets[0], &sets[1]);
        prop_assert!((found - best_by_trial(query, case, &alike) / query.len() as f64).abs() < 1e-12);
    }

    #[test]
    fn warping_within_a_band_is_the_whole_table_cut_to_it(
        a in prop::collection::vec(-5.0..5.0, 1..20),
        b in prop::collection::vec(-5.0..5.0, 1..20),
        band in 0.0..=1.0,
    ) {
        let radius = (f64::round(band * a.len().max(b.len()) as f64) as usize).max(a.len().abs_diff(b.len()));
        let expected = 1.0 / (1.0 + warp_plainly(&a, &b, radius) / 3.0);
        let comparer = Comparer::fit(&Measure::Warping(Warping { band }), Some(3.0), &[]);
        prop_assert_eq!(comparer.similarity(&Value::Numbers(a.into()), &Value::Numbers(b.into())), expected);
    }
}

/// A bound that admitted everything would pass the test above.
#[test]
fn bounds_rule_out_most_cases_that_are_far_from_being_a_result() {
    let rng = &mut Pcg32::seed_from_u64(1);
    for (kind, measure) in measures().iter().filter(|(kind, _)| kind.is_rich()) {
        let values: Vec<Value> = (0..300).map(|_| value(kind, rng)).collect();
        let comparer = Comparer::fit(measure, None, &values);
        let far = values
            .windows(2)
            .filter(|pair| comparer.similarity(&pair[0], &pair[1]) < 0.6);
        let admitted = far
            .clone()
            .filter(|pair| comparer.admits(&pair[0], &pair[1], 0.9));
        assert!(4 * admitted.count() < far.count(), "{measure:?}");
    }
}

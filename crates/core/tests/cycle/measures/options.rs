//! Weights and filters for one query, diverse citations, and the reading to take next.

use precedent_core::measure::{Kinship, Measure};
use precedent_core::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::{measured, parts, row, schema_of, set};
use crate::fixture::{EVERY_SIMILARITY, FAULT, Pumps, schema};

fn filter(name: &str) -> Filter {
    Filter {
        name: name.into(),
        any_of: Vec::new(),
        none_of: Vec::new(),
        min: None,
        max: None,
    }
}

fn weights(weights: &[(&str, f64)]) -> Focus {
    Focus {
        weights: weights
            .iter()
            .map(|&(name, weight)| (name.into(), weight))
            .collect(),
        ..Focus::default()
    }
}

#[test]
fn filters_narrow_the_cases_that_are_retrieved() {
    let attributes = vec![
        Attribute::new("flow", Kind::Number),
        measured(
            "part",
            Kind::Category,
            Measure::Taxonomy(parts(), Kinship::WuPalmer),
        ),
        Attribute::new("alarms", Kind::Set),
    ];
    let mut pumps = Pumps::new(schema_of(Similarity::Weighted, attributes));
    pumps.import(vec![
        row(&pumps, [1.0.into(), "ball".into(), set("a b")], "wear"),
        row(&pumps, [2.0.into(), "seal".into(), set("b")], "leak"),
        row(&pumps, ["".into(), "shaft".into(), set("")], "wear"),
    ]);
    let (snapshot, problem) = (pumps.base.snapshot(), pumps.problem([1.0]));
    let found = |filters: &[Filter]| {
        let focus = Focus {
            filters: filters.to_vec(),
            ..Focus::default()
        };
        let answer = snapshot
            .focused(&problem, &focus)?
            .solve(&problem, Detail::FULL);
        let mut ids: Vec<u64> = answer.cases.iter().map(|cited| cited.case.id.0).collect();
        ids.sort();
        Ok(ids)
    };
    let any_of = |name, value: &str| Filter {
        any_of: vec![value.into()],
        ..filter(name)
    };
    let at_least = |name| Filter {
        min: Some(1.5),
        ..filter(name)
    };
    assert_eq!(found(&[at_least("flow")]), Ok(vec![1]));
    assert_eq!(found(&[any_of("part", "rotating")]), Ok(vec![0, 2]));
    assert_eq!(
        found(&[any_of("alarms", "B"), any_of("fault", "wear")]),
        Ok(vec![0])
    );
    assert_eq!(
        found(&[Filter {
            none_of: vec![1.0.into()],
            ..filter("flow")
        }]),
        Ok(vec![1, 2])
    );
    assert_eq!(found(&[any_of("fault", "fire")]), Ok(vec![]));
    assert_eq!(
        found(&[at_least("part")]),
        Err(FocusError::NoNumber("part".into()))
    );
    assert_eq!(
        found(&[filter("colour")]),
        Err(FocusError::NothingToFilter("colour".into()))
    );
}

#[test]
fn a_filter_also_keeps_out_a_correction() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(pumps.cluster([0.0, 0.0], 3, &["wear"]));
    pumps.report(Verdict::Correct, [0.5, 0.5], &["leak"]);
    let problem = pumps.problem([0.5, 0.5]);
    let filters = vec![Filter {
        none_of: vec!["leak".into()],
        ..filter("fault")
    }];
    let snapshot = pumps.base.snapshot();
    let focused = snapshot.focused(
        &problem,
        &Focus {
            filters,
            ..Focus::default()
        },
    );
    let answer = focused.unwrap().solve(&problem, Detail::FULL);
    assert_eq!(pumps.text(&answer.top().unwrap().solution), "wear");
}

#[test]
fn weights_for_one_query_retrieve_what_the_same_weights_in_the_schema_do() {
    let base = |similarity, weight| {
        let mut alarms = Attribute::new("alarms", Kind::Set);
        alarms.weight = weight;
        let mut pumps = Pumps::new(schema(similarity, vec![alarms], &[FAULT]));
        let rng = &mut Pcg32::seed_from_u64(0);
        let mut draw = |_| {
            let [x, y]: [f64; 2] = rng.random();
            let alarms = Value::set(super::catalogue::words(rng, 4));
            row(
                &pumps,
                [x.into(), y.into(), alarms],
                if x > y { "wear" } else { "leak" },
            )
        };
        let rows = (0..600).map(&mut draw).collect();
        pumps.import(rows);
        let problem = pumps.problem([0.3.into(), 0.6.into(), set("ball seal")]);
        (pumps.base.snapshot(), problem)
    };
    for (live, declared) in EVERY_SIMILARITY.into_iter().zip([
        Similarity::Euclidean,
        Similarity::Weighted,
        Similarity::Euclidean,
    ]) {
        let ((snapshot, problem), (reference, _)) = (base(live, 0.0), base(declared, 4.0));
        let focused = snapshot
            .focused(&problem, &weights(&[("alarms", 4.0)]))
            .unwrap();
        assert_eq!(focused.retrieve(&problem, 20), reference.scan(&problem, 20));
        assert_ne!(
            snapshot.retrieve(&problem, 20),
            reference.scan(&problem, 20)
        );
        assert_eq!(focused.solve(&problem, Detail::FULL).reasons.len(), 3);

        let refusal = |given| snapshot.focused(&problem, &weights(given)).err();
        assert_eq!(
            refusal(&[("fault", 1.0)]),
            Some(FocusError::NoAttribute("fault".into()))
        );
        assert_eq!(
            refusal(&[("alarms", f64::NAN)]),
            Some(FocusError::Weight("alarms".into()))
        );
        assert_eq!(
            refusal(&[("temperature", 0.0), ("vibration", 0.0)]),
            Some(FocusError::NothingCompared)
        );
    }
}

#[test]
fn diverse_citations_pass_over_near_copies_and_leave_the_answer_alone() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let near = [
        [1.0, 0.0],
        [1.01, 0.0],
        [1.02, 0.0],
        [-1.2, 0.0],
        [0.0, 1.3],
    ];
    let far = [[4.0, 4.0], [-4.0, -4.0], [4.0, -4.0], [-4.0, 4.0]];
    pumps.import(
        near.iter()
            .chain(&far)
            .map(|&at| pumps.row(at, &["wear"]))
            .collect(),
    );
    let (snapshot, problem) = (pumps.base.snapshot(), pumps.problem([0.0, 0.0]));
    let [usual, diverse] = [false, true].map(|diverse| {
        snapshot.solve(
            &problem,
            Detail {
                diverse,
                ..Detail::brief(3, 3)
            },
        )
    });
    let cited = |answer: &Answer| Vec::from_iter(answer.cases.iter().map(|cited| cited.case.id.0));
    assert_eq!(
        (cited(&usual), cited(&diverse)),
        (vec![0, 1, 2], vec![0, 3, 4])
    );
    assert_eq!(
        (usual.candidates, usual.reasons),
        (diverse.candidates, diverse.reasons)
    );
}

#[test]
fn an_undecided_answer_names_the_reading_that_would_settle_it() {
    let extra = [
        ("noise", Kind::Number),
        ("oil", Kind::Category),
        ("shift", Kind::Category),
    ];
    let extra = extra.map(|(name, kind)| Attribute::new(name, kind));
    let mut pumps = Pumps::new(schema(Similarity::Euclidean, extra.into(), &[FAULT]));
    let rng = &mut Pcg32::seed_from_u64(0);
    // When cool, the vibration tells the faults apart; when hot, the oil does.
    let mut draw = |n: u32| {
        let (hot, first) = (n % 2 == 1, n % 4 < 2);
        let temperature = 100.0 * f64::from(hot) + f64::from(n) / 100.0;
        let vibration = rng.random::<f64>() + if hot { 0.0 } else { 2.0 * f64::from(first) };
        let oil = if hot && first { "dark" } else { "clear" };
        let shift = if rng.random() { "day" } else { "night" };
        let values = [
            temperature.into(),
            vibration.into(),
            rng.random::<f64>().into(),
            oil.into(),
            shift.into(),
        ];
        row(&pumps, values, &format!("{hot} {first}"))
    };
    let rows = (0..400).map(&mut draw).collect();
    pumps.import(rows);
    let mut ask = |temperature: f64, vibration: Value, oil: &str| {
        let answer = pumps.solve([
            temperature.into(),
            vibration,
            "".into(),
            oil.into(),
            "day".into(),
        ]);
        (answer.status == Status::Solved, answer.ask)
    };
    assert_eq!(
        ask(2.005, "".into(), "clear"),
        (false, Some("vibration".into()))
    );
    assert_eq!(ask(102.0, 0.5.into(), ""), (false, Some("oil".into())));
    assert_eq!(ask(102.0, 0.5.into(), "dark"), (true, None));
}

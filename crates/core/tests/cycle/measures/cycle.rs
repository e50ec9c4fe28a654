//! Rich attributes in learning, judging and maintenance.

use precedent_core::measure::{Aggregate, Axis, Curve, Measure, Slopes};
use precedent_core::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::{measured, numbers, row, schema_of, set};
use crate::fixture::{EVERY_SIMILARITY, Pumps};

const FILLER: [&str; 8] = [
    "pump", "check", "unit", "north", "again", "today", "urgent", "line",
];

fn note(symptom: &str, rng: &mut Pcg32) -> Value {
    let [a, b] = [(); 2].map(|()| FILLER.choose(rng).unwrap());
    format!("{a} {symptom} {b}").as_str().into()
}

/// The temperature tells half of the fault, and the note the other half.
fn work_orders(pumps: &Pumps, count: usize, seed: u64) -> Vec<Row> {
    let rng = &mut Pcg32::seed_from_u64(seed);
    let order = |_| {
        let (symptom, hot) = (
            *["dripping", "grinding"].choose(rng).unwrap(),
            rng.random_bool(0.5),
        );
        let temperature = 50.0 + 30.0 * f64::from(hot) + rng.random_range(0.0..10.0);
        let values = [
            temperature.into(),
            note(symptom, rng),
            rng.random::<f64>().into(),
        ];
        row(pumps, values, &format!("{symptom} {hot}"))
    };
    (0..count).map(order).collect()
}

fn workshop(similarity: Similarity, cases: usize) -> Pumps {
    let kinds = [
        ("temperature", Kind::Number),
        ("note", Kind::Text),
        ("idle", Kind::Number),
    ];
    let mut pumps = Pumps::new(schema_of(
        similarity,
        kinds.map(|(name, kind)| Attribute::new(name, kind)).into(),
    ));
    pumps.import(work_orders(&pumps, cases, 0));
    pumps
}

#[test]
fn text_and_readings_answer_together_and_an_idle_attribute_is_flagged() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = workshop(similarity, 400);
        let report = evaluate::holdout(&pumps.base.snapshot(), work_orders(&pumps, 200, 1), || {});
        let classes = report.classes.as_ref().unwrap();
        assert!(
            classes.accuracy > Some(0.9) && report.precision > Some(0.9),
            "{similarity}: {report}"
        );
        assert!(
            classes.calibration_error < Some(0.1) && report.coverage > Some(0.7),
            "{similarity}: {report}"
        );
        let idle = report.attributes.iter().filter(|worth| worth.adds_nothing);
        assert_eq!(
            Vec::from_iter(idle.map(|worth| worth.attribute.as_str())),
            ["idle"]
        );
        assert!(
            report
                .to_string()
                .contains("Adding nothing beside the rest: idle")
        );
    }
}

#[test]
fn learning_finds_the_alarm_that_matters_among_many_that_do_not() {
    let accuracy = |similarity| {
        let mut pumps = Pumps::new(schema_of(
            similarity,
            vec![Attribute::new("alarms", Kind::Set)],
        ));
        let rng = &mut Pcg32::seed_from_u64(0);
        let mut draw = |_| {
            let active: Vec<bool> = (0..40).map(|_| rng.random_bool(0.5)).collect();
            let alarms = (0..40)
                .filter(|&n| active[n])
                .map(|n| Label::new(&format!("A{n}")));
            row(
                &pumps,
                [Value::set(alarms.collect())],
                if active[7] { "trip" } else { "none" },
            )
        };
        let [history, test] = [300, 100].map(|count| (0..count).map(&mut draw).collect());
        pumps.import(history);
        evaluate::holdout(&pumps.base.snapshot(), test, || {})
            .classes
            .unwrap()
            .accuracy
            .unwrap()
    };
    assert!(accuracy(Similarity::Weighted) < 0.9);
    assert!(accuracy(Similarity::Learned) > 0.98);
}

#[test]
fn a_text_with_no_word_in_common_is_unknown_until_it_is_taught() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema_of(
            similarity,
            vec![Attribute::new("note", Kind::Text)],
        ));
        let rng = &mut Pcg32::seed_from_u64(0);
        let symptoms = ["dripping", "grinding"]
            .into_iter()
            .flat_map(|symptom| [symptom; 60]);
        let rows = symptoms
            .map(|symptom| row(&pumps, [note(symptom, rng)], symptom))
            .collect();
        pumps.import(rows);
        assert_eq!(
            pumps.solve(["north dripping today"]).status,
            Status::Solved,
            "{similarity}"
        );
        assert_eq!(
            pumps.solve(["smoke from cabinet"]).status,
            Status::Unknown,
            "{similarity}"
        );

        let (event, solution) = (
            pumps.problem(["smoke from cabinet"]).into(),
            pumps.solution(["short circuit"]),
        );
        pumps.teach(report(event, solution));
        assert_eq!(
            pumps.solve(["Smoke from cabinet"]).status,
            Status::Solved,
            "{similarity}"
        );
        assert_eq!(
            pumps.top(["cabinet smoke"]),
            "short circuit",
            "{similarity}"
        );
    }
}

fn report(event: Event, solution: Solution) -> Feedback {
    let any = Pumps::plain(&[crate::fixture::FAULT]).feedback(Verdict::Correct, [0.0; 2], &[]);
    Feedback {
        event,
        solution,
        ..any
    }
}

#[test]
fn maintenance_archives_what_is_redundant_and_keeps_the_answers() {
    let mut pumps = workshop(Similarity::Learned, 1_500);
    let accuracy = |pumps: &mut Pumps| {
        let report = evaluate::holdout(&pumps.base.snapshot(), work_orders(pumps, 300, 1), || {});
        report.classes.unwrap().accuracy.unwrap()
    };
    let before = accuracy(&mut pumps);
    let plan = pumps.plan(maintain::Policy::at(jiff::Timestamp::UNIX_EPOCH));
    pumps.apply(plan.entry()).unwrap();
    assert!(pumps.base.snapshot().archived_count() > 50);
    assert!(accuracy(&mut pumps) >= before - 0.01);
}

#[test]
fn an_object_is_aggregated_by_itself_before_it_joins_the_rest() {
    let linear = Measure::Number(Slopes::even(
        Axis::Plain,
        Curve::Linear {
            min: 0.0,
            max: Some(10.0),
        },
    ));
    let mut attributes = ["motor.current", "motor.speed"]
        .map(|name| measured(name, Kind::Number, linear.clone()))
        .to_vec();
    attributes.push(Attribute::new("alarms", Kind::Set));
    let mut schema = schema_of(Similarity::Weighted, attributes);
    schema.reasoning.objects = vec![Object {
        members: 0..2,
        aggregate: Aggregate::Minimum,
    }];
    let mut pumps = Pumps::new(schema);
    pumps.import(vec![row(
        &pumps,
        [1.0.into(), 4.0.into(), set("a b")],
        "wear",
    )]);

    let answer = pumps.solve([0.0.into(), 0.0.into(), set("a")]);
    assert!((answer.cases[0].similarity - (2.0 * 0.6 + 0.5) / 3.0).abs() < 1e-6);
    let speed = answer
        .reasons
        .iter()
        .find(|reason| reason.attribute == "motor.speed".into());
    assert!((speed.unwrap().contribution - 0.4).abs() < 1e-6);
}

#[test]
fn warping_knows_a_shape_that_comes_late() {
    let mut pumps = Pumps::new(schema_of(
        Similarity::Euclidean,
        vec![Attribute::new("torque", Kind::Series)],
    ));
    let spike = |at: usize, height: f64| {
        numbers(&Vec::from_iter(
            (0..20).map(|step| f64::from(step == at) * height),
        ))
    };
    pumps.import(vec![
        row(&pumps, [spike(8, 9.0)], "jam"),
        row(&pumps, [spike(10, 3.0)], "bump"),
    ]);
    assert_eq!(pumps.top([spike(10, 8.0)]), "jam");
}

#[test]
fn stored_values_keep_a_kind_from_changing_to_one_that_they_do_not_fit() {
    let schema = |kind| schema_of(Similarity::Learned, vec![Attribute::new("x", kind)]);
    assert!(schema(Kind::Category).evolve(&schema(Kind::Text)).is_ok());
    assert!(schema(Kind::Series).evolve(&schema(Kind::Vector)).is_ok());
    for (from, to) in [
        (Kind::Text, Kind::Set),
        (Kind::Set, Kind::Series),
        (Kind::Number, Kind::Series),
    ] {
        assert_eq!(
            schema(from).evolve(&schema(to)),
            Err(SchemaError::Retyped("x".into()))
        );
    }
}

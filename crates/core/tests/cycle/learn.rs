use precedent_core::*;

use crate::fixture::*;
use crate::plant::*;

fn learned_wear() -> Pumps {
    let mut pumps = pumps(Similarity::Learned, 10, FAULT);
    pumps.import(rows(&pumps, (1, 400), wear));
    assert!(pumps.model().contains("trees"), "{}", pumps.model());
    pumps
}

fn assert_reasons_add_up(answer: &Answer) {
    let sum: f32 = answer
        .reasons
        .iter()
        .map(|reason| reason.contribution)
        .sum();
    let similarity = answer.cases[0].similarity;
    assert!((sum - similarity).abs() < 1e-3, "{sum} is not {similarity}");
}

#[test]
fn learning_sees_past_attributes_that_do_not_matter() {
    let mut plain = pumps(Similarity::Euclidean, 10, FAULT);
    plain.import(rows(&plain, (1, 400), wear));
    let test = rows(&plain, (2, 400), wear);
    assert!(plain.accuracy(test.clone()) < 0.9);
    assert!(learned_wear().accuracy(test) > 0.97);
}

#[test]
fn the_same_cases_give_the_same_model() {
    let bytes = |mut pumps: Pumps| postcard::to_stdvec(pumps.base.snapshot().model()).unwrap();
    assert_eq!(bytes(learned_wear()), bytes(learned_wear()));
}

#[test]
fn learned_reasons_add_up_and_name_what_matters() {
    let mut pumps = learned_wear();
    let mut values = [0.8; 12];
    for gap in [0.8, f64::NAN] {
        values[5] = gap;
        let answer = pumps.solve(values);
        assert_eq!(answer.status, Status::Solved);
        assert_reasons_add_up(&answer);
        let mut first: Vec<_> = answer.reasons[..2]
            .iter()
            .map(|r| r.describe(&pumps.schema))
            .collect();
        first.sort();
        assert_eq!(first, ["temperature", "vibration"]);
    }
}

#[test]
fn lacking_what_matters_is_insufficient_data() {
    let mut values = [0.8; 12];
    values[..2].fill(f64::NAN);
    let answer = learned_wear().solve(values);
    assert_eq!(answer.status, Status::InsufficientData);
    assert_eq!(answer.expected, ["temperature".into(), "vibration".into()]);
}

#[test]
fn a_fault_in_an_attribute_that_never_mattered_stands_out_and_takes_one_report() {
    let mut pumps = learned_wear();
    let leak = |numbers: &mut [f64], _| {
        numbers[..2].fill(0.1);
        numbers[7] += 30.0;
        "leak"
    };
    let mut leaks = rows(&pumps, (3, 50), leak);
    assert_eq!(pumps.score(leaks.clone()).statuses["unknown"], 50);
    pumps.correct(leaks.pop().unwrap());
    assert_eq!(pumps.accuracy(leaks), 1.0);
}

#[test]
fn a_correction_holds_on_both_sides_of_a_step_in_the_trees() {
    let mut pumps = learned_wear();
    for step in 0..40 {
        let mut values = [0.5; 12];
        values[..3].copy_from_slice(&[0.38 + f64::from(step) / 1e3, 0.9, f64::from(step) / 40.0]);
        pumps.correct(Row::new(
            pumps.problem(values).into(),
            pumps.solution(["normal"]),
        ));
        values[0] += 0.002;
        let answer = pumps.solve(values);
        assert_eq!(
            pumps.text(&answer.solution().expect("solved").solution),
            "normal"
        );
    }
}

#[test]
fn a_broken_relation_between_readings_is_found_and_named() {
    let mut pumps = pumps(Similarity::Learned, 2, FAULT);
    let slip = |numbers: &mut [f64], noise: f64| {
        numbers[1] = numbers[0] + numbers[2] + numbers[3] + if noise < 0.3 { 0.05 } else { 0.0 };
        if noise < 0.3 { "slip" } else { "normal" }
    };
    pumps.import(rows(&pumps, (1, 400), slip));
    assert!(pumps.accuracy(rows(&pumps, (2, 200), slip)) > 0.97);
    let answer = pumps.solve([0.5, 1.55, 0.5, 0.5]);
    assert_reasons_add_up(&answer);
    assert_eq!(answer.reasons[0].aspect, Aspect::Residual);
}

#[test]
fn weak_evidence_from_many_attributes_adds_up() {
    let mut pumps = pumps(Similarity::Learned, 58, FAULT);
    let shift = |numbers: &mut [f64], noise: f64| {
        let class = (noise * 3.0) as usize;
        numbers
            .iter_mut()
            .skip(class)
            .step_by(3)
            .for_each(|number| *number += 0.2);
        ["wear", "leak", "slip"][class]
    };
    pumps.import(rows(&pumps, (1, 1200), shift));
    assert!(
        pumps.accuracy(rows(&pumps, (2, 300), shift)) > 0.85,
        "{}",
        pumps.model()
    );
    assert_reasons_add_up(&pumps.solve([0.6; 60]));
}

#[test]
fn confidence_is_calibrated_and_solved_answers_are_as_precise_as_wanted() {
    let odds = |numbers: &mut [f64], noise| if noise < numbers[0] { "wear" } else { "normal" };
    let coverages = [0.7, 0.85].map(|precision| {
        let mut pumps = pumps(Similarity::Learned, 0, FAULT)
            .with(|schema| schema.reasoning.precision = precision);
        pumps.import(rows(&pumps, (1, 1500), odds));
        let report = pumps.score(rows(&pumps, (2, 3000), odds));
        assert!(report.precision.unwrap() > precision - 0.03, "{report}");
        assert!(
            report.classes.as_ref().unwrap().calibration_error.unwrap() < 0.05,
            "{report}"
        );
        report.coverage.unwrap()
    });
    assert!(coverages[0] > coverages[1] + 0.1, "{coverages:?}");
}

#[test]
fn categories_weights_and_must_match_hold_when_learned() {
    let mut extra = ["code", "site", "giveaway"].map(|name| Attribute::new(name, Kind::Category));
    (extra[1].must_match, extra[2].weight) = (true, 0.0);
    let mut pumps = Pumps::new(schema(Similarity::Learned, extra.to_vec(), &[FAULT]));
    pumps = pumps.with(|schema| schema.reasoning.neighbours = Some(4));
    let mut history = rows(&pumps, (1, 400), |_, _| "normal");
    for (n, row) in history.iter_mut().enumerate() {
        let [a, b] = [0, 1].map(|place| row.event.problem.numbers_mut()[place]);
        let code = ["E1", "E2", "E3", ""][n % 4];
        let fault = if code == "E1" || code.is_empty() && a > 0.5 {
            "wear"
        } else {
            "normal"
        };
        let site = ["north", "south", "west"][n % 3];
        let problem = pumps.problem([
            Value::from(a),
            b.into(),
            code.into(),
            site.into(),
            fault.into(),
        ]);
        *row = Row::new(problem.into(), pumps.solution([fault]));
    }
    pumps.import(history);
    let values = |code: &str| {
        [
            Value::from(0.9),
            0.5.into(),
            code.into(),
            "west".into(),
            "normal".into(),
        ]
    };
    assert_eq!(
        ["E1", "E2", ""].map(|code| pumps.top(values(code))),
        ["wear", "normal", "wear"]
    );

    let answer = pumps.solve(values("E1"));
    let site = pumps.schema.attribute("site").unwrap();
    let sites: Vec<_> = answer
        .cases
        .iter()
        .map(|cited| cited.case.problem.get(site))
        .collect();
    assert_eq!(sites, vec![Some("west".into()); 4]);
    assert!(
        answer
            .reasons
            .iter()
            .all(|reason| reason.attribute != "giveaway".into())
    );
    assert_reasons_add_up(&answer);

    let mut reported = values("E8");
    reported[1] = 0.55.into();
    pumps.correct(Row::new(
        pumps.problem(reported).into(),
        pumps.solution(["leak"]),
    ));
    assert_eq!(pumps.top(values("E8")), "leak");
    assert_ne!(pumps.solve(values("E9")).status, Status::Solved);
}

#[test]
fn a_sensor_added_later_leaves_old_cases_useful_and_an_empty_case_wins_nothing() {
    let mut pumps = pumps(Similarity::Learned, 10, FAULT);
    let mut history = rows(&pumps, (1, 400), wear);
    for row in &mut history[..360] {
        row.event.problem.numbers_mut()[11] = f64::NAN;
    }
    pumps.import(history);
    pumps.correct(pumps.row([0.5, f64::NAN], &["leak"]));
    let report = pumps.score(rows(&pumps, (2, 400), wear));
    assert!(
        report.coverage.unwrap() > 0.9 && report.precision.unwrap() > 0.97,
        "{report}"
    );
    assert!(!report.classes.unwrap().classes.contains_key(&"leak".into()));
}

#[test]
fn numbers_are_adapted_and_their_intervals_hold() {
    let flow =
        |numbers: &mut [f64], noise: f64| 100.0 * numbers[0] + 50.0 * numbers[1].powi(2) + noise;
    for similarity in [Similarity::Euclidean, Similarity::Learned] {
        let mut pumps = pumps(similarity, 1, FLOW);
        pumps.import(rows(&pumps, (1, 600), flow));
        let numbers = pumps.score(rows(&pumps, (2, 1000), flow)).numbers.unwrap();
        // The plain mean of the neighbours is off by more than 2.
        assert!(numbers.mae.unwrap() < 1.0, "{numbers}");
        assert!(
            (0.86..0.96).contains(&numbers.interval_coverage.unwrap()),
            "{numbers}"
        );

        pumps.correct(Row::new(
            pumps.problem([0.5; 3]).into(),
            pumps.solution([7.0]),
        ));
        let answer = pumps.solve([0.5005; 3]);
        assert_eq!(
            pumps.text(&answer.solution().expect("solved").solution),
            "7"
        );
    }
}

#[test]
fn recent_cases_count_for_more_only_under_drift() {
    for drift in [0.0, 0.1] {
        let mut pumps = pumps(Similarity::Learned, 0, FLOW);
        let mut offset = 0.0;
        let flow = |numbers: &mut [f64], noise: f64| {
            offset += drift;
            10.0 * numbers[0] + offset + noise
        };
        pumps.import(run_of("pump", 0, rows(&pumps, (1, 400), flow)));
        assert_eq!(
            pumps.model().contains("recent"),
            drift > 0.0,
            "{}",
            pumps.model()
        );
        let now: f64 = pumps.top([0.5, 0.5]).parse().unwrap();
        assert!((now - (5.5 + offset)).abs() < 3.0, "{now}");
        assert_reasons_add_up(&pumps.solve([0.5, 0.5]));
    }
}

#[test]
fn near_copies_from_one_asset_flatter_neither_confidence_nor_recency() {
    // Each asset's fault has nothing to do with its readings, which hardly move.
    let mut pumps = pumps(Similarity::Learned, 0, FAULT).windowed(5);
    let places = rows(
        &pumps,
        (1, 40),
        |_, noise| if noise < 0.5 { "wear" } else { "normal" },
    );
    let run = |(number, place): (i64, &Row)| {
        let mut place = place.clone();
        let stay = |numbers: &mut [f64], _| {
            let base = place.event.problem.numbers_mut();
            (0..2).for_each(|n| numbers[n] = base[n] + numbers[n] / 1e3);
            place
                .solution
                .get(pumps.schema.diagnosis())
                .unwrap()
                .clone()
        };
        run_of(
            &number.to_string(),
            100 * number,
            rows(&pumps, (number as u64, 15), stay),
        )
    };
    let history: Vec<Row> = (0..).zip(&places).flat_map(run).collect();
    pumps.import(history);
    assert!(!pumps.model().contains("recent"));
    let report = pumps.score(run_of("new", 0, rows(&pumps, (99, 100), |_, _| "wear")));
    assert!(report.coverage.unwrap() < 0.2, "{report}");
}

#[test]
fn a_model_is_replaced_only_by_a_better_one() {
    let versions = |pumps: &mut Pumps| pumps.base.snapshot().models().count();
    let mut pumps = pumps(Similarity::Learned, 10, FAULT);
    let clear = |numbers: &mut [f64], noise| {
        numbers[..2]
            .iter_mut()
            .for_each(|number| *number = number.round());
        wear(numbers, noise)
    };
    pumps.import(rows(&pumps, (1, 300), clear));
    pumps.learn();
    pumps.import(rows(&pumps, (2, 100), clear));
    assert_eq!(versions(&mut pumps), 1);

    let leak = |numbers: &mut [f64], noise| {
        if numbers[5] > 0.8 {
            "leak"
        } else {
            clear(numbers, noise)
        }
    };
    pumps.import(rows(&pumps, (3, 900), leak));
    assert_eq!(versions(&mut pumps), 2);
}

#[test]
fn any_case_base_can_be_learned_from() {
    type Solve = fn(&mut [f64], f64) -> Value;
    let kinds: [((&str, FieldKind), Solve); 6] = [
        (FAULT, |_, _| "normal".into()),
        (FAULT, |_, noise| (*noise.to_string()).into()),
        (FAULT, |numbers, noise| {
            numbers.fill(if noise < 0.5 { f64::NAN } else { 1.0 });
            (*format!("{noise:.2}")).into()
        }),
        (FAULT, |numbers, noise| {
            numbers[0] = f64::MAX * (noise - 0.5);
            wear(numbers, noise).into()
        }),
        (FLOW, |_, _| 3.0.into()),
        (FLOW, |_, noise| (f64::MAX * (2.0 * noise - 1.0)).into()),
    ];
    for (kind, (field, solve)) in kinds.into_iter().enumerate() {
        for (count, readings) in [(1, 3), (39, 3), (41, 3), (41, 60), (120, 1)] {
            let mut pumps = pumps(Similarity::Learned, 1, field).windowed(readings);
            pumps.import(run_of("pump", 0, rows(&pumps, (1, count), solve)));
            let answer = pumps.solve([0.5; 3]);
            let top = answer.top().expect("a candidate");
            assert!((0.0..=1.0).contains(&top.confidence), "{kind} {count}");
            assert!(
                answer
                    .reasons
                    .iter()
                    .all(|reason| reason.contribution.is_finite()),
                "{kind} {count}"
            );
            assert!(
                top.interval.iter().flatten().all(|end| end.is_finite()),
                "{kind} {count}"
            );
        }
    }
}

#[test]
fn a_fault_known_from_one_report_reaches_further_the_more_it_stands_apart() {
    let mut pumps = pumps(Similarity::Euclidean, 0, FAULT);
    pumps.import(rows(&pumps, (1, 400), wear));
    pumps.correct(pumps.row([9.0, 0.5], &["leak"]));
    assert_eq!(pumps.solve([10.0, 0.9]).status, Status::Solved);
    assert_eq!(pumps.solve([9.0, 12.0]).status, Status::Unknown);
}

#[test]
fn reasons_lead_with_what_marks_the_diagnosis() {
    let mut pumps = pumps(Similarity::Euclidean, 1, FAULT);
    pumps.import(rows(&pumps, (1, 400), wear));
    // The idle number is the most unusual thing that the problem shares with its case.
    let answer = pumps.solve([0.75, 0.75, 0.99]);
    assert_reasons_add_up(&answer);
    let last = &answer.reasons[2];
    assert_eq!(last.attribute, "idle_0".into());
    assert!(last.contribution > answer.reasons[0].contribution);
}

use precedent_core::*;

use crate::fixture::*;

const GAP: f64 = f64::NAN;

fn with_category(similarity: Similarity, must_match: bool) -> Pumps {
    let mut class = Attribute::new("class", Kind::Category);
    class.must_match = must_match;
    let mut pumps = Pumps::new(schema(similarity, vec![class], &[FAULT]));
    let rows = [
        (10.0, "fan", "imbalance"),
        (30.0, "pump", "cavitation"),
        (50.0, "pump", "wear"),
    ];
    let rows = rows.map(|(temperature, class, fault)| {
        let problem = pumps.problem([Value::from(temperature), 1.0.into(), class.into()]);
        Row::new(problem.into(), pumps.solution([fault]))
    });
    pumps.import(rows.to_vec());
    pumps
}

#[test]
fn must_match_keeps_a_nearer_fan_from_a_pump() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = with_category(similarity, true);
        let answer = pumps.solve([Value::from(10.0), 1.0.into(), "PUMP".into()]);
        let cited: Vec<_> = answer
            .cases
            .iter()
            .map(|cited| pumps.text(&cited.case.solution))
            .collect();
        assert_eq!(cited, ["cavitation", "wear"]);

        let answer = pumps.solve([10.0, 1.0]);
        assert_eq!(
            (answer.status, answer.expected),
            (Status::InsufficientData, vec!["class".into()])
        );
        let answer = pumps.solve([Value::from(10.0), 1.0.into(), "valve".into()]);
        assert_eq!(
            (answer.status, answer.candidates.len()),
            (Status::Unknown, 0)
        );
    }
}

#[test]
fn an_unseen_category_is_a_mismatch_and_a_null_one_is_a_gap() {
    let mut pumps = with_category(Similarity::Weighted, false);
    let mut best = |class: &str| {
        pumps
            .solve([Value::from(10.0), 1.0.into(), class.into()])
            .cases[0]
            .similarity
    };
    assert_eq!((best("fan"), best("")), (1.0, 1.0));
    assert!((best("valve") - 2.0 / 3.0).abs() < 1e-6);
}

#[test]
fn fewer_cases_than_neighbours() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
        let answer = pumps.solve([1.0, 1.0]);
        assert_eq!(
            (answer.status, answer.candidates.len()),
            (Status::Unknown, 0)
        );
        pumps.import(vec![
            pumps.row([1.0, 1.0], &["wear"]),
            pumps.row([2.0, 2.0], &["leak"]),
        ]);
        assert_eq!(pumps.solve([1.2, 1.2]).cases.len(), 2);
    }
}

#[test]
fn a_problem_with_no_values_names_what_was_expected() {
    let answer = Pumps::plain(&[FAULT]).solve([GAP, GAP]);
    assert_eq!(answer.status, Status::InsufficientData);
    assert_eq!(answer.expected, ["temperature".into(), "vibration".into()]);
}

#[test]
fn a_sparse_case_does_not_outrank_a_close_complete_one() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
        let mut rows = pumps.cluster([0.0, 0.0], 6, &["wear"]);
        rows.insert(0, pumps.row([2.4, GAP], &["leak"]));
        pumps.import(rows);
        assert_eq!(pumps.top([2.4, 2.4]), "wear");
    }
}

#[test]
fn a_wild_reading_in_the_history_does_not_flatten_its_attribute() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
        let mut rows = [
            pumps.cluster([0.0, 0.0], 5, &["wear"]),
            pumps.cluster([20.0, 0.5], 5, &["leak"]),
        ]
        .concat();
        rows.push(pumps.row([1e300, 2.0], &["wear"]));
        pumps.import(rows);
        assert_eq!(pumps.top([21.0, 2.0]), "leak");
        assert_eq!(pumps.solve([-1e300, 2.0]).status, Status::Unknown);
    }
}

#[test]
fn ties_go_to_the_older_case() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(vec![
        pumps.row([2.0, 0.0], &["wear"]),
        pumps.row([0.0, 0.0], &["leak"]),
    ]);
    let answer = pumps.solve([1.0, 0.0]);
    assert_eq!(
        (answer.status, answer.cases[0].case.id),
        (Status::Ambiguous, CaseId(0))
    );
    assert!(answer.solution().is_none());
}

#[test]
fn ordered_categories_are_nearer_to_adjacent_levels() {
    let load = Attribute::new(
        "load",
        Kind::Ordered(["low", "medium", "high", "peak"].map(Label::new).to_vec()),
    );
    let mut pumps = Pumps::new(schema(Similarity::Weighted, vec![load], &[FAULT]));
    let row = |load: &str, fault| {
        let problem = pumps.problem([Value::from(1.0), 1.0.into(), load.into()]);
        Row::new(problem.into(), pumps.solution([fault]))
    };
    pumps.import(vec![row("low", "idle"), row("peak", "strain")]);
    assert_eq!(
        pumps.top([Value::from(1.0), 1.0.into(), "High".into()]),
        "strain"
    );
}

#[test]
fn reasons_add_up_to_the_similarity() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
        let normal = pumps.cluster([0.0, 0.0], 9, &["normal"]);
        pumps.import([normal, pumps.cluster([2.0, 14.0], 4, &["wear"])].concat());
        let answer = pumps.solve([3.3, 15.6]);
        let sum: f32 = answer
            .reasons
            .iter()
            .map(|reason| reason.contribution)
            .sum();
        assert!(
            (sum - answer.cases[0].similarity).abs() < 1e-4,
            "{similarity}"
        );
        assert_eq!(answer.reasons[0].attribute, "vibration".into());

        let contrast = answer.contrast.unwrap();
        assert_eq!(pumps.text(&contrast.case.case.solution), "normal");
        assert_eq!(contrast.differences[0].attribute, "vibration".into());
    }
}

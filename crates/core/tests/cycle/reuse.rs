use precedent_core::*;

use crate::fixture::*;

fn failure(pumps: &Pumps, at: [f64; 2], solution: &[&str]) -> Feedback {
    Feedback {
        outcome: Some(Outcome::Failed),
        note: "noise came back".into(),
        ..pumps.feedback(Verdict::Confirm, at, solution)
    }
}

#[test]
fn the_remedy_comes_from_a_case_with_the_winning_diagnosis() {
    let mut pumps = Pumps::plain(&[FAULT, REMEDY]);
    let mut rows = pumps.cluster([0.0, 0.0], 4, &["wear", "grease"]);
    rows.push(pumps.row([1.5, 1.0], &["leak", "reseal"]));
    pumps.import(rows);
    assert_eq!(pumps.top([1.5, 1.5]), "wear/grease");
}

#[test]
fn a_failed_remedy_is_a_warning_and_gives_way_to_another() {
    let mut pumps = Pumps::plain(&[FAULT, REMEDY]);
    let greased = pumps.cluster([0.0, 0.0], 3, &["wear", "grease"]);
    pumps.import([greased, pumps.cluster([6.0, 0.0], 3, &["wear", "replace"])].concat());
    assert_eq!(pumps.top([1.1, 1.1]), "wear/grease");

    pumps.teach(failure(&pumps, [1.1, 1.1], &["wear", "grease"]));
    let answer = pumps.solve([1.1, 1.1]);
    assert_eq!(
        pumps.text(&answer.solution().unwrap().solution),
        "wear/replace"
    );
    assert_eq!(pumps.text(&answer.cases[0].case.solution), "wear/replace");
    assert_eq!(answer.warnings[0].case.failure(), Some("noise came back"));
}

#[test]
fn a_failed_or_rejected_solution_is_not_offered_again() {
    for reject in [false, true] {
        let mut pumps = Pumps::plain(&[FAULT]);
        pumps.import(pumps.cluster([0.0, 0.0], 4, &["wear"]));
        assert_eq!(pumps.solve([1.5, 1.5]).status, Status::Solved);
        pumps.teach(match reject {
            true => pumps.feedback(Verdict::Reject, [1.5, 1.5], &["wear"]),
            false => failure(&pumps, [1.5, 1.5], &["wear"]),
        });
        let answer = pumps.solve([1.5, 1.5]);
        assert_eq!(
            (answer.status, answer.warnings.len()),
            (Status::Ambiguous, 1)
        );
    }
}

#[test]
fn a_number_lies_between_its_neighbours() {
    let mut pumps = Pumps::plain(&[("flow", FieldKind::Number)]);
    let row = |x: f64| Row::new(pumps.problem([x, 0.0]).into(), pumps.solution([10.0 * x]));
    pumps.import((0..20).map(f64::from).map(row).collect());
    let flow: f64 = pumps.top([9.4, 0.0]).parse().unwrap();
    assert!((90.0..100.0).contains(&flow), "{flow}");
}

#[test]
fn a_far_problem_is_unknown_until_one_report_teaches_it() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
        let normal = pumps.cluster([0.0, 0.0], 12, &["normal"]);
        pumps.import([normal, pumps.cluster([20.0, 0.0], 12, &["wear"])].concat());
        assert_eq!(
            pumps.solve([5.0, 60.0]).status,
            Status::Unknown,
            "{similarity}"
        );
        pumps.report(Verdict::Correct, [5.0, 60.0], &["cavitation"]);
        let answer = pumps.solve([5.2, 60.2]);
        assert_eq!(
            pumps.text(&answer.solution().expect("solved").solution),
            "cavitation"
        );
    }
}

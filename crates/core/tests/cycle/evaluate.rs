use precedent_core::evaluate::Online;
use precedent_core::*;

use crate::fixture::*;
use crate::plant::*;

#[test]
fn the_report_counts_what_happened() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(
        [
            pumps.cluster([0.0, 0.0], 8, &["normal"]),
            pumps.cluster([20.0, 0.0], 6, &["wear"]),
        ]
        .concat(),
    );
    let rows = [
        (1.5, "normal"),
        (2.5, "normal"),
        (21.5, "normal"),
        (22.5, "wear"),
        (900.0, "leak"),
    ];
    let mut rows = rows
        .map(|(at, truth)| pumps.row([at, 1.5], &[truth]))
        .to_vec();
    rows.push(pumps.row([1.0, 1.0], &[]));
    let report = pumps.score(rows);
    assert_eq!(
        (report.rows, report.coverage, report.precision),
        (5, Some(0.8), Some(0.75))
    );
    assert_eq!(
        (report.statuses["solved"], report.statuses["unknown"]),
        (4, 1)
    );
    assert!(
        report
            .to_string()
            .contains("normal        3   66.7%     100.0%           33.3%  wear (1)"),
        "{report}"
    );

    let classes = report.classes.unwrap();
    assert_eq!(
        (classes.accuracy, classes.baseline_accuracy),
        (Some(0.6), Some(0.6))
    );
    assert!((classes.macro_f1 - (0.8 + 0.5 + 0.0) / 3.0).abs() < 1e-9);
    assert_eq!(classes.confusion[&"leak".into()][&"wear".into()], 1);
}

#[test]
fn online_evaluation_learns_only_from_feedback_that_has_arrived() {
    let unanswered = |feedback_every, feedback_delay, skip| {
        let pumps = pumps(Similarity::Learned, 0, FLOW);
        let rows = rows(&pumps, (1, 30), |numbers, _| numbers[0]);
        let plan = Online {
            feedback_every,
            feedback_delay,
            skip,
        };
        let report = evaluate::online(pumps.base, rows, plan, || {});
        (report.rows, report.numbers.unwrap().unanswered)
    };
    assert_eq!(unanswered(1, 0, 0), (30, 1));
    assert_eq!(unanswered(10, 7, 0), (30, 7));
    assert_eq!(unanswered(10, 7, 5), (25, 2));
    assert_eq!(unanswered(0, 0, 0), (30, 30));
}

#[test]
fn online_evaluation_relearns() {
    let pumps = pumps(Similarity::Learned, 10, FAULT);
    let rows = rows(&pumps, (1, 600), wear);
    let plan = Online {
        feedback_every: 2,
        feedback_delay: 5,
        skip: 400,
    };
    let report = evaluate::online(pumps.base, rows, plan, || {});
    assert!(
        report.classes.as_ref().unwrap().accuracy.unwrap() > 0.95,
        "{report}"
    );
}

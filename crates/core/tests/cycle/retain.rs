use std::sync::Arc;

use precedent_core::revise::{Proposed, ReviseError, subject};
use precedent_core::*;
use proptest::prelude::*;

use crate::fixture::*;

#[test]
fn a_correction_changes_the_answer_there_and_a_hair_away() {
    for similarity in EVERY_SIMILARITY {
        for at in [[3.0, 3.0], [3.5, 3.5]] {
            let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
            let wear = pumps.cluster([0.0, 0.0], 12, &["wear"]);
            let repeats = vec![pumps.row([3.0, 3.0], &["wear"]); 50];
            pumps.import([wear, repeats, pumps.cluster([30.0, 0.0], 12, &["leak"])].concat());
            pumps.report(Verdict::Correct, at, &["leak"]);
            assert_eq!(pumps.top(at), "leak", "{similarity}");
            assert_eq!(pumps.top([at[0] + 1e-3, at[1]]), "leak", "{similarity}");
            assert_eq!(pumps.top([9.0, 9.0]), "wear", "{similarity}");
        }
    }
}

#[test]
fn identical_cases_merge_under_their_first_spelling() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(vec![
        pumps.row([0.0, 1.0], &["Wear"]),
        pumps.row([-0.0, 1.0], &[" WEAR "]),
    ]);
    let merged = pumps.report(Verdict::Confirm, [0.0, 1.0], &["wear"]).case;
    pumps.report(Verdict::Correct, [5.0, 5.0], &["wear"]);
    let snapshot = pumps.base.snapshot();
    assert_eq!(
        (
            snapshot.active_count(),
            snapshot.case(merged).unwrap().evidence().count
        ),
        (2, 3)
    );
    assert_eq!(pumps.top([5.0, 5.0]), "Wear");
}

#[test]
fn the_later_evaluator_decides_and_both_are_kept() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let first = pumps.report(Verdict::Correct, [1.0, 1.0], &["wear"]).case;
    let second = pumps.report(Verdict::Correct, [1.0, 1.0], &["leak"]).case;
    pumps.import(vec![pumps.row([1.0, 1.0], &["cavitation"]); 9]);
    assert_eq!(pumps.top([1.0, 1.0]), "leak");
    assert_eq!(
        pumps.base.snapshot().case(first).unwrap().state,
        State::Superseded { by: second }
    );

    pumps.report(Verdict::Correct, [1.0, 1.0], &["wear"]);
    assert_eq!(pumps.top([1.0, 1.0]), "wear");
}

#[test]
fn a_feedback_id_is_learned_once_for_each_evaluator() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let feedback = pumps.feedback(Verdict::Correct, [1.0, 1.0], &["wear"]);
    let (first, again) = (pumps.teach(feedback.clone()), pumps.teach(feedback.clone()));
    assert_eq!((first.position, first.case), (again.position, again.case));

    let altered = Feedback {
        fingerprint: 1,
        ..feedback.clone()
    };
    let refused = pumps.apply(Entry::Feedback(Arc::new(altered)));
    assert_eq!(refused.unwrap_err(), Refusal::ReusedFeedbackId);

    pumps.teach(Feedback {
        evaluator: "simulator".into(),
        ..feedback
    });
    let snapshot = pumps.base.snapshot();
    assert_eq!(snapshot.case(first.case).unwrap().evidence().count, 2);
    assert_eq!(snapshot.learned_after(first.position).count(), 1);
}

#[test]
fn an_import_shows_nothing_until_it_is_committed() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let import = Import {
        id: 7,
        source: "history".into(),
        by: "engineer".into(),
        at: jiff::Timestamp::UNIX_EPOCH,
    };
    let mut entries = import.entries(&pumps.schema, pumps.cluster([0.0, 0.0], 70, &["wear"]));
    let commit = entries.pop().unwrap();
    assert!(entries.len() > 2, "the rows span blocks");
    for entry in entries {
        pumps.apply(entry).unwrap();
    }
    assert_eq!(pumps.base.snapshot().active_count(), 0);
    pumps.apply(commit).unwrap();
    assert_eq!(pumps.base.snapshot().active_count(), 4900);
}

#[test]
fn what_a_report_is_about() {
    let pumps = Pumps::plain(&[FAULT, REMEDY]);
    let about = |verdict, status, stated: Solution| {
        let solution = Some(pumps.solution(["wear", "grease"]));
        let proposed = Proposed {
            plan: None,
            id: 0,
            status,
            solution,
            cited: vec![],
        };
        subject(&pumps.schema, verdict, Some(&proposed), stated)
            .map(|solution| pumps.text(&solution))
    };
    let none = Solution::default;
    let remedy_only = || none().with(&pumps.schema.fields()[1], "replace");
    let no_diagnosis = Err(ReviseError::NoDiagnosis("fault".into()));
    use {Status::*, Verdict::*};
    assert_eq!(about(Confirm, Solved, none()).unwrap(), "wear/grease");
    assert_eq!(
        about(Confirm, Ambiguous, none()),
        Err(ReviseError::NotSolved)
    );
    assert_eq!(
        about(Confirm, Solved, remedy_only()),
        Err(ReviseError::Differs("remedy".into()))
    );
    assert_eq!(about(Reject, Ambiguous, none()).unwrap(), "wear/grease");
    assert_eq!(
        about(Correct, Solved, pumps.solution(["leak"])).unwrap(),
        "leak"
    );
    assert_eq!(
        about(Correct, Solved, remedy_only()).unwrap(),
        "wear/replace"
    );
    assert_eq!(about(Correct, Unknown, remedy_only()), no_diagnosis);
    assert_eq!(about(Correct, Solved, none()), no_diagnosis);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn a_row_counts_as_often_as_the_file_that_repeats_it_most(
        files in prop::collection::vec(prop::collection::vec(0..6u8, 0..12), 1..5),
    ) {
        let mut pumps = Pumps::plain(&[FAULT]);
        for file in &files {
            let rows: Vec<Row> = file.iter().map(|&x| pumps.row([x.into(), 0.0], &["wear"])).collect();
            let preview = pumps.base.preview_import(&rows);
            prop_assert_eq!(pumps.import(rows), preview);
        }
        let snapshot = pumps.base.snapshot();
        for x in 0..6u8 {
            let most = files.iter().map(|file| file.iter().filter(|&&y| y == x).count()).max();
            let case = snapshot.cases().find(|case| case.problem.number(&pumps.schema.attributes()[0]) == Some(x.into()));
            prop_assert_eq!(Some(case.map_or(0, |case| case.evidence().count as usize)), most);
        }
    }
}

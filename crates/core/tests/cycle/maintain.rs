use precedent_core::*;

use crate::fixture::*;

fn prune(pumps: &mut Pumps) -> usize {
    let plan = maintain::plan(&pumps.base.snapshot());
    match pumps.apply(plan.entry()) {
        Ok(Applied::Pruned { archived }) => archived,
        other => panic!("the plan was not applied: {other:?}"),
    }
}

fn two_regions() -> Pumps {
    let mut pumps = Pumps::plain(&[FAULT]);
    let rare = vec![pumps.row([7.5, 7.5], &["seizure"])];
    let wear = pumps.cluster([0.0, 0.0], 20, &["wear"]);
    pumps.import([wear, pumps.cluster([20.0, 0.0], 20, &["leak"]), rare].concat());
    pumps
}

#[test]
fn pruning_keeps_every_answer_however_often_it_runs() {
    let mut pumps = two_regions();
    let all = pumps.base.snapshot();
    assert!(prune(&mut pumps) > 400);
    for _ in 0..5 {
        prune(&mut pumps);
    }
    let pruned = pumps.base.snapshot();
    assert_eq!(
        pruned.active_count() + pruned.archived_count(),
        all.active_count()
    );
    for case in all.cases() {
        let answer = pruned.solve(&case.problem, Detail::NONE);
        assert_eq!(
            answer.solution().map(|top| &top.solution),
            Some(&case.solution)
        );
    }
}

#[test]
fn cases_return_when_their_cover_is_overruled() {
    let mut pumps = two_regions();
    let cover = maintain::plan(&pumps.base.snapshot()).covers[0];
    prune(&mut pumps);
    let problem = pumps
        .base
        .snapshot()
        .case(cover.by)
        .unwrap()
        .problem
        .clone();
    let feedback = pumps.feedback(Verdict::Correct, [0.0, 0.0], &["leak"]);
    pumps.teach(Feedback {
        event: problem.into(),
        ..feedback
    });
    assert!(
        pumps
            .base
            .snapshot()
            .case(cover.archived)
            .unwrap()
            .is_active()
    );
}

#[test]
fn a_plan_is_checked_again_when_it_is_applied() {
    let mut pumps = two_regions();
    let plan = maintain::plan(&pumps.base.snapshot());
    let cover = plan.covers[0];
    let problem = pumps
        .base
        .snapshot()
        .case(cover.by)
        .unwrap()
        .problem
        .clone();
    let feedback = pumps.feedback(Verdict::Reject, [0.0, 0.0], &["wear"]);
    pumps.teach(Feedback {
        event: problem.into(),
        ..feedback
    });

    pumps.apply(plan.clone().entry()).unwrap();
    assert!(
        pumps
            .base
            .snapshot()
            .case(cover.archived)
            .unwrap()
            .is_active()
    );
    assert_eq!(pumps.apply(plan.entry()).unwrap_err(), Refusal::Outdated);
}

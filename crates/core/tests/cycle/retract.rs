use std::sync::Arc;

use precedent_core::*;

use crate::fixture::*;

fn retract(pumps: &mut Pumps, target: Target) -> Result<(usize, bool), Refusal> {
    let retraction = Arc::new(Retraction {
        target,
        by: "engineer".into(),
        at: jiff::Timestamp::UNIX_EPOCH,
    });
    match pumps.apply(Entry::Retract {
        retraction,
        replacement: None,
    })? {
        Applied::Retracted {
            lessons,
            model_withdrawn,
        } => Ok((lessons, model_withdrawn)),
        other => panic!("{other:?}"),
    }
}

fn naming(learned: &Learned) -> Target {
    Target::Feedback {
        evaluator: learned.feedback.evaluator.clone(),
        id: learned.feedback.id.clone(),
    }
}

#[test]
fn a_technician_outranks_a_later_simulator_until_retracted() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(pumps.cluster([0.0, 0.0], 3, &["normal"]));
    let technician = pumps.teach(Feedback {
        rank: 10,
        ..pumps.feedback(Verdict::Correct, [1.0, 1.0], &["wear"])
    });
    for (verdict, fault) in [(Verdict::Correct, "leak"), (Verdict::Reject, "wear")] {
        pumps.teach(Feedback {
            evaluator: "simulator".into(),
            ..pumps.feedback(verdict, [1.0, 1.0], &[fault])
        });
        assert_eq!(pumps.top([1.0, 1.0]), "wear");
    }
    assert_eq!(retract(&mut pumps, naming(&technician)), Ok((1, false)));
    assert_eq!(pumps.top([1.0, 1.0]), "leak");
    assert_eq!(
        retract(&mut pumps, Target::Evaluator("simulator".into())),
        Ok((2, false))
    );
    assert_eq!(pumps.top([1.0, 1.0]), "normal");
    assert_eq!(pumps.base.snapshot().active_count(), 9);

    assert_eq!(
        retract(&mut pumps, naming(&technician)),
        Err(Refusal::NothingToRetract)
    );
    pumps.teach((*technician.feedback).clone());
    assert_eq!(
        pumps.top([1.0, 1.0]),
        "normal",
        "a late retry teaches nothing"
    );
}

#[test]
fn retracting_an_import_undoes_its_cover_and_its_model_and_it_can_be_made_again() {
    let mut pumps = Pumps::plain(&[FAULT]);
    pumps.import(pumps.cluster([0.0, 0.0], 10, &["wear"]));
    let first_model = pumps.base.snapshot().model().clone();
    let between = pumps.cluster([0.5, 0.5], 15, &["wear"]);
    pumps.import(between.clone());
    // A pinned case stays, and so covers those around it.
    pumps.curate(CaseId(164), Act::Pin).unwrap();
    let stale = pumps.plan(maintain::Policy::at(jiff::Timestamp::UNIX_EPOCH));
    pumps.apply(stale.clone().entry()).unwrap();
    assert!(
        pumps
            .base
            .snapshot()
            .cases()
            .take(100)
            .any(|case| matches!(case.state, State::Archived { cover, .. } if cover.0 >= 100))
    );

    let second = pumps.base.snapshot().imports().last().unwrap().position;
    assert_eq!(retract(&mut pumps, Target::Import(second)), Ok((225, true)));
    let snapshot = pumps.base.snapshot();
    assert!(Arc::ptr_eq(snapshot.model(), &first_model));
    for case in snapshot.cases() {
        match case.state {
            State::Archived { cover, .. } => assert!(snapshot.case(cover).unwrap().is_active()),
            state => assert_eq!(state == State::Retracted, case.id.0 >= 100),
        }
    }
    assert_eq!(pumps.import(between).added, 225);
}

#[test]
fn a_model_fitted_before_a_retraction_is_refused() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let report = pumps.report(Verdict::Correct, [1.0, 1.0], &["wear"]);
    let snapshot = pumps.base.snapshot();
    retract(&mut pumps, naming(&report)).unwrap();
    let stale = Entry::Model {
        based_on: snapshot.position(),
        model: snapshot.model().clone(),
    };
    assert_eq!(pumps.apply(stale).unwrap_err(), Refusal::Outdated);
}

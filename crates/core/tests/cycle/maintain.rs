use std::sync::Arc;

use jiff::Timestamp;
use precedent_core::maintain::{GRACE, Plan, Policy, Removal, Tally};
use precedent_core::*;
use proptest::prelude::*;

use crate::fixture::*;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn later() -> Policy {
    Policy::at(NOW + 2 * GRACE)
}

impl Pumps {
    pub fn plan(&mut self, policy: Policy) -> Plan {
        maintain::plan(&self.base.snapshot(), policy, &|| {})
    }

    fn carry_out(&mut self, plan: Plan) -> Tally {
        match self.apply(plan.entry()) {
            Ok(Applied::Pruned(tally)) => tally,
            other => panic!("the plan was not applied: {other:?}"),
        }
    }

    fn prune_by(&mut self, policy: Policy) -> Tally {
        let plan = self.plan(policy);
        let (expected, tally) = (plan.tally, self.carry_out(plan));
        assert_eq!(tally, expected);
        tally
    }

    fn prune(&mut self) -> Tally {
        self.prune_by(Policy::at(NOW))
    }

    fn case(&mut self, id: CaseId) -> Arc<Case> {
        self.base.snapshot().case(id).unwrap().clone()
    }

    pub fn curate(&mut self, case: CaseId, act: Act) -> Result<Applied, Refusal> {
        let by = "engineer".into();
        self.apply(Entry::Curate(Arc::new(Curation {
            case,
            act,
            by,
            at: NOW,
        })))
    }

    /// A report on the problem of a known case.
    fn report_on(&mut self, id: CaseId, verdict: Verdict, fault: &str) -> Learned {
        let event = self.case(id).problem.clone().into();
        self.teach(Feedback {
            event,
            ..self.feedback(verdict, [0.0, 0.0], &[fault])
        })
    }

    /// A report on the proposal that this problem gets now.
    fn review(&mut self, verdict: Verdict, at: [f64; 2], fault: &str) -> Learned {
        let proposed = Some(self.solve(at).proposed(0));
        self.teach(Feedback {
            proposed,
            ..self.feedback(verdict, at, &[fault])
        })
    }

    fn undo(&mut self, learned: &Learned) {
        let (evaluator, id) = (
            learned.feedback.evaluator.clone(),
            learned.feedback.id.clone(),
        );
        let retraction = Arc::new(Retraction {
            target: Target::Feedback { evaluator, id },
            by: "engineer".into(),
            at: NOW,
        });
        self.apply(Entry::Retract {
            retraction,
            replacement: None,
        })
        .unwrap();
    }
}

/// Cases 0 to 399 are wear and 400 to 799 leaks. Case 800 is the only seizure.
fn two_regions(similarity: Similarity, odd: &[([f64; 2], &str)]) -> Pumps {
    let mut pumps = Pumps::new(schema(similarity, vec![], &[FAULT]));
    let mut rows = pumps.cluster([0.0, 0.0], 20, &["wear"]);
    rows.extend(pumps.cluster([24.0, 0.0], 20, &["leak"]));
    rows.push(pumps.row([7.5, 7.5], &["seizure"]));
    rows.extend(odd.iter().map(|&(at, fault)| pumps.row(at, &[fault])));
    pumps.import(rows);
    pumps
}

fn plain() -> Pumps {
    two_regions(Similarity::Euclidean, &[])
}

/// A case that the plan archives, and its cover.
fn first_cover(plan: &Plan) -> (CaseId, CaseId) {
    let pair = |step: &Move| match step.to {
        Fate::Archived { cover, .. } => Some((step.case, cover)),
        _ => None,
    };
    plan.moves.iter().find_map(pair).unwrap()
}

#[test]
fn pruning_keeps_every_answer_and_settles() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = two_regions(similarity, &[]);
        let all = pumps.base.snapshot();
        assert!(
            pumps.prune().removed(Removal::Redundant) > 400,
            "{similarity:?}"
        );
        for _ in 0..3 {
            pumps.prune();
        }
        assert_eq!(pumps.plan(Policy::at(NOW)).moves, []);
        let pruned = pumps.base.snapshot();
        let inherited: u64 = pruned
            .cases()
            .map(|case| pruned.estate(case.id).weight)
            .sum();
        assert_eq!(pruned.active_count() as u64 + inherited, 801);
        for case in all.cases() {
            let answer = pruned.solve(&case.problem, Detail::NONE);
            assert_eq!(
                answer.solution().map(|top| &top.solution),
                Some(&case.solution)
            );
        }
        assert_eq!(pumps.solve([10.0, 90.0]).status, Status::Unknown);
    }
}

#[test]
fn a_correction_outlasts_pruning_and_relearning() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = two_regions(similarity, &[]);
        pumps.prune();
        pumps.report(Verdict::Correct, [14.0, 14.0], &["leak"]);
        for round in 0..2 {
            pumps.prune_by(later());
            pumps.import(pumps.cluster([0.3, 0.3 + f64::from(round) / 3.0], 20, &["wear"]));
            assert_eq!(pumps.top([14.0, 14.0]), "leak");
            assert_eq!(pumps.top([14.001, 14.0]), "leak");
        }
    }
}

#[test]
fn numbers_are_covered_within_their_tolerance() {
    let mut load = Field::new("load", FieldKind::Number);
    load.tolerance = 0.5;
    let attributes = schema(Similarity::Euclidean, vec![], &[FAULT])
        .attributes()
        .to_vec();
    let mut pumps = Pumps::new(Schema::new(attributes, vec![load]).unwrap());
    let row = |n: u32| {
        let at = [f64::from(n / 20 + 30 * (n / 400)), f64::from(n % 20)];
        let jitter = f64::from(n * n % 7) / 20.0;
        Row::new(
            pumps.problem(at).into(),
            pumps.solution([f64::from(n / 400) * 10.0 + jitter]),
        )
    };
    pumps.import((0..800).map(row).collect());
    pumps.prune_by(Policy {
        max_active: Some(200),
        ..Policy::at(NOW)
    });
    let snapshot = pumps.base.snapshot();
    assert!(snapshot.active_count() <= 200);
    for case in snapshot.cases() {
        let answer = snapshot.solve(&case.problem, Detail::NONE);
        assert!(
            answer
                .top()
                .unwrap()
                .solution
                .agrees_on(&case.solution, pumps.schema.diagnosis())
        );
    }
}

#[test]
fn a_cap_is_met_but_not_with_the_last_cases_of_a_solution() {
    let mut pumps = plain();
    let capped = Policy {
        max_active: Some(1),
        ..Policy::at(NOW)
    };
    assert!(maintain::due(
        &pumps.base.snapshot(),
        0.25,
        capped.max_active
    ));
    pumps.prune_by(capped);
    let snapshot = pumps.base.snapshot();
    assert!(snapshot.active_count() < 10 && !maintain::due(&snapshot, 0.25, capped.max_active));
    for (at, fault) in [([7.5, 7.5], "seizure"), ([43.0, 0.0], "leak")] {
        assert_eq!(pumps.top(at), fault);
    }
}

#[test]
fn cases_return_when_their_cover_is_overruled() {
    let mut pumps = plain();
    let plan = pumps.plan(Policy::at(NOW));
    let (archived, cover) = first_cover(&plan);
    pumps.carry_out(plan);
    pumps.report_on(cover, Verdict::Correct, "leak");
    assert!(pumps.case(archived).is_active());
    assert_eq!(pumps.base.snapshot().estate(cover).weight, 0);
    assert_eq!(
        pumps.curate(cover, Act::Restore).unwrap_err(),
        Refusal::Overruled
    );
}

#[test]
fn a_plan_is_checked_again_when_it_is_applied() {
    let mut pumps = plain();
    let plan = pumps.plan(Policy::at(NOW));
    let (archived, cover) = first_cover(&plan);
    let [.., confirmed, pinned] = plan.moves[..] else {
        panic!()
    };
    pumps.report_on(cover, Verdict::Reject, "wear");
    pumps.report_on(confirmed.case, Verdict::Confirm, "leak");
    pumps.curate(pinned.case, Act::Pin).unwrap();

    pumps.carry_out(plan.clone());
    for id in [archived, confirmed.case, pinned.case] {
        assert!(pumps.case(id).is_active());
    }
    assert_eq!(pumps.apply(plan.entry()).unwrap_err(), Refusal::Outdated);
}

#[test]
fn a_confirmation_strengthens_its_cover_until_it_is_retracted() {
    let mut pumps = plain();
    pumps.prune();
    let before = pumps.base.snapshot();
    let confirmed = pumps.review(Verdict::Confirm, [36.5, 9.5], "leak");
    let State::Archived { cover, .. } = pumps.case(confirmed.case).state else {
        panic!("the base grew");
    };
    assert_eq!(
        pumps.base.snapshot().estate(cover).weight,
        before.estate(cover).weight + 1
    );
    assert_eq!(pumps.case(cover).reputation.helped, 1);
    pumps.undo(&confirmed);
    assert_eq!(pumps.base.snapshot().estate(cover), before.estate(cover));
    assert_eq!(pumps.case(cover).reputation, Reputation::default());

    let failed = Feedback {
        proposed: Some(pumps.solve([36.4, 9.4]).proposed(0)),
        outcome: Some(Outcome::Failed),
        ..pumps.feedback(Verdict::Confirm, [36.4, 9.4], &["leak"])
    };
    let kept = [
        pumps.teach(failed),
        pumps.review(Verdict::Correct, [30.5, 3.5], "wear"),
    ];
    pumps.prune_by(later());
    assert!(
        kept.iter()
            .all(|learned| pumps.case(learned.case).is_active())
    );
}

#[test]
fn mislabelled_cases_are_quarantined_unless_rare_or_vouched_for() {
    let odd: Vec<_> = (0..12)
        .map(|n| {
            (
                [27.5 + f64::from(n / 3 * 4), 2.5 + f64::from(n % 3 * 7)],
                "wear",
            )
        })
        .collect();
    let mut pumps = two_regions(Similarity::Euclidean, &odd);
    pumps.prune();
    let snapshot = pumps.base.snapshot();
    let quarantined = (snapshot.cases())
        .filter(|case| matches!(case.state, State::Quarantined(Suspicion::Noise { .. })));
    let quarantined: Vec<CaseId> = quarantined.map(|case| case.id).collect();
    assert_eq!(quarantined, (801..813).map(CaseId).collect::<Vec<_>>());
    assert_eq!(pumps.top(odd[0].0), "leak");

    pumps.curate(CaseId(801), Act::Restore).unwrap();
    pumps.prune_by(later());
    assert_eq!(pumps.top(odd[0].0), "wear");
}

#[test]
fn a_diagnosis_whose_every_case_misleads_keeps_one() {
    let at = |n: u32| [25.5 + f64::from(n / 8 * 2), 1.5 + f64::from(n % 8 * 2)];
    let odd: Vec<_> = (0..64).map(|n| (at(n), "gremlin")).collect();
    let mut pumps = two_regions(Similarity::Euclidean, &odd);
    for id in 801..865 {
        let mut proposed = pumps.solve(at(id - 801)).proposed(0);
        proposed.cited.truncate(1);
        for _ in 0..3 {
            let report = pumps.feedback(Verdict::Correct, [90.0, 0.0], &["leak"]);
            pumps.teach(Feedback {
                proposed: Some(proposed.clone()),
                ..report
            });
        }
    }
    assert_eq!(pumps.prune().removed(Removal::Misleading), 63);
    assert!(pumps.case(CaseId(864)).is_active());
}

#[test]
fn later_reports_make_a_case_stale_until_they_are_retracted() {
    let mut pumps = plain();
    let old = CaseId(15 * 20 + 15);
    let reports = [[15.1, 15.0], [14.8, 15.0], [15.0, 15.3]]
        .map(|at| pumps.report(Verdict::Correct, at, &["leak"]));
    assert!(pumps.prune().removed(Removal::Stale) > 0);
    let witness = reports[0].case;
    assert_eq!(
        pumps.case(old).state,
        State::Quarantined(Suspicion::Stale { witness })
    );
    assert_eq!(pumps.top([15.0, 15.0]), "leak");
    pumps.undo(&reports[0]);
    assert_eq!(pumps.top([15.0, 15.0]), "wear");
}

#[test]
fn a_correction_that_misleads_is_quarantined_once_it_is_no_longer_fresh() {
    let mut pumps = plain();
    let wrong = pumps.report(Verdict::Correct, [15.5, 15.5], &["leak"]).case;
    let reports = [0, 1, 2].map(|_| pumps.review(Verdict::Reject, [15.5, 15.5001], "leak"));
    assert_eq!(pumps.case(wrong).reputation.misled, 3);
    assert_eq!(pumps.prune().removed(Removal::Misleading), 0);
    assert_eq!(pumps.prune_by(later()).removed(Removal::Misleading), 1);
    assert_eq!(pumps.top([15.5, 15.5]), "wear");
    pumps.undo(&reports[1]);
    assert!(pumps.case(wrong).is_active());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

    #[test]
    fn covers_stay_active_and_inherit_exactly(steps in prop::collection::vec((0..8, 0..128u64), 40)) {
        let mut pumps = Pumps::plain(&[FAULT]);
        pumps.import([pumps.cluster([0.0, 0.0], 8, &["wear"]), pumps.cluster([20.0, 0.0], 8, &["leak"])].concat());
        let (mut reports, mut pending) = (Vec::new(), pumps.plan(later()));
        for (step, id) in steps {
            let (case, fault) = (CaseId(id), ["wear", "leak"][id as usize / 64]);
            match step {
                0 => {
 let next = pumps.plan(later());
 _ = pumps.apply(std::mem::replace(&mut pending, next).entry());
 }
                1 => _ = pumps.prune_by(later()),
                2 => drop(pumps.curate(case, [Act::Pin, Act::Unpin, Act::Restore][id as usize % 3])),
                3 => reports.push(pumps.report_on(case, Verdict::Correct, "leak")),
                4 => reports.push(pumps.report_on(case, Verdict::Reject, fault)),
                5 => reports.push(pumps.review(Verdict::Confirm, [id as f64 / 20.0, 3.3], "wear")),
                _ => reports.pop().iter().for_each(|learned| pumps.undo(learned)),
            }
            let snapshot = pumps.base.snapshot();
            let mut inherited = vec![0; snapshot.cases().len()];
            for case in snapshot.cases() {
                prop_assert!(!case.pinned || case.is_active() || !case.stands());
                if let State::Archived { cover, .. } = case.state {
                    let cover = snapshot.case(cover).unwrap();
                    prop_assert!(cover.is_active() && !cover.evidence().warns());
                    prop_assert_eq!(&cover.solution, &case.solution);
                    inherited[cover.id.0 as usize] += u64::from(case.evidence().count);
                }
            }
            let estates: Vec<u64> = snapshot.cases().map(|case| snapshot.estate(case.id).weight).collect();
            prop_assert_eq!(estates, inherited);
            prop_assert_eq!(snapshot.active_count(), snapshot.cases().filter(|case| case.is_active()).count());
        }
    }
}

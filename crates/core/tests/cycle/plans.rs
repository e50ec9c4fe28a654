use std::collections::HashSet;

use precedent_core::plan::{Answerer, ComposeError, Plan, Reply, outranking_scores};
use precedent_core::revise::{self, Proposed};
use precedent_core::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::expert::*;
use crate::fixture::seeded;

/// Each piece says its own name.
fn library(target: &str, pieces: &[(&str, &str)], questions: &str) -> Expert {
    let piece = |(name, rest): &(&str, &str)| {
        format!(
            "[pieces.{name}]\ncontent = '{name}'\n{}\n",
            rest.replace("; ", "\n")
        )
    };
    let pieces: String = pieces.iter().map(piece).collect();
    Expert::new(
        &format!(
            "{questions}\n[plan]\nfield = 'plan'\n{}\n{pieces}",
            target.replace("; ", "\n")
        ),
        &["seal = 'NBR'"],
    )
}

/// The pieces with a dot for each level of depth, then the open questions.
fn shape(plan: &Plan) -> String {
    let pieces = plan
        .pieces
        .iter()
        .map(|piece| ".".repeat(piece.depth) + piece.name.as_str());
    join(
        pieces.chain(plan.questions.iter().map(|open| format!("{}?", open.name))),
        " ",
    )
}

fn planned(target: &str, pieces: &[(&str, &str)]) -> String {
    shape(library(target, pieces, "").answer("").plan().unwrap())
}

struct Dialogue {
    expert: Expert,
    event: Event,
    proposed: Proposed,
    plan: Plan,
}

impl Dialogue {
    fn new(mut expert: Expert, event: &str) -> Self {
        let answer = expert.answer(event);
        Self {
            event: expert.row(event).event,
            proposed: answer.proposed(1),
            plan: answer.plan().unwrap().clone(),
            expert,
        }
    }

    fn compose(&mut self, answers: &[Reply], withdrawn: &[&str]) -> Result<String, ComposeError> {
        let snapshot = self.expert.0.base.snapshot();
        (self.proposed, self.plan) = snapshot.compose(
            &self.event,
            self.proposed.clone(),
            answers,
            &labels(withdrawn),
        )?;
        Ok(shape(&self.plan))
    }

    fn say(&mut self, question: &str, choices: &[&str]) -> Result<String, ComposeError> {
        let (question, choices) = (question.into(), labels(choices));
        self.compose(&[Reply { question, choices }], &[])
    }

    /// The plan that a report would teach.
    fn taught(&self, verdict: Verdict, stated: &[&str]) -> String {
        let pumps = &self.expert.0;
        let stated = pumps.solution(stated.iter().copied());
        let subject = revise::subject(&pumps.schema, verdict, Some(&self.proposed), stated);
        self.expert.show(&subject.unwrap(), "plan")
    }
}

#[test]
fn outranking_follows_the_nearest_score() {
    let scores = outranking_scores(&[
        vec![6.0, 3.0, 1.0],
        vec![2.0, 7.0, 4.0],
        vec![6.0, 4.0, 1.0],
    ]);
    assert_eq!(scores, [1, 4, 2]);
    let after_b = |nearest| {
        let b = format!(
            "criteria = {{ x = 6, y = 3, z = 1 }}; seek = {{ by = 'outranking', nearest = {nearest} }}"
        );
        let pieces = [
            ("B", b.as_str()),
            ("D", "criteria = { x = 2, y = 7, z = 4 }"),
            ("E", "criteria = { x = 6, y = 3 }"),
            ("F", "criteria = { w = 9, x = 6, y = 4, z = 1 }"),
        ];
        planned("bonds = ['B']", &pieces)
    };
    assert_eq!([after_b(1), after_b(2)], ["B .F", "B .F .D"]);
}

#[test]
fn keywords_pick_those_that_share_the_most_among_the_unused() {
    let pieces = [
        ("A", "keywords = ['i1', 'i3']"),
        ("B", "keywords = ['i1']"),
        ("C", "keywords = ['i2']"),
        ("D", "keywords = ['i1']"),
    ];
    let caller = "keywords = ['i1', 'i3', 'i7']; seek.by = 'keywords'";
    assert_eq!(planned(caller, &pieces), "A");
    assert_eq!(
        planned(&format!("{caller}; bonds = ['A']"), &pieces),
        "A B D"
    );
}

#[test]
fn bonds_are_one_way_hold_for_leaves_and_may_form_a_cycle() {
    let pieces = [
        ("A", "bonds = ['B']"),
        ("B", "bonds = ['C', 'B']"),
        ("C", "bonds = ['A']"),
        ("D", "bonds = ['A']"),
    ];
    assert_eq!(planned("bonds = ['A']", &pieces), "A .B ..C");
}

#[test]
fn the_first_branch_is_finished_before_the_second_seeks() {
    let seeker = "domain = 'top'; keywords = ['k']; seek = { by = 'keywords', domain = 'below' }";
    let pieces = [
        ("A", seeker),
        ("B", seeker),
        ("C", "domain = 'below'; keywords = ['k']"),
    ];
    assert_eq!(
        planned(
            "keywords = ['k']; seek = { by = 'keywords', domain = 'top' }",
            &pieces
        ),
        "A .C B"
    );
}

#[test]
fn candidates_are_of_the_domain_and_the_dates_unless_the_search_widens() {
    let pieces = [
        (
            "old",
            "domain = 'pumps'; date = 2001-01-01; keywords = ['k']",
        ),
        (
            "new",
            "domain = 'pumps'; date = '2024-01-01'; keywords = ['k']",
        ),
        ("fan", "domain = 'fans'; keywords = ['k']"),
    ];
    for (dates, widen, wanted) in [
        ("", true, "old new"),
        ("since = 2024-01-01", false, "new"),
        ("until = 2000-01-01", false, ""),
        ("until = 2000-01-01", true, "fan"),
    ] {
        let seek = format!("seek = {{ by = 'keywords', domain = 'pumps', widen = {widen} }}");
        assert_eq!(
            planned(&format!("keywords = ['k']; {seek}; {dates}"), &pieces),
            wanted
        );
    }
}

#[test]
fn the_target_is_made_from_the_event_and_the_diagnosis() {
    let pieces = [
        ("A", "keywords = ['leak']"),
        ("B", "keywords = ['leak', 'acid']"),
        ("C", "keywords = ['x', 'y', 'leak']"),
    ];
    let target = "when = 'vibration < 9'; keywords = ['{solution.fault}', '{fluid}', '{alarms}']; seek.by = 'keywords'";
    let mut expert = library(target, &pieces, "");
    assert_eq!(expert.offers("", "plan"), "A > B > C");
    assert_eq!(expert.offers("fluid = 'acid'", "plan"), "B");
    assert_eq!(
        expert.offers("fluid = 'acid', alarms = ['x', 'y']", "plan"),
        "C"
    );
    assert!(
        expert
            .answer("temperature = 91, vibration = 21")
            .plan()
            .is_none()
    );

    let pieces = [
        ("A", "criteria.size = 1"),
        ("B", "criteria.size = 2"),
        ("C", "criteria.size = 3"),
    ];
    let mut expert = library(
        "criteria.size = 'flow / 10'; seek.by = 'outranking'",
        &pieces,
        "",
    );
    assert_eq!(expert.offers("flow = 25", "plan"), "B > C");
    let stuck = expert.answer("");
    assert_eq!(
        (stuck.plan(), actions(&stuck).as_str()),
        (None, "copy fail")
    );
}

const QUESTIONS: &str = "
    questions.fast = { text = 'Is it fast?', answer = 'flow > 10', yes = ['A', 'loud'], no = ['B'] }
    questions.loud = { text = 'Is it loud?', yes = ['C', 'fast'] }
    questions.wet = { text = 'Is it wet?' }";
const LEAVES: [(&str, &str); 3] = [("A", ""), ("B", ""), ("C", "")];

#[test]
fn a_tree_of_questions_is_answered_by_the_event_then_by_a_person_who_may_think_again() {
    let tree = || library("seek = { by = 'rules', ask = 'fast' }", &LEAVES, QUESTIONS);
    assert_eq!(shape(&Dialogue::new(tree(), "").plan), "fast?");

    let mut dialogue = Dialogue::new(tree(), "flow = 20");
    assert_eq!(shape(&dialogue.plan), "A loud?");
    assert_eq!(
        dialogue.plan.answered[0].answer,
        Some((labels(&["yes"]), Answerer::Event))
    );
    assert_eq!(dialogue.taught(Verdict::Confirm, &[]), "");
    assert_eq!(dialogue.say("loud", &["YES"]).unwrap(), "A C");
    assert_eq!(dialogue.taught(Verdict::Confirm, &[]), "A > C");
    assert_eq!(dialogue.taught(Verdict::Correct, &["crack"]), "");
    assert_eq!(dialogue.say("fast", &["no"]).unwrap(), "B");
    assert_eq!(dialogue.compose(&[], &["fast"]).unwrap(), "A C");
    assert_eq!(dialogue.compose(&[], &["loud"]).unwrap(), "A loud?");
    assert_eq!(dialogue.taught(Verdict::Confirm, &[]), "");

    assert_eq!(
        dialogue.say("loud", &["A"]),
        Err(ComposeError::NotYesOrNo("loud".into()))
    );
    assert_eq!(
        dialogue.say("A", &[]),
        Err(ComposeError::UnknownQuestion("A".into()))
    );
}

#[test]
fn if_then_rules_ask_only_what_can_still_matter() {
    let rules = "seek.by = 'rules'; seek.rules = [{ if = ['wet', 'fast'], then = ['A'] }, { if = ['loud'], unless = ['wet'], then = ['B', 'C'] }]";
    let mut dialogue = Dialogue::new(library(rules, &LEAVES, QUESTIONS), "flow = 1");
    assert_eq!(shape(&dialogue.plan), "loud?");
    assert_eq!(dialogue.say("loud", &["yes"]).unwrap(), "wet?");
    assert_eq!(dialogue.say("wet", &["no"]).unwrap(), "B C");
    assert_eq!(dialogue.say("wet", &["yes"]).unwrap(), "");
    assert_eq!(dialogue.say("fast", &["yes"]).unwrap(), "A");
}

#[test]
fn a_choice_that_an_earlier_answer_has_taken_away_is_asked_again() {
    let pieces = [("A", "seek.by = 'manual'"), ("B", ""), ("C", "")];
    let mut dialogue = Dialogue::new(library("seek.by = 'manual'", &pieces, ""), "");
    assert_eq!(dialogue.plan.questions[0].options.len(), 3);
    assert_eq!(dialogue.say("plan", &["a", "A"]).unwrap(), "A A?");
    assert_eq!(dialogue.say("A", &["C", "B"]).unwrap(), "A .C .B");
    assert_eq!(dialogue.say("plan", &["A", "B"]).unwrap(), "A B A?");
    for choice in ["B", "Z"] {
        assert!(matches!(
            dialogue.say("A", &[choice]),
            Err(ComposeError::NotOffered { .. })
        ));
    }
    assert_eq!(dialogue.say("A", &[]).unwrap(), "A B");
}

#[test]
fn a_plan_from_the_problem_needs_no_case_and_outlasts_a_correction() {
    let expert = library(
        "from = 'problem'; seek = { by = 'rules', ask = 'fast' }",
        &LEAVES,
        QUESTIONS,
    );
    let mut dialogue = Dialogue::new(
        Expert(crate::fixture::Pumps::new(Schema::clone(&expert.0.schema))),
        "",
    );
    assert_eq!(dialogue.proposed.status, Status::Unknown);
    assert_eq!(dialogue.say("fast", &["no"]).unwrap(), "B");
    assert_eq!(dialogue.taught(Verdict::Correct, &["crack"]), "B");
}

#[test]
fn a_plan_is_continued_on_the_diagnosis_that_was_issued() {
    let pieces = [
        ("A", "keywords = ['leak']; seek.by = 'manual'"),
        ("B", "keywords = ['crack']"),
    ];
    let mut dialogue = Dialogue::new(
        library(
            "keywords = ['{solution.fault}']; seek.by = 'keywords'",
            &pieces,
            "",
        ),
        "",
    );
    dialogue
        .expert
        .0
        .report(Verdict::Correct, [50.0, 2.0], &["crack"]);
    assert_eq!(dialogue.expert.offers("", "plan"), "B");
    assert_eq!(dialogue.say("A", &[]).unwrap(), "A");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn any_library_gives_a_tree_with_every_bond_and_no_piece_twice(
        drawn in vec((0..3usize, 0..4u8, 0..4u8, vec(0..8usize, 0..3)), 8),
    ) {
        let names: Vec<String> = (0..8).map(|n| format!("p{n}")).collect();
        let rests = drawn.iter().map(|(seek, keyword, size, bonds)| {
            let seek = ["", "seek.by = 'keywords'", "seek.by = 'outranking'"][*seek];
            let bonds: Vec<&String> = bonds.iter().map(|&bond| &names[bond]).collect();
            format!("keywords = ['k{keyword}']; criteria.size = {size}; bonds = {bonds:?}; {seek}")
        });
        let rests: Vec<String> = rests.collect();
        let pieces: Vec<_> = names.iter().zip(&rests).map(|(name, rest)| (name.as_str(), rest.as_str())).collect();
        let answer = library("bonds = ['p0']", &pieces, "").answer("");
        let placed = &answer.plan().unwrap().pieces;
        let taken: HashSet<&str> = placed.iter().map(|piece| piece.name.as_str()).collect();
        prop_assert_eq!(taken.len(), placed.len());
        prop_assert!(placed[0].depth == 0 && placed.windows(2).all(|pair| pair[1].depth <= pair[0].depth + 1));
        for (name, (.., bonds)) in names.iter().zip(&drawn) {
            prop_assert!(!taken.contains(name.as_str()) || bonds.iter().all(|&bond| taken.contains(names[bond].as_str())));
        }
    }
}

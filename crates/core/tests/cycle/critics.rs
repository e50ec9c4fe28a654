use precedent_core::revise::{self, ReviseError};
use precedent_core::*;

use crate::expert::*;

const SEALS: [&str; 2] = ["seal = 'NBR'", "temperature = 52, seal = 'FKM'"];

fn no_nitrile(then: &str) -> String {
    format!(
        "rules.upgrade = {{ on_call = true, field = 'seal', table = {{ NBR = 'PTFE' }} }}
         [critics.nitrile]
         when = 'solution.seal == \"NBR\" && fluid == \"acid\"'
         reason = '{{solution.seal}} dissolves'
         {then}"
    )
}

#[test]
fn a_critic_withholds_repairs_or_falls_back() {
    let mut stern = Expert::new(&no_nitrile(""), &SEALS);
    assert_eq!(stern.offers("fluid = 'water'", "seal"), "NBR");
    assert_eq!(stern.withholds("fluid = 'acid'"), "NBR dissolves");
    let proposed = stern.answer("fluid = 'acid'").proposed(1);
    let confirmed = revise::subject(
        &stern.0.schema,
        Verdict::Confirm,
        Some(&proposed),
        Solution::default(),
    );
    assert_eq!(confirmed, Err(ReviseError::NotSolved));

    let mut handy = Expert::new(&no_nitrile("repair = ['upgrade']"), &SEALS);
    assert_eq!(handy.offers("fluid = 'acid'", "seal"), "PTFE");
    assert_eq!(
        actions(&handy.answer("fluid = 'acid'")),
        "copy object substitute"
    );

    let next = no_nitrile("otherwise = 'next_remedy'");
    let mut patient = Expert::new(&next, &SEALS);
    assert_eq!(patient.offers("fluid = 'acid'", "seal"), "FKM");
    assert_eq!(patient.answer("fluid = 'acid'").cases[0].case.id, CaseId(1));
    assert_eq!(
        Expert::new(&next, &SEALS[..1]).withholds("fluid = 'acid'"),
        "NBR dissolves"
    );
}

#[test]
fn what_cannot_be_checked_is_withheld() {
    let mut expert = Expert::new(&no_nitrile("otherwise = 'next_remedy'"), &SEALS);
    assert_eq!(
        expert.withholds(""),
        "nitrile cannot be applied: `fluid` is missing"
    );
    let failing = "critics.rated = { when = '{\"oil\": 1}[fluid] > 2', reason = 'no' }";
    assert!(
        Expert::new(failing, &SEALS)
            .withholds("fluid = 'acid'")
            .contains("No such key")
    );
}

#[test]
fn no_candidate_shows_a_remedy_that_a_critic_refused() {
    let cases = [
        "temperature = 49, seal = 'FKM'",
        "temperature = 51.1, fault = 'crack', seal = 'NBR'",
    ];
    let mut expert = Expert::new(&no_nitrile(""), &cases);
    for (fluid, second) in [("water", "crack/NBR"), ("acid", "crack")] {
        let answer = expert.answer(&format!("fluid = '{fluid}'"));
        let shown = [0, 1].map(|place| expert.0.text(&answer.candidates[place].solution));
        assert_eq!(
            (shown, answer.withheld()),
            (["leak/FKM".into(), second.into()], None)
        );
    }
}

#[test]
fn the_next_diagnosis_is_a_candidate_but_not_a_solution() {
    let critic = "critics.dry = { when = 'flow < size(solution.fault)', reason = 'it is dry', otherwise = 'next_diagnosis' }";
    let cases = [
        "fault = 'leakage'",
        "temperature = 52, fault = 'crack', seal = 'FKM'",
    ];
    let mut expert = Expert::new(critic, &cases);
    assert_eq!(expert.offers("flow = 9", "fault"), "leakage");
    let answer = expert.answer("flow = 6");
    assert_eq!(
        (answer.status, answer.withheld()),
        (Status::Ambiguous, None)
    );
    assert_eq!(expert.0.text(&answer.candidates[0].solution), "crack/FKM");
    assert_eq!(answer.cases[0].case.id, CaseId(1));
    assert_eq!(expert.withholds("flow = 0"), "it is dry");
}

#[test]
fn a_parameter_is_moved_against_its_effect_as_little_as_will_do() {
    let declared = "
        effects.speed = { raises = ['noise'], lowers = ['wobble'], step = 100, min = 1450, max = 3000 }
        critics.loud = { when = 'solution.speed > flow * 20', reason = 'too loud', lower = 'noise' }
        critics.slow = { when = 'fluid == \"oil\" && solution.speed < 2250', reason = 'too slow', lower = 'wobble' }";
    let mut expert = Expert::new(declared, &["speed = 2000"]);
    for (event, speed) in [
        ("fluid = 'water', flow = 100", "2000"),
        ("fluid = 'water', flow = 87", "1700"),
        ("fluid = 'water', flow = 73", "1450"),
        ("fluid = 'oil', flow = 200", "2300"),
    ] {
        assert_eq!(expert.offers(event, "speed"), speed);
    }
    assert_eq!(expert.withholds("fluid = 'water', flow = 70"), "too loud");
    // Each repair undoes the other.
    assert_eq!(expert.withholds("fluid = 'oil', flow = 100"), "too slow");
}

#[test]
fn a_remedy_is_repaired_from_why_it_failed_on_another_machine() {
    let declared = "
        rules.rename.reinstantiate = ['asset']
        rules.sleeve = { on_call = true, field = 'procedure', add = 'polish the sleeve', before = 'reseal' }
        critics.scored = { when = 'failures.exists(why, why.contains(\"sleeve\"))', reason = '{failures}', repair = ['sleeve'] }";
    let mut expert = Expert::new(declared, &["asset = 'P-1', procedure = ['reseal P-1']"]);
    let tried = |temperature, step| {
        format!("temperature = {temperature}, asset = 'P-2', procedure = ['{step} P-2']")
    };
    expert.fail(expert.row(&tried(53, "tighten")), "the sleeve is worn");
    expert.fail(expert.row(&tried(54, "reseal")), "wrong size");
    assert_eq!(expert.offers("asset = 'P-9'", "procedure"), "reseal P-9");

    expert.fail(expert.row(&tried(55, "reseal")), "Sleeve was scored");
    assert_eq!(
        expert.offers("asset = 'P-9'", "procedure"),
        "polish the sleeve > reseal P-9"
    );
    let answer = expert.answer("asset = 'P-9'");
    assert_eq!(
        answer.trace()[2].note.as_deref(),
        Some("wrong size, Sleeve was scored")
    );
}

#[test]
fn an_adapted_remedy_that_failed_is_not_offered_again() {
    let rule = "rules.upgrade = { field = 'seal', table = { NBR = 'PTFE' } }";
    let mut expert = Expert::new(rule, &["temperature = 50.5, seal = 'NBR'", SEALS[1]]);
    assert_eq!(expert.offers("", "seal"), "PTFE");
    expert.fail(expert.row("seal = 'PTFE'"), "");
    assert_eq!(expert.offers("", "seal"), "FKM");
}

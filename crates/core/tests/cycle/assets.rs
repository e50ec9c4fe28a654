//! Assembly and incidents, message by message.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use jiff::Timestamp;
use precedent_core::assets::*;
use precedent_core::*;
use proptest::prelude::*;

use crate::fixture::*;

const GAP: f64 = f64::NAN;
const MINUTE: Duration = Duration::from_secs(60);
const YEAR_2099: i64 = 4_070_908_800;

/// A second, a temperature and a vibration.
type Message = (i64, f64, f64);

fn assembly() -> Assembly {
    Assembly {
        max_age: MINUTE,
        ..Assembly::default()
    }
}

/// Each answered event as `second: temperature vibration`, with the reason in place of a gap.
/// The trails are checkpointed and taken up afresh before the messages that `crashes` picks.
fn assemble(
    assembly: &Assembly,
    messages: &[Message],
    crashes: impl Fn(u64) -> bool,
) -> Vec<String> {
    let mut pumps = Pumps::plain(&[FAULT]);
    let (snapshot, asset) = (pumps.base.snapshot(), Asset::from("pump"));
    let fresh = || Trails::new(NonZeroUsize::MAX, Some(assembly.clone()));
    let (mut trails, mut answered) = (fresh(), Vec::new());
    for (sequence, &(second, temperature, vibration)) in (0..).zip(messages) {
        if let Some(log) = trails.log(&asset).filter(|_| crashes(sequence)) {
            let stored = postcard::to_stdvec(log).unwrap();
            trails = fresh();
            trails.restore(asset.clone(), postcard::from_bytes(&stored).unwrap());
        }
        let mut event = Event::from(pumps.problem([temperature, vibration]));
        (event.asset, event.time) = (Some(asset.clone()), Timestamp::from_second(second).ok());
        if trails.follow(&snapshot, &mut event, sequence).is_due {
            let values = pumps.schema.attributes().iter().map(|attribute| {
                let gap = event
                    .gaps
                    .iter()
                    .find(|gap| gap.attribute == attribute.name);
                let why = gap.map_or("-", |gap| gap.reason.into());
                event
                    .problem
                    .get(attribute)
                    .map_or(why.into(), |value| value.to_string())
            });
            answered.push(format!(
                "{second}: {}",
                values.collect::<Vec<_>>().join(" ")
            ));
        }
    }
    answered
}

#[test]
fn a_value_stands_until_it_is_too_old() {
    let messages = [
        (0, 50.0, GAP),
        (1, GAP, 2.0),
        (60, GAP, 3.0),
        (61, GAP, 4.0),
    ];
    let answered = assemble(&assembly(), &messages, |_| false);
    assert_eq!(answered, ["1: 50 2", "60: 50 3", "61: stale 4"]);

    let mut patient = assembly();
    patient.max_age_of.insert("temperature".into(), 2 * MINUTE);
    assert_eq!(assemble(&patient, &messages, |_| false)[2], "61: 50 4");
}

#[test]
fn a_late_value_is_passed_over_and_a_wrong_clock_is_forgotten() {
    let messages = [
        (10, 50.0, 2.0),
        (5, 40.0, GAP),
        (YEAR_2099, 99.0, GAP),
        (11, GAP, 3.0),
        (12, 51.0, GAP),
    ];
    let answered = assemble(&assembly(), &messages, |_| false);
    assert_eq!(
        answered,
        [
            "10: 50 2",
            "4070908800: 99 stale",
            "11: stale 3",
            "12: 51 3"
        ]
    );
}

#[test]
fn a_trigger_waits_for_the_other_tags_and_their_absence_is_told() {
    let mut on_vibration = assembly();
    on_vibration.on.push("vibration".into());
    let mut messages = [0, 30, 61, 90, 122]
        .map(|second| (second, GAP, 2.0))
        .to_vec();
    messages.extend([(123, 50.0, GAP), (124, 51.0, GAP)]);
    assert_eq!(
        assemble(&on_vibration, &messages, |_| false),
        ["61: never_received -", "122: never_received -", "123: 50 2"]
    );
    on_vibration.optional.push("temperature".into());
    assert_eq!(assemble(&on_vibration, &messages, |_| false)[0], "0: - 2");
}

#[test]
fn an_interval_spaces_answers_but_a_new_condition_does_not_wait() {
    let mut spaced = assembly();
    spaced.every = Some(MINUTE);
    let messages = [
        (0, 2.0),
        (20, 9.0),
        (40, 8.0),
        (61, 8.0),
        (80, 2.0),
        (120, 2.0),
    ]
    .map(|(second, vibration)| (second, 50.0, vibration));
    assert_eq!(
        assemble(&spaced, &messages, |_| false),
        ["0: 50 2", "61: 50 8", "120: 50 2"]
    );
    spaced.when = Some(When::new("vibration > 7".into()));
    assert_eq!(
        assemble(&spaced, &messages, |_| false),
        ["20: 50 9", "61: 50 8"]
    );
}

/// Each notice as `second stage diagnosis proposals`, for answers that are written a letter each:
/// `n` is normal, `?` unknown, `-` insufficient, and any other a fault. A space is a long silence,
/// and `<` an event of `a` from long ago.
fn fold(open_after: u32, answers: &str) -> Vec<String> {
    let mut pumps = Pumps::plain(&[FAULT]);
    let mut answer = pumps.solve([0.0, 0.0]);
    let count = |count| NonZeroU32::new(count).unwrap();
    let folding = Folding {
        open_after: count(open_after),
        change_after: count(2),
        close_after: count(2),
        quiet: MINUTE,
        diagnoses: Diagnoses {
            normal: vec!["n".into()],
            ..Diagnoses::default()
        },
    };
    let (mut incidents, asset) = (Incidents::new(folding, NonZeroUsize::MAX), "pump".into());
    let (mut told, mut second) = (Vec::new(), 0);
    for (id, letter) in (0..).zip(answers.chars()) {
        second += if letter == ' ' { 100 } else { 1 };
        answer.status = match letter {
            ' ' => continue,
            '?' => Status::Unknown,
            '-' => Status::InsufficientData,
            _ => Status::Solved,
        };
        answer.candidates = vec![Candidate {
            solution: pumps.solution([letter.to_string().replace('<', "a").as_str()]),
            confidence: 1.0,
            interval: None,
        }];
        let sighting = Sighting {
            id,
            reference: "",
            position: 0,
            asset: &asset,
            time: Timestamp::from_second(if letter == '<' { -9_999 } else { second }).ok(),
            answer: &answer,
        };
        let mut news = Vec::new();
        incidents.fold(&pumps.schema, &sighting, &mut news);
        told.extend(news.into_iter().map(|incident| {
            let solution = incident.finding.solution.as_ref();
            let fault = solution.map_or("?".into(), |solution| pumps.text(solution));
            let stage = <&str>::from(incident.stage);
            format!("{id} {stage} {fault} {}", incident.proposals)
        }));
    }
    told
}

#[test]
fn an_incident_rides_out_single_odd_answers() {
    assert_eq!(
        fold(1, "nnaana?a-b<an-n"),
        ["2 opened a 1", "14 closed a 8"]
    );
}

#[test]
fn an_incident_changes_with_a_lasting_diagnosis() {
    assert_eq!(
        fold(1, "??aabcc"),
        ["0 opened ? 1", "3 changed a 4", "6 changed c 7"]
    );
}

#[test]
fn an_incident_needs_its_alarms_in_a_row_and_ends_with_silence() {
    assert_eq!(
        fold(2, "anaa aa"),
        ["3 opened a 2", "5 closed a 2", "6 opened a 2"]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_checkpoint_holds_all_that_assembly_knows(
        steps in prop::collection::vec((-20..50i64, 0..9u8, 0..9u8), 0..40),
        crashes in any::<u64>(),
    ) {
        let rules = Assembly {
            on: vec!["vibration".into()],
            when: Some(When::new("temperature > 1".into())),
            every: Some(MINUTE),
            ..assembly()
        };
        let value = |value: u8| if value < 5 { value.into() } else { GAP };
        let messages = steps.iter().scan(0, |second, &(step, temperature, vibration)| {
            *second += step;
            Some((*second, value(temperature), value(vibration)))
        });
        let messages: Vec<_> = messages.collect();
        prop_assert_eq!(
            assemble(&rules, &messages, |place| crashes >> place & 1 == 1),
            assemble(&rules, &messages, |_| false)
        );
    }
}

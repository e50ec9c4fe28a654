use std::time::Duration;

use jiff::Timestamp;
use precedent_core::*;
use proptest::prelude::*;

use crate::fixture::*;
use crate::plant::*;

/// Two assets whose vibration has one mean, and swings ten times as far in the loose one.
fn swings(pumps: &Pumps, seed: u64) -> Vec<Row> {
    let runs = [("normal", 0.1), ("loose", 1.0)].map(|(fault, swing)| {
        let shake = |numbers: &mut [f64], _| {
            numbers[1] = 5.0 + swing * (numbers[1] - 0.5);
            fault
        };
        run_of(fault, 0, rows(pumps, (seed + swing as u64, 200), shake))
    });
    runs.concat()
}

#[test]
fn a_fault_that_shows_only_over_time_is_recognised_and_explained() {
    for similarity in EVERY_SIMILARITY {
        let mut pumps = pumps(similarity, 0, FAULT).windowed(10);
        pumps.import(swings(&pumps, 1));
        let mut test = swings(&pumps, 3);
        assert!(
            pumps.accuracy(test.iter().rev().cloned().collect()) > 0.93,
            "{similarity}"
        );

        let (snapshot, mut trails) = (pumps.base.snapshot(), Trails::unbounded());
        for (sequence, row) in (0..).zip(&mut test) {
            trails.observe(&snapshot, &mut row.event, sequence);
        }
        let answer = snapshot.solve(&test[399].event.problem, Detail::FULL);
        let differences = answer.contrast.unwrap().differences;
        let named: Vec<_> = differences
            .iter()
            .map(|reason| reason.describe(&pumps.schema))
            .collect();
        assert!(
            named[..2].contains(&"deviation of vibration over the last 10 readings".into()),
            "{named:?}"
        );
        assert!(
            pumps.solve([0.5, 5.4]).top().is_some(),
            "a problem without a window is answered"
        );
    }
}

/// The mean, deviation and trend of the values that are present.
fn plainly(values: &[f64]) -> [Option<f64>; 3] {
    let present = (0..)
        .map(f64::from)
        .zip(values)
        .filter(|(_, x)| !x.is_nan());
    let count = present.clone().count();
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        present.clone().map(|(t, &x)| term(t, x)).sum::<f64>() / count as f64
    };
    let (when, level) = (mean(&|t, _| t), mean(&|_, x| x));
    let deviation = mean(&|_, x| (x - level).powi(2)).sqrt();
    let trend = mean(&|t, x| (t - when) * (x - level)) / mean(&|t, _| (t - when).powi(2));
    [(0, level), (1, deviation), (1, trend)]
        .map(|(needed, value)| (count > needed).then_some(value))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        ..seeded()
    })]

    #[test]
    fn running_summaries_are_those_of_the_raw_window(
        readings in 1..8usize,
        seconds in prop::option::of(0..12u64),
        steps in prop::collection::vec(
            (prop_oneof![12 => -3.0..3.0, 1 => Just(f64::NAN), 1 => Just(1e200)], -1..4i64),
            1..40,
        ),
    ) {
        let duration = seconds.map(Duration::from_secs);
        let mut pumps = Pumps::plain(&[FAULT]).with(|schema| schema.window = Some(WindowSpec { readings, duration }));
        pumps.import(run_of("pump", 0, rows(&pumps, (1, 20), wear)));
        let (snapshot, mut trails, mut second) = (pumps.base.snapshot(), Trails::unbounded(), 0);
        for (sequence, (value, wait)) in (0..).zip(steps) {
            second += wait;
            let mut event = Event::from(pumps.problem([value, 0.5]));
            (event.asset, event.time) = (Some("pump".into()), Timestamp::from_second(second).ok());
            trails.observe(&snapshot, &mut event, sequence);

            let stored: Problem = postcard::from_bytes(&postcard::to_stdvec(&event.problem).unwrap()).unwrap();
            let reasons = snapshot.solve(&event.problem, Detail::FULL).reasons;
            prop_assert_eq!(&reasons, &snapshot.solve(&stored, Detail::FULL).reasons);

            let recent = |reading: &&Reading| seconds.is_none_or(|most| second - reading.time.unwrap().as_second() <= most as i64);
            let mut values: Vec<f64> = stored.window.newest_first().filter(recent).map(|reading| reading.numbers[0]).collect();
            values.reverse();
            if values.contains(&1e200) {
                continue;
            }
            for (aspect, expected) in [Aspect::Mean, Aspect::Deviation, Aspect::Trend].into_iter().zip(plainly(&values)) {
                let reason = reasons.iter().find(|r| r.aspect == aspect && r.attribute == "temperature".into());
                let given = reason.and_then(|reason| reason.value.as_ref()?.as_number());
                prop_assert_eq!(given.is_some(), expected.is_some());
                prop_assert!(given.zip(expected).is_none_or(|(a, b)| (a - b).abs() < 1e-3), "{given:?} {expected:?}");
            }
        }
    }
}

use jiff::Timestamp;
use precedent_core::*;
use proptest::prelude::*;

use crate::fixture::*;

fn firsts(window: &Window) -> Vec<f64> {
    window
        .newest_first()
        .map(|reading| reading.numbers[0])
        .collect()
}

#[test]
fn an_import_follows_each_asset_in_order_of_time() {
    let mut schema = schema(Similarity::Euclidean, vec![], &[FAULT]);
    schema.window = Some(WindowSpec {
        readings: 3,
        duration: None,
    });
    let mut pumps = Pumps::new(schema);
    let row = |second: i32| {
        let mut row = pumps.row(
            [second.into(), 0.0],
            if second < 8 { &[] } else { &["wear"] },
        );
        row.event.asset =
            [Some("odd".into()), Some("even".into()), None][second as usize % 3].clone();
        row.event.time = Timestamp::from_second(second.into())
            .ok()
            .filter(|_| second != 2);
        row
    };
    let report = pumps.import((0..11).rev().map(row).collect());
    assert_eq!((report.added, report.unsolved), (3, 8));
    let windows: Vec<_> = pumps
        .base
        .snapshot()
        .cases()
        .map(|case| firsts(&case.problem.window))
        .collect();
    assert_eq!(windows, [vec![], vec![9.0, 6.0, 3.0], vec![10.0, 7.0, 4.0]]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_window_is_the_latest_readings_that_are_not_in_its_future(
        capacity in 2..6usize,
        seconds in prop::option::of(1..9u64),
        jitters in prop::collection::vec(prop_oneof![16 => Just(0i64), 2 => -9..9i64, 1 => Just(-9999)], 0..60),
    ) {
        let mut schema = schema(Similarity::Euclidean, vec![], &[FAULT]);
        schema.window = Some(WindowSpec { readings: capacity, duration: seconds.map(std::time::Duration::from_secs) });
        let mut pumps = Pumps::new(schema);
        pumps.import(pumps.cluster([0.0, 0.0], 2, &["wear"]));
        let (snapshot, asset) = (pumps.base.snapshot(), Asset::from("pump"));
        let (mut trails, mut arrived) = (Trails::unbounded(), Vec::<f64>::new());
        for (sequence, jitter) in (0..).zip(jitters) {
            let second = sequence as i64 + jitter;
            let mut event = Event::from(pumps.problem([second as f64, 0.0]));
            (event.asset, event.time) = (Some(asset.clone()), Timestamp::from_second(second).ok());
            trails.observe(&snapshot, &mut event, sequence);
            arrived.insert(0, second as f64);
            let mut expected: Vec<f64> = arrived.iter().take(capacity).copied().filter(|&then| then <= second as f64).collect();
            expected.sort_by(|a, b| b.total_cmp(a));
            prop_assert_eq!(firsts(&event.problem.window), expected);

            // Storing a problem drops its running sums, which must make no difference.
            let stored: Problem = postcard::from_bytes(&postcard::to_stdvec(&event.problem).unwrap()).unwrap();
            prop_assert_eq!(snapshot.solve(&stored, Detail::FULL).reasons, snapshot.solve(&event.problem, Detail::FULL).reasons);
            if sequence % 7 == 0 {
                let log = postcard::to_stdvec(trails.log(&asset).unwrap()).unwrap();
                trails.restore(asset.clone(), postcard::from_bytes(&log).unwrap());
            }
        }
    }
}

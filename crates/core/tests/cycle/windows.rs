use std::sync::Arc;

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
        row.event.time = Timestamp::from_second(second.into()).ok();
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
    fn a_window_is_the_latest_readings_that_are_not_in_the_future(
        capacity in 1..6usize,
        jitters in prop::collection::vec(prop_oneof![8 => Just(0i64), 1 => -9..9i64], 0..60),
    ) {
        let (mut window, mut plain) = (Window::default(), Vec::<i64>::new());
        let mut history = Vec::new();
        for (sequence, jitter) in (0..).zip(jitters) {
            let second = sequence as i64 + jitter;
            let time = Timestamp::from_second(second).ok();
            window.push(Reading { sequence, time, numbers: Arc::new([second as f64]) }, capacity);
            plain.retain(|&earlier| earlier <= second);
            plain.insert(0, second);
            plain.truncate(capacity);
            history.push((window.clone(), plain.iter().map(|&s| s as f64).collect::<Vec<_>>()));
            if sequence % 7 == 0 {
                window = postcard::from_bytes(&postcard::to_stdvec(&window).unwrap()).unwrap();
            }
        }
        for (window, expected) in history {
            prop_assert_eq!(firsts(&window), expected);
        }
    }
}

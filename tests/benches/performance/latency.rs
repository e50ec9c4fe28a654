//! How long an event takes from its producer to a reader of the answers, at a steady rate.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use precedent_tests::*;
use rdkafka::Message;
use rdkafka::producer::BaseRecord;

use crate::relay::{reader, relay, sender};
use crate::stream::{Event, events};
use crate::{percentiles, row, table};

const RATE: u32 = 5_000;
const TIMED: u32 = 20 * RATE;
/// Sent first and not timed, while the clients join their groups and the broker warms up.
const LEAD_IN: u32 = 8 * RATE;

pub fn kafka_to_kafka() {
    let (kafka, mut project) = (Kafka::real(), Project::of_data("shuttle", &[]));
    let (topic, events) = (kafka.connect(&mut project, 4), events(&project, "shuttle"));
    let (from, to) = (project.topic("from"), project.topic("to"));
    kafka.create(&from, 4, &[]);
    kafka.create(&to, 4, &[]);

    let stop = AtomicBool::new(false);
    let bare = thread::scope(|scope| {
        scope.spawn(|| relay(&Kafka::real(), &from, &to, usize::MAX, &stop));
        let times = time(&events, &from, &to);
        stop.store(true, Relaxed);
        times
    });
    let server = project.serve(&[]);
    until("the stream", || server.logged("reading events"));
    let ours = time(&events, &topic, &project.topic("proposals"));

    table(&[
        "Service",
        "Median ms",
        "p99 ms",
        "p99 over the pass-through's",
    ]);
    for (name, [median, p99]) in [("rdkafka pass-through", bare), ("Precedent, learned", ours)] {
        row(name, &[median, p99, p99 / bare[1]]);
    }
}

/// Each event's key is its number. It is timed from when it was due, so no stall goes uncounted.
fn time(events: &[Event], from: &str, to: &str) -> [f64; 2] {
    let kafka = Kafka::real();
    let (producer, consumer, began) = (sender(&kafka), reader(&kafka, to), Instant::now());
    let due = |number: u32| began + Duration::from_secs(1) / RATE * number;
    thread::scope(|scope| {
        scope.spawn(|| {
            for (number, (_, event)) in (0..LEAD_IN + TIMED).zip(events.iter().cycle()) {
                thread::sleep(due(number).saturating_duration_since(Instant::now()));
                let key = number.to_string();
                let record = BaseRecord::to(from).key(&key).payload(event);
                producer.send(record).map_err(|(error, _)| error).unwrap();
            }
        });
        let mut times = Vec::new();
        while times.len() < TIMED as usize {
            assert!(began.elapsed() < PATIENCE, "{to} lacks some answers");
            if let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
                let number = message.key_view::<str>().unwrap().unwrap().parse().unwrap();
                if number >= LEAD_IN {
                    times.push(due(number).elapsed().as_secs_f64() * 1e3);
                }
            }
        }
        percentiles(times)
    })
}

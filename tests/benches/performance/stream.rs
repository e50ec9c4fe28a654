//! Kafka to Kafka on the real broker, as fast as it will go.

use std::process::{self, Command};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use std::{env, thread};

use precedent_tests::*;
use serde_json::Value;

use crate::relay::relay;
use crate::{row, table, usage};

const EVENTS: usize = 1_000_000;
const ASSETS: usize = 1_000;
const PARTITIONS: i32 = 4;

/// A row's asset, if it has one, and its problem as JSON.
pub type Event = (Option<String>, String);

/// A set's test rows.
pub fn events(project: &Project, set: &str) -> Vec<Event> {
    let proposals = project.json(&["solve", &data(&format!("{set}/test.csv"))]);
    let event = |proposal: &Value| {
        let asset = proposal["asset"].as_str().map(String::from);
        (asset, proposal["problem"].to_string())
    };
    proposals.iter().map(event).collect()
}

/// Sends the events over and over, as the peer does.
fn fill(kafka: &Kafka, topic: &str, events: &[Event], count: usize) {
    for first in (0..count).step_by(50_000) {
        let record = |n: usize| {
            let (asset, problem) = &events[n % events.len()];
            let key = match asset {
                Some(asset) => format!("{asset}-{}", n / events.len()),
                None => format!("asset-{}", n % ASSETS),
            };
            (key, Some(problem.clone().into()))
        };
        kafka.produce(topic, (first..count.min(first + 50_000)).map(record));
    }
}

/// Counts from when the servers listen, so it leaves out their start as the peer does.
struct Meter<'a> {
    servers: &'a [Server],
    began: Instant,
    cpu: f64,
    done: f64,
}

impl<'a> Meter<'a> {
    fn start(servers: &'a [Server]) -> Self {
        let (done, cpu) = Self::read(servers);
        let began = Instant::now();
        Self {
            servers,
            began,
            cpu,
            done,
        }
    }

    fn read(servers: &[Server]) -> (f64, f64) {
        let done = |server: &Server| server.metric("stage_items_total{stage=\"confirm\"}");
        let cpu = |server: &Server| usage::cpu(server.id());
        (
            servers.iter().map(done).sum(),
            servers.iter().map(cpu).sum(),
        )
    }

    /// Events a CPU second and a second, once `count` are answered.
    fn rates_at(&self, count: usize) -> [f64; 2] {
        let (done, cpu) = until("the events to be answered", || {
            // Scraping is work too.
            thread::sleep(Duration::from_millis(200));
            Some(Self::read(self.servers)).filter(|&(done, _)| done >= count as f64)
        });
        let seconds = [cpu - self.cpu, self.began.elapsed().as_secs_f64()];
        seconds.map(|seconds| (done - self.done) / seconds)
    }
}

/// A project with `count` events waiting for it, and their topic.
fn backlog(kafka: &Kafka, set: &str, options: &[&str], count: usize) -> (Project, String) {
    let mut project = Project::of_data(set, options);
    let topic = kafka.connect(&mut project, PARTITIONS);
    fill(kafka, &topic, &events(&project, set), count);
    (project, topic)
}

fn drain(project: &Project, count: usize) -> [f64; 2] {
    Meter::start(&[project.serve(&[])]).rates_at(count)
}

/// The events a CPU second of the Python that `PYTHON` names, if it names one.
fn peer(kafka: &Kafka) -> f64 {
    env::var("PYTHON").map_or(f64::NAN, |python| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/stream.py");
        let printed = output(Command::new(python).args([script, &kafka.brokers]));
        let figures: Value = serde_json::from_str(&printed).unwrap();
        figures["per_cpu_second"].as_f64().unwrap()
    })
}

pub fn throughput() {
    let kafka = Kafka::real();
    let (learned, topic) = backlog(&kafka, "shuttle", &[], EVENTS);
    let mut euclidean = Project::of_data("shuttle", &["--similarity", "euclidean"]);
    kafka.connect(&mut euclidean, PARTITIONS);
    euclidean.set("kafka__problems", &topic);

    let (copy, cpu) = (learned.topic("copy"), usage::cpu(process::id()));
    kafka.create(&copy, PARTITIONS, &[]);
    relay(&kafka, &topic, &copy, EVENTS, &AtomicBool::new(false));
    let limit = EVENTS as f64 / (usage::cpu(process::id()) - cpu);
    let peer = peer(&kafka);

    table(&[
        "Service",
        "Events a CPU second",
        "Events a second",
        "Times the peer",
        "Share of the limit",
    ]);
    let report = |name, [by_cpu, by_clock]: [f64; 2]| {
        row(name, &[by_cpu, by_clock, by_cpu / peer, by_cpu / limit]);
    };
    report("rdkafka pass-through (the limit)", [limit, f64::NAN]);
    report(
        "confluent-kafka, orjson and hnswlib (the peer)",
        [peer, f64::NAN],
    );
    report("Precedent, `euclidean`", drain(&euclidean, EVENTS));
    report("Precedent, learned", drain(&learned, EVENTS));
}

pub fn windows() {
    let options = ["--asset", "run", "--time", "time", "--window", "20"];
    let (project, _) = backlog(&Kafka::real(), "tep", &options, EVENTS / 10);
    table(&["Service", "Events a CPU second", "Events a second"]);
    row("tep, learned, windows of 20", &drain(&project, EVENTS / 10));
}

pub fn replicas() {
    let kafka = Kafka::real();
    table(&[
        "Replicas",
        "Events a CPU second",
        "Least share of the events",
    ]);
    for count in [1, 3] {
        let mut project = Project::of_data("shuttle", &["--similarity", "euclidean"]);
        let (topic, events) = (kafka.connect(&mut project, 6), events(&project, "shuttle"));
        project.set("kafka__replicated", true);
        let others: Vec<Project> = (1..count).map(|_| project.sibling()).collect();
        let serve = |project: &Project| project.serve(&[]);
        let servers: Vec<Server> = [&project].into_iter().chain(&others).map(serve).collect();
        let share = f64::from(6 / count);
        (servers.iter()).for_each(|server| server.await_metric("assigned_partitions", share));

        // Held still while the topic fills, so that they meet a backlog as a single node does.
        let meter = Meter::start(&servers);
        for _ in 0..4 {
            let signal = |signal| servers.iter().for_each(|server| server.signal(signal));
            signal(rustix::process::Signal::STOP);
            fill(&kafka, &topic, &events, EVENTS / 4);
            signal(rustix::process::Signal::CONT);
            meter.rates_at(kafka.length(&topic) as usize);
        }
        let shares = (servers.chunks(1)).map(|one| Meter::read(one).0 / EVENTS as f64);
        let least = shares.fold(1.0, f64::min);
        row(&count.to_string(), &[meter.rates_at(EVENTS)[0], least]);
    }
}

/// Whether memory and disk level off.
pub fn soak() {
    let (project, _) = backlog(&Kafka::real(), "shuttle", &[], 5 * EVENTS);
    let servers = [project.serve(&[])];
    let meter = Meter::start(&servers);
    table(&["Millions of events", "Resident MiB", "Store MiB"]);
    for millions in 1..=5 {
        meter.rates_at(millions * EVENTS);
        let resident = usage::resident_mib(servers[0].id());
        row(
            &millions.to_string(),
            &[resident, usage::disk_mib(&project.store())],
        );
    }
}

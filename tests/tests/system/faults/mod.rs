//! Killing, freezing and starving real processes under load.

mod load;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::Ordering::SeqCst;

use precedent_tests::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rustix::process::Signal;

use self::load::{Load, nth_event};

/// A windowed case base in which a wrong window gives a different answer.
fn plant(kafka: &Kafka, replicated: bool, learning: bool) -> (Project, Load) {
    let mut project = Project::new(&format!(
        "{PUMPS}[window]\nreadings = 6\n[proposals]\nreasons = 9\n"
    ));
    let history = (0..600)
        .filter_map(nth_event)
        .enumerate()
        .map(|(n, mut row)| {
            row["vibration"] = (n * n % 14).into();
            row["fault"] = ["normal", "wear", "leak"][n / 200].into();
            format!("{row}\n")
        });
    project.write("history.jsonl", history.collect::<String>());
    project.ok(&["import", "history.jsonl"]);
    let events = kafka.connect(&mut project, 6);
    project.set("kafka__replicated", replicated);
    project.upkeep = learning;
    let load = Load::start(kafka, &events, learning);
    (project, load)
}

fn kill(mut server: Server) {
    server.signal(Signal::KILL);
    assert_eq!(server.exit().signal(), Some(9), "it had already ended");
}

/// `KILLS` sets how many there are.
fn survives_kills(nodes: usize, replicated: bool) {
    let (kafka, mut random) = (Kafka::real(), Pcg64::seed_from_u64(nodes as u64));
    let (first, load) = plant(&kafka, replicated, true);
    let mut projects = vec![first];
    while projects.len() < nodes {
        projects.push(projects[0].sibling());
    }
    let mut servers: Vec<Server> = projects.iter().map(|project| project.serve(&[])).collect();
    let kills = std::env::var("KILLS").map_or(4, |kills| kills.parse().unwrap());
    for _ in 0..kills {
        load.aim_at(&servers);
        let victim = random.random_range(0..nodes);
        load.await_progress(
            &servers[victim],
            random.random_range(1..800),
            random.random_range(1..20),
        );
        kill(servers.remove(victim));
        servers.insert(victim, projects[victim].serve(&[]));
    }
    load.aim_at(&servers);
    assert!(
        load.ledger.retries.load(SeqCst) > 0,
        "no call ever met a dead node"
    );
    load.settle(&kafka, &projects[0]);
    assert_same_exports(&projects);
}

#[track_caller]
fn assert_same_exports(projects: &[Project]) {
    let same = || {
        projects
            .iter()
            .all(|project| project.ok(&["export"]) == projects[0].ok(&["export"]))
    };
    until("the exports to be identical", || same().then_some(()));
}

#[test]
#[ignore = "needs a real broker"]
fn a_node_alone_loses_nothing_to_kills() {
    survives_kills(1, false);
}

#[test]
#[ignore = "needs a real broker"]
fn replicas_lose_nothing_to_kills() {
    survives_kills(2, true);
}

/// One replica joins, one is frozen and wakes, one loses its disk, and the broker restarts.
fn three_replicas(learning: bool) {
    let broker = Broker::new();
    let kafka = broker.kafka();
    let (first, load) = plant(&kafka, true, learning);
    let projects = [first.sibling(), first.sibling(), first];
    let reports = if learning { 10 } else { 0 };
    let working = |servers: &[Server]| {
        load.aim_at(servers);
        let share = 6.0 / servers.len() as f64;
        until("an even share", || {
            servers
                .iter()
                .all(|s| s.metric("assigned_partitions") == share)
                .then_some(())
        });
        servers
            .iter()
            .for_each(|server| load.await_progress(server, 100, reports));
    };
    let mut servers = vec![projects[2].serve(&[]), projects[1].serve(&[])];
    working(&servers);
    servers.push(projects[0].serve(&[]));
    working(&servers);

    servers[0].signal(Signal::STOP);
    working(&servers[1..]);
    servers[0].signal(Signal::CONT);
    working(&servers);

    kill(servers.remove(1));
    fs::remove_dir_all(projects[1].store()).unwrap();
    working(&servers);
    servers.push(projects[1].serve(&[]));
    working(&servers);

    broker.stop();
    until("the outage to be noticed", || {
        servers[2].logged("brokers are down")
    });
    broker.start();
    working(&servers);

    let proposals = load.settle(&kafka, &projects[0]);
    assert_same_exports(&projects);
    if !learning {
        let topic = projects[0].topic("events");
        let events = kafka
            .read(&topic, kafka.length(&topic) as usize)
            .into_iter()
            .map(|record| record.value);
        let events: Vec<Vec<u8>> = events.filter(|event| event.ends_with(b"}")).collect();
        projects[0].write("events.jsonl", events.join(&b'\n'));
        let undisturbed = projects[0].json(&["solve", "events.jsonl"]);
        for expected in &undisturbed {
            let issued = &proposals[expected["time"].as_str().unwrap()];
            // An event that the plant sent twice has two rightful answers.
            if issued
                .iter()
                .all(|proposal| proposal["id"] == issued[0]["id"])
            {
                issued
                    .iter()
                    .for_each(|proposal| assert_eq!(answer(proposal), answer(expected)));
            }
        }
        let cites_window =
            |proposal: &serde_json::Value| proposal["reasons"].to_string().contains("\"aspect\"");
        assert!(undisturbed.iter().all(cites_window));
    }
}

#[test]
#[ignore = "needs Kafka installed"]
fn three_replicas_agree_after_every_kind_of_fault() {
    three_replicas(true);
}

#[test]
#[ignore = "needs Kafka installed"]
fn windows_and_answers_match_an_undisturbed_run() {
    three_replicas(false);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka installed"]
async fn without_its_broker_a_replica_answers_refuses_writes_recovers_and_can_be_stopped() {
    let broker = Broker::new();
    let (kafka, mut project) = (broker.kafka(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let mut server = project.serve(&["--replicated"]);
    kafka.produce_json(&events, "pump-7", [reading(82.0, 7.0)]);
    kafka.await_committed(&project.name, &events, 1);

    broker.stop();
    let report = correction("1", &server.solve(reading(82.2, 7.2)).await.r#ref, "frost");
    assert_eq!(
        server.submit(report.clone()).await.unwrap_err().code(),
        tonic::Code::Unavailable
    );
    broker.start();
    for attempt in 0.. {
        match server.submit(report.clone()).await {
            Ok(_) => break,
            Err(refused) => assert!(
                refused.code() == tonic::Code::Unavailable && attempt < 20,
                "{refused}"
            ),
        }
    }
    assert_eq!(server.metric("feedback_total"), 1.0);

    broker.stop();
    server.stop();
}

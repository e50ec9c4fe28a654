use precedent_proto::{self as pb};
use precedent_tests::*;
use serde_json::json;

const WINDOWED: &str = "\n[window]\nreadings = 4\n";

/// The temperatures in the window of the case that a correction of `reference` makes.
async fn window_of(server: &Server, reference: &str) -> Vec<prost_types::Value> {
    let id = server
        .submit(correction(reference, reference, "wear"))
        .await
        .unwrap()
        .case_id;
    let case = server
        .cases()
        .get_case(pb::GetCaseRequest { id })
        .await
        .unwrap()
        .into_inner()
        .case
        .unwrap();
    let readings = case.event.unwrap().window.into_iter();
    readings
        .map(|reading| {
            reading
                .values
                .unwrap()
                .fields
                .remove("temperature")
                .unwrap()
        })
        .collect()
}

#[tokio::test]
async fn each_asset_keeps_its_own_window_across_a_kill() {
    let kafka = Kafka::any();
    let mut project = Project::new(&format!("{PUMPS}{WINDOWED}"));
    // So that the proposals are read in the order of their events.
    project.set("kafka__partitions", 1);
    let events = kafka.connect(&mut project, 1);
    let send = |asset, temperatures: &[f64]| {
        kafka.produce_json(
            &events,
            asset,
            temperatures.iter().map(|&t| reading(t, 1.0)),
        )
    };
    send("pump-1", &[1.0, 2.0, 3.0]);
    send("pump-2", &[50.0]);
    send("pump-1", &[4.0]);
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 5);
    drop(server);

    let server = project.serve(&[]);
    // A call must not advance the stream's window.
    server
        .solve(json!({"asset": "pump-1", "temperature": 99}))
        .await;
    send("pump-1", &[5.0]);
    send("pump-2", &[51.0]);
    send("", &[7.0, 8.0]);
    let proposals = kafka.read_json(&project.topic("proposals"), 9);
    for (place, expected) in [(5, &[2.0, 3.0, 4.0][..]), (6, &[50.0]), (8, &[])] {
        let expected: Vec<prost_types::Value> = expected.iter().map(|&t| t.into()).collect();
        assert_eq!(
            window_of(&server, proposals[place]["ref"].as_str().unwrap()).await,
            expected
        );
    }
}

#[test]
fn windows_survive_export_and_import() {
    let (project, copy) = (
        Project::new(&format!("{PUMPS}{WINDOWED}")),
        Project::new(&format!("{PUMPS}{WINDOWED}")),
    );
    let rows = (0..12).map(|n| {
        format!(
            "pump-{},2026-03-01T12:{n:02}:00Z,{n},1,auto,wear,grease\n",
            n % 2
        )
    });
    project.write(
        "history.csv",
        format!(
            "asset,time,temperature,vibration,mode,fault,remedy\n{}",
            rows.collect::<String>()
        ),
    );
    project.ok(&["import", "history.csv"]);
    assert_eq!(
        project.json(&["export"])[11]["window"][0]["values"],
        json!({"temperature": 5, "vibration": 1})
    );

    copy.write("cases.jsonl", project.ok(&["export"]));
    copy.ok(&["import", "cases.jsonl"]);
    assert_eq!(copy.ok(&["export"]), project.ok(&["export"]));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real broker"]
async fn a_promoted_node_hands_its_windows_to_the_other_replicas() {
    let (kafka, mut first) = (Kafka::real(), Project::new(&format!("{PUMPS}{WINDOWED}")));
    let events = kafka.connect(&mut first, 2);
    kafka.produce_json(&events, "pump-1", [reading(1.0, 1.0)]);
    let server = first.serve(&[]);
    kafka.await_committed(&first.name, &events, 1);
    drop(server);
    drop(first.serve(&["--replicated"]));

    let second = first.sibling();
    let server = second.serve(&["--replicated"]);
    kafka.produce_json(&events, "pump-1", [reading(2.0, 1.0)]);
    let proposal = kafka.read_json(&first.topic("proposals"), 2).remove(1);
    assert_eq!(
        window_of(&server, proposal["ref"].as_str().unwrap()).await,
        [1.0.into()]
    );
}

#[test]
fn a_new_group_is_answered_from_the_start() {
    let kafka = Kafka::any();
    let mut project = Project::pumps(&format!("{PUMPS}[window]\nreadings = 3\n"));
    let events = kafka.connect(&mut project, 1);
    kafka.produce_json(&events, "pump-7", [reading(81.0, 7.0), reading(82.0, 7.0)]);
    for group in ["first", "second"].map(|name| project.topic(name)) {
        project.set("kafka__group", &group);
        let mut server = project.serve(&[]);
        kafka.await_committed(&group, &events, 2);
        server.stop();
    }
    assert_eq!(kafka.length(&project.topic("proposals")), 4);
}

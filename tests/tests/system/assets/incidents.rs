use std::ops::Range;

use precedent_proto::{self as pb};
use precedent_tests::*;
use prost::Message;
use serde_json::{Value, json};

use super::{at, deliver_twice, pumps, timed};

const NORMAL: (f64, f64) = (52.0, 2.0);
const WEAR: (f64, f64) = (82.0, 7.0);
const LEAK: (f64, f64) = (52.0, 12.0);

fn spell((temperature, vibration): (f64, f64), seconds: Range<u32>) -> Vec<Value> {
    let event = |second| timed(second, reading(temperature, vibration));
    seconds.map(event).collect()
}

/// Once the service has read the topic.
fn listed(server: &Server, request: Value) -> Vec<Value> {
    let mut reply = until("the incidents", || {
        let reply = server.post("list-incidents", &[], &request.to_string());
        (reply.status == 200).then_some(reply)
    });
    serde_json::from_value(reply.lines.remove(0)["incidents"].take()).unwrap_or_default()
}

fn story(notices: &[Value]) -> Vec<String> {
    let line = |notice: &Value| {
        let parts = [
            &notice["change"],
            &notice["solution"]["fault"],
            &notice["proposals"],
        ];
        parts
            .map(|part| part.to_string().replace('"', ""))
            .join(" ")
    };
    notices.iter().map(line).collect()
}

#[tokio::test]
async fn a_flood_is_one_incident_and_one_lesson_across_a_kill() {
    let (kafka, mut project) = (Kafka::any(), pumps("[incidents]\n"));
    let (events, topic) = (kafka.connect(&mut project, 1), project.topic("incidents"));
    kafka.produce_json(&events, "pump-1", spell(NORMAL, 0..5));
    kafka.produce_json(&events, "pump-7", spell(WEAR, 0..300));
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 305);
    drop(server);

    let server = project.serve(&[]);
    let rest = [spell(WEAR, 300..500), spell(LEAK, 500..503)].concat();
    kafka.produce_json(&events, "pump-7", rest);
    kafka.await_committed(&project.name, &events, 508);
    let [open] = &listed(&server, json!({"asset": "PUMP-7", "open_only": true}))[..] else {
        panic!("one incident is open");
    };
    assert_eq!(
        (&open["first"], &open["last"]),
        (&at(0).into(), &at(502).into())
    );
    assert_ne!(open["reviewed"], true);
    let confirmation = feedback("1", open["ref"].as_str().unwrap(), pb::Verdict::Confirm);
    server.submit(confirmation).await.unwrap();
    assert_eq!(listed(&server, json!({}))[0]["reviewed"], true);

    kafka.produce_json(&events, "pump-7", spell(NORMAL, 503..510));
    kafka.await_committed(&project.name, &events, 515);
    assert_eq!(kafka.length(&topic), 3);
    let notices = kafka.read_json(&topic, 3);
    let expected = ["opened wear 1", "changed leak 503", "closed leak 503"];
    assert_eq!(story(&notices), expected);
    assert!(notices.iter().all(|notice| notice["id"] == open["id"]));
    assert_eq!(notices[2]["closed_because"], "normal");
    assert!(listed(&server, json!({"open_only": true})).is_empty());
}

#[test]
fn a_redelivery_announces_nothing_twice() {
    let (kafka, mut project) = (Kafka::any(), pumps("[incidents]\n"));
    project.set("kafka__output", "protobuf");
    let (events, topic) = (kafka.connect(&mut project, 1), project.topic("incidents"));
    kafka.produce_json(
        &events,
        "pump-7",
        [spell(WEAR, 0..9), spell(NORMAL, 9..12)].concat(),
    );
    deliver_twice(&kafka, &mut project, &events, 12);
    assert_eq!(kafka.length(&project.topic("proposals")), 24);
    assert_eq!(kafka.length(&topic), 2);
    let closed = pb::Incident::decode(&*kafka.read(&topic, 2)[1].value).unwrap();
    assert_eq!(
        (closed.change(), closed.proposals),
        (pb::IncidentChange::Closed, 9)
    );
}

#[test]
fn silence_closes_an_incident_even_after_a_restart_and_late_events_reopen_it() {
    let (kafka, mut project) = (Kafka::any(), pumps("[incidents]\n"));
    let (events, topic) = (kafka.connect(&mut project, 1), project.topic("incidents"));
    kafka.produce_json(&events, "pump-7", spell(WEAR, 0..20));
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 20);
    server.await_metric("open_incidents", 1.0);
    drop(server);

    project.set("incidents__quiet", "1s");
    let _server = project.serve(&[]);
    let closed = kafka.read_json(&topic, 2).remove(1);
    assert_eq!(closed["closed_because"], "quiet");
    kafka.produce_json(&events, "pump-7", spell(WEAR, 20..21));
    kafka.read(&topic, 4);
    kafka.produce_json(&events, "pump-7", spell(WEAR, 60..61));
    let notices = kafka.read_json(&topic, 5);
    let expected = [
        "closed wear 20",
        "opened wear 21",
        "closed wear 21",
        "opened wear 1",
    ];
    assert_eq!(story(&notices[1..]), expected);
    assert_eq!(notices[3]["id"], closed["id"]);
    assert_ne!(notices[4]["id"], closed["id"]);
}

#[test]
fn without_a_stream_there_are_none() {
    let project = pumps("[incidents]\n");
    let server = project.serve(&[]);
    assert_ne!(server.call("list-incidents", json!({}))["enabled"], true);
    let reply = server.post("list-incidents", &[], r#"{"limit": 1001}"#);
    assert_has(reply.error(), "limit: is more than 1000");
}

#[test]
#[ignore = "needs a real broker"]
fn an_incident_moves_with_its_partition_and_every_replica_lists_it() {
    let (kafka, mut first) = (Kafka::real(), pumps("[incidents]\n"));
    let (events, topic) = (kafka.connect(&mut first, 1), first.topic("incidents"));
    let owner = first.serve(&["--replicated"]);
    kafka.produce_json(&events, "pump-7", spell(WEAR, 0..50));
    kafka.await_committed(&first.name, &events, 50);

    let second = first.sibling();
    let heir = second.serve(&["--replicated"]);
    assert_eq!(
        listed(&heir, json!({}))[0]["id"],
        listed(&owner, json!({}))[0]["id"]
    );
    drop(owner);
    kafka.produce_json(
        &events,
        "pump-7",
        [spell(WEAR, 50..60), spell(NORMAL, 60..63)].concat(),
    );
    let notices = kafka.read_json(&topic, 2);
    assert_eq!(story(&notices), ["opened wear 1", "closed wear 60"]);
    assert_eq!(notices[0]["id"], notices[1]["id"]);
}

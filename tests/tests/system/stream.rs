use std::collections::HashSet;

use precedent_proto::{self as pb, Verdict};
use precedent_tests::*;
use prost::Message;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use serde_json::{Value, json};

fn connected(kafka: &Kafka, partitions: i32) -> (Project, String) {
    let mut project = Project::pumps(PUMPS);
    let events = kafka.connect(&mut project, partitions);
    (project, events)
}

fn readings(count: u32) -> impl Iterator<Item = Value> {
    (0..count).map(|n| reading(45.0 + f64::from(n) / 50.0, f64::from(n % 13)))
}

#[test]
fn records_that_hold_thousands_of_events_are_answered_in_order() {
    let (kafka, mut project) = (Kafka::any(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let record = |n: u32| (0..2_000).map(|_| reading(n.into(), 7.0)).collect();
    kafka.produce_json(&events, "pump-7", (0..4).map(record));
    let _server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 4);
    let proposals = kafka.read_json(&project.topic("proposals"), 8_000);
    let records = proposals
        .iter()
        .map(|p| p["problem"]["temperature"].as_u64().unwrap());
    assert!(records.eq((0..8_000).map(|n| n / 2_000)));
}

#[test]
fn bad_records_become_dead_letters_and_the_stream_goes_on() {
    let kafka = Kafka::any();
    let (project, events) = connected(&kafka, 1);
    let good = reading(82.0, 7.0).to_string().into_bytes();
    let huge = json!({"note": "x".repeat(1_100_000)})
        .to_string()
        .into_bytes();
    let bad = [
        b"{\"a\":".to_vec(),
        vec![0xff, 0, 0xfe],
        b"[1]".to_vec(),
        huge,
    ];
    let values = [good.clone()]
        .into_iter()
        .chain(bad.clone())
        .chain([good])
        .map(Some)
        .chain([None]);
    kafka.produce(&events, values.map(|value| ("pump-7", value)));
    let server = project.serve(&[]);

    let proposals = kafka.read_json(&project.topic("proposals"), 2);
    assert_eq!(
        (&proposals[0]["asset"], answer(&proposals[0])),
        (&json!("pump-7"), answer(&proposals[1]))
    );
    assert_ne!(proposals[0]["id"], proposals[1]["id"]);
    let letters = kafka.read(&project.topic("dead-letters"), 4);
    for (offset, (letter, reason)) in
        (1..).zip(
            letters
                .iter()
                .zip(["malformed", "malformed", "not_an_object", "too_large"]),
        )
    {
        assert_eq!(letter.headers["precedent.reason"], reason);
        assert_eq!(
            (
                &letter.headers["precedent.topic"],
                &letter.headers["precedent.offset"]
            ),
            (&events, &offset.to_string())
        );
        assert_eq!(
            letter.value == bad[offset - 1],
            !letter.headers.contains_key("precedent.truncated")
        );
    }
    kafka.await_committed(&project.name, &events, 7);
    server.await_metric("consumer_lag_records", 0.0);
    assert_eq!(
        (
            server.metric("tombstones_total"),
            server.metric("dead_letters_total")
        ),
        (1.0, 4.0)
    );
    assert_eq!(server.metric("cases{state=\"active\"}"), 300.0);
}

#[test]
fn odd_values_are_gaps_and_the_rest_is_used() {
    let kafka = Kafka::any();
    let (project, events) = connected(&kafka, 1);
    let odd = ["NaN", "\"NaN\"", "\"Infinity\"", "1e999", "\"81.N\""];
    let values = odd
        .map(|odd| format!("{{\"temperature\": {odd}, \"vibration\": \"7.0\", \"mode\": null}}"));
    let values = values.into_iter().chain(["{\"other\": 1}".into()]);
    kafka.produce(&events, values.map(|value| ("pump-7", Some(value.into()))));
    let server = project.serve(&[]);

    let proposals = kafka.read_json(&project.topic("proposals"), 6);
    for (proposal, reason) in proposals
        .iter()
        .zip(["not_finite"; 4].into_iter().chain(["invalid"]))
    {
        assert_eq!(
            proposal["gaps"],
            json!([{"attribute": "temperature", "reason": reason}])
        );
        assert_eq!(proposal["candidates"][0]["solution"]["fault"], "wear");
    }
    assert_eq!(proposals[5]["status"], "insufficient_data");
    assert_eq!(
        proposals[5]["expected"],
        json!(["temperature", "vibration", "mode"])
    );
    assert_eq!(
        server.metric("unusable_values_total{reason=\"invalid\"}"),
        1.0
    );
}

#[test]
fn the_stream_gives_the_answers_of_solve_once_across_a_clean_stop() {
    let kafka = Kafka::any();
    let (project, events) = connected(&kafka, 1);
    project.write(
        "events.jsonl",
        readings(2000)
            .map(|event| format!("{event}\n"))
            .collect::<String>(),
    );
    let solved = project.json(&["solve", "events.jsonl"]);

    kafka.produce_json(&events, "pump-7", readings(1900));
    let mut server = project.serve(&[]);
    kafka.read(&project.topic("proposals"), 1);
    server.stop();
    assert_eq!(
        kafka.committed(&project.name, &events),
        kafka.length(&project.topic("proposals"))
    );

    kafka.produce_json(&events, "pump-7", readings(2000).skip(1900));
    let _server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 2000);
    assert_eq!(kafka.length(&project.topic("proposals")), 2000);
    let streamed = kafka.read_json(&project.topic("proposals"), 2000);
    assert!(streamed.iter().map(answer).eq(solved.iter().map(answer)));
}

#[tokio::test]
async fn feedback_on_a_streamed_proposal_reaches_the_outcomes_topic() {
    let kafka = Kafka::any();
    let (project, events) = connected(&kafka, 3);
    // Given while no service runs, so it has to wait in the journal.
    project.ok(&[
        "feedback",
        project.solve(&reading(52.0, 2.0))["ref"].as_str().unwrap(),
        "--confirm",
        "--id",
        "early",
    ]);
    let mut server = project.serve(&[]);
    kafka.produce_json(&events, "pump-7", [reading(82.2, 7.2)]);
    let proposal = kafka.read_json(&project.topic("proposals"), 1).remove(0);
    server
        .submit(correction(
            "late",
            proposal["ref"].as_str().unwrap(),
            "misalignment",
        ))
        .await
        .unwrap();

    let outcomes = kafka.read_json(&project.topic("outcomes"), 2);
    assert_eq!(
        (&outcomes[0]["feedback_id"], &outcomes[1]["proposal_id"]),
        (&json!("early"), &proposal["id"])
    );
    assert_eq!(
        (
            &outcomes[1]["proposed"]["fault"],
            &outcomes[1]["solution"]["fault"]
        ),
        (&json!("wear"), &json!("misalignment"))
    );
    server = tokio::task::spawn_blocking(move || (server.stop(), server).1)
        .await
        .unwrap();
    drop(server);

    let server = project.serve(&[]);
    server
        .submit(lesson("last", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();
    assert_eq!(
        kafka.read_json(&project.topic("outcomes"), 3)[2]["feedback_id"],
        "last"
    );
}

#[tokio::test]
async fn a_proposal_that_left_the_store_is_recalled_from_kafka() {
    let kafka = Kafka::any();
    let (mut project, events) = connected(&kafka, 1);
    project.set("proposals__keep_bytes", "1 B");
    let server = project.serve(&[]);
    kafka.produce_json(&events, "pump-7", [reading(82.2, 7.2)]);
    let proposal = kafka.read_json(&project.topic("proposals"), 1).remove(0);
    kafka.produce_json(&events, "pump-7", [reading(52.0, 2.0)]);
    kafka.read(&project.topic("proposals"), 2);
    let receipt = server
        .submit(feedback(
            "1",
            proposal["ref"].as_str().unwrap(),
            Verdict::Confirm,
        ))
        .await
        .unwrap();
    let case = server
        .cases()
        .get_case(pb::GetCaseRequest {
            id: receipt.case_id,
        })
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        case.case.unwrap().event.unwrap().problem,
        Some(object(reading(82.2, 7.2)))
    );
}

#[test]
fn redelivery_keeps_the_ids_and_teaches_nothing() {
    let kafka = Kafka::any();
    let (mut project, events) = connected(&kafka, 1);
    kafka.produce_json(&events, "pump-7", readings(100));
    for group in ["first", "second"] {
        project.set("kafka__group", project.topic(group));
        let _server = project.serve(&[]);
        kafka.await_committed(&project.topic(group), &events, 100);
    }
    let proposals = kafka.read_json(&project.topic("proposals"), 200);
    let ids: Vec<&str> = proposals
        .iter()
        .map(|proposal| proposal["id"].as_str().unwrap())
        .collect();
    assert_eq!(
        (&ids[..100], HashSet::<&&str>::from_iter(&ids).len()),
        (&ids[100..], 100)
    );
    assert_eq!(
        proposals[0]["journal_position"],
        proposals[199]["journal_position"]
    );
}

#[test]
fn protobuf_in_and_out() {
    let kafka = Kafka::any();
    let (mut project, events) = connected(&kafka, 1);
    project.set("events__format", "protobuf");
    project.set("kafka__output", "protobuf");
    let named = pb::Event {
        asset: "pump-9".into(),
        ..event(reading(82.0, 7.0))
    };
    kafka.produce(
        &events,
        [vec![0xff; 9], named.encode_to_vec()].map(|value| ("gateway", Some(value))),
    );
    let _server = project.serve(&[]);
    let proposal =
        pb::Proposal::decode(&kafka.read(&project.topic("proposals"), 1)[0].value[..]).unwrap();
    assert_eq!(
        (proposal.asset.as_str(), field(&proposal.solution, "fault")),
        ("pump-9", "wear")
    );
    assert_eq!(
        kafka.read(&project.topic("dead-letters"), 1)[0].value,
        [0xff; 9]
    );
}

#[test]
fn nothing_is_committed_while_the_broker_refuses_and_nothing_is_lost() {
    let kafka = Kafka::mock();
    let (project, events) = connected(&kafka, 1);
    // Large records make many batches, which fill every queue.
    let padded = |mut event: Value| {
        event["padding"] = "x".repeat(200_000).into();
        event
    };
    kafka.produce_json(&events, "pump-7", readings(300).map(padded));
    let mock = kafka.mock.as_ref().unwrap();
    mock.request_errors(
        RDKafkaApiKey::Produce,
        &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS; 10_000],
    );
    let server = project.serve(&[]);
    until("back pressure", || {
        (server.metric("consumer_pauses_total") > 0.0).then_some(())
    });
    assert_eq!(kafka.committed(&project.name, &events), 0);

    mock.clear_request_errors(RDKafkaApiKey::Produce);
    kafka.await_committed(&project.name, &events, 300);
    assert_eq!(kafka.length(&project.topic("proposals")), 300);
}

#[test]
fn a_failed_delivery_restarts_the_stream_and_loses_nothing() {
    let kafka = Kafka::mock();
    let (project, events) = connected(&kafka, 1);
    kafka.produce_json(&events, "pump-7", readings(3));
    let errors = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS];
    kafka
        .mock
        .as_ref()
        .unwrap()
        .request_errors(RDKafkaApiKey::Produce, &errors);
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 3);
    assert_eq!(
        (
            server.metric("stream_restarts_total"),
            kafka.length(&project.topic("proposals"))
        ),
        (1.0, 3)
    );
}

#[test]
fn a_proposal_that_can_never_be_delivered_stops_the_service_uncommitted() {
    let kafka = Kafka::mock();
    let (project, events) = connected(&kafka, 1);
    kafka.produce_json(&events, "pump-7", readings(3));
    let errors = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED; 10];
    kafka
        .mock
        .as_ref()
        .unwrap()
        .request_errors(RDKafkaApiKey::Produce, &errors);
    assert!(!project.serve(&[]).exit().success());
    assert_eq!(kafka.committed(&project.name, &events), 0);
}

#[tokio::test]
async fn without_a_broker_the_api_answers_and_the_node_is_not_ready() {
    let kafka = Kafka::mock();
    let (project, _) = connected(&kafka, 1);
    kafka.mock.as_ref().unwrap().broker_down(1).unwrap();
    let server = project.serve(&[]);
    server
        .submit(lesson("1", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();
    assert!(server.get("/healthz").is_ok() && server.get("/readyz").is_err());
    kafka.mock.as_ref().unwrap().broker_up(1).unwrap();
    until("readiness", || server.get("/readyz").ok());
    assert_eq!(
        kafka.read_json(&project.topic("outcomes"), 1)[0]["feedback_id"],
        "1"
    );
}

#[test]
#[ignore = "needs a real broker"]
fn records_that_left_retention_unread_are_counted() {
    let kafka = Kafka::real();
    let (project, events) = connected(&kafka, 1);
    kafka.produce_json(&events, "pump-7", readings(10));
    let mut server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 10);
    server.stop();

    kafka.produce_json(&events, "pump-7", readings(30));
    kafka.delete_before(&events, 35);
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 40);
    assert_eq!(server.metric("expired_records_total"), 25.0);
    assert!(server.logged("left retention").is_some());
}

#[test]
#[ignore = "needs kcat"]
fn a_bad_record_with_a_binary_header_name_is_a_dead_letter() {
    use std::os::unix::ffi::OsStrExt;
    let kafka = Kafka::any();
    let (project, events) = connected(&kafka, 1);
    project.write("record", "junk");
    let mut kcat = std::process::Command::new("kcat");
    kcat.args(["-P", "-b", &kafka.brokers, "-t", &events, "-H"])
        .arg(std::ffi::OsStr::from_bytes(b"\xff=1"));
    output(kcat.arg(project.path("record")));
    let _server = project.serve(&[]);
    let letter = kafka.read(&project.topic("dead-letters"), 1).remove(0);
    assert_eq!(
        (
            &letter.value[..],
            letter.headers["precedent.truncated"].as_str()
        ),
        (&b"junk"[..], "true")
    );
}

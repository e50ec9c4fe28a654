use std::fs;

use precedent_tests::*;
use serde_json::{Value, json};

use super::{at, deliver_twice, example, pumps, sample, timed};

fn whole() -> Value {
    json!({"temperature": 81.5, "vibration": 7.2, "mode": "auto"})
}

/// One message for each tag, with vibration last.
fn scan(second: u32, temperature: f64) -> [Value; 3] {
    let tags = [
        json!({"asset": "pump-7", "temperature": temperature}),
        json!({"asset": "pump-7", "mode": "auto"}),
        json!({"asset": "pump-7", "vibration": 7.2}),
    ];
    tags.map(|tag| timed(second, tag))
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

#[test]
fn telegrafs_three_lines_are_one_problem() {
    let project = Project::pumps(&example("one-tag-a-message"));
    let file = sample("telegraf-opcua-narrow.influx");
    let proposals = project.json(&["solve", &file, "--format", "influx"]);
    assert_eq!(proposals.len(), 1);
    assert_eq!(proposals[0]["problem"], whole());
    assert_eq!(proposals[0]["asset"], "pump-7");
    assert_eq!(proposals[0]["time"], at(0));
    assert_eq!(proposals[0]["solution"]["fault"], "wear");
}

#[test]
fn a_delta_frame_of_bad_quality_takes_the_old_values_away() {
    let project = pumps("[events]\nformat = \"opcua\"\n[assembly]\n");
    let frames = ["opcua-pubsub.json", "edge/opcua-delta-bad-quality.json"]
        .map(|name| fs::read_to_string(sample(name)).unwrap().trim().to_owned());
    project.write("frames", frames.join("\n"));
    let proposals = project.json(&["solve", "frames", "--format", "opcua"]);
    assert_eq!(proposals[0]["problem"], whole());
    assert_eq!(proposals[1]["problem"], json!({"mode": "auto"}));
    assert_eq!(
        proposals[1]["gaps"],
        json!([
            {"attribute": "temperature", "reason": "bad_quality"},
            {"attribute": "vibration", "reason": "not_finite"},
        ])
    );
}

#[test]
fn umh_tags_are_assembled_in_one_partition_and_never_diagnosed_apart() {
    let umh = r#"
        [events]
        asset = { from = "$key", pattern = '([^.]+)\._historian\.' }
        tag = { from = "$key", pattern = '\._historian\.(.+)' }
        time = "timestamp_ms"
        [assembly]
        max_age = "1m"
    "#;
    let text = fs::read_to_string(sample("umh-core-narrow.records.jsonl")).unwrap();
    let records = text.lines().map(|line| {
        let record: Value = serde_json::from_str(line).unwrap();
        let part = |name: &str| record[name].as_str().unwrap().to_owned();
        (part("key"), part("value"))
    });
    let records: Vec<_> = records.collect();
    let later = |(key, value): &(String, String)| {
        (key.clone(), value.replace("1772366400000", "1772366500000"))
    };
    let send = |kafka: &Kafka, topic: &str, records: Vec<(String, String)>| {
        let records = records.into_iter();
        kafka.produce(topic, records.map(|(key, value)| (key, Some(value.into()))));
    };

    let (kafka, mut together) = (Kafka::any(), pumps(umh));
    let events = kafka.connect(&mut together, 1);
    send(&kafka, &events, records.clone());
    let _server = together.serve(&[]);
    let proposal = kafka.read_json(&together.topic("proposals"), 1).remove(0);
    assert_eq!(proposal["problem"], whole());
    assert_eq!(proposal["asset"], "pump-7");

    // The key holds the tag, so it scatters them.
    let mut apart = pumps(umh);
    let events = kafka.connect(&mut apart, 6);
    send(&kafka, &events, records.clone());
    send(&kafka, &events, records.iter().map(later).collect());
    let server = apart.serve(&[]);
    kafka.await_committed(&apart.name, &events, 6);
    let topic = apart.topic("proposals");
    let proposals = kafka.read_json(&topic, kafka.length(&topic) as usize);
    assert!(proposals.len() > 1);
    for proposal in proposals {
        assert_eq!(proposal["status"], "insufficient_data");
        assert_eq!(proposal["gaps"][0]["reason"], "never_received");
    }
    assert!(server.metric("unusable_values_total{reason=\"never_received\"}") > 0.0);
}

#[test]
fn a_file_says_which_tags_never_came() {
    let project = pumps("[assembly]\n");
    project.write("tags.jsonl", lines(&scan(0, 81.5)[..2]));
    let ran = project.run(&["solve", "tags.jsonl"]);
    assert_eq!(ran.out, "");
    assert_has(&ran.err, "`pump-7` never sent `vibration`");
}

#[test]
fn the_stream_gives_what_a_file_gives_across_a_kill() {
    let rules = r#"
        [assembly]
        on = ["vibration"]
        when = "temperature > 70"
        [window]
        readings = 3
    "#;
    let (kafka, mut project) = (Kafka::any(), pumps(rules));
    let tags = [
        scan(0, 50.0),
        scan(10, 80.0),
        scan(20, 81.0),
        scan(30, 51.0),
    ]
    .concat();
    project.write("tags.jsonl", lines(&tags));
    let from_file = project.json(&["solve", "tags.jsonl"]);
    let times: Vec<_> = from_file.iter().map(|it| it["time"].clone()).collect();
    assert_eq!(times, [at(10), at(20)]);

    // It dies between the third scan's temperature and its trigger.
    let events = kafka.connect(&mut project, 1);
    kafka.produce_json(&events, "host", tags[..7].to_vec());
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 7);
    assert!(server.metric("held_events_total") >= 6.0);
    drop(server);
    kafka.produce_json(&events, "host", tags[7..].to_vec());
    let _server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 12);
    let topic = project.topic("proposals");
    assert_eq!(kafka.length(&topic), 2);
    let answers = |proposals: &[Value]| proposals.iter().map(answer).collect::<Vec<_>>();
    assert_eq!(answers(&kafka.read_json(&topic, 2)), answers(&from_file));
}

#[test]
fn a_redelivery_gives_the_same_proposals() {
    let (kafka, mut project) = (Kafka::any(), pumps("[assembly]\non = [\"vibration\"]\n"));
    let events = kafka.connect(&mut project, 1);
    kafka.produce_json(&events, "host", [scan(0, 50.0), scan(10, 80.0)].concat());
    deliver_twice(&kafka, &mut project, &events, 6);
    let proposals = kafka.read_json(&project.topic("proposals"), 4);
    let gist = |proposal: &Value| (proposal["id"].clone(), proposal["problem"].clone());
    let gists: Vec<_> = proposals.iter().map(gist).collect();
    assert_eq!(gists[..2], gists[2..]);
    assert_ne!(gists[0].0, gists[1].0);
}

#[test]
#[ignore = "needs a real broker"]
fn tags_move_with_their_partition() {
    let (kafka, mut first) = (Kafka::real(), pumps("[assembly]\non = [\"vibration\"]\n"));
    let events = kafka.connect(&mut first, 1);
    let [temperature, mode, vibration] = scan(0, 81.5);
    kafka.produce_json(&events, "host", [temperature, mode]);
    let server = first.serve(&["--replicated"]);
    kafka.await_committed(&first.name, &events, 2);
    drop(server);

    let second = first.sibling();
    let _server = second.serve(&["--replicated"]);
    kafka.produce_json(&events, "host", [vibration]);
    let proposal = kafka.read_json(&first.topic("proposals"), 1).remove(0);
    assert_eq!(proposal["problem"], whole());
}

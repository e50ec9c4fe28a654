use std::collections::BTreeSet;
use std::process::Command;

use super::*;

fn recipe(name: &str) -> Project {
    let project = Project::empty();
    for (from, to) in [
        (&*format!("{name}.toml"), "precedent.toml"),
        ("pump_event.proto", "pump_event.proto"),
    ] {
        fs::copy(format!("{ROOT}/config/feeds/{from}"), project.path(to)).unwrap();
    }
    project
}

fn record(key: &str, headers: Value, value: impl ToString) -> Vec<u8> {
    let record = json!({"topic": "t", "key": key, "headers": headers, "value": value.to_string()});
    record.to_string().into()
}

#[test]
fn every_recipe_reads_its_producers_sample() {
    let read = |name| fs::read(sample(name)).unwrap();
    let nested = json!({"device": {"name": "pump-7"}, "samples": [
        {"seq": 1, "ts": 1_772_366_400, "bearing": {"temp": 81.5}, "VT-101": 7.2, "VT-101.q": "Good"},
    ]});
    let classic = String::from_utf8(read("umh-classic.json")).unwrap();
    let samples = [
        ("cloudevents", read("cloudevents-binary.records.jsonl")),
        ("confluent", read("confluent-avro.bin")),
        ("connect", read("connect-envelope-decimal.json")),
        ("debezium", read("debezium-with-schema.json")),
        ("influx", read("telegraf.influx")),
        ("nested-json", record("", json!({"mode": "auto"}), nested)),
        ("opcua", read("opcua-pubsub.json")),
        ("protobuf", read("confluent-protobuf.bin")[6..].into()),
        ("telegraf", read("telegraf-batch.json")),
        ("telegraf-opcua", read("telegraf-opcua-narrow.influx")),
        (
            "umh-classic",
            record("acme.plant-a.pump-7._historian", json!({}), classic),
        ),
        ("umh-core", read("umh-core-narrow.records.jsonl")),
    ];
    let recipes = fs::read_dir(format!("{ROOT}/config/feeds")).unwrap();
    let recipes = recipes.filter_map(|file| {
        Some(
            file.ok()?
                .file_name()
                .to_str()?
                .strip_suffix(".toml")?
                .to_owned(),
        )
    });
    assert_eq!(
        BTreeSet::from_iter(recipes),
        samples.iter().map(|(name, _)| name.to_string()).collect()
    );

    let registry = registry_of_samples();
    for (name, bytes) in samples {
        let mut project = recipe(name);
        if name == "confluent" {
            project.set("registry__url", &registry.url);
        }
        project.ok(&["check"]);
        project.write("sample", bytes);
        let proposals = project.json(&["solve", "sample"]);
        assert_eq!(proposals.len(), 1, "{name}");
        assert_standard(&proposals[0]);
    }
}

#[test]
fn solve_reads_a_record_a_line_in_the_format_that_it_is_given() {
    let project = Project::pumps(PUMPS);
    for (format, files) in [
        ("json", ["plain.json", "edge/numbers-as-strings.json"]),
        ("influx", ["telegraf.influx", "telegraf.influx"]),
        ("telegraf", ["telegraf.json", "telegraf-batch.json"]),
        (
            "connect",
            ["connect-envelope.json", "connect-envelope-decimal.json"],
        ),
        ("debezium", ["debezium.json", "debezium-with-schema.json"]),
        (
            "cloudevents",
            [
                "cloudevents-binary.records.jsonl",
                "cloudevents-structured.records.jsonl",
            ],
        ),
        ("opcua", ["opcua-pubsub.json", "opcua-pubsub.json"]),
    ] {
        let [first, last] = files.map(|file| fs::read_to_string(sample(file)).unwrap());
        project.write("lines", format!("{first}{{\"a\":\n{last}"));
        let ran = project.run(&["solve", "lines", "--format", format]);
        let lines: Vec<Value> = ran.out.lines().map(|line| line.parse().unwrap()).collect();
        assert!(!ran.success && lines.len() == 3, "{format}: {}", ran.err);
        assert_has(lines[1]["error"].as_str().unwrap(), "line 2");
        for proposal in [&lines[0], &lines[2]] {
            assert_standard(proposal);
            assert_eq!(proposal["solution"]["fault"], "wear");
        }
    }
}

#[test]
fn a_maintenance_systems_export_is_read() {
    let project = Project::new(
        "[input]\ntime = \"Reported\"\n[attributes]\nTemp = { type = \"number\" }\n[solution]\n\"Failure code\" = { type = \"category\" }\n",
    );
    let rows = project.json(&["preview", &sample("edge/cmms-export.csv")]);
    assert_eq!(
        rows,
        [
            json!({"origin": "line 2", "asset": "PUMP-7", "time": "2026-03-01T13:00:00Z", "problem": {"Temp": 81.5}}),
            json!({"origin": "line 3", "asset": "pump-7", "time": "2026-03-02T08:15:00Z", "problem": {}, "absent": ["Temp"]}),
        ]
    );
}

#[test]
fn each_event_of_a_message_has_its_own_id_and_keeps_it() {
    let (kafka, mut project) = (Kafka::any(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let lines = "pump,asset=a temperature=82,vibration=7\n".repeat(3);
    kafka.produce(
        &events,
        [Some(lines.into()), Some("# no event".into())].map(|value| ("host", value)),
    );
    for group in ["first", "second"] {
        let group = project.topic(group);
        project.set("kafka__group", &group);
        let mut server = project.serve(&["--format", "influx"]);
        kafka.await_committed(&group, &events, 2);
        assert!(server.metric("records_without_event_total") >= 1.0);
        server.stop();
    }
    let topic = project.topic("proposals");
    let proposals = kafka.read_json(&topic, kafka.length(&topic) as usize);
    let ids: BTreeSet<_> = proposals
        .iter()
        .map(|proposal| proposal["id"].as_str())
        .collect();
    assert!(proposals.len() >= 6 && ids.len() == 3, "{proposals:?}");
}

#[test]
fn faults_in_a_feed_are_listed_by_key() {
    let config = PUMPS
        .replace("unit = \"°C\"", "valid = [9, 1], quality = \"\"")
        .replace(
            "mode = { type = \"category\"",
            "mode = { type = \"category\", valid = [0, 1]",
        )
        + r#"
        [events]
        format = "confluent"
        each = "samples"
        asset = "$kye"
        value = "v"
        schema = "absent.proto"
        attributes = { pressure = "/p" }"#;
    let faults = Project::new(&config).fails(&["check"]);
    for key in [
        "attributes.temperature.valid",
        "attributes.temperature.quality",
        "attributes.mode.valid",
        "registry",
        "events.each",
        "events.asset",
        "events.value",
        "events.schema",
        "events.attributes.pressure",
    ] {
        assert_has(&faults, &format!("  {key}: "));
    }
    let with_password = Project::new(&format!(
        "{PUMPS}[registry]\nurl = \"http://me:hunter2@localhost\""
    ));
    let fault = with_password.fails(&["check"]);
    assert!(
        fault.contains("registry.url") && !fault.contains("hunter2"),
        "{fault}"
    );
}

#[test]
#[ignore = "needs a real broker, and in CLIENT_PYTHON a Python with tests/clients/requirements.txt"]
fn events_from_confluents_python_client_are_answered() {
    let (kafka, registry) = (Kafka::real(), Registry::start());
    for (format, count) in [("json", 1), ("confluent", 6), ("cloudevents", 2)] {
        let mut project = Project::pumps(PUMPS);
        let events = kafka.connect(&mut project, 1);
        project.set("registry__url", &registry.url);
        let mut client = Command::new(std::env::var("CLIENT_PYTHON").unwrap());
        output(
            client
                .arg(format!("{ROOT}/tests/clients/produce.py"))
                .args([&kafka.brokers, &events, format, &registry.url]),
        );
        let _server = project.serve(&["--format", format]);
        kafka.await_committed(&project.name, &events, count);
        assert_eq!(project.ok(&["dead-letters", "list"]), "");
        for proposal in kafka.read_json(&project.topic("proposals"), count as usize) {
            assert_standard(&proposal);
            assert_eq!(proposal["solution"]["fault"], "wear");
            assert_eq!(proposal["event_id"] == "evt-0001", format == "cloudevents");
        }
    }
}

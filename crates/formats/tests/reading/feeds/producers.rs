use super::*;

const NOON: &str = "time=2026-03-01T12:00:00Z";

#[test]
fn every_standard_sample_is_the_same_event() {
    for (name, of) in SAMPLES {
        let time = (name == "confluent-protobuf.bin").then_some("time_ms");
        let input = feed(json!({"format": of, "time": time}));
        assert_eq!(events_in(&input, name), [STANDARD], "{name}");
    }
}

#[test]
fn each_edge_sample_has_its_right_result() {
    let bare_nan = STANDARD.replace(" vibration=7.2", "") + " vibration!NotFinite";
    let zero = STANDARD.replace("7.2", "0");
    let delta = format!("asset=pump-7 {NOON} temperature!BadQuality vibration!NotFinite");
    let protobuf = feed(json!({"format": "confluent", "time": "time_ms"}));
    for (name, input, expected) in [
        ("bare-nan.txt", Input::default(), vec![&*bare_nan]),
        ("bare-nan.txt", format("connect"), vec![&bare_nan]),
        ("numbers-as-strings.json", Input::default(), vec![STANDARD]),
        (
            "cloudevents-structured-python-sdk.records.jsonl",
            format("cloudevents"),
            vec![STANDARD],
        ),
        ("confluent-protobuf-zero-omitted.bin", protobuf, vec![&zero]),
        (
            "debezium-delete-then-tombstone.records.jsonl",
            format("debezium"),
            vec![],
        ),
        (
            "opcua-delta-bad-quality.json",
            format("opcua"),
            vec![&delta],
        ),
    ] {
        assert_eq!(
            events_in(&input, &format!("edge/{name}")),
            expected,
            "{name}"
        );
    }
}

#[test]
fn narrow_samples_give_one_tag_an_event() {
    let expected = ["temperature=81.5", "vibration=7.2", "mode=auto"]
        .map(|tag| format!("asset=pump-7 {NOON} {tag}"));
    assert_eq!(
        events_in(&format("influx"), "telegraf-opcua-narrow.influx"),
        expected
    );
    let umh = feed(json!({
        "asset": {"from": "$key", "pattern": r"([^.]+)\._historian"},
        "tag": {"from": "$key", "pattern": "([^.]+)$"},
        "time": "timestamp_ms",
    }));
    assert_eq!(events_in(&umh, "umh-core-narrow.records.jsonl"), expected);
}

#[test]
fn telegraf_keys_are_hosts_and_its_quality_is_honoured() {
    let record = Record {
        key: Some("edge-1".into()),
        ..Record::of_value("# a comment\npump temperature=81i,running=t 1772366400\r\n")
    };
    assert_eq!(
        decode(&format("influx"), &record),
        [format!("{NOON} temperature=81 running=true")]
    );

    let bad = r#"Quality="The node id is not known. StatusBadNodeIDUnknown (0x80340000)""#;
    let held = format!("opcua,mode=auto temperature=81.5,{bad}");
    assert_eq!(
        value(&format("influx"), held),
        ["mode=auto temperature!BadQuality"]
    );
    let by_id = feed(json!({"format": "influx", "tag": {"from": "id", "pattern": "([^.]+)$"}}));
    let without_field = format!(r"opcua,id=ns\=2;s\=p.vibration {bad}");
    assert_eq!(value(&by_id, without_field), ["vibration!BadQuality"]);
}

#[test]
fn connect_reads_negative_decimals_and_local_times() {
    let field =
        |name, logical| json!({"field": name, "name": logical, "parameters": {"scale": "2"}});
    let envelope = json!({
        "schema": {"type": "struct", "fields": [
            field("temperature", "org.apache.kafka.connect.data.Decimal"),
            field("vibration", "io.debezium.data.VariableScaleDecimal"),
            field("time", "io.debezium.time.MicroTimestamp"),
        ]},
        "payload": {"temperature": "/4U=", "vibration": {"scale": 1, "value": "SA=="}, "time": 1_772_370_000_000_000u64},
    });
    let oslo = Input {
        feed: format("connect").feed,
        ..input(r#"{"time_zone": "+01:00"}"#)
    };
    assert_eq!(
        value(&oslo, envelope),
        [format!("{NOON} temperature=-1.23 vibration=7.2")]
    );
}

#[test]
fn a_debezium_row_without_a_time_takes_the_databases() {
    let change = json!({"op": "u", "before": {"vibration": 1}, "after": {"vibration": 2},
        "source": {"ts_ms": 1_772_366_400_000u64}, "ts_ms": 1_772_366_999_000u64});
    assert_eq!(
        value(&format("debezium"), change),
        [format!("{NOON} vibration=2")]
    );
    assert_mentions(
        &rejection(&format("debezium"), r#"{"vibration": 2}"#),
        &["`connect`"],
    );
}

#[test]
fn cloudevents_come_in_batches_and_in_base64() {
    let batch = json!([
        {"specversion": "1.0", "subject": "a", "data_base64": "eyJ2aWJyYXRpb24iOjF9"},
        {"specversion": "1.0", "subject": "b", "data": "{\"vibration\": 2}"},
    ]);
    assert_eq!(
        value(&format("cloudevents"), batch),
        ["asset=a vibration=1", "asset=b vibration=2"]
    );
    assert_mentions(&rejection(&format("cloudevents"), "{}"), &["specversion"]);
}

#[test]
fn opcua_is_read_in_each_encoding_and_without_headers() {
    let opcua = format("opcua");
    let fields = json!({
        "temperature": {"Value": {"Type": 11, "Body": 81.5}, "SourceTimestamp": "2026-03-01T12:00:00Z"},
        "vibration": {"UaType": 8, "Value": "7"},
        "mode": {"Value": "auto", "Status": {"Code": 0x4090_0000}},
        "running": true,
    });
    let expected = [format!(
        "{NOON} temperature=81.5 vibration=7 running=true mode!BadQuality"
    )];
    assert_eq!(value(&opcua, &fields), expected);
    assert_eq!(
        value(&opcua, json!([{"Payload": fields, "Status": 0x4000_0000}])),
        expected
    );

    let messages = json!({"MessageType": "ua-data", "Messages": [
        {"DataSetWriterId": 1, "MessageType": "ua-keepalive"},
        {"DataSetWriterName": "a", "Status": 0x8000_0000u32, "Payload": {"vibration": 1}},
    ]});
    assert_eq!(value(&opcua, messages), ["asset=a vibration!BadQuality"]);
    assert!(
        value(
            &opcua,
            json!({"MessageType": "ua-metadata", "MetaData": {}})
        )
        .is_empty()
    );
}

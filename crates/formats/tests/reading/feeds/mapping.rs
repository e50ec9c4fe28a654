use precedent_formats::{MESSAGE_EVENTS, Place};
use prost::Message;

use super::*;

#[test]
fn anything_may_come_from_the_value_the_key_a_header_or_the_topic() {
    let input = feed(json!({
        "asset": "$key/unit", "time": "$header.sent", "id": "/meta/seq", "values": "/data",
        "attributes": {
            "temperature": "/probes/1/a~1b",
            "vibration": "VT-101",
            "mode": {"from": "$topic", "pattern": r"pumps\.(.+)"},
        },
    }));
    let body = json!({"meta": {"seq": 9_007_199_254_740_993u64}, "temperature": 20, "asset": "gateway",
        "probes": [{}, {"a/b": 81.5}], "data": {"vt-101": 7.2}});
    let record = Record {
        topic: "pumps.auto".into(),
        key: Some(br#"{"unit": "pump-7"}"#.into()),
        headers: vec![("sent".into(), "1772366400".into())],
        ..Record::of_value(body.to_string())
    };
    assert_eq!(decode(&input, &record), [STANDARD]);

    let mut events = Vec::new();
    decoder_with(&input)
        .events(&record.message().unwrap(), &mut events)
        .unwrap();
    assert_eq!(events[0].id.as_deref(), Some("9007199254740993"));
    // What has a place is not taken from a field of its name, even if the place is empty.
    assert_eq!(
        value(&input, json!({"temperature": 20, "load": "low"})),
        ["load=low"]
    );
}

#[test]
fn the_events_of_one_message_share_what_is_outside_their_list() {
    let input = feed(json!({"each": "/samples"}));
    let message = json!({"asset": "a", "mode": "auto",
        "samples": [{"vibration": 1}, {"vibration": 2, "mode": "manual"}]});
    assert_eq!(
        value(&input, message),
        [
            "asset=a vibration=1 mode=auto",
            "asset=a vibration=2 mode=manual"
        ]
    );
    assert_mentions(&rejection(&input, "{}"), &["`/samples`", "events.each"]);
    let wordy = json!({"mode": "x".repeat(100_000), "samples": vec![json!({}); 1_000]});
    assert_mentions(&rejection(&input, wordy.to_string()), &["events share"]);

    let plain = Input::default();
    assert_eq!(
        value(&plain, json!([{"vibration": 1}, {"vibration": 2}])),
        ["vibration=1", "vibration=2"]
    );
    assert_mentions(
        &rejection(&plain, r#"[{"vibration": 1}, 2]"#),
        &["not a JSON object"],
    );
    let flood = json!(vec![json!({}); MESSAGE_EVENTS + 1]);
    assert_mentions(
        &rejection(&plain, flood.to_string()),
        &["more than 10000 events"],
    );
}

#[test]
fn a_tag_is_good_bad_or_not_sent() {
    let input = feed(
        json!({"tag": "name", "value": "v", "quality": "q", "attributes": {"vibration": "VT-101"}}),
    );
    let tags = json!([
        {"name": "VT-101", "v": 7.2, "q": "Good"},
        {"name": "temperature", "v": 81.5, "q": "Bad"},
        {"name": "temperature", "q": false},
        {"name": "another plant's tag", "v": 1},
    ]);
    assert_eq!(
        value(&input, tags),
        [
            "vibration=7.2",
            "temperature!BadQuality",
            "temperature!BadQuality"
        ]
    );
}

#[test]
fn the_key_and_the_timestamp_serve_when_nothing_else_does() {
    let record = |value: Vec<u8>| Record {
        key: Some("pump-7".into()),
        timestamp: Some(1_772_366_400_000),
        ..Record::of_value(value)
    };
    let expected = ["asset=pump-7 time=2026-03-01T12:00:00Z"];
    for input in [Input::default(), format("json"), format("connect")] {
        assert_eq!(decode(&input, &record("{}".into())), expected);
    }
    let own = precedent_proto::Event {
        problem: Some(precedent_formats::protobuf::object([(
            "vibration",
            7.2.into(),
        )])),
        ..Default::default()
    };
    let own = decode(&format("protobuf"), &record(own.encode_to_vec()));
    assert_eq!(own, [format!("{} vibration=7.2", expected[0])]);
}

#[test]
fn a_place_that_cannot_work_is_refused() {
    for (place, why) in [
        (json!("$keys"), "$header.NAME"),
        (
            json!({"from": "$key", "pattern": "a("}),
            "no regular expression",
        ),
        (json!({"from": "$key", "pattern": "a"}), "needs a group"),
        (json!({"form": "$key"}), "must be a place"),
    ] {
        assert_mentions(
            &serde_json::from_value::<Place>(place)
                .unwrap_err()
                .to_string(),
            &[why],
        );
    }
}

#[test]
fn a_record_survives_being_written_as_json() {
    let record = Record {
        topic: "t".into(),
        key: Some(vec![0xff, 0]),
        headers: vec![("a".into(), "é".into()), ("b".into(), vec![0xfe])],
        value: Some(vec![0, 1, b'"']),
        timestamp: Some(5),
    };
    let line = Value::from(record.to_json()).to_string();
    assert_eq!(Record::from_json(line.as_bytes()), Ok(record));
}

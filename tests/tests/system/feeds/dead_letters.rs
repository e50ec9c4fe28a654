use super::*;

#[test]
fn a_preview_shows_what_was_read_and_ignored_and_changes_nothing() {
    let (kafka, mut project) = (Kafka::any(), Project::new(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let values = [
        r#"{"mode": "old"}"#,
        r#"{"temp": 81.5, "vibration": "7.N"}"#,
        "junk",
    ];
    kafka.produce(&events, values.map(|value| ("pump-7", Some(value.into()))));

    let ran = project.run(&["preview", "--limit", "2"]);
    let lines: Vec<Value> = ran.out.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((ran.success, lines.len()), (false, 2), "{}", ran.err);
    assert_eq!(lines[0]["origin"], "partition 0, offset 1");
    assert_eq!(lines[0]["asset"], "pump-7");
    assert_eq!(
        lines[0]["gaps"],
        json!([{"attribute": "vibration", "reason": "invalid"}])
    );
    assert_eq!(lines[0]["absent"], json!(["temperature", "mode"]));
    assert_has(lines[1]["error"].as_str().unwrap(), "malformed");
    assert_has(
        &ran.err,
        "ignored, as the configuration has no such name: `temp`",
    );
    assert_has(&ran.err, "`7.N` is not a number");
    assert!(!project.store().exists());
    assert_eq!(kafka.committed(&project.name, &events), 0);

    let server = project.serve(&[]);
    let live = server.call("preview-events", json!({}));
    assert_eq!(live["events"][0]["problem"], json!({"mode": "old"}));
    let given = server.call(
        "preview-events",
        json!({"sample": "pump,x=y mode=\"auto\"", "format": "influx"}),
    );
    assert_eq!(given["events"][0]["problem"], json!({"mode": "auto"}));
    assert_has(given["notes"][0].as_str().unwrap(), "`x`");
}

#[test]
fn dead_letters_are_listed_and_after_a_fix_replayed_once() {
    let (kafka, mut project) = (Kafka::any(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let line = "pump,asset=pump-7 temperature=82,vibration=7";
    kafka.produce(
        &events,
        [line.into(), vec![0xff]].map(|value| ("edge-1", Some(value))),
    );
    let mut server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 2);

    let letters = project.json(&["dead-letters", "list"]);
    assert_eq!(
        (&letters[0]["reason"], &letters[0]["value"]),
        (&json!("malformed"), &json!(line))
    );
    assert_eq!(
        (&letters[1]["offset"], &letters[1]["value_base64"]),
        (&json!(1), &json!("/w=="))
    );
    assert_has(
        &project.ok(&["dead-letters", "replay"]),
        "0 replayed; 2 still",
    );
    project.write("letter.jsonl", letters[0].to_string());
    let tried = project
        .json(&["preview", "letter.jsonl", "--format", "influx"])
        .remove(0);
    server.stop();

    let _server = project.serve(&["--format", "influx"]);
    assert_has(
        &project.ok(&["dead-letters", "replay", "--dry-run"]),
        "1 would be replayed",
    );
    assert_eq!(kafka.length(&events), 2);
    assert_has(
        &project.ok(&["dead-letters", "replay"]),
        "1 replayed; 1 still",
    );
    assert_has(
        &project.ok(&["dead-letters", "replay"]),
        "0 replayed; 1 still",
    );
    let replayed = kafka.read(&events, 3).remove(2);
    assert_eq!(
        (
            &*replayed.key,
            replayed.headers.len(),
            kafka.length(&events)
        ),
        (&b"edge-1"[..], 0, 3)
    );
    // It has no time of its own, so it takes that of the first record.
    let proposal = kafka.read_json(&project.topic("proposals"), 1).remove(0);
    assert_eq!(
        (&proposal["time"], &proposal["solution"]["fault"]),
        (&tried["time"], &json!("wear"))
    );

    assert_eq!(project.json(&["dead-letters", "list"]), letters[1..]);
    assert_has(&project.ok(&["dead-letters", "discard"]), "1 discarded");
    assert_eq!(project.ok(&["dead-letters", "list"]), "");
    assert_eq!(project.json(&["dead-letters", "list", "--all"]).len(), 3);
}

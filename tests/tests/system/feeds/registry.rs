use super::*;

#[test]
fn an_outage_is_waited_out_and_only_an_unknown_schema_is_a_dead_letter() {
    let (kafka, registry, mut project) =
        (Kafka::any(), registry_of_samples(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    project.set("events__format", "confluent");
    project.set("registry__url", &registry.url);
    let read = |name| fs::read(sample(name)).unwrap();
    let values = [
        read("confluent-avro.bin"),
        vec![0, 0, 0, 0, 99, 0],
        read("confluent-jsonschema.bin"),
    ];
    kafka.produce(&events, values.map(|value| ("pump-7", Some(value))));

    // A 404 without the registry's own code is a proxy's.
    registry.fail_with(Some(404));
    let mut server = project.serve(&[]);
    for status in [404, 503] {
        registry.fail_with(Some(status));
        until("a retry", || {
            server
                .log()
                .contains(&format!("ids/1: {status}"))
                .then_some(())
        });
    }
    assert!(server.metric("registry_failures_total") >= 2.0);
    server.stop();
    assert_eq!(kafka.committed(&project.name, &events), 0);
    assert_eq!(kafka.length(&project.topic("dead-letters")), 0);

    let server = project.serve(&[]);
    until("a retry", || {
        (server.metric("registry_failures_total") > 0.0).then_some(())
    });
    registry.fail_with(None);
    kafka
        .read_json(&project.topic("proposals"), 2)
        .iter()
        .for_each(assert_standard);
    let letter = kafka.read(&project.topic("dead-letters"), 1).remove(0);
    assert_eq!(
        (
            &*letter.headers["precedent.reason"],
            &*letter.headers["precedent.offset"]
        ),
        ("unknown_schema", "1")
    );
}

#[test]
fn credentials_are_sent_and_a_refusal_is_no_verdict_on_the_message() {
    let registry = registry_of_samples();
    let preview = [
        "preview",
        &sample("confluent-avro.bin"),
        "--format",
        "confluent",
    ];
    for (name, authorization) in [
        ("username = \"me\"", "Basic bWU6aHVudGVyMg=="),
        ("", "Bearer hunter2"),
    ] {
        registry.demand(authorization);
        let project = Project::new(&format!(
            "{PUMPS}[registry]\nurl = \"{}\"\nsecret_file = \"secret\"\n{name}",
            registry.url
        ));
        assert_has(&project.fails(&["check"]), "registry.secret_file");
        project.write("secret", "wrong");
        assert_has(
            &project.fails(&preview),
            "the schema registry cannot be used",
        );
        project.write("secret", "hunter2\n");
        assert_standard(&project.json(&preview)[0]);
    }
}

use std::fs;

use precedent_proto::{self as pb};
use precedent_tests::*;
use serde_json::json;

fn replicated(kafka: &Kafka, mut project: Project) -> Project {
    kafka.connect(&mut project, 2);
    project.set("kafka__replicated", true);
    project
}

#[track_caller]
fn await_same_export(a: &Project, b: &Project) {
    until("the replicas to agree", || {
        (a.ok(&["export"]) == b.ok(&["export"])).then_some(())
    });
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real broker"]
async fn any_replica_takes_feedback_for_one_that_is_gone_with_its_disk() {
    let kafka = Kafka::real();
    let first = replicated(
        &kafka,
        Project::pumps(&format!("{PUMPS}[window]\nreadings = 3\n")),
    );
    let (second, server) = (first.sibling(), first.serve(&[]));
    kafka.produce_json(
        &first.topic("events"),
        "pump-7",
        [reading(81.0, 7.0), reading(82.2, 7.2)],
    );
    let streamed = kafka.read_json(&first.topic("proposals"), 2).remove(1);
    let called = server.solve(reading(52.2, 12.2)).await;
    drop((server, first));

    let server = second.serve(&[]);
    assert_eq!(
        server.metric("cases{state=\"active\"}"),
        300.0,
        "it listens only once it has caught up"
    );
    server
        .submit(correction("1", &called.r#ref, "flood"))
        .await
        .unwrap();
    server
        .submit(correction("2", streamed["ref"].as_str().unwrap(), "frost"))
        .await
        .unwrap();
    let learned = second.json(&["export"]).pop().unwrap();
    assert_eq!(
        learned["window"][0]["values"],
        json!({"temperature": 81, "vibration": 7})
    );
    assert_eq!(
        field(&server.solve(reading(52.2, 12.2)).await.solution, "fault"),
        "flood"
    );
}

#[test]
#[ignore = "needs a real broker"]
fn an_import_far_above_the_message_limit_and_its_retraction_reach_every_replica() {
    let kafka = Kafka::real();
    let first = replicated(&kafka, Project::new(PUMPS));
    kafka.create(
        &first.topic("journal"),
        1,
        &[("retention.ms", "-1"), ("max.message.bytes", "100000")],
    );
    let second = first.sibling();
    // Both start at once, and so both offer a first entry.
    let _servers = std::thread::scope(|scope| {
        [&first, &second]
            .map(|node| scope.spawn(|| node.serve(&[])))
            .map(|started| started.join().unwrap())
    });

    let noise = || uuid::Uuid::new_v4().simple().to_string();
    let rows = (0..8_000).map(|n| format!("{n},1,auto,wear,{}{}{}\n", noise(), noise(), noise()));
    second.write(
        "big.csv",
        format!(
            "temperature,vibration,mode,fault,remedy\n{}",
            rows.collect::<String>()
        ),
    );
    assert_has(&second.ok(&["import", "big.csv"]), "8000 active");
    await_same_export(&first, &second);

    let history = first.ok(&["history"]);
    first.ok(&["retract", "--import", history.split('\t').next().unwrap()]);
    await_same_export(&first, &second);
    assert_eq!(second.ok(&["export"]), "");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real broker"]
async fn a_replica_starts_from_a_backup_and_the_tail() {
    let kafka = Kafka::real();
    let first = replicated(&kafka, Project::pumps(PUMPS));
    first.ok(&["backup", "alone.backup"]);
    let server = first.serve(&[]);
    server
        .submit(lesson("1", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();
    first.ok(&["backup", "replica.backup"]);
    server
        .submit(lesson("2", reading(2.0, 1.0), "frost"))
        .await
        .unwrap();

    for backup in ["alone.backup", "replica.backup"] {
        let second = first.sibling();
        second.ok(&["restore", first.path(backup).to_str().unwrap()]);
        drop(second.serve(&[]));
        assert_eq!(second.ok(&["export"]), first.ok(&["export"]));
        assert_has(&second.fails(&["maintain"]), "serve --replicated");
    }

    let diverged = first.sibling();
    diverged.ok(&["restore", first.path("alone.backup").to_str().unwrap()]);
    diverged.ok(&["maintain"]);
    assert_has(&diverged.refuses_to_serve(), "entries that the topic lacks");

    // A topic that is seeded anew from the old backup, and outgrows what this replica has read.
    let (mut reseeded, mut stale) = (first.sibling(), first.sibling());
    for (node, backup) in [
        (&mut reseeded, "alone.backup"),
        (&mut stale, "replica.backup"),
    ] {
        node.set("name", first.topic("anew"));
        node.ok(&["restore", first.path(backup).to_str().unwrap()]);
    }
    let anew = reseeded.serve(&[]);
    for id in ["a", "b", "c", "d"] {
        anew.submit(lesson(id, reading(9.0, 1.0), "flood"))
            .await
            .unwrap();
    }
    assert_has(&stale.refuses_to_serve(), "entries that the topic lacks");

    let mut alone = first.sibling();
    alone.set("kafka__replicated", false);
    alone.ok(&["restore", first.path("replica.backup").to_str().unwrap()]);
    assert_has(&alone.refuses_to_serve(), "--detach");
    alone.ok(&[
        "restore",
        first.path("replica.backup").to_str().unwrap(),
        "--detach",
        "--replace",
    ]);
    alone
        .serve(&[])
        .submit(lesson("3", reading(3.0, 1.0), "frost"))
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real broker"]
async fn the_schema_changes_for_all_replicas_or_for_none() {
    let kafka = Kafka::real();
    let first = replicated(&kafka, Project::pumps(PUMPS));
    let (second, old) = (first.sibling(), first.serve(&[]));
    let renamed = PUMPS.replace("vibration = {", "velocity = { was = \"vibration\",");
    second.configure(&renamed);
    assert_has(&second.refuses_to_serve(), "raise `revision`");

    second.configure(&format!("revision = 1\n{renamed}"));
    let _new = second.serve(&[]);
    await_same_export(&first, &second);
    drop(old);
    let old = first.serve(&[]);
    assert!(old.logged("following the journal's schema").is_some());
    let proposal = old.solve(json!({"temperature": 52, "velocity": 12})).await;
    assert_eq!(
        (proposal.status(), field(&proposal.solution, "fault")),
        (pb::Status::Solved, "leak")
    );
}

#[test]
#[ignore = "needs a real broker"]
fn a_journal_that_cannot_be_trusted_is_refused() {
    let kafka = Kafka::real();
    let forever = ("retention.ms", "-1");
    for (partitions, settings, complaint) in [
        (1, &[][..], "retention.ms"),
        (
            1,
            &[forever, ("retention.bytes", "1000000000")],
            "retention.bytes",
        ),
        (
            1,
            &[forever, ("cleanup.policy", "compact")],
            "cleanup.policy",
        ),
        (2, &[forever], "2 partitions"),
    ] {
        let project = replicated(&kafka, Project::new(PUMPS));
        kafka.create(&project.topic("journal"), partitions, settings);
        assert_has(&project.refuses_to_serve(), complaint);
    }

    let project = replicated(&kafka, Project::pumps(PUMPS));
    drop(project.serve(&[]));
    let stranger = project.sibling();
    fs::copy(project.path("history.csv"), stranger.path("history.csv")).unwrap();
    stranger.ok(&["import", "history.csv"]);
    assert_has(&stranger.refuses_to_serve(), "another case base");
    assert_eq!(stranger.json(&["export"]).len(), 300);

    let mut renamed = project.sibling();
    renamed.set("name", project.topic("other"));
    renamed.set("store", project.store().display());
    assert_has(&renamed.refuses_to_serve(), "ends at offset 0");

    kafka.produce(&project.topic("journal"), [("", Some(vec![9; 40]))]);
    assert_has(
        &project.refuses_to_serve(),
        "cannot be read by this version",
    );
    kafka.delete_before(&project.topic("journal"), 1);
    assert_has(&project.sibling().refuses_to_serve(), "truncated");
}

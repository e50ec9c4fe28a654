use precedent_proto::watch_proposals_response::Item;
use precedent_proto::{self as pb};
use precedent_tests::*;
use serde_json::json;
use tonic::Code;

#[tokio::test(flavor = "multi_thread")]
async fn a_watcher_that_does_not_read_misses_proposals_and_stalls_nothing() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let mut watch = server
        .reason()
        .watch_proposals(pb::WatchProposalsRequest::default())
        .await
        .unwrap()
        .into_inner();
    project.write(
        "events.jsonl",
        format!("{}\n", reading(82.0, 7.0)).repeat(20_000),
    );
    assert_eq!(
        project.ok(&["solve", "events.jsonl"]).lines().count(),
        20_000
    );
    let (mut seen, mut missed) = (0, 0);
    while seen + missed < 20_000 {
        match watch.message().await.unwrap().unwrap().item.unwrap() {
            Item::Proposal(_) => seen += 1,
            Item::Missed(count) => missed += count,
        }
    }
    assert!(missed > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_past_a_limit_are_refused() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let mut client = server.reason();
    let mut solve = async |event, cases| {
        client
            .solve(pb::SolveRequest {
                event: Some(event),
                cases,
                ..Default::default()
            })
            .await
            .unwrap_err()
    };
    assert_eq!(
        solve(event(json!({"mode": "x".repeat(5 << 20)})), None)
            .await
            .code(),
        Code::OutOfRange
    );
    assert_has(
        solve(event(reading(1.0, 1.0)), Some(1001)).await.message(),
        "cases: is more than 1000",
    );
    let long = pb::Event {
        window: vec![pb::Reading::default(); 2001],
        ..event(reading(1.0, 1.0))
    };
    assert_has(solve(long, None).await.message(), "event.window");

    let mut watches = Vec::new();
    let refused = loop {
        match client
            .watch_proposals(pb::WatchProposalsRequest::default())
            .await
        {
            Ok(watch) if watches.len() < 1000 => watches.push(watch),
            other => break other.unwrap_err(),
        }
    };
    assert_eq!(
        (watches.len(), refused.code()),
        (512, Code::ResourceExhausted)
    );
    drop(watches);
    until("the streams to be given back", || {
        project.run(&["history"]).success.then_some(())
    });
}

#[test]
fn deep_nesting_is_a_dead_letter() {
    let (kafka, mut project) = (Kafka::any(), Project::pumps(PUMPS));
    let events = kafka.connect(&mut project, 1);
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(200_000), "]".repeat(200_000));
    kafka.produce(
        &events,
        [deep, reading(82.0, 7.0).to_string()].map(|value| ("pump-7", Some(value.into()))),
    );
    let _server = project.serve(&[]);
    assert_eq!(
        kafka.read(&project.topic("dead-letters"), 1)[0].headers["precedent.reason"],
        "malformed"
    );
    kafka.read(&project.topic("proposals"), 1);
}

#[test]
fn many_assets_and_faults_add_no_metric_series() {
    let project = Project::new(PUMPS);
    let server = project.serve(&[]);
    let series = || server.get("/metrics").unwrap().lines().count();
    let before = series();
    let count = if cfg!(debug_assertions) {
        2_000
    } else {
        100_000
    };
    let rows = (0..count).map(|n| format!("pump-{n},{n},1,auto,fault-{n},mend\n"));
    project.write(
        "fleet.csv",
        format!(
            "asset,temperature,vibration,mode,fault,remedy\n{}",
            rows.collect::<String>()
        ),
    );
    project.ok(&["import", "fleet.csv"]);
    project.ok(&["solve", "fleet.csv"]);
    assert_eq!(
        (server.metric("proposals_total"), series()),
        (f64::from(count), before)
    );
}

#[tokio::test]
async fn a_clock_that_says_2099_expires_nothing() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    let (before, earlier) = (
        answer(&project.solve(&reading(82.0, 7.0))),
        server.solve(reading(52.0, 2.0)).await,
    );
    let future = server
        .solve(json!({"temperature": 52, "vibration": 12, "time": "2099-01-01T00:00:00Z"}))
        .await;
    assert_eq!(future.time.unwrap().to_string(), "2099-01-01T00:00:00Z");
    server
        .submit(correction("1", &future.r#ref, "leak"))
        .await
        .unwrap();
    server
        .submit(feedback("2", &earlier.r#ref, pb::Verdict::Confirm))
        .await
        .unwrap();
    assert_eq!(answer(&project.solve(&reading(82.0, 7.0))), before);
}

#[test]
fn one_instant_in_any_unit_is_the_same_instant() {
    let project = Project::pumps(PUMPS);
    for unit in [1, 1_000, 1_000_000, 1_000_000_000] {
        let proposal = project.solve(&json!({"temperature": 52, "time": 1_772_366_400_i64 * unit}));
        assert_eq!(proposal["time"], "2026-03-01T12:00:00Z");
    }
}

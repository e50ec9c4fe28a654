//! Feedback that names an asset and a time, and no proposal.

use precedent_tests::*;
use serde_json::{Value, json};

use super::{at, example, pumps, sample, timed};

const ALIASES: &str = "[diagnoses]\naliases = { BRG = \"wear\", IMP = \"impeller\" }\n";

fn report(id: &str, asset: &str, [from, to]: [u32; 2], code: &str) -> Value {
    let period = json!({"asset": asset, "from": at(from), "to": at(to)});
    json!({"feedback": {"id": id, "period": period, "solution": {"fault": code}}})
}

/// Healthy, worn twice, and healthy again after the repair.
fn day() -> [Value; 4] {
    [
        (0, 52.0, 2.0),
        (60, 81.0, 7.0),
        (120, 83.0, 7.0),
        (600, 52.0, 2.0),
    ]
    .map(|(second, temperature, vibration)| timed(second, reading(temperature, vibration)))
}

#[test]
fn a_report_finds_the_last_alarm_of_its_period_and_is_learned_once() {
    let (kafka, mut project) = (Kafka::any(), pumps(ALIASES));
    let events = kafka.connect(&mut project, 1);
    kafka.produce_json(&events, "pump-7", day());
    kafka.produce_json(&events, "pump-8", [timed(180, reading(52.0, 12.0))]);
    let server = project.serve(&[]);
    kafka.await_committed(&project.name, &events, 5);

    let what_if = json!({"asset": "pump-7", "time": at(200), "problem": reading(300.0, 7.0)});
    server.call("solve", json!({"event": what_if}));

    let sent = report("WO-1", " PUMP -7", [0, 900], "brg");
    let receipt = server.call("submit-feedback", sent.clone());
    assert_eq!(receipt["receipt"]["event_time"], at(120));
    assert_eq!(server.call("submit-feedback", sent), receipt);
    // A fault that was missed is learned from the last reading there is.
    let missed = server.call(
        "submit-feedback",
        report("WO-2", "pump-7", [300, 900], "IMP"),
    );
    assert_eq!(missed["receipt"]["event_time"], at(600));

    let outcomes = kafka.read_json(&project.topic("outcomes"), 2);
    let gist = |it: &Value| json!([it["verdict"], it["solution"]["fault"], it["asset"]]);
    assert_eq!(gist(&outcomes[0]), json!(["confirm", "wear", "pump-7"]));
    assert_eq!(gist(&outcomes[1]), json!(["correct", "impeller", "pump-7"]));

    let mut with_ref = report("WO-7", "pump-7", [0, 900], "BRG");
    with_ref["feedback"]["ref"] = "abc".into();
    let mut endless = report("WO-8", "pump-7", [0, 900], "BRG");
    endless["feedback"]["period"]["to"].take();
    let nothing = "no proposal for `pump-7` from 2026-03-01T13:00:00Z to 2026-03-01T14:00:00Z";
    for (refused, status, why) in [
        (report("WO-3", "pump-7", [3600, 7200], "BRG"), 404, nothing),
        (report("WO-4", "pump-9", [0, 900], "BRG"), 404, "`pump-9`"),
        (
            report("WO-5", "pump-7", [0, 900], "Other"),
            400,
            "`Other` names no fault",
        ),
        (
            report("WO-6", "pump-7", [900, 0], "BRG"),
            400,
            "period.from: is later",
        ),
        (report("WO-1", "pump-7", [0, 900], "IMP"), 409, "id"),
        (with_ref, 400, "send only one"),
        (endless, 400, "period.to: is needed"),
    ] {
        let reply = server.post("submit-feedback", &[], &refused.to_string());
        assert_has(reply.error(), why);
        assert_eq!(reply.status, status, "{why}");
    }
    assert_eq!(server.metric("feedback_total"), 2.0);
}

/// Answers events of pump-7 without a broker.
fn answer(project: &Project, events: impl IntoIterator<Item = Value>) {
    let line = |mut event: Value| {
        event["asset"] = "pump-7".into();
        format!("{event}\n")
    };
    project.write(
        "events.jsonl",
        events.into_iter().map(line).collect::<String>(),
    );
    project.ok(&["solve", "events.jsonl"]);
}

#[test]
fn an_order_with_only_a_date_teaches_nothing() {
    let project = pumps(ALIASES);
    let mut healthy = timed(0, reading(52.0, 2.0));
    (healthy["asset"], healthy["time"]) = ("p7".into(), "2026-03-09T23:30:00Z".into());
    project.solve(&healthy);
    project.write("orders.csv", "WO,Asset,Date,Code\n1,p7,2026-03-10,BRG\n");
    let complaint = project.fails(&["feedback", "--work-orders", "orders.csv"]);
    assert_has(&complaint, "a time of day");
    assert_eq!(project.solve(&healthy)["solution"]["fault"], "normal");
}

#[test]
fn a_maintenance_systems_export_is_feedback() {
    let project = Project::pumps(&example("work-orders"));
    let export = sample("edge/cmms-export.csv");
    let command = ["feedback", "--work-orders", &export, "--evaluator", "cmms"];
    let complaint = project.fails(&command);
    assert_has(&complaint, "line 2: there is no proposal for `PUMP-7`");
    assert_has(&complaint, "no work order matches");

    answer(&project, [timed(0, reading(81.5, 7.2))]);
    let ran = project.run(&command);
    assert_has(
        &ran.out,
        "1 work orders learned, 0 already known, 1 not used",
    );
    assert_has(
        &ran.err,
        "cmms-export.csv: line 3: solution: the code `OTHER` names no fault",
    );
    assert_has(
        &project.ok(&command),
        "0 work orders learned, 1 already known",
    );
    assert_has(&project.ok(&["history", "--evaluator", "cmms"]), "WO-1001");
    let case = project.json(&["export"]).pop().unwrap();
    assert_eq!(case["problem"], reading(81.5, 7.2));
    let solution = json!({"fault": "bearing_wear", "remedy": "Replace bearing"});
    assert_eq!(case["solution"], solution);
}

#[test]
fn an_order_never_takes_the_alarms_of_an_earlier_one() {
    let project = pumps(ALIASES);
    answer(&project, day());
    // Each export has only that day's orders.
    for (order, second, code) in [(1, 300, "BRG"), (2, 900, "IMP")] {
        let row = format!("{order},pump-7,{},{code}", at(second));
        project.write("orders.csv", format!("WO,Equipment,Date,Code\n{row}\n"));
        project.ok(&["feedback", "--work-orders", "orders.csv"]);
    }
    let case = project.json(&["export"]).pop().unwrap();
    assert_eq!(
        (&case["time"], &case["solution"]["fault"]),
        (&at(600).into(), &"impeller".into())
    );

    let row = format!("2,pump-7,{},BRG\n3,pump-7,soon,BRG", at(900));
    project.write("orders.csv", format!("WO,Equipment,Date,Code\n{row}\n"));
    let complaint = project.fails(&["feedback", "--work-orders", "orders.csv"]);
    assert_has(
        &complaint,
        "line 2: this order was learned before with other content",
    );
    assert_has(&complaint, "line 3, column `Date`: `soon` is not a date");
}

#[test]
fn the_command_line_reports_on_a_period() {
    let project = pumps(ALIASES);
    answer(&project, day());
    let (from, to) = (at(0), at(90));
    let command = [
        "feedback", "--asset", "Pump-7", "--from", &from, "--to", &to,
    ];
    let command = [&command[..], &["--correct", "fault=IMP"]].concat();
    assert_eq!(project.ok(&command), project.ok(&command));
    let case = project.json(&["export"]).pop().unwrap();
    assert_eq!(
        (&case["time"], &case["solution"]["fault"]),
        (&at(60).into(), &"impeller".into())
    );
}

#[test]
#[ignore = "needs a real broker"]
fn a_replica_that_never_saw_the_events_finds_them_on_kafka() {
    let (kafka, mut first) = (Kafka::real(), pumps(ALIASES));
    let events = kafka.connect(&mut first, 2);
    let server = first.serve(&["--replicated"]);
    kafka.produce_json(&events, "pump-7", day());
    // Without a time of its own, it gets the record's, and the search has to seek to it.
    kafka.produce_json(&events, "pump-8", [reading(52.0, 12.0)]);
    kafka.await_committed(&first.name, &events, 5);
    let sent = report("WO-1", "pump-7", [0, 90], "BRG");
    let receipt = server.call("submit-feedback", sent.clone());
    drop(server);

    let second = first.sibling();
    let server = second.serve(&["--replicated"]);
    assert_eq!(server.call("submit-feedback", sent), receipt);
    let later = server.call("submit-feedback", report("WO-2", "PUMP-7", [0, 900], "BRG"));
    assert_eq!(later["receipt"]["event_time"], at(120));

    let proposals = kafka.read_json(&first.topic("proposals"), 5);
    let live = proposals.iter().find(|it| it["asset"] == "pump-8").unwrap();
    let mut sent = report("WO-3", "pump-8", [0, 0], "IMP");
    for end in ["from", "to"] {
        sent["feedback"]["period"][end] = live["time"].clone();
    }
    assert_eq!(
        server.call("submit-feedback", sent)["receipt"]["proposal_id"],
        live["id"]
    );
}

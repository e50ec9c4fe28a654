use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use precedent_tests::*;
use serde_json::json;

#[test]
fn from_a_history_file_to_answers() {
    let project = Project::empty();
    let rows = (0..60).map(|n| match n % 2 {
        0 => format!("WO-{n};{},5;Auto;wear\n", 80 + n % 7),
        _ => format!("WO-{n};{},5;auto ;normal\n", 50 + n % 5),
    });
    project.write(
        "work orders.csv",
        format!(
            "\u{feff}Order;Temp [°C];Mode;Fault\n{}",
            rows.collect::<String>()
        ),
    );
    let init = project.run(&["init", "work orders.csv", "--solution", "fault"]);
    assert_has(&init.err, "`Order` is left out");
    assert_has(
        &project.fails(&["init", "work orders.csv", "--solution", "fault"]),
        "--force",
    );
    assert_has(&project.ok(&["check"]), "2 attributes");

    assert_has(
        &project.ok(&["import", "work orders.csv"]),
        "60 rows added, 0 already known; 12 active cases",
    );
    assert_has(
        &project.ok(&["import", "work orders.csv"]),
        "0 rows added, 60 already known",
    );
    let proposal = project.solve(&json!({"temp [°c]": 82.4, "mode": "AUTO"}));
    assert_eq!(proposal["solution"], json!({"Fault": "wear"}));
    assert_eq!(proposal["reasons"][0]["unit"], "°C");
    assert_eq!(
        project.json(&["evaluate", "work orders.csv", "--json"])[0]["macro_f1"],
        1.0
    );
}

#[test]
fn a_failed_import_changes_nothing() {
    let project = Project::pumps(PUMPS);
    let before = project.ok(&["export"]);
    let good = "70,3,auto,wear,grease\n".repeat(30);
    project.write(
        "more.csv",
        format!("temperature,vibration,mode,fault,remedy\n{good}1,2,3,4,5,6,7\n"),
    );
    assert_has(&project.fails(&["import", "more.csv"]), "line 32");
    assert_eq!(project.ok(&["export"]), before);
    assert_has(
        &project.ok(&["import", "more.csv", "--skip-bad-rows"]),
        "30 rows added",
    );
}

#[test]
fn solve_gives_a_line_for_each_row_and_learns_nothing() {
    let project = Project::pumps(PUMPS);
    let before = project.ok(&["export"]);
    project.write(
        "events.jsonl",
        format!(
            "{}\n{{\"a\" 1}}\n{}\n",
            reading(82.0, 7.0),
            reading(52.0, 12.0)
        ),
    );
    let ran = project.run(&["solve", "events.jsonl"]);
    let lines: Vec<serde_json::Value> = ran.out.lines().map(|line| line.parse().unwrap()).collect();
    assert!(!ran.success);
    assert_eq!(
        lines[0]["solution"],
        json!({"fault": "wear", "remedy": "grease"})
    );
    assert_has(lines[1]["error"].as_str().unwrap(), "line 2");
    assert_eq!(lines[2]["solution"]["fault"], "leak");
    assert_eq!(project.ok(&["export"]), before);
}

#[test]
fn solve_answers_a_pipe_line_by_line() {
    let project = Project::pumps(PUMPS);
    let mut child = project
        .command(&["solve", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    for (event, fault) in [(reading(82.0, 7.0), "wear"), (reading(52.0, 12.0), "leak")] {
        writeln!(input, "{event}").unwrap();
        assert_has(&output.next().unwrap().unwrap(), fault);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_export_imports_whole() {
    let project = Project::pumps(PUMPS);
    for verdict in [
        &["--reject"][..],
        &["--confirm", "--failed"],
        &["--correct", "remedy=replace", "--worked"],
    ] {
        let proposal = project.solve(&reading(80.1 + verdict.len() as f64, 7.01));
        project.ok(&[&["feedback", proposal["ref"].as_str().unwrap()], verdict].concat());
    }
    let (exported, copy) = (project.ok(&["export"]), Project::new(PUMPS));
    copy.write("cases.jsonl", &exported);
    copy.ok(&["import", "cases.jsonl"]);
    assert_eq!(copy.ok(&["export"]), exported);
}

#[test]
fn commands_work_the_same_while_the_service_has_the_store() {
    for served in [false, true] {
        let project = Project::pumps(PUMPS);
        let _server = served.then(|| project.serve(&[]));
        project.write(
            "more.csv",
            "temperature,vibration,mode,fault,remedy\n20,20,hand,frost,heat\n",
        );
        assert_has(&project.ok(&["import", "more.csv"]), "301 active cases");

        let proposal = project.solve(&reading(82.2, 7.2));
        let correct = [
            "feedback",
            proposal["ref"].as_str().unwrap(),
            "--correct",
            "fault=misalignment",
        ];
        assert_eq!(project.ok(&correct), project.ok(&correct));
        assert_eq!(
            project.solve(&reading(82.2, 7.2))["solution"],
            json!({"fault": "misalignment"})
        );

        assert_has(&project.ok(&["maintain", "--dry-run"]), "would archive");
        assert_eq!(project.json(&["export"]).len(), 302);
        project.ok(&["maintain"]);
        assert!(project.json(&["export"]).len() < 151);
        assert_eq!(
            project.json(&["evaluate", "history.csv", "--json"])[0]["accuracy"],
            1.0
        );
    }
}

#[test]
fn a_killed_service_does_not_keep_commands_out() {
    let project = Project::pumps(PUMPS);
    drop(project.serve(&[]));
    assert_eq!(project.json(&["export"]).len(), 300);
}

#[test]
fn a_sensor_can_be_added_but_not_retyped() {
    let project = Project::pumps(PUMPS);
    project.configure(&PUMPS.replace("[attributes]", "[attributes]\nflow = { type = \"number\" }"));
    let proposal = project.solve(&json!({"flow": 3, "temperature": 82, "vibration": 7}));
    assert_eq!(proposal["candidates"][0]["solution"]["fault"], "wear");

    project.configure(&PUMPS.replace(
        "mode = { type = \"category\" }",
        "mode = { type = \"number\" }",
    ));
    assert_has(&project.fails(&["export"]), "`mode`");
}

#[test]
fn renaming_dropping_and_reweighing_keep_every_case() {
    let project = Project::pumps(PUMPS);
    let before = project.ok(&["export"]);
    let renamed = PUMPS
        .replace(
            "vibration = {",
            "velocity = { was = \"vibration\", weight = 3,",
        )
        .replace("euclidean", "weighted");
    project.configure(&renamed.replace("fault = {", "cause = {"));
    assert_has(&project.fails(&["export"]), "add `was = \"fault\"`");

    let renamed = renamed.replace("fault = {", "cause = { was = \"fault\",");
    project.configure(&renamed.replace("mode = {", "# mode = {"));
    assert_eq!(
        project.solve(&json!({"temperature": 52, "velocity": 12}))["solution"]["cause"],
        "leak"
    );
    project.configure(&renamed);
    assert_eq!(
        project.ok(&["export"]),
        before
            .replace("vibration", "velocity")
            .replace("fault", "cause")
    );

    project.configure(&format!("{renamed}[window]\nreadings = 5\n"));
    assert_has(&project.fails(&["export"]), "windows of 0 readings, not 5");
}

#[test]
fn anything_may_change_before_the_first_case() {
    let project = Project::new(&PUMPS.replace(
        "fault = { type = \"category\"",
        "cause = { type = \"number\"",
    ));
    project.ok(&["export"]);
    let changed = PUMPS
        .replace(
            "mode = { type = \"category\" }",
            "mode = { type = \"number\" }",
        )
        .replace("fault", "cause");
    project.configure(&format!("{changed}[window]\nreadings = 5\n"));
    project.write(
        "history.csv",
        "temperature,vibration,mode,cause,remedy\n1,2,3,wear,grease\n",
    );
    project.ok(&["import", "history.csv"]);
    assert_eq!(project.json(&["export"])[0]["problem"]["mode"], 3);
}

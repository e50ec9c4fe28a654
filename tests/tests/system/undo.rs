use precedent_proto::{self as pb};
use precedent_tests::*;

#[test]
fn history_shows_who_taught_what_and_retract_takes_it_back() {
    let project = Project::pumps(&format!("{PUMPS}[ranks]\ntechnician = 10\n"));
    let (before, problem) = (project.ok(&["export"]), reading(82.0, 7.0));
    let reference = project.solve(&problem)["ref"].as_str().unwrap().to_owned();
    for (evaluator, fault) in [("technician", "fault=frost"), ("simulator", "fault=flood")] {
        project.ok(&[
            "feedback",
            &reference,
            "--correct",
            fault,
            "--evaluator",
            evaluator,
            "--id",
            "1",
        ]);
        assert_eq!(project.solve(&problem)["solution"]["fault"], "frost");
    }
    project.ok(&["retract", "--feedback", "1", "--evaluator", "technician"]);
    assert_eq!(project.solve(&problem)["solution"]["fault"], "flood");
    project.ok(&["retract", "--evaluator", "simulator"]);
    assert_eq!(project.ok(&["export"]), before);
    assert_has(
        &project.fails(&["retract", "--evaluator", "simulator"]),
        "nothing by that name",
    );

    let history = project.ok(&["history"]);
    let lines: Vec<&str> = history.lines().collect();
    assert_has(lines[0], "imported 300 rows from history.csv");
    assert_has(
        lines[1],
        "technician\tcorrected to case 300 in feedback 1 (retracted by",
    );
    assert_eq!(
        project
            .ok(&["history", "--evaluator", "simulator"])
            .trim_end(),
        lines[2]
    );
}

#[tokio::test]
async fn a_retracted_import_leaves_no_trace_in_the_answers() {
    let project = Project::pumps(&PUMPS.replace("euclidean", "learned"));
    let before = answer(&project.solve(&reading(66.0, 4.0)));
    let rows =
        (0..900).map(|n| format!("{},{},hand,noise-{},ignore\n", 40 + n % 300, n % 37, n % 2));
    project.write(
        "wrong.csv",
        format!(
            "temperature,vibration,mode,fault,remedy\n{}",
            rows.collect::<String>()
        ),
    );
    project.ok(&["import", "wrong.csv"]);
    assert_ne!(answer(&project.solve(&reading(66.0, 4.0))), before);

    let server = project.serve(&[]);
    let history = project.ok(&["history"]);
    let import = history.lines().last().unwrap().split('\t').next().unwrap();
    assert_has(
        &project.ok(&["retract", "--import", import]),
        "retracted 900 lessons, and replaced the model",
    );
    assert_eq!(answer(&project.solve(&reading(66.0, 4.0))), before);
    let case = server
        .cases()
        .get_case(pb::GetCaseRequest { id: "300".into() })
        .await
        .unwrap()
        .into_inner()
        .case
        .unwrap();
    assert_eq!((case.state(), case.count), (pb::CaseState::Retracted, 0));
}

#[test]
fn an_evaluator_can_go_back_to_what_they_first_said() {
    let (project, problem) = (Project::pumps(PUMPS), reading(82.0, 7.0));
    let reference = project.solve(&problem)["ref"].as_str().unwrap().to_owned();
    for fault in ["frost", "flood", "frost", "frost"] {
        project.ok(&[
            "feedback",
            &reference,
            "--correct",
            &format!("fault={fault}"),
        ]);
        assert_eq!(project.solve(&problem)["solution"]["fault"], fault);
    }
    assert_eq!(project.ok(&["history"]).matches("corrected").count(), 3);
}

#[test]
fn a_retracted_import_that_is_made_again_is_learned_again() {
    let project = Project::pumps(PUMPS);
    project.write(
        "few.csv",
        "temperature,vibration,mode,fault,remedy\n1,1,auto,frost,heat\n2,2,auto,frost,heat\n",
    );
    project.ok(&["import", "few.csv"]);
    project.ok(&[
        "retract",
        "--import",
        project.ok(&["history"]).split('\t').next().unwrap(),
    ]);
    let stale = project.ok(&["model", "list"]);
    project.ok(&["import", "history.csv"]);
    assert_eq!(
        project.ok(&["model", "list"]).lines().count(),
        stale.lines().count() + 1
    );
}

//! Pruning, quarantine and an operator's review of them.

use std::fmt::Write;

use precedent_proto::{self as pb};
use precedent_tests::*;

/// The pumps, and as case 300 a "leak" in the middle of the wear.
fn with_a_wrong_label(config: &str) -> Project {
    let project = Project::pumps(config);
    project.write(
        "odd.csv",
        "temperature,vibration,mode,fault,remedy\n82.2,7.06,auto,leak,reseal\n",
    );
    project.ok(&["import", "odd.csv"]);
    project
}

fn ids(project: &Project, state: &str) -> Vec<String> {
    let listed = project.ok(&["case", "list", "--state", state]);
    listed
        .lines()
        .filter_map(|line| Some(line.split_once('\t')?.0.to_owned()))
        .collect()
}

#[test]
fn a_dry_run_says_what_a_pass_then_does() {
    let project = with_a_wrong_label(PUMPS);
    let said = project.ok(&["maintain", "--dry-run"]);
    for part in [
        "would quarantine 1: 1 as noise",
        "case 300\tnoise",
        "covers it",
        "macro F1",
    ] {
        assert_has(&said, part);
    }
    assert_eq!(ids(&project, "active").len(), 301);

    project.ok(&["maintain"]);
    let [active, archived] = ["active", "archived"].map(|state| ids(&project, state).len());
    assert_has(
        &said,
        &format!("would archive {archived} of 301 cases, leaving {active}"),
    );
    assert_eq!(ids(&project, "quarantined"), ["300"]);
    assert_eq!(project.json(&["export", "--archived"]).len(), 300);
}

#[test]
fn an_operator_overrules_maintenance() {
    let project = with_a_wrong_label(PUMPS);
    let fault = || project.solve(&reading(82.2, 7.06))["solution"]["fault"].clone();
    project.ok(&["maintain"]);
    assert_has(
        &project.ok(&["case", "show", "300"]),
        "quarantined as noise",
    );
    assert_eq!(fault(), "wear");

    let pinned = &ids(&project, "archived")[0];
    assert_has(&project.ok(&["case", "pin", pinned]), "active and pinned");
    project.ok(&["case", "restore", "300"]);
    project.ok(&["maintain"]);
    assert!(ids(&project, "active").contains(pinned));
    assert_eq!(fault(), "leak");
    assert_has(&project.ok(&["case", "show", "300"]), "restored it");

    assert_has(&project.ok(&["case", "unpin", pinned]), "is active\n");
    assert_has(
        &project.fails(&["case", "pin", "999"]),
        "no case has that id",
    );
    assert_has(&project.fails(&["case", "show", "x"]), "id");
}

#[tokio::test]
async fn a_confirmation_of_a_covered_problem_does_not_grow_the_base() {
    let project = Project::pumps(PUMPS);
    project.ok(&["maintain"]);
    let server = project.serve(&[]);
    let active = server.metric("cases{state=\"active\"}");
    let proposal = server.solve(reading(82.1, 7.1)).await;
    let confirmation = feedback("1", &proposal.r#ref, pb::Verdict::Confirm);
    let id = server.submit(confirmation).await.unwrap().case_id;
    assert_eq!(server.metric("cases{state=\"active\"}"), active);

    let cover = &proposal.cases[0].id;
    assert_has(
        &project.ok(&["case", "show", &id]),
        &format!("case {cover} covers it"),
    );
    assert_has(&project.ok(&["case", "show", cover]), "helped 1, misled 0");
}

#[test]
fn passes_run_by_schedule_by_growth_and_by_cap() {
    let pruned = |server: &Server| {
        until("a pass", || {
            (server.metric("competence_ratio") > 0.9).then_some(())
        });
        assert!(server.metric("pruned_cases_total{reason=\"redundant\"}") > 150.0);
        server.metric("cases{state=\"active\"}")
    };
    let with = |keys: &str| {
        let mut project = Project::pumps(&format!("{PUMPS}[maintenance]\n{keys}\n"));
        project.upkeep = true;
        project
    };
    pruned(&with("interval = \"1s\"").serve(&[]));
    assert!(pruned(&with("max_active = 4").serve(&[])) <= 4.0);

    let project = with("cpu_budget = 0.5");
    let server = project.serve(&[]);
    let mut more = "temperature,vibration,mode,fault,remedy\n".to_owned();
    for n in 0..900 {
        let (x, y) = (f64::from(n / 30) / 7.0, f64::from(n % 30) / 31.0);
        writeln!(more, "{},{},auto,wear,grease", 80.1 + x, 6.51 + y).unwrap();
    }
    project.write("more.csv", more);
    project.ok(&["import", "more.csv"]);
    pruned(&server);
}

#[test]
fn impossible_settings_are_refused() {
    let keys = "[maintenance]\ncpu_budget = 0.0\nmax_active = 0\ngrowth = -1.0\n";
    let complaint = Project::new(&format!("{PUMPS}{keys}")).fails(&["check"]);
    for key in ["cpu_budget", "max_active", "growth"] {
        assert_has(&complaint, &format!("maintenance.{key}"));
    }
}

#[test]
fn pruned_cases_return_when_the_schema_makes_them_matter() {
    let config = |mode: &str| {
        PUMPS.replace(
            "mode = { type = \"category\"",
            &format!("mode = {{ type = \"category\", {mode}"),
        )
    };
    let project = Project::pumps(&config("weight = 0"));
    project.write(
        "hand.csv",
        "temperature,vibration,mode,fault,remedy\n82.1,7.1,hand,wear,grease\n",
    );
    project.ok(&["import", "hand.csv"]);
    project.ok(&["maintain"]);
    assert!(!project.ok(&["export"]).contains("hand"));
    project.configure(&config("must_match = true"));
    assert!(project.ok(&["export"]).contains("hand"));
}

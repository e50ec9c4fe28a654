//! The whole cycle on public fault data, with the tools that users have.

use std::fs::File;
use std::process::Command;

use precedent_tests::*;
use serde_json::{Value, json};

fn grpcurl(server: &Server, method: &str, request: &Value) -> Value {
    let method = format!("precedent.v1.{method}");
    output(Command::new("grpcurl").args([
        "-plaintext",
        "-d",
        &request.to_string(),
        &server.grpc,
        &method,
    ]))
    .parse()
    .unwrap()
}

#[test]
#[ignore = "needs a real broker, kcat and the data sets"]
fn kcat_gets_the_answers_of_solve() {
    let kafka = Kafka::real();
    for (set, options) in [
        ("steel_plates", &[][..]),
        (
            "tep",
            &["--asset", "run", "--time", "time", "--window", "20"],
        ),
    ] {
        let project = Project::of_data(set, options);
        let solved = project.json(&["solve", &data(&format!("{set}/test.csv"))]);
        let line = |proposal: &Value| {
            let mut event = proposal["problem"].clone();
            event["time"] = proposal["time"].clone();
            format!(
                "{}|{event}\n",
                proposal["asset"].as_str().unwrap_or("plant")
            )
        };
        let mut lines: Vec<String> = solved.iter().map(line).collect();
        lines.insert(100, "plant|{\"x_minimum\":\n".into());
        project.write("events", lines.concat());

        let events = project.topic("events");
        let server = project.serve(&[
            "--brokers",
            &kafka.brokers,
            "--problems",
            &events,
            "--no-maintenance",
        ]);
        until("the topics", || server.get("/readyz").ok());
        let kcat = [
            "-P",
            "-b",
            &kafka.brokers,
            "-t",
            &events,
            "-K",
            "|",
            "-X",
            "enable.idempotence=true",
        ];
        output(
            Command::new("kcat")
                .args(kcat)
                .stdin(File::open(project.path("events")).unwrap()),
        );
        kafka.await_committed(&project.name, &events, lines.len() as i64);

        assert_eq!(
            kafka.length(&project.topic("proposals")),
            solved.len() as i64
        );
        assert_eq!(kafka.length(&project.topic("dead-letters")), 1);
        let sorted = |proposals: &[Value]| {
            let mut answers: Vec<String> = proposals
                .iter()
                .map(|proposal| answer(proposal).to_string())
                .collect();
            answers.sort();
            answers
        };
        let streamed = kafka.read_json(&project.topic("proposals"), solved.len());
        for (streamed, solved) in sorted(&streamed).iter().zip(sorted(&solved)) {
            assert_eq!(*streamed, solved);
        }
    }
}

#[test]
#[ignore = "needs grpcurl and the data sets"]
fn a_correction_by_grpcurl_holds_after_a_kill() {
    for similarity in ["learned", "weighted", "euclidean"] {
        let project = Project::of_data("steel_plates", &["--similarity", similarity]);
        let proposals = project.json(&["solve", &data("steel_plates/test.csv")]);
        let mut server = project.serve(&[]);
        let wrong: Vec<&Value> = proposals
            .iter()
            .filter(|p| p["solution"]["fault"] == "K_Scatch")
            .take(5)
            .collect();
        assert_eq!(wrong.len(), 5);
        for proposal in &wrong {
            let (id, reference) = (&proposal["id"], &proposal["ref"]);
            let feedback = json!({"id": id, "ref": reference, "verdict": "VERDICT_CORRECT", "solution": {"fault": "Stains"}});
            grpcurl(
                &server,
                "ReviseService/SubmitFeedback",
                &json!({"feedback": feedback}),
            );
        }
        for _ in 0..2 {
            for (proposal, nudge) in wrong
                .iter()
                .flat_map(|proposal| [(proposal, 1.0), (proposal, 1.0001)])
            {
                let mut problem = proposal["problem"].clone();
                for value in problem.as_object_mut().unwrap().values_mut() {
                    *value = (value.as_f64().unwrap() * nudge).into();
                }
                let solved = grpcurl(
                    &server,
                    "ReasonService/Solve",
                    &json!({"event": {"problem": problem}}),
                );
                assert_eq!(
                    solved["proposal"]["solution"]["fault"], "Stains",
                    "{similarity}"
                );
            }
            drop(server);
            server = project.serve(&[]);
        }
    }
}

#[test]
#[ignore = "needs the data sets"]
fn maintenance_halves_shuttle_and_costs_no_set_its_accuracy() {
    for set in ["shuttle", "steel_plates", "ai4i", "soybean", "tep"] {
        let options: &[&str] = if set == "tep" {
            &["--asset", "run", "--time", "time", "--window", "20"]
        } else {
            &[]
        };
        let project = Project::of_data(set, options);
        let measure = || {
            let report = project
                .json(&["evaluate", &data(&format!("{set}/test.csv")), "--json"])
                .remove(0);
            (
                project.ok(&["export"]).lines().count(),
                report["accuracy"].as_f64().unwrap(),
            )
        };
        let (cases, accuracy) = measure();
        project.ok(&["maintain"]);
        let (kept, after) = measure();
        println!("{set}: {cases} cases and {accuracy:.4} became {kept} and {after:.4}");
        assert!(accuracy - after <= 0.01, "{set}");
        assert!(set != "shuttle" || 2 * kept <= cases);
    }
}
